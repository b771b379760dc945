"""What a detector's late boxes do to a track."""

import math
from dataclasses import replace

import numpy as np
import pytest

from untrack_ros.core import Box, Detection, Frame, State
from untrack_ros.synthetic import decoy_scene
from untrack_ros.tracking.cueing.acquisition import Acquisition, Wanted
from untrack_ros.tracking.cueing.cues import Cues
from untrack_ros.tracking.motion.camera import SimilarityTransform

SIZE = (640, 480)
BLANK = Frame.of(np.zeros(SIZE[::-1], np.uint8), 0)
LATE = 3  # frames, at 10 Hz


def walker(index, y=100):
    return Box(100 + 6 * index, y, 30, 80)


def followed(detected, seen=walker, pan=0):
    """Return the cues of frame 20."""
    cues = Cues(BLANK, seen(0))
    for index in range(1, 21):
        if index >= LATE:
            boxes = detected(index - LATE)
            cues.add([Detection(box, 'person') for box in boxes], (index - LATE) / 10)
        cues.predict(SimilarityTransform(move=pan * (index > 20 - LATE)), index / 10, 0.1)
        cues.note_result(seen(index))
    return cues


def test_late_detections_are_matched_at_their_own_time_and_carried_with_the_camera():
    cues = followed(lambda index: [walker(index)], pan=40)
    assert cues.label == 'person'
    assert cues.bridge(0.1) == pytest.approx(walker(20)._replace(x=walker(20).x + 120), abs=3)


def test_the_object_that_agrees_corrects_the_box_and_the_others_claim_theirs():
    cues = followed(lambda index: [walker(index), walker(index, y=200)])
    swollen = Box.around(*walker(20).centre, 45, 80)
    assert cues.corrected(swollen).iou(walker(20)) > swollen.iou(walker(20)) + 0.1
    assert cues.claim(walker(20)) < 0 < cues.claim(walker(20, y=200))


def test_an_object_that_no_longer_carries_the_track_still_counts_against_finds_elsewhere():
    cues = followed(lambda index: [walker(index)])
    assert cues.bridge(1.0) is None
    assert cues.claim(walker(20, y=200)) > 2


def test_detections_that_never_agreed_are_only_places_to_look():
    cues = followed(lambda index: [walker(index, y=200)])
    assert (cues.label, cues.bridge(0.1), cues.claim(walker(20, y=200))) == ('', None, 0)
    assert cues.place_to_look().iou(walker(20, y=200)) > 0.7


def test_boxes_that_cannot_be_used_are_left_out():
    bad = [Box(math.nan, 0, 9, 9), Box(0, 0, 0, 0), Box(9e9, 0, 9, 9), Box(0, 0, -5, math.inf)]
    assert followed(lambda index: [*bad, walker(index)]).label == 'person'


def test_a_detection_alone_does_not_keep_or_bring_back_a_target(new_tracker):
    shown = decoy_scene(1, decoys=0)
    scene = replace(shown, hidden=(1, 9))
    tracker = new_tracker()
    tracker.init(scene.render(0), scene.box(0), 0)
    states = []
    for time in np.arange(1, 40) / 10:
        states.append(tracker.update(scene.render(time), time).state)
        tracker.add_detections([Detection(shown.box(time), 'car')], time)
    assert tracker.label == 'car'
    assert set(states[:13]) == {State.TRACKING}
    assert set(states[25:]) == {State.LOST}


def test_acquisition_takes_what_persists_and_not_false_alarms():
    acquisition = Acquisition()
    rng = np.random.default_rng(0)
    chosen = []
    for index in range(30):
        alarm = Detection(Box(*rng.uniform(0, 400, 2), 20, 20), 'person', 1.0)
        person = [Detection(walker(index), 'person', 0.6)] if index >= 20 and index != 22 else []
        wanted = Wanted(['person'], 0.5, 0.5)
        chosen.append(acquisition.choose([alarm, *person], index / 10, SIZE, wanted))
    assert chosen[:25] == [None] * 25
    assert chosen[25].box == walker(25)
