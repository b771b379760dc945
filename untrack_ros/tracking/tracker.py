"""The public tracker."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable
from pathlib import Path

from numpy.typing import ArrayLike

from untrack_ros.cameras import Camera, Profile
from untrack_ros.core import Detection, Frame, Image, ImageError, InputError, Result, State
from untrack_ros.core.bands import checked_wavelengths
from untrack_ros.networks.models import load_model
from untrack_ros.networks.runner import Runner, Timer
from untrack_ros.tracking.click import object_at
from untrack_ros.tracking.marks import checked_box, checked_point
from untrack_ros.tracking.settings import Settings
from untrack_ros.tracking.track import Track
from untrack_ros.tracking.warm_up import warm_up


class Tracker:
    """Follows one object through a sequence of images. Use it from one thread at a time.

    Attributes:
        settings: Thresholds and times; a new value applies from the next frame.
        wavelengths: The images' bands in nanometres, or None to go by their count.
        camera: The camera, if a profile describes it.
    """

    def __init__(
        self,
        runner: Runner,
        *,
        wavelengths: Iterable[float] | None = None,
        camera: str | Path | Profile | None = None,
        settings: Settings | None = None,
    ) -> None:
        """Wrap a network that is ready to run. Most callers want `load`."""
        if camera is not None and wavelengths is not None:
            msg = 'give wavelengths or a camera profile, not both'
            raise InputError(msg)
        self.camera = None if camera is None else Camera(camera)
        self.settings = settings or Settings()
        self.wavelengths = None if wavelengths is None else checked_wavelengths(wavelengths)
        self._runner = runner
        self._track: Track | None = None

    @classmethod
    def load(  # noqa: PLR0913
        cls,
        model: str | Path = 'multispectral',
        *,
        device: str = 'auto',
        precision: str = 'auto',
        backend: str = 'auto',
        threads: int | None = None,
        wavelengths: Iterable[float] | None = None,
        camera: str | Path | Profile | None = None,
        settings: Settings | None = None,
        warm: bool = True,
    ) -> Tracker:
        """Load a model and warm it up, so that the first frame is as quick as the rest.

        Args:
            model: `multispectral`, `infrared`, or the path of a weights file or an exported one.
            device: `auto`, `cpu`, `cuda` or `cuda:N`.
            precision: `auto`, `fp32`, `bf16`, `fp16` or `int8`.
            backend: `auto`, `openvino`, `onnxruntime`, `tensorrt` or `torch`.
            threads: CPU threads; by default as many as the process may use, up to four.
            wavelengths: Each band's centre in nanometres, in the image's order. Without them,
                one band means grey, three RGB and eight the MUST camera.
            camera: A shipped profile's name, a YAML file or a `Profile`, in place of wavelengths.
            settings: Thresholds and times.
            warm: Whether to warm up. A recording can wait for its first frames.

        Raises:
            WeightsError: The model is unknown, or its file is damaged or foreign.
            DeviceError: The device is not available.
            InputError: The wavelengths, the profile or the precision are not valid.
        """
        runner = Runner(load_model(model), device, precision, backend, threads)
        tracker = cls(runner, wavelengths=wavelengths, camera=camera, settings=settings)
        if warm:
            warm_up(runner)
        return tracker

    @property
    def device(self) -> str:
        """The device in use, such as `cpu` or `cuda:0`."""
        return str(self._runner.plan.device)

    @property
    def precision(self) -> str:
        """The precision in use."""
        return self._runner.plan.precision

    @property
    def backend(self) -> str:
        """The library that runs the network."""
        return self._runner.plan.backend

    @property
    def label(self) -> str:
        """The class of the detections that agree with the track; empty if there have been none."""
        return self._track.cues.label if self._track else ''

    @property
    def timer(self) -> Timer:
        """For profiling: each stage of a frame's work runs inside `timer(name)`."""
        return self._runner.timer

    @timer.setter
    def timer(self, timer: Timer) -> None:
        self._runner.timer = timer

    def frame(self, image: Image | Frame, stamp: float) -> Frame:
        """Check an image against this tracker's bands, or raise `ImageError`."""
        if isinstance(image, Frame):
            return image
        if self.camera:
            return self.camera.frame(image, stamp)
        return Frame.of(image, stamp, self.wavelengths)

    def init(self, image: Image, box: ArrayLike, stamp: float) -> Result:
        """Start on a new target, and forget any earlier one.

        Args:
            image: An HxW or HxWxB array of integers or floats, or a list of them, band by band.
            box: `x, y, w, h` in pixels. The part outside the image is cut off.
            stamp: The image's time in seconds.

        Raises:
            BoxError: The box cannot be used. The current track goes on.
            ImageError: The image cannot be used. The current track goes on.
        """
        frame = self.frame(image, stamp)
        first = checked_box(box, frame.size)
        if self.camera:
            frame = self.camera.start(image, stamp, first)
        self._track = Track(self._runner, frame, first)
        return Result(State.TRACKING, frame.stamp, 1.0, first)

    def init_at(
        self, image: Image, point: ArrayLike, stamp: float, radius: float | None = None
    ) -> Result:
        """Start on the object at a point. The result's box is the extent that was found.

        Args:
            image: As for `init`.
            point: `x, y` in pixels.
            stamp: The image's time in seconds.
            radius: About half the object's size in pixels, if known. It is only a hint.

        Raises:
            PointError: The point or the radius cannot be used. The current track goes on.
            NoObjectError: No object is there. The current track goes on.
            ImageError: The image cannot be used. The current track goes on.
        """
        frame = self.frame(image, stamp)
        x, y = checked_point(point, radius, frame.size)
        if self.camera:  # a copy, so that a refusal changes nothing
            frame = copy.copy(self.camera).start(image, stamp)
        return self.init(image, object_at(self._runner, frame, x, y, radius), stamp)

    def update(
        self, image: Image | Frame, stamp: float, *, focal_px: float | None = None
    ) -> Result:
        """Look for the target in the next image, or in what `frame` made of it.

        `focal_px` is the lens's focal length, if it is known. Its changes are taken as a zoom.

        Raises:
            ImageError: The image cannot be used, or differs from the first one in size or
                bands. The track goes on with the next usable image.
        """
        frame = self.frame(image, stamp)
        if focal_px is not None and not 0 < focal_px < math.inf:
            msg = f'the focal length must be a positive number of pixels, not {focal_px}'
            raise ImageError(msg)
        track = self._track
        if track is None:
            return Result(State.IDLE, frame.stamp)
        if (frame.size, frame.wavelengths) != (track.size, track.wavelengths):
            now, then = (f'{f.size[0]}x{f.size[1]}x{len(f.wavelengths)}' for f in (frame, track))
            msg = (
                f'the image is {now}, but the target was chosen in one of {then}: initialise again'
            )
            raise ImageError(msg)
        return track.follow(frame, self.settings, focal_px)

    def add_detections(self, detections: Iterable[Detection], stamp: float) -> None:
        """Take all that a detector found in the image of one stamp, for the next `update`.

        They may come up to 5 s late, or before their image. Boxes that cannot be used are left
        out, and so is everything while there is no target.
        """
        if self._track:
            self._track.cues.add(detections, stamp)

    def stop(self) -> None:
        """Forget the target."""
        self._track = None
