"""Association: the odds that a candidate is the target, from its appearance, place and neighbours.

All odds and ratios are logarithms, so that they add up.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from untrack_ros.core import Box
from untrack_ros.tracking.detection.candidates import Candidate
from untrack_ros.tracking.detection.descriptors import Descriptor
from untrack_ros.tracking.motion.kalman import BoxFilter, motion_scale, smoothing
from untrack_ros.tracking.verification.appearance import probability
from untrack_ros.tracking.verification.gallery import Match

SIMILARITY_GAIN = 10.0
"""The log-likelihood ratio for each unit of similarity: one over the embedding's temperature."""

# Prior log odds that the target is at the very place predicted.
_WHILE_FOLLOWED = 2.5
_AFTER_A_GAP = 0.7
_ANYWHERE = -0.8
_WHILE_DOUBTED = -1.3

_CONTINUITY_GAIN = 8.0
"""For each unit by which a candidate is more like the last one than this."""
_CONTINUOUS_SIMILARITY = 0.6
_DISTRACTOR_MARGIN = 0.08
_CONTESTING_SIMILARITY = 0.75
_LEAST_CONTINUITY = -1.0
_CONTINUITY_S = 1.0
"""The time in which the last view stops counting."""

# What a candidate away from the track loses.
_CUT_BY_THE_EDGE = 1.5
_KNOWN_DISTRACTOR = 5.0
_PER_LOG_RESIZING = 0.35
_OUT_OF_REACH = 1.5
"""Times ln(1 + d²/2), at a distance of d reaches from the prediction."""
_REACH_SIGMAS = 2.0
_DASH_SPEED = 0.7
"""A reach is so many of the prediction's deviations, and a dash at so many scales a second."""
_DRIFT_SPEED = 1.3
_DRIFTING_SCALES = 2.0
"""Once the camera has moved this far, the errors of its motion add so many scales a second."""
_MOST_OUT_OF_REACH = 4.0
_UNSEEN_JERK_SUPPORT = (0.6, 0.9)
"""Of the camera's motion: below the first it may have jerked unseen, and above the second not."""
_CLEAR_MARGIN = 0.25
"""A candidate that is this much more like the target than like any distractor is unmistakable."""

_TRACK_FADING_S = 0.7
"""The time unseen after which a find on the track pays for its identity as one elsewhere does."""
_FIND_MARGIN = 0.1
"""A find pays for being less than this much more like the target than other things have been."""
_DISTRACTOR_FADING = 0.01
"""The similarity by which those are forgotten in each second that the target is sure."""

_BRIEF_ABSENCE_S = 3.5
"""After this, the chances of something else passing for the target grow as the area that it could
have reached, and the allowance for a target that was hard to recognise shrinks."""
_MOST_CHANCES = 8.0
"""By then the search has seen all that is about, and a target must still be able to return."""

_ORDINARY_RATIO = 4.2
_STRICTNESS = 0.8
"""A find must have this share of whatever the target usually has above the ordinary ratio."""
_MOST_LENIENCE = 1.5
"""For a target that is usually hard to recognise. With more, clutter would pass for it."""
_UNCHANGED_RATIO = 6.0
"""That of a target which has not changed since it was marked."""
_UNCHANGED_SIMILARITY = 0.9
_SIMILARITY_ALLOWANCE = 0.05
"""How far a target has strayed from its first view tells how far it may stray from all of them
while it is away. A thermal find may stray this much further at no cost. A colour one is not held
to it, since light and view change it as much as clutter differs from it."""
_RATIO_ALLOWANCE = 2.0
"""The same for the ratio: any small warm spot has the identity of a distant target."""
_USUAL_RATIO_S = 2.0
_RECOVERY_S = 0.3
"""The time in which a target gets over what hid it, such as blur."""

_UNBROKEN_SCORE = 0.5
_UNBROKEN_OVERLAP_LOGIT = 0.8
_UNBROKEN_SIMILARITY = 0.75
_UNBROKEN_CLAIM = 0.5
"""The least score, overlap and likeness to the last view, and the most claim of a neighbour, with
which a step can have gone to nothing else."""

_DOUBTFUL_RATIO = -0.2
"""Below this, following a candidate wears the prior down."""
_INDEPENDENT_S = 0.3
_CONTESTED_INDEPENDENT_S = 0.1
"""The time in which a ratio counts once towards the prior; the second, if a distractor fits too."""


class ScoredCandidate(NamedTuple):
    """A candidate with the parts of its odds.

    Attributes:
        candidate: What the detector found.
        match: How it compares with the gallery.
        log_ratio: The likelihood ratio of its appearance.
        spatial_prior: The odds of its place.
        neighbours_claim: What it loses because it may be a neighbour.
    """

    candidate: Candidate
    match: Match
    log_ratio: float
    spatial_prior: float
    neighbours_claim: float

    @property
    def log_odds(self) -> float:
        """The odds that it is the target."""
        return self.log_ratio + self.spatial_prior - self.neighbours_claim

    @property
    def probability(self) -> float:
        """The same as a probability."""
        return probability(self.log_odds)


def likeliest(scored: Sequence[ScoredCandidate]) -> ScoredCandidate:
    """Return the candidate with the best odds."""
    return max(scored, key=lambda each: each.log_odds)


class SpatialPrior:
    """The odds of a place: on the target's track, or anywhere if it has left that."""

    def __init__(self, first: Descriptor, *, thermal: bool) -> None:
        """Start on a target that was just marked."""
        self._thermal = thermal
        self._at_prediction = _WHILE_FOLLOWED
        self._usual_ratio = _UNCHANGED_RATIO
        self._usual_similarity = _UNCHANGED_SIMILARITY
        self._distractor_similarity = 0.0
        self._seen_s = 0.0
        self._last_seen = first

    def on_track(self, motion: BoxFilter, box: Box) -> float:
        """Return the odds that the track's next step is to this box."""
        return self._at_prediction + motion.log_likelihood(box)

    def continuity(self, candidate: Candidate, match: Match, unseen_s: float) -> float:
        """Return what a candidate gains by its likeness to the last one that was accepted.

        A target that turns soon differs from all its stored views, but never from the last frame's.
        A box can also slide onto a distractor by degrees, so only likeness beyond theirs counts.
        """
        if candidate.descriptor.embedding is None:
            return 0.0
        to_beat = max(match.distractor + _DISTRACTOR_MARGIN, _CONTINUOUS_SIMILARITY)
        likeness = candidate.descriptor.similarity(self._last_seen) - to_beat
        gain = max(_CONTINUITY_GAIN * likeness, _LEAST_CONTINUITY)
        return gain * math.exp(-unseen_s / _CONTINUITY_S)

    def is_unbroken(self, target: ScoredCandidate) -> bool:
        """Tell whether a candidate is a whole object, and plainly the one last accepted."""
        candidate = target.candidate
        return (
            candidate.descriptor.embedding is not None
            and candidate.score > _UNBROKEN_SCORE
            and candidate.overlap_logit > _UNBROKEN_OVERLAP_LOGIT
            and candidate.descriptor.similarity(self._last_seen) > _UNBROKEN_SIMILARITY
            and target.neighbours_claim < _UNBROKEN_CLAIM
        )

    def anywhere(
        self, motion: BoxFilter, scored: ScoredCandidate, unseen_s: float
    ) -> ScoredCandidate:
        """Allow that an unseen target may have left its track."""
        box = scored.candidate.box
        reaches = math.dist(box.centre, motion.box.centre) / _reach_px(motion, unseen_s)
        resizing = abs(math.log(box.w / motion.box.w)) + abs(math.log(box.h / motion.box.h))
        recovered = min(unseen_s / _RECOVERY_S, 1)
        prior = _ANYWHERE
        out_of_reach = min(_OUT_OF_REACH * math.log1p(reaches**2 / 2), _MOST_OUT_OF_REACH)
        prior -= out_of_reach * _weight_of_reach(motion, scored.match)
        prior -= _PER_LOG_RESIZING * resizing
        chances = min(max(unseen_s / _BRIEF_ABSENCE_S, 1) ** 2, _MOST_CHANCES)
        strictness = max(_STRICTNESS * (self._usual_ratio - _ORDINARY_RATIO), -_MOST_LENIENCE)
        prior -= recovered * max(strictness, strictness / chances)
        if not scored.candidate.whole:
            prior -= _CUT_BY_THE_EDGE
        mistakable = math.log(chances) + self.cost_of_identity(scored)
        if scored.match.is_distractor:
            mistakable += _KNOWN_DISTRACTOR
        # The longer the target is unseen, the less its track tells it from what else is about.
        on_track = scored.spatial_prior - mistakable * smoothing(unseen_s, _TRACK_FADING_S)
        return scored._replace(spatial_prior=max(on_track, prior - mistakable))

    def note_seen(self, target: ScoredCandidate, interval_s: float) -> None:
        """Follow a candidate. One whose appearance stays doubtful is soon let go."""
        self._last_seen = target.candidate.descriptor
        to_contest = max(target.match.target - _DISTRACTOR_MARGIN, _CONTESTING_SIMILARITY)
        contested = target.match.distractor > to_contest
        independent_s = _CONTESTED_INDEPENDENT_S if contested else _INDEPENDENT_S
        change = (target.log_ratio - _DOUBTFUL_RATIO) * min(interval_s / independent_s, 1)
        self._at_prediction = min(
            max(self._at_prediction + change, _WHILE_DOUBTED), _WHILE_FOLLOWED
        )

    def note_usual(self, target: ScoredCandidate, interval_s: float) -> None:
        """Learn how well the target is recognised, which tells what to ask of a find."""
        if not target.candidate.whole:
            return  # a target that is leaving the picture says nothing of how it will return
        self._seen_s += interval_s
        share = min(interval_s / min(self._seen_s, _USUAL_RATIO_S), 0.5)
        self._usual_ratio += (target.log_ratio - self._usual_ratio) * share
        self._usual_similarity += (target.match.first - self._usual_similarity) * share

    def note_distractors(self, others: Sequence[ScoredCandidate], interval_s: float) -> None:
        """Learn how like the target other things get, from a frame in which that is sure."""
        self._distractor_similarity -= _DISTRACTOR_FADING * interval_s
        for other in others:
            if other.candidate.descriptor.embedding is not None:
                self._distractor_similarity = max(self._distractor_similarity, other.match.target)

    def note_missed(self) -> None:
        """Note that the target is not where it was expected."""
        self._at_prediction = min(self._at_prediction, _AFTER_A_GAP)

    def cost_of_identity(self, scored: ScoredCandidate) -> float:
        """Return what a find loses for being no more like the target than other things are."""
        if scored.candidate.descriptor.embedding is None:
            return 0.0
        match = scored.match
        to_beat = max(match.distractor, self._distractor_similarity) + _FIND_MARGIN
        cost = SIMILARITY_GAIN * max(to_beat - match.target, 0)
        if self._thermal:
            shortfall = self._usual_similarity - match.target - _SIMILARITY_ALLOWANCE
            cost += SIMILARITY_GAIN * max(shortfall, 0)
            cost += max(self._usual_ratio - scored.log_ratio - _RATIO_ALLOWANCE, 0)
        return cost


def _reach_px(motion: BoxFilter, unseen_s: float) -> float:
    """Return how far from its prediction an unseen target may well be."""
    scale = motion_scale(motion.box)
    drifting = min(motion.camera_travel_px / scale / _DRIFTING_SCALES, 1)
    speed = _DASH_SPEED + _DRIFT_SPEED * drifting
    return _REACH_SIGMAS * motion.sigma() + speed * scale * unseen_s


def _weight_of_reach(motion: BoxFilter, match: Match) -> float:
    """Return, from 0 to 1, how much it counts against a candidate that it is out of reach.

    Against a plain sky a camera can jerk unseen, and a far candidate is then the target unless
    there is something like it about.
    """
    unsure, sure = _UNSEEN_JERK_SUPPORT
    camera_known = (motion.camera_support - unsure) / (sure - unsure)
    mistakable = 1 - (match.target - match.distractor) / _CLEAR_MARGIN
    return min(max(camera_known, mistakable, 0), 1)
