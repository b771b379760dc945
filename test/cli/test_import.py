"""`untrack import`, and `untrack eval --protocol paper` against the reference code's own run."""

import json
import os
import runpy
import sys
import zlib
from collections import OrderedDict
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import torch

from untrack_ros.evaluation.trackers.paper import ReferenceLoop
from untrack_ros.networks.untrack.keys import from_reference
from untrack_ros.networks.weights import load_weights
from untrack_ros.synthetic import thermal_scene

NETWORKS = Path(__file__).parents[1] / 'networks'
SHAPES = json.loads((NETWORKS / 'reference/untrack_state_dict.json').read_text())['tensors']
SMALL = {768: 64, 2304: 192, 3072: 256, 1536: 128, 192: 16, 6144: 512, 144: 4, 1152: 32}
FRAMES = 6  # by then the choice of templates has moved on


class Trap:
    def __reduce__(self):
        return os.mkdir, ('sprung',)


def save_checkpoint(weights):
    """Save as the reference does, with its trainer's objects beside the weights."""
    module = ModuleType('admin_settings')
    module.Settings = type('Settings', (), {'__module__': module.__name__})
    settings = module.Settings()
    settings.history, settings.trap = [np.float64(1), np.arange(3), {1}], Trap()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, module.__name__, module)
        torch.save({'epoch': 50, 'net': OrderedDict(weights), 'settings': settings}, 'ep.pth.tar')


def small_weights():
    return {
        key: torch.rand([SMALL.get(side, side) for side in entry['shape']])
        for key, entry in SHAPES.items()
    }


def film(folder, frames, boxes):
    folder.mkdir()
    for number, frame in enumerate(frames):
        np.save(folder / f'{number}.npy', frame)
    np.savetxt(folder / 'groundtruth.txt', boxes)


def golden_frames():
    def drawn(name, *arguments):
        return np.random.RandomState(zlib.crc32(name.encode())).randint(*arguments)

    for t in range(FRAMES):
        frame = drawn('background', 0, 160, (60, 80, 8)).repeat(4, 0).repeat(4, 1).astype(np.uint8)
        frame[20 + 3 * t :, 270 + 2 * t :][:18, :24] = drawn('target', 128, 256, (18, 24, 8))
        yield frame


def test_an_imported_checkpoint_repeats_the_references_track(untrack, tmp_path, monkeypatch):
    seeded = runpy.run_path(str(NETWORKS / 'test_golden.py'))['seeded_weight']
    weights = {key: seeded(key, entry['shape']) for key, entry in SHAPES.items()}
    save_checkpoint(weights)
    assert untrack('import ep.pth.tar --out base.safetensors')[0] == 0
    assert not Path('sprung').exists()
    network = load_weights('base.safetensors')
    # These are the tensors whose steps test_golden.py holds to the reference's.
    for name, value in from_reference(weights, network.config).items():
        assert network.state_dict()[name].equal(value), name

    exact = []

    def update(self, *arguments, inner=ReferenceLoop.update, **options):
        result = inner(self, *arguments, **options)
        exact.append(self.box)
        return result

    monkeypatch.setattr(ReferenceLoop, 'update', update)
    film(tmp_path / 'clip', golden_frames(), [(270, 20, 24, 18)] * FRAMES)
    line = 'eval clip --fps 5 --model base.safetensors --protocol paper --device cpu --json s.json'
    assert untrack(line)[0] == 0
    golden = np.load(NETWORKS / 'reference/untrack_golden.npz')['track_boxes'][: FRAMES - 1]
    np.testing.assert_allclose(exact, golden, atol=0.01)
    trace = json.loads(Path('s.json').read_text())['runs'][0]['sequences']['clip']['trace']
    assert trace['boxes'][1:] == np.trunc(exact).tolist()
    for name in ('ep.pth.tar', 'base.safetensors'):
        Path(name).unlink()  # 0.9 GB


def test_sizes_come_from_the_shapes_and_the_result_tracks(untrack, tmp_path):
    save_checkpoint({f'module.{key}': value / 8 for key, value in small_weights().items()})
    assert untrack('import ep.pth.tar --out small.safetensors --set search_factor=4')[0] == 0
    config = load_weights('small.safetensors').config
    assert (config.width, config.template_size, config.search_size) == (64, 32, 64)
    assert (config.search_frames, config.search_factor) == (2, 4)
    film(tmp_path / 'clip', golden_frames(), [(270, 20, 24, 18)] * FRAMES)
    line = 'track clip --fps 5 --box 270,20,24,18 --model small.safetensors --backend torch'
    assert untrack(f'{line} --out boxes.csv')[0] == 0
    assert len(Path('boxes.csv').read_text().splitlines()) == 1 + FRAMES


@pytest.mark.parametrize(
    ('change', 'cause'),
    [
        ({'prompt.fc.0.weight': None}, "no 'prompt.fc.0.weight'"),
        ({'backbone.adapter.weight': torch.ones(2)}, 'would be lost: backbone.adapter'),
        ({'backbone.norm.bias': torch.full((64,), torch.nan)}, 'norm.bias is not finite'),
        ({'backbone.patch_embed.proj.weight': torch.ones(64, 16, 16, 16)}, '16 bands, so give'),
        ({'backbone.norm.bias': torch.ones(3)}, 'size mismatch for norm.bias'),
    ],
)
def test_another_network_is_refused(untrack, change, cause):
    save_checkpoint(small_weights() | change)
    assert cause in untrack('import ep.pth.tar --out x.safetensors')[2]
    assert not list(Path().glob('x*'))


def test_a_file_that_is_cut_short_is_refused(untrack):
    save_checkpoint(small_weights())
    os.truncate('ep.pth.tar', 5000)
    assert 'cut short' in untrack('import ep.pth.tar --out x.safetensors')[2]


def test_under_the_papers_protocol_a_shipped_model_always_gives_a_box(untrack, tmp_path):
    scene = thermal_scene(1, size=(160, 128))
    seen = scene.render(0)[0]
    frames = [seen, *(np.full_like(seen, seen.min() + n) for n in range(3))]
    film(tmp_path / 'clip', frames, [scene.box(0), *[(0, 0, 0, 0)] * 3])
    states = []
    for option in ('', '--protocol paper'):
        untrack(
            f'eval clip --fps 5 --model infrared --backend torch --json s.json --force {option}'
        )
        scores = json.loads(Path('s.json').read_text())
        states.append(set(scores['runs'][0]['sequences']['clip']['trace']['states'][1:]))
    assert 'TRACKING' not in states[0]
    assert states[1] == {'TRACKING'}
    assert scores['protocol'] == 'paper'
