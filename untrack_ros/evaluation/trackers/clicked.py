"""Starting a tracker from an operator's click, where the loop over frames hands it a box."""

import numpy as np
from numpy.typing import ArrayLike

from untrack_ros.core import Box, Image, NoObjectError, Result, State
from untrack_ros.tracking import Tracker

_MOST_ERROR = 0.25
"""How far an operator clicks from the centre, in box sides."""


class Clicked:
    """Clicks off the centre, always alike for one box. A refused click leaves the target lost."""

    def __init__(self, tracker: Tracker) -> None:
        """Wrap a tracker."""
        self._tracker = tracker
        self._refused = False

    def init(self, image: Image, box: ArrayLike, stamp: float) -> Result:
        """Click somewhere in the middle of the box."""
        x, y, w, h = np.asarray(box, float).tolist()
        rng = np.random.default_rng([round(abs(value)) for value in (x, y, w, h)])
        dx, dy = rng.uniform(-_MOST_ERROR, _MOST_ERROR, 2).tolist()
        picture = Box(0, 0, *self._tracker.frame(image, stamp).size)
        aimed = Box(x + dx * w, y + dy * h, w, h).intersection(picture)
        try:
            return self._tracker.init_at(image, aimed.centre, stamp)
        except NoObjectError:
            self._refused = True
            return Result(State.LOST, stamp)

    def update(self, image: Image, stamp: float, *, focal_px: float | None = None) -> Result:
        """Look for the target in the next image, if there is one."""
        if self._refused:
            return Result(State.LOST, stamp)
        return self._tracker.update(image, stamp, focal_px=focal_px)
