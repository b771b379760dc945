"""A bag's `CameraInfo`."""

from dataclasses import fields
from types import SimpleNamespace
from typing import cast

from untrack_ros.config import NodeConfig
from untrack_ros.messages.builder import Message
from untrack_ros.pointing.bearings import info_topic
from untrack_ros.pointing.lens import CameraInfo
from untrack_ros.recordings.bags.topics import Listing, topics_named

CAMERA_INFO = 'sensor_msgs/msg/CameraInfo'


def own_info_topics(bag: Listing, config: NodeConfig, image_topic: str) -> list[str]:
    """Return the topics that fit the name on which a node would listen for an image's lens."""
    return topics_named(config.camera_info or info_topic(image_topic), bag.of_type(CAMERA_INFO))


def as_camera_info(info: Message) -> CameraInfo:
    """Return a message with ROS 2's names. ROS 1 has the same fields, some in capitals."""
    values = {field.name.lower(): getattr(info, field.name) for field in fields(info)}
    return cast('CameraInfo', SimpleNamespace(**values))
