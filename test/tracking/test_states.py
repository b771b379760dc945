"""The state machine and the search, with a scripted network."""

from itertools import groupby

import numpy as np
import pytest
from support.scripted import RATE, ScriptedRunner, follow, is_on, walker

from untrack_ros.core import State
from untrack_ros.tracking import Settings
from untrack_ros.tracking.associator import MOST_WINDOWS

TARGET = walker(60, 40)


def states(results):
    return [state for state, _ in groupby(result.state for result in results)]


def test_a_target_in_plain_view_is_tracked_surely():
    results = follow(3, TARGET)
    assert all(is_on(result, TARGET) and result.score > 0.9 for result in results)


def test_a_short_gap_is_coasted_through_along_the_targets_course():
    results = follow(3, TARGET, shown=lambda time: not 2 <= time < 2.35)
    assert states(results) == [State.TRACKING, State.COASTING, State.TRACKING]
    coasting = [result for result in results if result.state is State.COASTING]
    assert [result.unseen_for for result in coasting] == [0.1, 0.2, 0.3, 0.4]
    assert all(it.box is None and it.predicted.iou(TARGET(it.stamp)) > 0.7 for it in coasting)


def test_a_doubted_box_on_no_whole_object_is_withheld_and_returns_with_the_target():
    class Obstructed(ScriptedRunner):
        overlap_logit = 1.5

        def inspect(self, crop, reference):
            return super().inspect(crop, reference) | {'overlap': np.array(self.overlap_logit)}

    def obstructing(time):
        runner.overlap_logit = -20.0 if 1 <= time < 3 else 1.5
        return True

    runner = Obstructed()
    results = follow(4, TARGET, shown=obstructing, runner=runner)
    assert states(results) == [State.TRACKING, State.COASTING, State.LOST, State.TRACKING]
    gaps = [result.unseen_for for result in results if not result.box]
    assert len(gaps) >= 2 * RATE - 1
    assert gaps == [frames / RATE for frames in range(1, len(gaps) + 1)]
    assert is_on(results[3 * RATE], TARGET)


def test_a_lost_target_is_taken_back_only_once_two_frames_agree():
    results = follow(4, TARGET, shown=lambda time: not 1 <= time < 2 or time == 1.7)
    assert states(results) == [State.TRACKING, State.COASTING, State.LOST, State.TRACKING]
    first_back = next(result for result in results[RATE:] if result.box)
    assert 2.1 <= first_back.stamp <= 2.3


@pytest.mark.parametrize(
    ('settings', 'found'), [(Settings(), True), (Settings(search=False), False)]
)
def test_the_search_finds_a_target_that_returns_across_the_picture(settings, found):
    def route(time):
        return walker(40 if time < 2 else 400)(time)

    results = follow(5, route, shown=lambda time: not 1 <= time < 2, settings=settings)
    assert is_on(results[-1], route) == found


def test_a_found_score_of_one_never_takes_a_lost_target_back():
    results = follow(
        3, TARGET, shown=lambda time: not 1 <= time < 2, settings=Settings(found_score=1)
    )
    assert results[-1].state is State.LOST


def test_no_frame_takes_more_than_its_budget_of_windows():
    runner = ScriptedRunner()
    counts = []
    follow(4, TARGET, shown=lambda time: counts.append(runner.crops) or time < 1, runner=runner)
    per_frame = [
        after - before for before, after in zip(counts[RATE:], counts[RATE + 1 :], strict=False)
    ]
    assert 1 <= min(per_frame) <= max(per_frame) <= MOST_WINDOWS


@pytest.mark.parametrize(
    ('settings', 'templates'), [(Settings(keyframes=False), 6), (Settings(learn_score=1), 1)]
)
def test_templates_are_learnt_at_their_interval(settings, templates):
    runner = ScriptedRunner()
    follow(3, TARGET, settings=settings, runner=runner)
    assert runner.starts == templates
