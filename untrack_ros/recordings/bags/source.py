"""A bag's frames, grouped and decoded as the node does."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from untrack_ros.cameras import Profile
from untrack_ros.config import NodeConfig
from untrack_ros.core import InputError
from untrack_ros.core.units import NANOSECONDS_PER_SECOND
from untrack_ros.messages import Counts, nanoseconds
from untrack_ros.messages.builder import Message
from untrack_ros.pointing.lens import focal_length
from untrack_ros.recordings.bags.calibration import as_camera_info, own_info_topics
from untrack_ros.recordings.bags.formats import bag_files
from untrack_ros.recordings.bags.reader import Bag, open_bag
from untrack_ros.recordings.bags.topics import image_topics
from untrack_ros.recordings.clock import LOOKAHEAD, RecordingClock
from untrack_ros.recordings.frames import BagHeader, RecordedFrame, timed
from untrack_ros.synchronisation.grouping import Capture, Grouper

_log = logging.getLogger(__name__)


class Arrival(NamedTuple):
    """An image, its topic's number, its time of recording, and the frame that it completes."""

    band: int
    logged: int
    image: Message
    shot: RecordedFrame | None


@dataclass(frozen=True)
class BagSource:
    """The captures that a node with this configuration would track if it dropped none."""

    path: Path
    config: NodeConfig
    fps: float | None = None
    camera: Profile | None = None

    def files(self) -> list[Path]:
        """Return the bag's files."""
        return bag_files(self.path)

    def count(self) -> None:
        """Return None: only grouping tells how many captures there are."""

    def frames(self, *, pixels: bool = True) -> Iterator[RecordedFrame]:
        """Yield the frames."""
        arrivals = self.arrivals(_log.warning if pixels else _log.debug)
        return (arrival.shot for arrival in arrivals if arrival.shot)

    def arrivals(self, warn: Callable[[str], None] = _log.warning) -> Iterator[Arrival]:
        """Yield every image of the configured topics, in the order of recording.

        A stray stamp is replaced by one between its neighbours'.
        """
        with open_bag(self.path) as bag:
            topics = image_topics(bag, self.config, self.camera)
            config = replace(self.config, topics=tuple(topics))  # refuses two names for one topic
            grouper = Grouper(config, Counts(), warn)
            clocks = [RecordingClock() for _ in topics]
            reference = self.camera.reference_image(len(topics)) if self.camera else 0
            takes_every_image = self.fps is not None and len(topics) == 1
            number = 0
            before_keyframe = 0
            images = _images(bag, topics, own_info_topics(bag, config, topics[reference]), config)
            for (band, logged, image, focal_px), later in _with_later_stamps(images, len(topics)):
                if not grouper.reorders(band):
                    stamp = clocks[band].advance(nanoseconds(image.header.stamp), later, logged)
                    time = image.header.stamp
                    time.sec, time.nanosec = divmod(stamp, NANOSECONDS_PER_SECOND)
                    grouper.timing.expected_period = clocks[band].period or None
                capture = grouper.alone(image) if takes_every_image else grouper.add(band, image)
                frame = None
                if capture and not number and capture.awaits_keyframe:
                    before_keyframe += 1
                elif capture:
                    header = BagHeader(
                        capture.stamp, capture.images[reference].header.frame_id, logged
                    )
                    frame = self._frame(number, capture, header, clocks[0])
                    frame = frame._replace(focal_px=focal_px)
                    number += 1
                yield Arrival(band, logged, image, frame)
        if before_keyframe:
            warn(f'{before_keyframe} frames before the first keyframe of {self.path} do not decode')
        if (faults := sum(clock.faults for clock in clocks)) and self.fps is None:
            warn(f'{faults} stray stamps or clock resets in {self.path} were mended')
        self._check_left_out(before_keyframe, number, grouper, warn)

    def _frame(
        self, number: int, capture: Capture, header: BagHeader, clock: RecordingClock
    ) -> RecordedFrame:
        if self.fps is not None:
            return RecordedFrame(number, timed(number, self.fps), capture.decoded, header)
        stamp = capture.stamp / NANOSECONDS_PER_SECOND
        offset = clock.offset / NANOSECONDS_PER_SECOND
        return RecordedFrame(number, stamp, capture.decoded, header, offset)

    def _check_left_out(
        self, before_keyframe: int, frames: int, grouper: Grouper, warn: Callable[[str], None]
    ) -> None:
        """Tell of the captures that were left out, and refuse a bag that lost most."""
        captures = max(grouper.timing.received) - before_keyframe
        if not captures:
            msg = f'{self.path} holds no frame that can be decoded: its video has no keyframe'
            raise InputError(msg)
        if frames == captures:
            return
        if len(grouper.timing.received) > 1:
            cause = (
                f'lack a band within {grouper.slop / 1e6:.1f} ms (see slop), or are out of order'
            )
        else:
            cause = 'have stamps that do not advance (--fps takes every image, at that rate)'
        text = f'{captures - frames} of the {captures} captures in {self.path} {cause}'
        if frames <= 1 or 2 * frames < captures:
            raise InputError(text)
        warn(f'{text}; they are left out, as in the node')


class _Recorded(NamedTuple):
    """An image, its topic's number, its time of recording, and the newest focal length by then."""

    band: int
    logged: int
    image: Message
    focal_px: float | None


def _images(
    bag: Bag, topics: list[str], info_topics: list[str], config: NodeConfig
) -> Iterator[_Recorded]:
    """Yield the images. Of several calibrations that fit, none is known to be the camera's."""
    focal_px = None
    wanted = topics + info_topics if len(info_topics) == 1 else topics
    for topic, logged, message in bag.messages(wanted):
        if topic in topics:
            yield _Recorded(topics.index(topic), logged, message, focal_px)
        else:
            focal_px = focal_length(as_camera_info(message), rectified=config.rectified)


def _with_later_stamps(
    images: Iterator[_Recorded], bands: int
) -> Iterator[tuple[_Recorded, list[int]]]:
    """Yield each image with its topic's next stamps.

    An error in the bag is raised after the images before it.
    """
    waiting: deque[_Recorded] = deque()
    stamps: list[deque[int]] = [deque() for _ in range(bands)]

    def oldest() -> tuple[_Recorded, list[int]]:
        recorded = waiting.popleft()
        stamps[recorded.band].popleft()
        return recorded, list(stamps[recorded.band])[:LOOKAHEAD]

    try:
        for recorded in images:
            waiting.append(recorded)
            stamps[recorded.band].append(nanoseconds(recorded.image.header.stamp))
            if len(waiting) > LOOKAHEAD * bands:
                yield oldest()
    except InputError:
        yield from (oldest() for _ in range(len(waiting)))
        raise
    yield from (oldest() for _ in range(len(waiting)))
