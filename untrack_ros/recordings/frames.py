"""What every kind of recording gives: numbered, stamped frames that are decoded on demand."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from untrack_ros.core import Image, InputError

SQUARE = Fraction(1)
"""The usual pixel aspect ratio."""


class BagHeader(NamedTuple):
    """A bag frame's own stamp and the time at which it was recorded, in nanoseconds."""

    stamp: int
    frame_id: str
    logged: int


class RecordedFrame(NamedTuple):
    """One frame.

    Attributes:
        number: Its place in the whole recording, from 0.
        stamp: Seconds.
        load: Returns its image, or raises `ImageError` if that is damaged.
        header: What a bag says of it.
        clock_offset: Seconds that undo the resets of the recording's clock up to this frame.
        pixel_aspect: A pixel's width over its height, as a player shows it.
        focal_px: The lens's focal length, if the recording has a calibration.
    """

    number: int
    stamp: float
    load: Callable[[], Image]
    header: BagHeader | None = None
    clock_offset: float = 0.0
    pixel_aspect: Fraction = SQUARE
    focal_px: float | None = None

    @property
    def steady_stamp(self) -> float:
        """Its time in seconds, on a clock that was never reset."""
        return self.stamp + self.clock_offset

    def with_image(self, image: Image) -> RecordedFrame:
        """Return the frame with its image held in memory."""
        return self._replace(load=partial(_same, image))


class Source(Hashable, Protocol):
    """A recording. It opens nothing until it is asked, and can be read again."""

    @property
    def path(self) -> Path:
        """The file or folder."""

    def files(self) -> list[Path]:
        """Return the files that hold the frames."""

    def count(self) -> int | None:
        """Return the number of frames, if it is known without reading them."""

    def frames(self, *, pixels: bool = True) -> Iterator[RecordedFrame]:
        """Yield the frames, at least one. Without `pixels` they are only listed, in silence."""


def in_memory(images: Iterable[tuple[Image, float]]) -> Iterator[RecordedFrame]:
    """Number images that come with their stamps in seconds."""
    for number, (image, stamp) in enumerate(images):
        yield RecordedFrame(number, stamp, partial(_same, image))


def decoded_ahead(frames: Iterable[RecordedFrame]) -> Iterator[RecordedFrame]:
    """Yield each frame while another thread decodes the next.

    Errors come where they would have: a frame's from its `load`, and the recording's after the
    last frame before it.
    """
    waiting: list[RecordedFrame] = []
    with ThreadPoolExecutor(1, 'decoder') as decoder:
        try:
            for frame in frames:
                waiting.append(frame._replace(load=decoder.submit(frame.load).result))
                if len(waiting) > 1:
                    yield waiting.pop(0)
        except InputError:
            yield from waiting
            raise
        yield from waiting


def timed(number: int, fps: float) -> float:
    """Return the stamp of a frame at a steady rate."""
    return round(number / fps, 6)


@dataclass(frozen=True)
class Span:
    """A part of a recording, in seconds from its first frame."""

    start: float = 0.0
    end: float = math.inf

    def __post_init__(self) -> None:
        """Refuse an empty span."""
        if not 0 <= self.start < self.end:
            msg = f'the start ({self.start:g} s) must be 0 or more, and before the end'
            raise InputError(msg)

    @property
    def whole(self) -> bool:
        """Whether nothing is cut off."""
        return self == Span()

    def cut(self, frames: Iterable[RecordedFrame]) -> Iterator[RecordedFrame]:
        """Yield the frames from the start up to, but without, the end; at least one."""
        origin = None
        started = False
        elapsed = 0.0
        period = math.inf
        for index, frame in enumerate(frames):
            origin = frame.steady_stamp if origin is None else origin
            period = elapsed / (index - 1) if index > 1 else period
            elapsed = round(frame.steady_stamp - origin, 5)
            if elapsed >= self.end:
                break
            if not started and elapsed > self.start + period:
                logging.getLogger(__name__).warning(
                    'Frames are missing at %g s: the first one is at %g s', self.start, elapsed
                )
            started = started or elapsed >= self.start
            if started:
                yield frame
        if not started:
            msg = f'no frame lies between {self.start:g} and {self.end:g} s; read {elapsed:.2f} s'
            raise InputError(msg)


def _same(image: Image) -> Image:
    return image
