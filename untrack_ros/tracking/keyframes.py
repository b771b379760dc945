"""Which frames need the tracking network. Between those, the close-up branch follows alone.

A close-up costs about a quarter of a search crop. It can tell that a sure target is still where it
was predicted, and correct that place. It cannot find anything.
"""

from untrack_ros.core import Array, Box
from untrack_ros.tracking.detection.candidates import Candidate
from untrack_ros.tracking.detection.cropper import Cropper
from untrack_ros.tracking.detection.detector import REFINED_SHARE, Detector, blended

_MOST_INTERVAL_S = 0.29
"""From one keyframe to the next."""
_MOST_FRAMES_BETWEEN = 4
_LEAST_SCORE = 0.65
"""The network's, on a keyframe. The close-up of a fainter target may hold on to its background."""
_LEAST_SIMILARITY = 0.88
"""Of a close-up's identity to the last keyframe's."""
_LEAST_IOU = 0.75
"""Of a box with its prediction."""


class Keyframes:
    """Follows a target from one keyframe to the next, while nothing about it changes.

    Attributes:
        elapsed_s: The time from the last keyframe to this frame.
    """

    def __init__(self, detector: Detector) -> None:
        """Start with a keyframe due."""
        self.elapsed_s = 0.0
        self._detector = detector
        self._embedding: Array | None = None
        self._frames_between = 0

    def note_keyframe(self, clear: Candidate | None, predicted: Box) -> None:
        """End a keyframe. `clear` is its target, if that was sure and had no neighbour near."""
        self.elapsed_s = 0.0
        self._frames_between = 0
        self._embedding = None
        if clear and clear.score > _LEAST_SCORE and clear.box.iou(predicted) > _LEAST_IOU:
            self._embedding = clear.descriptor.embedding

    def follow(self, cropper: Cropper, predicted: Box) -> Box | None:
        """Return the target's box by its close-up, or None if this is to be a keyframe."""
        is_due = self.elapsed_s > _MOST_INTERVAL_S or self._frames_between == _MOST_FRAMES_BETWEEN
        if self._embedding is None or is_due:
            return None
        seen = self._detector.close_up(cropper, predicted)
        unchanged = seen.embedding @ self._embedding > _LEAST_SIMILARITY
        if not unchanged or seen.overlap_logit < 0 or seen.box.iou(predicted) < _LEAST_IOU:
            return None
        self._frames_between += 1
        size = blended(predicted, seen.box, REFINED_SHARE)
        return Box.around(*seen.box.centre, size.w, size.h)
