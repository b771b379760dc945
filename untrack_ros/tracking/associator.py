"""Deciding, on a keyframe, which of the network's candidates is the target."""

from untrack_ros.cameras.crop import Window
from untrack_ros.core import Box
from untrack_ros.networks.runner import Runner
from untrack_ros.tracking.cueing.cues import Cues
from untrack_ros.tracking.detection.candidates import Candidate
from untrack_ros.tracking.detection.cropper import Cropper
from untrack_ros.tracking.memory import Memory
from untrack_ros.tracking.motion.camera import SimilarityTransform
from untrack_ros.tracking.motion.kalman import BoxFilter
from untrack_ros.tracking.redetection.search import Search
from untrack_ros.tracking.settings import Settings
from untrack_ros.tracking.verification.appearance import probability
from untrack_ros.tracking.verification.association import ScoredCandidate, SpatialPrior, likeliest
from untrack_ros.tracking.verification.confidence import NEUTRAL_RATIO, TrackConfidence
from untrack_ros.tracking.verification.course import EarlierCourse
from untrack_ros.tracking.verification.neighbours import Neighbours, apart

MOST_WINDOWS = 3
"""The search crops in which one frame may look for the target."""
STAMP_DECIMALS = 4
"""Times are rounded, so that sums of intervals compare alike whatever the first stamp is."""

_SURE_LOG_RATIO = 1.7
"""From which all else in the frame is known not to be the target."""
_DISTRACTOR_SCORE = 0.2
"""The network's least score for something that could be taken for the target."""
_NEIGHBOURS_OWN_CLAIM = 1.0
"""From which a candidate is a neighbour's, while the target is unseen."""
_CHANGE_OF_MIND = -2.0
"""The log odds of leaving a doubtful track for a candidate that looks no better."""
_CONTACT_WEIGHT = 0.15
"""Of a box in the Kalman filter, while a neighbour touches it."""


class Associator:
    """What is believed of the target and its neighbours, and how a frame's candidates change that.

    Attributes:
        motion: The target's place and size.
        confidence: That the track is still on its first object.
        memory: The target's appearance.
        search: Where to look beyond its place.
        unseen_s: The time since it was last seen.
        suspect: Whether the candidate last accepted is no whole object, or more like a distractor.
    """

    def __init__(self, runner: Runner, cropper: Cropper, first: Box, cues: Cues) -> None:
        """Start on the user's box."""
        self._runner = runner
        self._first = first
        self._cues = cues
        self._size = cropper.frame.size
        self.motion = BoxFilter(first, self._size)
        self.confidence = TrackConfidence(thermal=runner.raw_input)
        self.unseen_s = 0.0
        self.suspect = False
        self._on_probation = False  # from a find after LOST, until the track is sure again
        self.learn_first(cropper)

    def learn_first(self, cropper: Cropper) -> None:
        """Learn the user's box, in place of all that was learnt. Doubts of the track remain."""
        self.memory = Memory(self._runner, cropper, self._first)
        self.search = Search(self.memory.detector, cropper, self._first)
        self._neighbours = Neighbours(self._size)
        self._course = EarlierCourse(self._size)
        first_view = self.memory.appearance.gallery.first
        self._prior = SpatialPrior(first_view, thermal=self._runner.raw_input)

    def predict(self, camera: SimilarityTransform, elapsed_s: float, settings: Settings) -> None:
        """Move all that is followed on to the next frame."""
        self.memory.detector.note_zoom(camera.zoom)
        self.motion.predict(camera, elapsed_s, inertia=settings.own_motion)
        self._neighbours.predict(camera, elapsed_s)
        self._course.predict(camera, elapsed_s)
        self.search.compensate(camera)
        self.unseen_s = round(self.unseen_s + elapsed_s, STAMP_DECIMALS)

    def expected_window(self) -> Window:
        """Return the window around the predicted place."""
        return self.memory.detector.window(self.motion.in_view)

    def choose(
        self, cropper: Cropper, elapsed_s: float, settings: Settings, *, lost: bool
    ) -> tuple[ScoredCandidate | None, list[ScoredCandidate]]:
        """Return the candidate that is the target, if one is, and all that were found."""
        scored = [] if lost else self._detect(cropper, [self.expected_window()], settings)
        target = likeliest(scored) if scored else None
        if target is None or target.probability < settings.seen_score:
            self.motion.coast(elapsed_s)
            scored = self._look_further(cropper, scored, settings, lost=lost)
            target = self._found_again(scored, settings, lost=lost)
        elif swapped_for := self._on_earlier_course(cropper, target, settings):
            target = swapped_for
        elif settings.search and not self.confidence.sure and target.candidate.whole:
            target = self._second_opinion(cropper, target, settings) or target
        return target, scored

    def accept(
        self,
        cropper: Cropper,
        target: ScoredCandidate,
        scored: list[ScoredCandidate],
        interval_s: float,
        settings: Settings,
        *,
        after_gap: bool,
    ) -> Box:
        """Take a candidate as the target, `interval_s` after the last keyframe; return its box."""
        candidate = target.candidate
        self.suspect = candidate.overlap_logit < 0 or target.match.distractor > target.match.target
        in_contact = self._neighbours.touch(candidate.box) or self._cues.touch(candidate.box)
        weight = _CONTACT_WEIGHT if in_contact else 1.0
        self.motion.correct(
            candidate.box, self.unseen_s, weight=weight, steady_size=settings.steady_size
        )
        box = Box.around(*candidate.box.centre, self.motion.box.w, self.motion.box.h)
        in_the_clear = not in_contact and not after_gap and self.confidence.sure
        vouched_for = target
        if in_the_clear and self._prior.is_unbroken(target):
            # It is the target however much it has changed, and the gallery must keep up with it.
            vouched_for = target._replace(log_ratio=max(target.log_ratio, NEUTRAL_RATIO))
        self._prior.note_seen(target, interval_s)
        self._course.note_seen(candidate)
        self.confidence.update(vouched_for, interval_s, after_gap=after_gap)
        self._on_probation = self._on_probation and not self.confidence.sure
        if not self._on_probation:  # or one false find would lower the bar for the next
            self._prior.note_usual(target, interval_s)

        others = self._note_distractors(cropper, target, scored, interval_s, settings)
        if self.confidence.sure and not in_contact:
            self._prior.note_distractors(others, interval_s)
        learnable = probability(vouched_for.log_ratio) > settings.learn_score and candidate.whole
        if learnable and not in_contact:
            self._learn(cropper, candidate, box, interval_s, settings)
        self.memory.commit(candidate.view, box)
        if after_gap or self.confidence.sure:
            self.search.note_found()
        return box

    def note_unseen(self, scored: list[ScoredCandidate]) -> None:
        """Follow the neighbours through a frame without the target."""
        # A neighbour that went on with the target's own candidates would keep it from being found.
        others = [
            each
            for each in scored
            if each.neighbours_claim > _NEIGHBOURS_OWN_CLAIM
            and apart(each.candidate.box, self.motion.box)
        ]
        self._neighbours.update(others, start_new=False, learn=False)

    def is_alone(self, target: ScoredCandidate) -> bool:
        """Tell whether an accepted candidate is sure, with no neighbour near or detected."""
        in_company = self._cues.has_others or self._neighbours.are_near(target.candidate.box)
        return self._is_sure(target) and not (in_company or self.suspect)

    def _detect(
        self,
        cropper: Cropper,
        windows: list[Window],
        settings: Settings,
        *,
        first_only: bool = False,
    ) -> list[ScoredCandidate]:
        """Find the candidates in some windows, and score each as the track's next step."""
        if not windows:
            return []
        memory = self.memory
        tensors = memory.recall(first_only=first_only)
        candidates = memory.detector.detect(cropper, tensors, windows, inspect=settings.close_ups)
        scored = []
        for candidate in candidates:
            match = memory.appearance.gallery.match(candidate.descriptor)
            ratio = memory.appearance.log_ratio(candidate, match, check_looks=settings.check_looks)
            prior = self._prior.on_track(self.motion, candidate.box)
            prior += self._prior.continuity(candidate, match, self.unseen_s)
            claim = self._cues.claim(candidate.box)
            scored.append(ScoredCandidate(candidate, match, ratio, prior, claim))
        return self._neighbours.with_claims(scored)

    def _look_further(
        self, cropper: Cropper, near: list[ScoredCandidate], settings: Settings, *, lost: bool
    ) -> list[ScoredCandidate]:
        """Add the search's candidates to those `near` the prediction, and allow for any place."""
        self.memory.note_missed()
        self._prior.note_missed()
        windows = self.search.windows(cropper, self.motion) if settings.search else []
        if settings.search and (detected := self._cues.place_to_look()):
            windows.insert(0, self.memory.detector.window(detected))
        tentative = self.search.tentative.box
        if tentative:
            windows.insert(0, self.memory.detector.window(tentative))
        elif lost:
            windows.insert(0, self.expected_window())
        # Unless the target is LOST, the expected window has been looked at already.
        windows = windows[: MOST_WINDOWS if lost else MOST_WINDOWS - 1]
        first_only = lost and not tentative and self.search.wants_first_template
        scored = near + self._detect(cropper, windows, settings, first_only=first_only)
        return [self._prior.anywhere(self.motion, each, self.unseen_s) for each in scored]

    def _found_again(
        self, scored: list[ScoredCandidate], settings: Settings, *, lost: bool
    ) -> ScoredCandidate | None:
        """Return the candidate that ends the search, if any does."""
        best = likeliest(scored)
        found = self.search.tentative.confirm(best, self.motion.box) or (None if lost else best)
        if found is None or found.probability <= settings.found_score:
            return None
        if lost:
            self.motion = BoxFilter(found.candidate.box, self._size)
            self._on_probation = True
        return found

    def _second_opinion(
        self, cropper: Cropper, followed: ScoredCandidate, settings: Settings
    ) -> ScoredCandidate | None:
        """Go on searching while the track is in doubt, and return a clearly better candidate."""
        tentative = self.search.tentative
        if tentative.box:
            windows = [self.memory.detector.window(tentative.box)]
        else:
            windows = self.search.windows(cropper, self.motion)[:1]
        prior = _CHANGE_OF_MIND - max(followed.log_ratio, 0)
        others = [
            each._replace(
                spatial_prior=prior - self._prior.cost_of_identity(each),
                neighbours_claim=self._cues.claim(each.candidate.box),
            )
            for each in self._detect(cropper, windows, settings, first_only=True)
            if apart(each.candidate.box, followed.candidate.box) and not each.match.is_distractor
        ]
        if not others:
            tentative.box = None
            return None
        better = tentative.confirm(likeliest(others), self.motion.box)
        if better is None or better.probability <= settings.found_score:
            return None
        self._change_to(better.candidate.box)
        return better

    def _on_earlier_course(
        self, cropper: Cropper, followed: ScoredCandidate, settings: Settings
    ) -> ScoredCandidate | None:
        """If the track has turned, return a likelier target that has gone straight on."""
        expected = self._course.left_behind(followed.candidate)
        # A detector's objects tell who went where better than a straight line does.
        if expected is None or not settings.distractors or self._cues.has_others:
            return None
        windows = [self.memory.detector.window(expected)]
        found = self._detect(cropper, windows, settings, first_only=True)
        better = self._course.confirm(expected, followed.candidate, found)
        if better is None:
            return None
        self._change_to(better.candidate.box)
        self.memory.learn_part(cropper, better.candidate.box)
        return better._replace(spatial_prior=0.0, neighbours_claim=0.0)

    def _change_to(self, box: Box) -> None:
        """Leave the object that was followed, for another."""
        self.motion = BoxFilter(box, self._size)
        self._neighbours = Neighbours(self._size)
        self._course = EarlierCourse(self._size)
        self.confidence.restart()

    def _learn(
        self, cropper: Cropper, target: Candidate, box: Box, interval_s: float, settings: Settings
    ) -> None:
        learnt = self.memory.learn_template(cropper, target, box, interval_s, settings.learn_time)
        if learnt:
            self.search.learn_patch(cropper, learnt)
        if self.confidence.sure:
            self.memory.learn_appearance(target, interval_s)

    def _note_distractors(
        self,
        cropper: Cropper,
        target: ScoredCandidate,
        scored: list[ScoredCandidate],
        interval_s: float,
        settings: Settings,
    ) -> list[ScoredCandidate]:
        """Follow and return what else was found. While the target is sure, seek out more."""
        if not settings.distractors:
            return []
        sure = self._is_sure(target)
        if sure:
            windows = self.search.mining_windows(cropper, self.motion, interval_s)
            scored = scored + self._detect(cropper, windows, settings)
        others = [
            each
            for each in scored
            if each.log_ratio < target.log_ratio and apart(each.candidate.box, target.candidate.box)
        ]
        self._neighbours.update(others, start_new=sure)
        if sure:
            strong = [it.candidate for it in others if it.candidate.score > _DISTRACTOR_SCORE]
            self.memory.note_distractors(strong)
        return others

    def _is_sure(self, target: ScoredCandidate) -> bool:
        looks_sure = target.log_ratio > _SURE_LOG_RATIO and target.candidate.whole
        return looks_sure and self.confidence.sure
