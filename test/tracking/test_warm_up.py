"""A GPU captures a graph for each set of input shapes, so none may first turn up in flight."""

import numpy as np

from untrack_ros.networks.models import load_model
from untrack_ros.networks.runner import Runner
from untrack_ros.networks.steps import Steps
from untrack_ros.synthetic import demo_scene
from untrack_ros.tracking import Tracker
from untrack_ros.tracking.warm_up import run_every_shape, warm_up


def test_a_tracker_that_is_not_warmed_up_gives_the_same_boxes_and_can_be_clicked():
    scene = demo_scene('infrared')
    results = []
    for warm in (True, False):
        tracker = Tracker.load('infrared', warm=warm)
        tracker.init_at(scene.render(0), scene.box(0).centre, 0)
        results.append(tracker.update(scene.render(0.1), 0.1))
    assert results[0] == results[1]
    assert results[0].box.iou(scene.box(0.1)) > 0.3


def test_losing_and_finding_the_target_needs_no_new_shape():
    runner = Runner(load_model('multispectral'), 'cpu')
    shapes = set()

    def recording(step):
        def call(inputs):
            shapes.add((step, frozenset((name, it.shape) for name, it in inputs.items())))
            return step(inputs)

        return call

    runner._steps = Steps(*map(recording, runner._steps))  # noqa: SLF001
    run_every_shape(runner)
    warm_up(runner)
    warmed = set(shapes)
    scene = demo_scene('multispectral')
    tracker = Tracker(runner)
    tracker.init(scene.render(5), scene.box(5), 5)
    states = [tracker.update(scene.render(time), time).state for time in np.arange(5.2, 13, 0.2)]
    assert 'LOST' in states
    assert states[-1] == 'TRACKING'
    assert shapes == warmed
