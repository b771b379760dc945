"""One target, followed from frame to frame."""

from dataclasses import replace
from functools import partial

from untrack_ros.core import Box, Frame, Result, State
from untrack_ros.networks.runner import Runner
from untrack_ros.tracking.associator import STAMP_DECIMALS, Associator
from untrack_ros.tracking.cueing.cues import Cues
from untrack_ros.tracking.detection.cropper import Cropper
from untrack_ros.tracking.disturbances.corrections import Corrections
from untrack_ros.tracking.disturbances.roll import Roll
from untrack_ros.tracking.disturbances.zoom import LEAST_STEP, Zoom
from untrack_ros.tracking.freeze import FreezeDetector
from untrack_ros.tracking.keyframes import Keyframes
from untrack_ros.tracking.marks import clipped
from untrack_ros.tracking.motion.camera import CameraMotion, SimilarityTransform
from untrack_ros.tracking.settings import Settings
from untrack_ros.tracking.verification.association import likeliest

_FIRST_INTERVAL_S = 1 / 30
"""Taken as the time between frames until stamps tell."""
_LEAST_PART = 0.3
_NEARLY_WHOLE = 0.95
"""Of the target's box, between which the part that a zoom step leaves in view is learnt."""
_REACH = 1.5
"""In windows: how much of the picture is corrected around a target that is tracked."""
_BRIDGE_WEIGHT = 0.5
_BRIDGED_SCORE = 0.7
"""Of a detector's box that the network does not confirm: in the filter, and of the score."""
_WITHHELD_SHARE = 0.7
"""Of `seen_score`, under which a suspect box is not reported. Low scores are too cautious."""


class Track:
    """Everything known about one target. Starting again makes a new one, so nothing lingers.

    Each frame goes through these steps:

    1. Predict the target and its neighbours, from the camera's motion and their own.
       If a sure target's close-up is there as it was, that is all. Otherwise it is a keyframe:
    2. Detect candidates around the prediction, and score their appearance, place and neighbours.
    3. If none is likely enough, search further, and wait for a find to be confirmed.
       If one is, but the track may be on the wrong object, search for a better one.
    4. Accept the likeliest: correct the filter, update the score, and learn if it is sure.

    Steps 2 to 4 are the `associator`'s.

    | From               | To       | When                                                     |
    |--------------------|----------|----------------------------------------------------------|
    | TRACKING, COASTING | TRACKING | A candidate near the prediction reaches `seen_score`,    |
    |                    |          | or one anywhere exceeds `found_score`                    |
    | TRACKING           | COASTING | None does, or the one followed is suspect and scores low |
    | COASTING           | LOST     | None has for `coast_time`                                |
    | LOST               | TRACKING | One exceeds `found_score`, in frames that agree          |
    | TRACKING           | STALLED  | The picture repeats for `freeze_time`, until it changes  |
    """

    def __init__(self, runner: Runner, frame: Frame, box: Box) -> None:
        """Learn the target from its first box."""
        self.size = frame.size
        self.wavelengths = frame.wavelengths
        self.cues = Cues(frame, box)
        self._runner = runner
        self._zoom = Zoom(frame.size)
        self._roll = Roll()
        self._corrections = Corrections(runner, frame, box)
        self.associator = Associator(runner, self._corrections.first_cropper(), box, self.cues)
        self._keyframes = Keyframes(self.associator.memory.detector)
        self._freeze = FreezeDetector(frame)
        self._camera = CameraMotion(frame)
        self._stamp = frame.stamp
        self._interval_s = _FIRST_INTERVAL_S
        self._frozen_s = 0.0
        self._unreported_s = 0.0
        self._last_settings: Settings | None = None
        self._last = Result(State.TRACKING, frame.stamp, 1.0, box)

    def follow(self, frame: Frame, settings: Settings, focal_px: float | None = None) -> Result:
        """Look for the target in the next frame, which may come with its focal length."""
        self._read_stamp(frame.stamp)
        if self._freeze.repeats(frame) and self._last.state is State.TRACKING:
            return self._frozen(frame, settings)
        elapsed_s = self._interval_s + self._frozen_s
        self._frozen_s = 0.0
        in_reach = self._in_reach()
        if settings.corrections and self._corrections.watch(frame, elapsed_s, in_reach):
            self._learn_first_again()
        cropper = self._corrections.cropper(frame, in_reach)
        cropper = self._predict(cropper, focal_px, elapsed_s, settings)
        may_skip = settings.keyframes and settings == self._last_settings
        self._last_settings = settings
        by_close_up = self._by_close_up(cropper, settings) if may_skip else None
        self._last = by_close_up or self._on_keyframe(cropper, elapsed_s, settings)
        return self._reported(frame, elapsed_s, settings)

    def _reported(self, frame: Frame, elapsed_s: float, settings: Settings) -> Result:
        """Return the last result, without its box if that is likelier on something else.

        The track goes on behind that, since the target may be just what is hidden or touched.
        """
        last = self._last
        doubted = last.score < _WITHHELD_SHARE * settings.seen_score and self.associator.suspect
        if last.box and not doubted:
            self._unreported_s = 0.0
            return last
        self._unreported_s = round(self._unreported_s + elapsed_s, STAMP_DECIMALS)
        return self._unseen(frame, last.score, settings, self._unreported_s)

    def _learn_first_again(self) -> None:
        self.associator.learn_first(self._corrections.first_cropper())
        detector = self.associator.memory.detector
        detector.note_zoom(self._zoom.total)
        self._keyframes = Keyframes(detector)

    def _read_stamp(self, stamp: float) -> None:
        """Measure the time since the last frame, or keep the last one if stamps do not rise."""
        interval_s = round(stamp - self._stamp, STAMP_DECIMALS)
        self._stamp = stamp
        if interval_s > 0:
            self._interval_s = interval_s

    def _frozen(self, frame: Frame, settings: Settings) -> Result:
        self._frozen_s += self._interval_s
        if self._frozen_s > settings.freeze_time:
            return Result(State.STALLED, frame.stamp, unseen_for=self._frozen_s)
        if self._unreported_s:
            return self._unseen(frame, self._last.score, settings, self._unreported_s)
        return replace(self._last, stamp=frame.stamp)

    def _predict(
        self, cropper: Cropper, focal_px: float | None, elapsed_s: float, settings: Settings
    ) -> Cropper:
        """Move all that is followed on to this frame. Return the cropper with the camera's roll."""
        frame = cropper.frame
        with self._runner.timer('camera motion'):
            camera = self._camera.follow(frame) if settings.camera_motion else SimilarityTransform()
        find = partial(self._seen_near, cropper.rolled(self._roll.angle))
        camera = self._zoom.follow(camera, focal_px, elapsed_s, self.associator.motion.box, find)
        self.associator.search.suspected_zoom = self._zoom.suspected
        self.associator.predict(camera, elapsed_s, settings)
        self.cues.predict(camera, frame.stamp, elapsed_s)
        self._keyframes.elapsed_s += elapsed_s
        self._roll.follow(camera, elapsed_s, partial(self._log_ratio_at, cropper))
        cropper = cropper.rolled(self._roll.angle)
        if camera.zoom > LEAST_STEP and self._last.state is State.TRACKING:
            self._keep_to_picture(cropper)
        return cropper

    def _keep_to_picture(self, cropper: Cropper) -> None:
        """Go on with the part of the target that a zoom step has left in the picture."""
        whole = self.associator.motion.box
        part = whole.intersection(Box(0, 0, *self.size))
        if _LEAST_PART * whole.area < part.area < _NEARLY_WHOLE * whole.area:
            self.associator.motion.box = part
            self.associator.memory.learn_part(cropper, part)

    def _seen_near(self, cropper: Cropper, expected: Box) -> Box | None:
        box, log_ratio = self.associator.memory.best_near(cropper, expected, first_only=False)
        return box if log_ratio > 0 else None

    def _log_ratio_at(self, cropper: Cropper, roll: float) -> float:
        expected = self.associator.motion.in_view
        return self.associator.memory.best_near(cropper.rolled(roll), expected, first_only=True)[1]

    def _by_close_up(self, cropper: Cropper, settings: Settings) -> Result | None:
        motion = self.associator.motion
        box = self._keyframes.follow(cropper, motion.box)
        if box is None:
            return None
        motion.correct(box, self.associator.unseen_s, steady_size=settings.steady_size)
        return self._seen(cropper.frame, box)

    def _on_keyframe(self, cropper: Cropper, elapsed_s: float, settings: Settings) -> Result:
        associator = self.associator
        predicted = associator.motion.box
        lost = self._last.state is State.LOST
        target, scored = associator.choose(cropper, elapsed_s, settings, lost=lost)
        if target is None:
            self._keyframes.note_keyframe(None, predicted)
            self.cues.note_result(None)
            if not lost and (bridged := self._bridged(cropper.frame, elapsed_s)):
                return bridged
            associator.note_unseen(scored)
            score = likeliest(scored).probability
            return self._unseen(cropper.frame, score, settings, associator.unseen_s)

        after_gap = self._last.state is not State.TRACKING
        interval_s = self._keyframes.elapsed_s
        box = associator.accept(cropper, target, scored, interval_s, settings, after_gap=after_gap)
        clear = target.candidate if associator.is_alone(target) else None
        self._keyframes.note_keyframe(clear, predicted)
        return self._seen(cropper.frame, box)

    def _seen(self, frame: Frame, box: Box) -> Result:
        self.associator.unseen_s = 0.0
        self._zoom.suspected = 1.0
        box = self._roll.upright(box)
        self.cues.note_result(box)
        box = clipped(self.cues.corrected(box), self.size)
        return Result(State.TRACKING, frame.stamp, self.associator.confidence.score, box)

    def _bridged(self, frame: Frame, elapsed_s: float) -> Result | None:
        """Go on with a detector's box, if it has followed the target since that was last seen."""
        box = self.cues.bridge(elapsed_s)
        if box is None:
            return None
        associator = self.associator
        associator.motion.correct(box, associator.unseen_s, weight=_BRIDGE_WEIGHT)
        associator.unseen_s = 0.0
        score = _BRIDGED_SCORE * associator.confidence.score
        return Result(State.TRACKING, frame.stamp, score, clipped(box, self.size))

    def _unseen(self, frame: Frame, score: float, settings: Settings, unseen_s: float) -> Result:
        if unseen_s > settings.coast_time:
            return Result(State.LOST, frame.stamp, score, unseen_for=unseen_s)
        predicted = self._roll.upright(self.associator.motion.in_view)
        return Result(State.COASTING, frame.stamp, score, None, predicted, unseen_s)

    def _in_reach(self) -> Box:
        """Return the part of the picture in which the target may be taken up in this frame."""
        if self._last.state is not State.TRACKING or not self.associator.confidence.sure:
            return Box(0, 0, *self.size)
        window = self.associator.expected_window()
        return Box.around(window.cx, window.cy, _REACH * window.side, _REACH * window.side)
