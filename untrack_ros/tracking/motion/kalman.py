"""A Kalman filter for one object's place and size.

Points and velocities are complex numbers, x + iy. Both axes share one covariance. The process
noise follows the recent innovations, so one filter serves a walker and a bird.
"""

import math

from untrack_ros.core import Box
from untrack_ros.tracking.motion.camera import SimilarityTransform

_INERTIA_S = 0.4
"""The time over which velocity is averaged."""
_COASTING_S = 2.5
"""The time in which an unseen object's velocity fades."""
_SIZE_S = 0.05
"""The time over which size is smoothed."""
_AGILITY_S = 0.7
"""The time over which innovations are averaged."""

_LEAST_SCALE_PX = 20.0
"""Smaller objects move no less, so their movements are measured by this length."""
_MEASUREMENT_SIGMA = 0.05
"""Of a box's centre, in scales."""
_JITTER_SIGMA = 0.25
"""How far a candidate may lie from even a sure prediction, in scales."""
_FIRST_WANDER = 0.7
_LEAST_WANDER = 0.25
"""An object's random walk, in scales per root second: before it is measured, and at the least."""
_OUTLIER_SCALES = 3.0
"""A larger innovation is the camera's jerk, and not the object's speed."""
_CAMERA_ERROR = 0.15
"""The error of the camera's motion, as a share of it."""
_FAR_PICTURES = 1.5
"""Further than this from the picture's centre, errors in its turn and zoom would only build up."""


class BoxFilter:
    """A constant-velocity model, with ego-motion compensation as in BoT-SORT (Aharon et al., 2022).

    Attributes:
        box: Where the object should be. That may be outside the picture.
        camera_support: The least support of the camera's motion since the object was last seen.
        camera_travel_px: How far that motion has carried its place since then, along its path.
        position_variance: Of the box's centre along each axis, in square pixels.
    """

    def __init__(
        self, box: Box, image_size: tuple[int, int], inertia_s: float = _INERTIA_S
    ) -> None:
        """Start at rest, with the velocity unknown."""
        self._inertia_s = inertia_s
        self.box = box
        self.camera_support = 1.0
        self.camera_travel_px = 0.0
        self._image_size = image_size
        self._velocity = 0j
        self._wander_variance = _FIRST_WANDER**2
        self.position_variance = 0.0
        self._covariance = 0.0
        self._velocity_variance = self._diffusion() / self._inertia_s

    @property
    def in_view(self) -> Box:
        """The box, moved until its centre is in the picture."""
        x, y = self.box.centre
        width, height = self._image_size
        return _moved_to(complex(min(max(x, 0), width), min(max(y, 0), height)), self.box)

    def predict(self, camera: SimilarityTransform, elapsed_s: float, *, inertia: bool) -> None:
        """Move on to a later frame: with the picture, and by the object's own velocity."""
        self.camera_support = min(self.camera_support, camera.support)
        compensated = compensate(self.box, camera, self._image_size)
        camera_shift = math.dist(self.box.centre, compensated.centre)
        self.camera_travel_px += camera_shift
        self._velocity *= camera.turn if inertia else 0
        step_s = min(elapsed_s, _COASTING_S)
        self.box = _moved_to(_centre(compensated) + self._velocity * step_s, compensated)

        diffusion = self._diffusion()
        self.position_variance += (
            2 * step_s * self._covariance
            + step_s**2 * self._velocity_variance
            + elapsed_s * diffusion
            + (_CAMERA_ERROR * camera_shift) ** 2
        )
        self._covariance += step_s * self._velocity_variance
        self._velocity_variance += step_s * diffusion / self._inertia_s**2

    def coast(self, elapsed_s: float) -> None:
        """Note that the object went unseen for a frame, which slows it."""
        kept = 1 - smoothing(elapsed_s, _COASTING_S)
        self._velocity *= kept
        self._covariance *= kept
        self._velocity_variance *= kept**2

    def correct(
        self, seen: Box, unseen_s: float, *, weight: float = 1.0, steady_size: bool = True
    ) -> None:
        """Take in where the object was seen, `unseen_s` after it was last seen.

        A `weight` under 1 is for a box that may hold part of something else.
        """
        self.camera_support = 1.0
        self.camera_travel_px = 0.0
        innovation = _centre(seen) - _centre(self.box)
        scale = motion_scale(self.box)
        variance = self.position_variance + (_MEASUREMENT_SIGMA * scale) ** 2 / weight**2
        position_gain = self.position_variance / variance
        velocity_gain = self._covariance / variance
        if abs(innovation) < _OUTLIER_SCALES * scale:
            self._velocity += velocity_gain * innovation
        centre = _centre(self.box) + position_gain * innovation
        self._velocity_variance -= velocity_gain * self._covariance
        self._covariance *= 1 - position_gain
        self.position_variance *= 1 - position_gain
        wander = abs(innovation / scale) ** 2 / 2 / unseen_s
        self._wander_variance += (wander - self._wander_variance) * smoothing(unseen_s, _AGILITY_S)

        share = weight * smoothing(unseen_s, _SIZE_S) if steady_size else 1.0
        w = self.box.w + share * (seen.w - self.box.w)
        h = self.box.h + share * (seen.h - self.box.h)
        self.box = Box.around(centre.real, centre.imag, w, h)

    def log_likelihood(self, box: Box) -> float:
        """Return 0 for a box where a sure prediction hits, and less for any other.

        The distribution is Student's, whose heavy tail allows for a sudden turn.
        """
        sigma = self.sigma()
        sharpness = _JITTER_SIGMA * motion_scale(self.box) / sigma
        distance = math.dist(box.centre, self.box.centre) / sigma
        resized = abs(math.log(box.area / self.box.area))
        return math.log(sharpness) - 2 * math.log1p(distance**2 / 2) - resized

    def sigma(self) -> float:
        """Return the standard deviation of a candidate's distance from the prediction."""
        return math.sqrt((_JITTER_SIGMA * motion_scale(self.box)) ** 2 + self.position_variance)

    def _diffusion(self) -> float:
        """Return how fast the random walk spreads, in square pixels a second."""
        return max(self._wander_variance, _LEAST_WANDER**2) * motion_scale(self.box) ** 2


def compensate(box: Box, camera: SimilarityTransform, image_size: tuple[int, int]) -> Box:
    """Return where the ground under a box of the frame before lies now."""
    centre = _centre(box)
    box = box._replace(w=box.w * camera.zoom, h=box.h * camera.zoom)
    middle = complex(*image_size) / 2
    if abs(centre - middle) > _FAR_PICTURES * max(image_size):
        return _moved_to(centre + camera.of(middle) - middle, box)
    return _moved_to(camera.of(centre), box)


def motion_scale(box: Box) -> float:
    """Return the length by which a box's movements are measured, in pixels."""
    return max(box.extent, _LEAST_SCALE_PX)


def smoothing(elapsed_s: float, time_constant_s: float) -> float:
    """Return the share of a new value that an exponential average takes after this time."""
    return 1 - math.exp(-elapsed_s / time_constant_s)


def _centre(box: Box) -> complex:
    return complex(*box.centre)


def _moved_to(centre: complex, box: Box) -> Box:
    return Box.around(centre.real, centre.imag, box.w, box.h)
