"""Floors on accuracy, a little under the figures in docs/performance.md."""

import numpy as np
import pytest

from untrack_ros.core.bands import MUST, RGB
from untrack_ros.evaluation.runs import boxes_found
from untrack_ros.evaluation.scoring.metrics import average, score
from untrack_ros.recordings.labels.files import LABELS, VIDEO, find_sequences, read_labels
from untrack_ros.recordings.video import read_video
from untrack_ros.synthetic import decoy_scene, thermal_scene


def scene_auc(tracker, scene, seconds=10, convert=lambda bands: bands):
    times = np.arange(0, seconds, 0.2)
    frames = ((convert(scene.render(time)), time) for time in times)
    return score(boxes_found(tracker, frames, scene.box(0)), [scene.box(t) for t in times])['auc']


@pytest.mark.parametrize(
    ('model', 'clips', 'least_sa', 'most_wrong'),
    [
        ('multispectral', 'aerial', 0.58, 0.07),
        ('multispectral', 'aerial-exits', 0.68, 0.08),
        ('infrared', 'thermal', 0.58, 0.06),
        ('infrared', 'thermal-exits', 0.66, 0.06),
    ],
)
def test_real_footage(new_tracker, test_data, model, clips, least_sa, most_wrong):
    scores = []
    for clip in find_sequences(test_data / 'dev' / clips):
        truth = read_labels(clip / LABELS)
        scores.append(
            score(boxes_found(new_tracker(model), read_video(clip / VIDEO), truth[0]), truth)
        )
    assert average(scores)['sa'] >= least_sa
    assert average(scores)['wrong'] <= most_wrong


def test_eight_bands_tell_the_target_from_decoys_that_rgb_cannot(new_tracker):
    rgb, bands = (
        np.mean(
            [scene_auc(new_tracker(), decoy_scene(seed, wavelengths=w), 20) for seed in range(6)]
        )
        for w in (RGB, MUST)
    )
    assert bands > rgb + 0.15


def spoilt(counts):
    counts = counts.copy()
    counts[-60:, :200], counts[::50, ::70] = 40_000, 0
    return counts


@pytest.mark.parametrize(
    'convert',
    [
        np.invert,
        spoilt,
        lambda counts: counts * np.float32(0.01) - 50,
        lambda counts: np.dstack([((counts - 6800) * 0.5).astype(np.uint8)] * 3),
    ],
    ids=['black hot', 'hot object and dead pixels', 'degrees', 'grey as RGB'],
)
def test_thermal_input_in_any_form_scores_like_raw_counts(new_tracker, convert):
    scene, tracker = thermal_scene(2), new_tracker('infrared')
    plain = scene_auc(tracker, scene)
    assert plain > 0.6
    assert scene_auc(tracker, scene, convert=lambda bands: convert(bands[0])) > plain - 0.05
