"""The direction in which a pixel looks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from untrack_ros.core import InputError

Ray = tuple[float, float, float]
"""A unit vector in the optical frame: x right, y down, z forward."""

_COEFFICIENTS = {'plumb_bob': 5, 'rational_polynomial': 8, 'equidistant': 4}

# Newton's method, in focal lengths.
_TOLERANCE = 1e-9
_DIFFERENCE_STEP = 1e-6
_MAX_STEP = 0.25
_MAX_ITERATIONS = 100


class RegionOfInterest(Protocol):
    """The fields of a `sensor_msgs/RegionOfInterest`."""

    x_offset: int
    y_offset: int
    width: int
    height: int


class CameraInfo(Protocol):
    """The fields of a `sensor_msgs/CameraInfo`."""

    width: int
    height: int
    distortion_model: str
    d: Sequence[float]
    k: Sequence[float]
    r: Sequence[float]
    p: Sequence[float]
    binning_x: int
    binning_y: int
    roi: RegionOfInterest


@dataclass(frozen=True)
class Lens:
    """A calibration for the images as they arrive, with pixels counted from their corner.

    Attributes:
        size: The images' width and height.
        focal: The focal length along x and y, in their pixels.
        centre: Where the optical axis meets them.
        skew: The shift of x, in pixels, for a focal length of y.
        radial: k1 to k6, or k1 to k4 of a fisheye.
        tangential: p1 and p2.
        fisheye: Whether the distance from the centre grows as the angle, and not its tangent.
        rectification: The rotation from the optical frame to the images', row by row.
    """

    size: tuple[int, int]
    focal: tuple[float, float]
    centre: tuple[float, float]
    skew: float = 0.0
    radial: tuple[float, ...] = ()
    tangential: tuple[float, float] = (0.0, 0.0)
    fisheye: bool = False
    rectification: tuple[float, ...] = ()

    @classmethod
    def from_fov(cls, degrees: float, size: tuple[int, int]) -> Lens:
        """Make a centred pinhole with square pixels from its horizontal field of view."""
        focal = size[0] / 2 / math.tan(math.radians(degrees) / 2)
        return cls(size, (focal, focal), (size[0] / 2, size[1] / 2))

    @classmethod
    def from_info(cls, info: CameraInfo, *, rectified: bool = False) -> Lens:
        """Read the calibration of a camera's raw images, or of its rectified ones.

        Raises:
            InputError: It holds no calibration, or one that cannot be used.
        """
        matrix = np.reshape(info.p if rectified else info.k, (3, -1)).astype(float)
        (fx, skew, cx), (_, fy, cy) = matrix[:2, :3].tolist()
        if not (fx > 0 and fy > 0 and np.isfinite([*matrix.flat, *info.d, *info.r]).all()):
            msg = 'it holds no calibration'
            raise InputError(msg)
        roi = info.roi
        bin_x = info.binning_x or 1
        bin_y = info.binning_y or 1
        lens = cls(
            ((roi.width or info.width) // bin_x, (roi.height or info.height) // bin_y),
            (fx / bin_x, fy / bin_y),
            # A calibration counts from the middle of the first pixel, and a box from its corner.
            ((cx + 0.5 - roi.x_offset) / bin_x, (cy + 0.5 - roi.y_offset) / bin_y),
            skew / bin_x,
        )
        if rectified:
            return replace(lens, rectification=tuple(map(float, info.r)) if any(info.r) else ())
        if not any(info.d) and info.distortion_model != 'equidistant':
            return lens
        return lens._distorted(info.distortion_model, [float(each) for each in info.d])

    def ray(self, x: float, y: float) -> Ray | None:
        """Return the direction of a point, or None beyond where the distortion folds back."""
        down = (y - self.centre[1]) / self.focal[1]
        right = (x - self.centre[0] - self.skew * down) / self.focal[0]
        if (point := self._undistort(complex(right, down))) is None:
            return None
        angle = abs(point) if self.fisheye else math.atan(abs(point))
        sideways = point * math.sin(angle) / abs(point) if point else 0j
        ray = (sideways.real, sideways.imag, math.cos(angle))
        if self.rectification:
            ray = tuple((np.array(ray) @ np.reshape(self.rectification, (3, 3))).tolist())
        return ray

    def _distorted(self, model: str, d: list[float]) -> Lens:
        if model not in _COEFFICIENTS:
            msg = f'its distortion model {model!r} is none of {", ".join(_COEFFICIENTS)}'
            raise InputError(msg)
        if any(d[_COEFFICIENTS[model] :]):
            msg = f'it has {len(d)} distortion coefficients, and {model} has {_COEFFICIENTS[model]}'
            raise InputError(msg)
        d += [0.0] * 8
        if model == 'equidistant':
            return replace(self, radial=tuple(d[:4]), fisheye=True)
        return replace(self, radial=(*d[:2], *d[4:8]), tangential=(d[2], d[3]))

    def _distort(self, point: complex) -> complex:
        """Apply OpenCV's distortion to a point `x + yj`, in focal lengths from the centre."""
        x, y = point.real, point.imag
        p1, p2 = self.tangential
        r2 = x * x + y * y
        numerator_terms = 4 if self.fisheye else 3
        numerator, denominator = (
            1 + sum(k * r2**power for power, k in enumerate(terms, 1))
            for terms in (self.radial[:numerator_terms], self.radial[numerator_terms:])
        )
        return point * numerator / denominator + complex(
            2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
        )

    def _undistort(self, seen: complex) -> complex | None:
        """Walk out from the centre by Newton's method, so as to stay on the near side of a fold.

        OpenCV's `undistortPoints` iterates on a fixed point, which fails in a wide lens's corners.
        """
        if not self.radial:
            return seen
        point = 0j
        for _ in range(_MAX_ITERATIONS):
            distorted = self._distort(point)
            residual = seen - distorted
            if abs(residual) < _TOLERANCE:
                return point
            by_x, by_y = (
                (self._distort(point + _DIFFERENCE_STEP * axis) - distorted) / _DIFFERENCE_STEP
                for axis in (1, 1j)
            )
            determinant = _cross(by_x, by_y)
            if not determinant > 0:
                break
            step = complex(_cross(residual, by_y), _cross(by_x, residual)) / determinant
            point += step * min(1.0, _MAX_STEP / abs(step))
        return None


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def focal_length(info: CameraInfo, *, rectified: bool) -> float | None:
    """Return a calibration's focal length in pixels, or None if it cannot be used."""
    try:
        return Lens.from_info(info, rectified=rectified).focal[0]
    except InputError:  # the warning about bearings tells why
        return None
