"""OpenCV's CSRT, behind the interface of `Tracker`."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from untrack_ros.cameras.pictures import preview
from untrack_ros.config.frames import FrameFactory
from untrack_ros.core import Array, Box, BoxError, Image, InputError, Result, State


class Csrt:
    """Sees the bands nearest to red, green and blue, in 8 bits."""

    def __init__(self, frames: FrameFactory) -> None:
        """Raise `InputError` if this OpenCV was built without it."""
        create = getattr(cv2, 'TrackerCSRT_create', None)
        if create is None:
            msg = (
                "CSRT needs OpenCV's contrib modules: pip uninstall opencv-python-headless, "
                'then pip install opencv-contrib-python-headless'
            )
            raise InputError(msg)
        self._tracker: Any = create()
        self._frames = frames

    def init(self, image: Image, box: ArrayLike, stamp: float) -> Result:
        """Start on a target."""
        first = Box(*np.asarray(box, float).tolist())
        try:
            self._tracker.init(self._picture(image, stamp, first), tuple(map(round, first)))
        except cv2.error as error:
            msg = f'CSRT cannot start on the box {tuple(first)}'
            raise BoxError(msg) from error
        return Result(State.TRACKING, stamp, 1.0, first)

    def update(self, image: Image, stamp: float, *, focal_px: float | None = None) -> Result:  # noqa: ARG002
        """Look for the target. Where CSRT reports failure, there is no box."""
        seen, box = self._tracker.update(self._picture(image, stamp))
        return Result(State.TRACKING, stamp, 1.0, Box(*box)) if seen else Result(State.LOST, stamp)

    def _picture(self, image: Image, stamp: float, first: Box | None = None) -> Array:
        return cv2.cvtColor(preview(self._frames.frame(image, stamp, first)), cv2.COLOR_RGB2BGR)
