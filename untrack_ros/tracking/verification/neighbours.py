"""Light tracks of the distractors near the target, as in KeepTrack (Mayer et al., 2021).

A neighbour is a Kalman filter and its latest descriptor. It costs no crop of its own: it lives on
the candidates that the search for the target turns up.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from untrack_ros.core import Box
from untrack_ros.networks.config import CLOSE_UP_CONTEXT
from untrack_ros.tracking.detection.candidates import Candidate
from untrack_ros.tracking.detection.descriptors import Descriptor
from untrack_ros.tracking.motion.camera import SimilarityTransform
from untrack_ros.tracking.motion.kalman import BoxFilter
from untrack_ros.tracking.verification.association import SIMILARITY_GAIN, ScoredCandidate

_MOST_NEIGHBOURS = 6
_LIFETIME_S = 2.0
"""How long a neighbour is kept unseen."""
_PRIOR_LOG_ODDS = 3.0
"""That a neighbour is at the very place predicted."""
_UNDECIDED_SIMILARITY = 0.6
"""At which a candidate is as likely to be the neighbour as anything else."""
_RATIO_ALLOWANCE = 1.5
"""How much more like the target a neighbour may look than it last did."""
_APART_OVERLAP = 0.1
"""Of the smaller box, below which two boxes hold two objects."""
_CONTACT_OVERLAP = 0.25


@dataclass
class _Neighbour:
    filter: BoxFilter
    descriptor: Descriptor
    log_ratio: float
    """How much it looked like the target, and not like clutter."""
    unseen_s: float = 0.0

    def log_odds(self, candidate: Candidate) -> float:
        """Return the log odds that a candidate is this neighbour, and not something unknown."""
        similarity = candidate.descriptor.similarity(self.descriptor)
        appearance = SIMILARITY_GAIN * (similarity - _UNDECIDED_SIMILARITY)
        return _PRIOR_LOG_ODDS + self.filter.log_likelihood(candidate.box) + appearance


class Neighbours:
    """The other objects that could be taken for the target."""

    def __init__(self, image_size: tuple[int, int]) -> None:
        """Start with none."""
        self._image_size = image_size
        self._tracks: list[_Neighbour] = []

    def predict(self, camera: SimilarityTransform, elapsed_s: float) -> None:
        """Move each on to the next frame, and forget those that stay unseen."""
        for track in self._tracks:
            track.unseen_s += elapsed_s
            track.filter.predict(camera, elapsed_s, inertia=True)
        self._tracks = [track for track in self._tracks if track.unseen_s < _LIFETIME_S]

    def with_claims(self, found: Sequence[ScoredCandidate]) -> list[ScoredCandidate]:
        """Take from each of a frame's candidates the log odds that it may be a neighbour.

        As in joint probabilistic data association, a neighbour that is well matched elsewhere has
        little claim on it. Evidence that a candidate is something like the target, and not
        clutter, speaks for a neighbour too, as far as that has looked like the target.
        """
        fits = [[track.log_odds(each.candidate) for each in found] for track in self._tracks]
        claimed = []
        for index, scored in enumerate(found):
            is_apart = [apart(scored.candidate.box, other.candidate.box) for other in found]
            like_target = _lead_of_target(scored.match.target)
            total = 0.0
            for track, fit in zip(self._tracks, fits, strict=True):
                most_ratio = max(track.log_ratio, 0) + _RATIO_ALLOWANCE
                shared_ratio = min(max(scored.log_ratio, 0), most_ratio)
                here = math.exp(fit[index] - like_target + shared_ratio)
                elsewhere = sum(map(math.exp, compress(fit, is_apart)))
                total += here / (1 + elsewhere)
            claim = scored.neighbours_claim + math.log1p(total)
            claimed.append(scored._replace(neighbours_claim=claim))
        return claimed

    def update(
        self, others: Sequence[ScoredCandidate], *, start_new: bool, learn: bool = True
    ) -> None:
        """Follow candidates that are not the target; with `start_new`, unknown ones too.

        Without `learn`, each keeps its appearance, so that it cannot take on a returning target's.
        """
        for scored in others:
            candidate = scored.candidate
            to_beat = max(_lead_of_target(scored.match.target), 0)
            waiting = [track for track in self._tracks if track.unseen_s > 0]
            best = max(waiting, key=lambda track: track.log_odds(candidate), default=None)
            if best is not None and best.log_odds(candidate) > to_beat:
                best.filter.correct(candidate.box, best.unseen_s)
                best.unseen_s = 0.0
                if learn:
                    best.descriptor = candidate.descriptor
                    best.log_ratio = scored.log_ratio
            elif start_new and not self.touch(candidate.box):
                box_filter = BoxFilter(candidate.box, self._image_size)
                self._tracks.append(_Neighbour(box_filter, candidate.descriptor, scored.log_ratio))
        self._tracks = sorted(self._tracks, key=lambda track: track.unseen_s)[:_MOST_NEIGHBOURS]

    def are_near(self, box: Box) -> bool:
        """Tell whether a neighbour should show in the close-up of a box."""
        shown = Box.around(*box.centre, box.w * CLOSE_UP_CONTEXT, box.h * CLOSE_UP_CONTEXT)
        return any(track.filter.box.intersection(shown).area for track in self._tracks)

    def touch(self, box: Box) -> bool:
        """Tell whether a neighbour should be in contact with a box."""
        return any(_overlap(box, track.filter.box) > _CONTACT_OVERLAP for track in self._tracks)


def _lead_of_target(similarity: float) -> float:
    """Return by what log odds the target suits a candidate better than something unknown does."""
    return SIMILARITY_GAIN * (similarity - _UNDECIDED_SIMILARITY)


def apart(one: Box, other: Box) -> bool:
    """Tell whether two boxes hold two objects."""
    return _overlap(one, other) < _APART_OVERLAP


def _overlap(one: Box, other: Box) -> float:
    return one.intersection(other).area / min(one.area, other.area)
