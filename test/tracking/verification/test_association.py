"""Staying on the right object, with a scripted network."""

from dataclasses import replace

import numpy as np
from support.scripted import BLUE, ORANGE, RED, SIZE, follow, is_on, walker

from untrack_ros.tracking import Settings
from untrack_ros.tracking.detection.candidates import Candidate
from untrack_ros.tracking.detection.descriptors import Descriptor
from untrack_ros.tracking.motion.camera import SimilarityTransform
from untrack_ros.tracking.motion.kalman import BoxFilter
from untrack_ros.tracking.verification.association import ScoredCandidate, SpatialPrior
from untrack_ros.tracking.verification.course import EarlierCourse
from untrack_ros.tracking.verification.gallery import Match

TARGET = walker(100, 30)


def test_the_box_does_not_leave_with_someone_who_passes_in_front():
    passer = walker(260, -30)
    results = follow(5, TARGET, (BLUE, passer))
    assert not any(is_on(result, passer) and not is_on(result, TARGET) for result in results)
    assert is_on(results[-1], TARGET)


def test_inertia_carries_the_track_past_an_exact_copy():
    results = follow(5, TARGET, (RED, walker(260, -30, y=126)))
    assert all(is_on(result, TARGET) for result in results)


def test_a_known_neighbour_is_not_adopted_when_the_target_vanishes():
    def adopts(settings):
        neighbour = (RED, walker(100, 30, y=130))
        results = follow(3, TARGET, neighbour, shown=lambda time: time < 1.5, settings=settings)
        return any(result.box for result in results[15:])

    assert not adopts(Settings())
    assert adopts(Settings(distractors=False))


def test_a_target_that_is_hidden_for_two_frames_is_not_found_across_the_picture():
    def appearing(time):
        return walker(400, y=180)(time) if time >= 1.5 else None

    results = follow(3, TARGET, (RED, appearing), shown=lambda time: not 1.5 <= time < 1.7)
    assert all(is_on(result, TARGET) for result in results if result.box)
    assert results[-1].box


def test_another_object_in_the_targets_place_never_earns_its_score():
    def standing_in(time):
        return TARGET(time) if time >= 2 else None

    results = follow(8, TARGET, (ORANGE, standing_in), shown=lambda time: time < 2)
    assert results[19].score > 0.9
    assert max(result.score for result in results[30:]) < 0.9


def seen(log_ratio, similarity):
    """A candidate at the target's place, with this similarity to the target's views."""
    descriptor = Descriptor(*np.eye(3))
    candidate = Candidate(TARGET(0), 0.8, True, descriptor, None, 1.5)
    match = Match(0.5, 1.0, similarity, similarity, 0.3, is_distractor=False)
    return ScoredCandidate(candidate, match, log_ratio, -99.0, 0.0)


def odds_of_a_find(similarity, *, usual_ratio=4.0, distractors=()):
    prior = SpatialPrior(seen(0, 1).candidate.descriptor, thermal=False)
    for _ in range(20):
        prior.note_usual(seen(usual_ratio, 0.9), 0.1)
        prior.note_distractors([seen(0, each) for each in distractors], 0.1)
    return prior.anywhere(BoxFilter(TARGET(0), SIZE), seen(2.0, similarity), 1.0).log_odds


def test_a_find_must_be_more_like_the_target_than_its_neighbours_were():
    assert odds_of_a_find(0.8, distractors=[0.85]) < odds_of_a_find(0.8) - 1
    assert odds_of_a_find(0.95, distractors=[0.6]) == odds_of_a_find(0.95)


def test_a_target_that_is_hard_to_recognise_lowers_the_bar_only_so_far():
    hard = odds_of_a_find(0.8, usual_ratio=2.0)
    assert hard > odds_of_a_find(0.8)
    assert odds_of_a_find(0.8, usual_ratio=-1.0) == hard


def test_a_target_that_fades_as_it_leaves_the_picture_does_not_lower_the_bar():
    def odds_after(leaving_frames):
        prior = SpatialPrior(seen(0, 1).candidate.descriptor, thermal=False)
        cut = seen(-1.0, 0.5)
        cut = cut._replace(candidate=replace(cut.candidate, whole=False))
        for view in [seen(4.0, 0.9)] * 20 + [cut] * leaving_frames:
            prior.note_usual(view, 0.1)
        return prior.anywhere(BoxFilter(TARGET(0), SIZE), seen(2.0, 0.8), 1.0).log_odds

    assert odds_after(10) == odds_after(0)


def test_the_track_excuses_a_known_distractor_only_after_a_short_gap():
    prior = SpatialPrior(seen(0, 1).candidate.descriptor, thermal=False)
    on_track = seen(3.0, 0.9)._replace(spatial_prior=0.5)
    known = on_track._replace(match=on_track.match._replace(is_distractor=True))
    motion = BoxFilter(TARGET(0), SIZE)
    assert prior.anywhere(motion, known, 0.1).probability > 0.9
    assert prior.anywhere(motion, known, 2.0).probability < 0.5
    assert prior.anywhere(motion, on_track, 2.0).probability > 0.9


def test_a_swap_is_undone_when_the_earlier_target_goes_straight_on():
    course = EarlierCourse(SIZE)
    target, passer = Descriptor(*np.eye(3)), Descriptor(*np.eye(3)[::-1])
    turned_back = walker(190, -30)  # it meets the target at 1.5 s
    answers = []
    for time in np.arange(0, 2.5, 0.1):
        course.predict(SimilarityTransform(), 0.1)
        box, looks = (TARGET(time), target) if time < 1.5 else (turned_back(time), passer)
        followed = replace(seen(2, 0.9).candidate, box=box, descriptor=looks)
        if expected := course.left_behind(followed):
            assert expected.iou(TARGET(time)) > 0.8
            own = seen(2, 0.9)
            found = [own._replace(candidate=replace(own.candidate, box=TARGET(time)))]
            answers.append(course.confirm(expected, followed, found))
        course.note_seen(followed)
    assert answers[0] is None
    assert answers[1].candidate.descriptor.similarity(target) == 1


def test_a_target_that_turns_back_unchanged_is_not_doubted():
    course = EarlierCourse(SIZE)
    for time in np.arange(0, 2.5, 0.1):
        course.predict(SimilarityTransform(), 0.1)
        box = TARGET(time) if time < 1.5 else walker(190, -30)(time)
        followed = replace(seen(2, 0.9).candidate, box=box)
        assert course.left_behind(followed) is None
        course.note_seen(followed)
