"""Locating a target from a bag's transforms, calibration, fixes and ranges."""

import logging
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from untrack_ros.core import InputError, Result
from untrack_ros.core.frame import Size
from untrack_ros.core.units import NANOSECONDS_PER_SECOND
from untrack_ros.locating.location import Location, LocatorCause, TargetBearing
from untrack_ros.locating.settings import LocatorSettings
from untrack_ros.messages import nanoseconds
from untrack_ros.messages.builder import Message
from untrack_ros.pointing.bearings import Calibrations
from untrack_ros.recordings.bags.calibration import CAMERA_INFO, as_camera_info, own_info_topics
from untrack_ros.recordings.bags.reader import Bag, open_bag
from untrack_ros.recordings.bags.source import BagSource
from untrack_ros.recordings.bags.topics import find_topic, image_topics, topics_named
from untrack_ros.recordings.frames import BagHeader, Source

_log = logging.getLogger(__name__)

TRANSFORMS = 'tf2_msgs/msg/TFMessage'
FIX = 'sensor_msgs/msg/NavSatFix'
RANGE = 'sensor_msgs/msg/Range'
_OWN_FIXES = ('target_locator/fix', 'target_locator/last_seen')


class NotLocatableError(InputError):
    """A recording lacks a topic that positions need."""

    def __init__(self, message: str, *, has_transforms: bool = False) -> None:
        """Take whether it has `/tf`, and so was probably meant to give positions."""
        super().__init__(message)
        self.has_transforms = has_transforms


@dataclass(frozen=True)
class LocatingOptions:
    """How to locate in a bag.

    Attributes:
        settings: The node's parameters.
        fix_topic: By default the only `NavSatFix` topic.
        range_topic: By default `range`, or with `ground: range` the only `Range` topic.
        needs_fix: Whether positions without latitude and longitude are of no use.
        required: Whether a recording that cannot give positions is an error.
    """

    settings: LocatorSettings
    fix_topic: str | None = None
    range_topic: str | None = None
    needs_fix: bool = False
    required: bool = False


class BagLocator:
    """Reads the bag a second time, `transform_wait` ahead of its images, as the node would wait.

    Attributes:
        settings: The locator's.
    """

    def __init__(self, stack: ExitStack, source: BagSource, options: LocatingOptions) -> None:
        """Open the bag until the stack closes. Raises `NotLocatableError` if it lacks a topic."""
        bag = stack.enter_context(open_bag(source.path))
        topics = _choose_topics(bag, source, options)

        from untrack_ros.locating.locator import Locator  # noqa: PLC0415 - needs an extra

        self.settings = options.settings
        self._locator = Locator(options.settings)
        stack.callback(self._locator.close)
        self._calibrations = Calibrations(source.config.fov, rectified=source.config.rectified)
        handlers: dict[str, Callable[[Message], None]] = {
            'tf': self._locator.transforms.add,
            'tf_static': partial(self._locator.transforms.add, static=True),
            'camera_info': self._add_calibration,
            'fix': self._locator.add_fix,
            'range': self._locator.add_range,
        }
        self._handlers = {topic: handlers[role] for topic, role in topics.items()}
        self._messages = bag.messages(list(topics))
        self._wait_ns = round(options.settings.transform_wait * NANOSECONDS_PER_SECOND)
        self._read_until_ns = -1
        self._causes: Counter[LocatorCause] = Counter()
        self._reasons: dict[LocatorCause, str] = {}

    @property
    def found_on_earth(self) -> int:
        """How many frames have had a latitude and a longitude."""
        return self._causes[LocatorCause.NONE]

    def faults(self) -> list[str]:
        """Return a line for each cause for which a target that was seen had none."""
        return [
            f'{count} frames have no {"latitude" if cause is LocatorCause.NO_FIX else "position"}: '
            f'{self._reasons[cause]}'
            for cause, count in self._causes.most_common()
            if cause not in (LocatorCause.NONE, LocatorCause.NOT_SEEN)
        ]

    def locate(self, header: BagHeader, result: Result, size: Size) -> Location:
        """Answer for the next frame."""
        self._read_to(header.logged + self._wait_ns)
        bearing = TargetBearing(header.stamp, header.frame_id, 1, result.state)
        try:
            ray = self._calibrations.bearing(result, header.stamp, size)
        except InputError as error:
            self._reasons[LocatorCause.NO_BEARING] = f'no bearing from the CameraInfo: {error}'
            ray = None
        location = self._locator.locate(bearing._replace(ray=ray))
        self._causes[location.cause] += 1
        self._reasons.setdefault(location.cause, location.reason)
        return location

    def _read_to(self, logged_ns: int) -> None:
        while self._read_until_ns <= logged_ns:
            try:
                topic, self._read_until_ns, message = next(self._messages)
            except (StopIteration, InputError):
                return  # the images' reader reports the damage, after the frames before it
            self._handlers[topic](message)

    def _add_calibration(self, info: Message) -> None:
        self._calibrations.add(nanoseconds(info.header.stamp), as_camera_info(info))


def _choose_topics(bag: Bag, source: BagSource, options: LocatingOptions) -> dict[str, str]:
    """Return the topics to read, each with the name that the nodes know it by."""
    transforms = bag.of_type(TRANSFORMS)
    topics = {
        topic: role for role in ('tf', 'tf_static') for topic in topics_named(role, transforms)
    }
    missing = [] if topics else ["/tf, with the camera's pose"]

    images = image_topics(bag, source.config, source.camera)
    reference = source.camera.reference_image(len(images)) if source.camera else 0
    infos = bag.of_type(CAMERA_INFO)
    fixes = [topic for topic in bag.of_type(FIX) if not topic.endswith(_OWN_FIXES)]
    ranges = bag.of_type(RANGE)
    settings = options.settings
    needs_range = settings.ground == 'range'
    wanted = (
        _WantedTopic(
            'camera_info',
            'CameraInfo',
            own_info_topics(bag, source.config, images[reference]) or infos,
            source.config.camera_info,
            'set camera_info or fov in --config',
            needed=not source.config.fov,
        ),
        _WantedTopic(
            'fix',
            'NavSatFix',
            topics_named('/fix', fixes) or fixes,
            options.fix_topic,
            'name it with --fix-topic',
            needed=options.needs_fix or settings.uses_terrain or len(fixes) > 1,
        ),
        _WantedTopic(
            'range',
            'Range',
            topics_named('range', ranges) or (ranges if needs_range else []),
            options.range_topic,
            'name it with --range-topic',
            needed=needs_range,
        ),
    )
    for each in wanted:
        if each.given:
            candidates = bag.of_type(f'sensor_msgs/msg/{each.kind}')
            topics[find_topic(bag, each.given, candidates, each.kind)] = each.role
        elif len(each.candidates) == 1:
            topics[each.candidates[0]] = each.role
        elif each.needed and each.candidates:
            missing.append(f'a choice among {", ".join(each.candidates)} ({each.remedy})')
        elif each.needed:
            missing.append(f'a {each.kind} topic')
    if missing:
        msg = f'for positions, {bag.path} needs {"; ".join(missing)}'
        raise NotLocatableError(msg, has_transforms=bool(transforms))
    return topics


@dataclass(frozen=True)
class _WantedTopic:
    """An input: the topics that may be it, the one that the user gave, and how to give one."""

    role: str
    kind: str
    candidates: list[str]
    given: str | None
    remedy: str
    needed: bool


def open_locator(stack: ExitStack, source: Source, options: LocatingOptions) -> BagLocator | None:
    """Return a locator for a recording, or None if it cannot have one and none was asked for."""
    if not isinstance(source, BagSource):
        if options.required:
            msg = 'positions need a bag with /tf, a CameraInfo topic and a NavSatFix topic'
            raise NotLocatableError(msg)
        return None
    try:
        return BagLocator(stack, source, options)
    except NotLocatableError as error:
        if options.required:
            raise
        if error.has_transforms:
            _log.warning('The CSV gets no position: %s', error)
    except ModuleNotFoundError as error:
        if options.required:
            raise
        _log.warning('The CSV gets no position without %s: pip install scipy pymap3d', error.name)
    return None
