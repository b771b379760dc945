"""The one way from a configuration to a tracker, for the node and for every command."""

import sys

import cv2

from untrack_ros.cameras import Profile
from untrack_ros.config.node import NodeConfig, choose_model
from untrack_ros.tracking import Settings, Tracker
from untrack_ros.tracking.cueing.acquisition import Wanted

__all__ = ['choose_model', 'load_tracker', 'use_threads', 'wanted_detections']


def load_tracker(
    config: NodeConfig,
    settings: Settings | None = None,
    profile: Profile | None = None,
    *,
    warm: bool = True,
) -> Tracker:
    """Load and warm up the configured tracker, and limit this process to `config.threads`.

    Args:
        config: The model, how to run it, and the camera.
        settings: Thresholds and times.
        profile: The camera as a recording describes it, in place of the one in `config`.
        warm: Whether to warm up.

    Raises:
        UntrackError: As `Tracker.load` does.
    """
    use_threads(config.threads)
    return Tracker.load(
        choose_model(config, profile.wavelengths if profile else None),
        device=config.device,
        precision=config.precision,
        backend=config.backend,
        threads=config.threads,
        wavelengths=None if profile else config.wavelengths or None,
        camera=profile or config.camera or None,
        settings=settings,
        warm=warm,
    )


def wanted_detections(config: NodeConfig) -> Wanted:
    """Return what may start a track by itself."""
    return Wanted(config.acquire_classes, config.acquire_score, config.acquire_time)


def use_threads(count: int) -> None:
    """Limit the CPU threads of OpenCV, and of torch if it is loaded. A runner limits its own."""
    if torch := sys.modules.get('torch'):
        torch.set_num_threads(count)
    cv2.setNumThreads(count)
