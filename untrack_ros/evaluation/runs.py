"""The one loop that runs a tracker over frames: started once, and never reset."""

import logging
import math
import time
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from untrack_ros.core import Box, BoxError, Image, ImageError, Result, State
from untrack_ros.evaluation.traces import Trace
from untrack_ros.recordings.frames import RecordedFrame, in_memory
from untrack_ros.recordings.labels.boxes import NO_BOX, Labels
from untrack_ros.recordings.results import TrackedFrame

Start = Labels | Sequence[float]
"""A box in the first frame, or labels whose first box is started from."""


class OnlineTracker(Protocol):
    """The part of `Tracker` that the loop needs."""

    def init(self, image: Image, box: ArrayLike, stamp: float) -> Result:
        """Start on a target."""

    def update(self, image: Image, stamp: float, *, focal_px: float | None = None) -> Result:
        """Look for the target in the next image."""


def track_frames(
    tracker: OnlineTracker, frames: Iterable[RecordedFrame], start: Start
) -> Iterator[TrackedFrame]:
    """Yield the tracker's answer for each frame.

    Frames before the start are IDLE, and are not decoded. A later frame that does not decode is
    STALLED, and tracking goes on, as in the node; a warning counts such frames at the end.

    Raises:
        InputError: The first box or its image is unusable, the tracker refuses an image, or most
            frames do not decode. The message names the frame.
    """
    remaining = iter(frames)
    if isinstance(start, Labels):
        for frame, following in pairwise(chain(remaining, [None])):
            if frame and (box := _labelled_box(start, frame, following)):
                remaining = chain(filter(None, (frame, following)), remaining)
                yield from _track_from(tracker, remaining, box)
                return
            if frame:
                yield TrackedFrame(frame, None, Result(State.IDLE, frame.stamp), math.nan)
    else:
        yield from _track_from(tracker, remaining, start)


def follow(tracker: OnlineTracker, frames: Iterable[RecordedFrame], start: Start) -> Trace:
    """Track through the frames, and return all the answers as columns."""
    numbers = array('d')
    states: list[str] = []
    for index, (frame, _, result, seconds) in enumerate(track_frames(tracker, frames, start)):
        is_update = index > 0 and states[-1] != State.IDLE.name
        numbers.extend([frame.number, frame.stamp, *(result.box or NO_BOX), result.score])
        numbers.append(seconds if is_update else math.nan)
        states.append(result.state.name)
    table = np.array(numbers).reshape(len(states), 8)
    return Trace(
        frames=table[:, 0].astype(int),
        stamps=table[:, 1],
        states=np.array(states),
        boxes=table[:, 2:6].round(3),
        scores=table[:, 6].round(3),
        seconds=table[:, 7].round(6),
    )


def boxes_found(
    tracker: OnlineTracker, images: Iterable[tuple[Image, float]], first: Box | None
) -> list[Box | None]:
    """Track through images with their stamps, and return the box reported in each."""
    if first is None:
        msg = 'the target is absent from the first frame, so there is nothing to start from'
        raise BoxError(msg)
    return [tracked.result.box for tracked in track_frames(tracker, in_memory(images), first)]


def _labelled_box(
    labels: Labels, frame: RecordedFrame, following: RecordedFrame | None
) -> Box | None:
    # The following frame tells the period, and with it how near a label's stamp must be.
    next_stamp = following.stamp if following else math.inf
    return labels.at([frame.number, frame.number + 1], [frame.stamp, next_stamp]).box(0)


def _track_from(
    tracker: OnlineTracker, frames: Iterable[RecordedFrame], box: Sequence[float]
) -> Iterator[TrackedFrame]:
    tracked = 0
    undecoded = 0
    first_failure = ''
    for frame in frames:
        image = None
        try:
            image = frame.load()
            began = time.perf_counter()
            if tracked:
                result = tracker.update(image, frame.stamp, focal_px=frame.focal_px)
            else:
                result = tracker.init(image, box, frame.stamp)
        except (BoxError, ImageError) as error:
            msg = f'frame {frame.number}: {error}'
            if image is not None or not tracked:
                raise type(error)(msg) from error
            undecoded += 1
            first_failure = first_failure or msg
            yield TrackedFrame(frame, None, Result(State.STALLED, frame.stamp), math.nan)
        else:
            tracked += 1
            yield TrackedFrame(frame, image, result, time.perf_counter() - began)
    if undecoded:
        msg = f'{undecoded} of {tracked + undecoded} frames did not decode, from {first_failure}'
        if undecoded > tracked:
            raise ImageError(msg)
        logging.getLogger(__name__).warning(msg)
