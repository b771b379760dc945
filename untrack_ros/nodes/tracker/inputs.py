"""The camera's topics, and what is wrong with them."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo

from untrack_ros.config import NodeConfig
from untrack_ros.core import InputError
from untrack_ros.messages import Cause, Counts, Problem, Report, TopicCounts, nanoseconds
from untrack_ros.messages.builder import Message
from untrack_ros.messages.images import lost_bit_depth
from untrack_ros.nodes.common.wire import image_type
from untrack_ros.nodes.tracker.grouping import Synchroniser
from untrack_ros.pointing.bearings import Calibrations, info_topic
from untrack_ros.pointing.lens import Ray, focal_length
from untrack_ros.synchronisation.grouping import Capture, Grouper


class CameraInputs:
    """Groups the configured topics' images into captures, and keeps the camera's calibrations.

    Attributes:
        topics: The image topics' full names.
        counts: What has become of the captures.
        focal_px: The newest calibration's focal length, if it can be used.
    """

    def __init__(self, node: Node, config: NodeConfig, reference: int) -> None:
        """Take the number of the topic whose pixels boxes are in. Nothing is subscribed yet."""
        self._node = node
        self._config = config
        self.topics = [node.resolve_topic_name(topic) for topic in config.topics]
        self.counts = Counts()
        self.focal_px: float | None = None
        self._info_topic = config.camera_info or info_topic(self.topics[reference])
        self._calibrations = Calibrations(config.fov, rectified=config.rectified)
        self._grouper = Grouper(config, self.counts, node.get_logger().warning, Synchroniser)
        self._heard_at = [-math.inf] * len(self.topics)
        self._frame_ids = [''] * len(self.topics)
        self._bit_depth_warnings = [''] * len(self.topics)
        self._shared_topic_warning = ''
        self._delivered_at = time.monotonic()
        self._stale_at = -math.inf

    def subscribe(self, deliver: Callable[[Capture], None], cleanup: ExitStack) -> None:
        """Subscribe until `cleanup` closes. `deliver` runs on the executor, so it must not wait."""
        node = self._node
        reliable = self._config.reliable
        qos = QoSProfile(
            depth=self._config.queue_size,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        )
        wanted: list[tuple[object, ...]] = [
            (self._image_type(band), topic, partial(self._on_image, deliver, band), qos)
            for band, topic in enumerate(self._config.topics)
        ]
        wanted.append((CameraInfo, self._info_topic, self._on_info, qos_profile_sensor_data))
        for arguments in wanted:
            cleanup.callback(node.destroy_subscription, node.create_subscription(*arguments))

    def configure(self, config: NodeConfig) -> None:
        """Take new values of the live parameters."""
        self._config = self._grouper.config = config

    def topic_counts(self) -> tuple[TopicCounts, ...]:
        """Return what each topic has delivered."""
        timing = self._grouper.timing
        return tuple(map(TopicCounts, self.topics, timing.received, timing.lost))

    def bearing(self, report: Report) -> Ray | None:
        """Return the direction of a report's target, or raise `InputError` if it cannot be told."""
        try:
            return self._calibrations.bearing(report.result, report.stamp_ns, report.size)
        except InputError as error:
            msg = f'no bearing from {self._node.resolve_topic_name(self._info_topic)}: {error}'
            raise InputError(msg) from error

    def check_publishers(self) -> None:
        """Look in the ROS graph for a topic that several cameras publish on."""
        warnings = (self._shared_topic(band) for band in range(len(self.topics)))
        self._shared_topic_warning = next(filter(None, warnings), '')

    def most_telling(self, problem: Problem) -> Problem:
        """Return a report's problem, or a lasting one of the topics that explains more."""
        may_be_two_clocks = problem.cause in (Cause.TIME_JUMP, Cause.BAD_STAMPS)
        if self._shared_topic_warning and (problem.cause is Cause.NONE or may_be_two_clocks):
            return Problem(Cause.SEVERAL_CAMERAS, self._shared_topic_warning)
        if problem.cause is Cause.NONE and (warning := max(self._bit_depth_warnings)):
            return Problem(Cause.LOST_BIT_DEPTH, warning)
        return problem

    def stall(self) -> Problem | None:
        """Return why no capture has come for `stall_time`, or None if one has."""
        since = time.monotonic() - self._config.stall_time
        if self._delivered_at > since:
            return None
        # The band that died was heard about as late as the last capture, the live ones since.
        recently = max(since, max(self._heard_at) - self._config.stall_time / 2)
        live = [band for band, heard_at in enumerate(self._heard_at) if heard_at > recently]
        if silent := [band for band in range(len(self.topics)) if band not in live]:
            cause = Cause.MISSING_BANDS if live else Cause.NO_IMAGES
            spread = f'; the others are stamped {self._spread(live)}' if len(live) > 1 else ''
            return Problem(cause, f'no images on {self._explain_silence(silent)}{spread}')
        if self._stale_at > since:
            return Problem(Cause.BAD_STAMPS, 'images arrive, but their stamps do not advance')
        return Problem(
            Cause.UNSYNCHRONISED,
            f'every topic delivers, but no capture is complete: the newest images are stamped '
            f'{self._spread(live)}, and {self._grouper.slop / 1e6:.1f} ms is allowed (see slop); '
            'large images may also be lost in transport',
        )

    def _on_info(self, info: Message) -> None:
        self._calibrations.add(nanoseconds(info.header.stamp), info)
        self.focal_px = focal_length(info, rectified=self._config.rectified)

    def _on_image(self, deliver: Callable[[Capture], None], band: int, image: Message) -> None:
        now = time.monotonic()
        own_camera_lives = now - self._heard_at[band] < self._config.stall_time
        other_frame_id = image.header.frame_id != self._frame_ids[band]
        if own_camera_lives and other_frame_id and self._shared_topic(band):
            return  # a second camera's image
        self._heard_at[band] = now
        self._frame_ids[band] = image.header.frame_id
        self._bit_depth_warnings[band] = lost_bit_depth(self.topics[band], image)
        stale_before = self.counts.stale
        if capture := self._grouper.add(band, image):
            self._delivered_at = now
            deliver(capture)
        elif self.counts.stale > stale_before:
            self._stale_at = now

    def _image_type(self, band: int) -> Message:
        return image_type(self._config, self.topics[band])

    def _publishers(self, band: int) -> list[Message]:
        # The graph query applies remappings itself, so it is given the name as configured.
        return list(self._node.get_publishers_info_by_topic(self._config.topics[band]))

    def _shared_topic(self, band: int) -> str:
        if self._node.count_publishers(self.topics[band]) < 2:
            return ''
        names = sorted(
            f'{publisher.node_namespace.rstrip("/")}/{publisher.node_name}'
            for publisher in self._publishers(band)
        )
        return (
            f'{self.topics[band]} has {len(names)} publishers ({", ".join(names)}): '
            'give each camera a topic of its own'
        )

    def _spread(self, bands: list[int]) -> str:
        newest = self._grouper.timing.newest
        stamps_ns = [stamp for band in bands if (stamp := newest[band]) is not None] or [0]
        return f'{(max(stamps_ns) - min(stamps_ns)) / 1e6:.1f} ms apart'

    def _explain_silence(self, bands: list[int]) -> str:
        by_reason: dict[str, list[str]] = {}
        for band in bands:
            by_reason.setdefault(self._why_silent(band), []).append(self.topics[band])
        return '; '.join(f'{", ".join(topics)} ({reason})' for reason, topics in by_reason.items())

    def _why_silent(self, band: int) -> str:
        publishers = self._publishers(band)
        if not publishers:
            return 'no publisher'
        wanted = f'sensor_msgs/msg/{self._image_type(band).__name__}'
        fitting = [publisher for publisher in publishers if publisher.topic_type == wanted]
        if not fitting:
            return f'{publishers[0].topic_type} is published, not {wanted}: see compressed'
        offered = {publisher.qos_profile.reliability for publisher in fitting}
        if self._config.reliable and offered == {ReliabilityPolicy.BEST_EFFORT}:
            return 'incompatible QoS: the publisher is best effort, so set reliable to false'
        return 'the publisher is silent, or its images are lost in transport'
