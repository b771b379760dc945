"""What a detector's objects say about where the target is, and where it is not."""

import copy
import math
from collections import deque
from collections.abc import Iterable

from untrack_ros.core import Box, Detection, Frame
from untrack_ros.tracking.cueing.history import History, PastFrame
from untrack_ros.tracking.cueing.objects import (
    DetectedObject,
    ObjectTracks,
)
from untrack_ros.tracking.detection.detector import blended
from untrack_ros.tracking.motion.camera import SimilarityTransform
from untrack_ros.tracking.motion.kalman import BoxFilter, motion_scale
from untrack_ros.tracking.verification.neighbours import apart

_MOST_WAITING = 64
_SAME_STAMP_S = 0.01
_AGREEING_IOU = 0.45
_DISAGREEING_IOU = 0.3
_DISAGREEMENTS = 2
"""In a row, after which the target is no longer taken to be its object."""
_MOST_MISSES = 2
_FRESH_S = 1.5
"""An object that was missed more often, or detected longer ago, says nothing of its place."""
_CONTACT_S = 2.0

_CLAIM_PER_IOU = 12.0
"""The log odds that a candidate loses as it overlaps another object more than the target's."""
_MOST_SUPPORT = 1.5
"""What it gains at most the other way round, since a detector does not tell identities."""

_BOX_SIGMA = 0.2
"""Of the centre of the tracker's own box, in scales."""
_SIZE_SHARE = 0.7
_MOST_BRIDGED_S = 3.0
_MOST_BRIDGED_IN_VIEW_S = 0.6
"""How long detections alone carry the track: in all, and while no other object is in the way."""


class Cues:
    """Ties the target to one of a detector's objects. Without detections, it changes nothing.

    The tie is made where a detection agrees with the track's box of that time, so only the
    target's appearance can make one. It is undone when they keep disagreeing.

    Attributes:
        label: The class of the target's object; empty until there is one.
    """

    def __init__(self, frame: Frame, first: Box) -> None:
        """Start from the frame in which the target was marked."""
        self.label = ''
        self._image_size = frame.size
        self._start(PastFrame(frame.stamp, SimilarityTransform(), first))

    def _start(self, frame: PastFrame) -> None:
        self._frame = frame
        self._history = History(frame)
        self._waiting: deque[tuple[list[Detection], float]] = deque(maxlen=_MOST_WAITING)
        self._tracks = ObjectTracks(self._image_size)
        self._detected_at = frame.stamp - 2 * _SAME_STAMP_S
        self._now: dict[DetectedObject, BoxFilter] = {}
        self._own: DetectedObject | None = None
        self._others: dict[DetectedObject, float] = {}  # with the time of their last contact
        self._disagreements = 0
        self._bridged_s = 0.0
        self._bridged_in_view_s = 0.0
        self._turn = 0

    @property
    def has_others(self) -> bool:
        """Whether the detector is following any object that is known not to be the target."""
        return any(each in self._others for each in self._now)

    def add(self, detections: Iterable[Detection], stamp: float) -> None:
        """Keep one image's detections until the track has passed that image."""
        self._waiting.append((list(detections), stamp))

    def predict(self, camera: SimilarityTransform, stamp: float, elapsed_s: float) -> None:
        """Take in the detections that are due, and move each object on to a new frame."""
        last_stamp = self._history.frames[-1].stamp
        self._frame = PastFrame(stamp, camera, None)
        if stamp < last_stamp:
            self._start(self._frame)
            return
        due = [each for each in self._waiting if each[1] <= last_stamp + _SAME_STAMP_S]
        for each in sorted(due, key=lambda each: each[1]):
            self._waiting.remove(each)
            self._match(*each)
        lag_s = stamp - self._detected_at
        self._now = {
            each: box_filter
            for each, box_filter in self._now.items()
            if each.unseen_s + lag_s < _FRESH_S
        }
        for box_filter in self._now.values():
            box_filter.predict(camera, elapsed_s, inertia=True)

    def note_result(self, seen: Box | None) -> None:
        """End a frame, with the box in which the network saw the target."""
        self._history.add(self._frame._replace(box=seen))
        if seen:
            self._bridged_s = 0.0
            self._bridged_in_view_s = 0.0

    def claim(self, box: Box) -> float:
        """Return the log odds that a candidate loses by the objects; negative if it gains."""
        others = [it.box.iou(box) for each, it in self._now.items() if each in self._others]
        lead = max(others, default=0.0)
        if own := self._own_filter():
            lead = max(lead, _DISAGREEING_IOU) - own.box.iou(box)
        return max(_CLAIM_PER_IOU * lead, -_MOST_SUPPORT)

    def touch(self, box: Box) -> bool:
        """Tell whether another object overlaps a box."""
        return any(
            each in self._others and not apart(it.box, box) for each, it in self._now.items()
        )

    def corrected(self, box: Box) -> Box:
        """Return the target's box, drawn towards its object's if that agrees."""
        own = self._own_filter()
        if own is None or own.box.iou(box) < _DISAGREEING_IOU:
            return box
        variance = (_BOX_SIGMA * motion_scale(box)) ** 2
        place = blended(box, own.box, variance / (variance + own.position_variance))
        return Box.around(*place.centre, *blended(box, own.box, _SIZE_SHARE)[2:])

    def bridge(self, elapsed_s: float) -> Box | None:
        """Return the box of the target's object, for a while after the network last saw it."""
        own = self._own_filter()
        if own is None or own.in_view != own.box:
            return None
        self._bridged_s += elapsed_s
        self._bridged_in_view_s += 0.0 if self.touch(own.box) else elapsed_s
        if self._bridged_s > _MOST_BRIDGED_S or self._bridged_in_view_s > _MOST_BRIDGED_IN_VIEW_S:
            return None  # the tie stays, and speaks against a look-alike elsewhere
        return own.box

    def place_to_look(self) -> Box | None:
        """Return, each in its turn, an object of the target's class that may be the target."""
        places = [
            it.in_view
            for each, it in self._now.items()
            if each not in self._others and self.label in ('', each.label)
        ]
        self._turn += 1
        return places[self._turn % len(places)] if places else None

    def _match(self, detections: list[Detection], stamp: float) -> None:
        """Take one image's detections, unless they are out of order or older than the history."""
        history = self._history
        if stamp <= self._detected_at or stamp < history.frames[0].stamp - _SAME_STAMP_S:
            return
        camera = history.camera_between(self._detected_at + _SAME_STAMP_S, stamp + _SAME_STAMP_S)
        self._tracks.update(detections, camera, stamp - self._detected_at)
        self._detected_at = stamp
        self._others = {it: met for it, met in self._others.items() if it in self._tracks.objects}
        if self._own not in self._tracks.objects:
            self._own = None
        if seen := history.box_at(stamp):
            self._tie(seen)

        last_stamp = history.frames[-1].stamp
        camera = history.camera_between(stamp + _SAME_STAMP_S, last_stamp)
        self._now = {
            each: copy.copy(each.filter)
            for each in self._tracks.objects
            if each.misses <= _MOST_MISSES
        }
        for box_filter in self._now.values():
            box_filter.predict(camera, max(last_stamp - stamp, 0), inertia=True)

    def _tie(self, seen: Box) -> None:
        """Compare the newest detections with the target's box of their time."""
        detected = [each for each in self._tracks.objects if not each.misses]
        best = max(detected, key=lambda each: each.last.box.iou(seen), default=None)
        if self._own:
            disagrees = self._own.filter.box.iou(seen) < _DISAGREEING_IOU
            self._disagreements = self._disagreements + 1 if disagrees else 0
            if self._disagreements >= _DISAGREEMENTS:
                self._untie()
        is_free = self._own is None or self._own.misses > _MOST_MISSES
        if is_free and best and best.last.box.iou(seen) > _AGREEING_IOU:
            self._own = best
            self._others.pop(best, None)
        if (own := self._own) and own in detected and not self._disagreements:
            self.label = own.label
            for each in detected:
                overlap = each.last.box.iou(own.last.box)
                if overlap < _DISAGREEING_IOU:
                    self._others.setdefault(each, -math.inf)
                if overlap and each in self._others:
                    self._others[each] = self._detected_at

    def _untie(self) -> None:
        """Let go of the object. It may have changed places with one that it has lately touched."""
        self._own = None
        lately = self._detected_at - _CONTACT_S
        self._others = {each: met for each, met in self._others.items() if met < lately}
        self._disagreements = 0

    def _own_filter(self) -> BoxFilter | None:
        """Return where the target's object is now, if its velocity has been measured."""
        return self._now.get(self._own) if self._own and self._own.hits > 1 else None
