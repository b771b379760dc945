"""`untrack bench` and `untrack export`. Nothing here depends on how long anything took."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from untrack_ros.core import Result, State
from untrack_ros.evaluation.speed import api
from untrack_ros.networks.backends.plan import installed
from untrack_ros.tracking import Settings, Tracker

PEER = """
import pathlib

class Still:
    def __init__(self, log):
        self.log = pathlib.Path(log)
    def init(self, image, box):
        self.log.write_text('')
    def update(self, image):
        with self.log.open('a') as file:
            print(image.shape, image.dtype, file=file)

def create(argument, threads):
    return Still(argument)
"""
QUICK = 'bench --model infrared --backend torch --frames 3 --json out.json'


def tables():
    found = json.loads(Path('out.json').read_text())['tables']
    return {table['title']: {row['work']: row for row in table['rows']} for table in found}


def test_a_peer_sees_the_same_frames(untrack):
    Path('still.py').write_text(PEER)
    status, printed, _ = untrack(f'{QUICK} --part peers --peer still.py=seen.txt')
    rows = tables()['beside peers']
    assert status == 0
    assert Path('seen.txt').read_text() == '(512, 640, 3) uint8\n' * 3
    assert rows['still']['count'] == rows['Tracker.update']['count'] == 3
    assert rows['still']['ratio'] == rows['still']['median'] / rows['Tracker.update']['median']
    assert 'infrared (torch' in printed


def test_every_stage_is_timed_and_every_size_is_tracked(untrack):
    assert untrack(f'{QUICK} --part stages --part sizes --part bands')[0] == 0
    stages, sizes, bands = tables().values()
    assert {'a tracked frame', 'a lost frame'} <= stages.keys()
    assert {'camera motion', 'cropping', 'network: locate'} <= stages.keys()
    assert stages['the rest']['mean'] > 0  # no stage is counted twice
    assert list(sizes) == [f'{width}x{height}' for width, height in api.SIZES]
    assert len(bands) == len(api.BANDS)


def test_a_frames_time_is_shared_out_to_its_stages(monkeypatch):
    clock = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr('time.perf_counter', lambda: clock.seconds)

    class Scripted:
        settings = Settings()
        timer = None

        def update(self, _image, stamp, **_):
            for stage, seconds in (('crop', 0.002), ('network', 0.004), ('crop', 0.001)):
                with self.timer(stage):
                    clock.seconds += seconds
            clock.seconds += 0.005
            return Result(State.TRACKING, stamp)

        def init(self, image, _box, stamp):
            return self.update(image, stamp)

    tracker = Scripted()
    rows = api.by_stage(tracker, 'infrared', 2).rows
    expected = {'a tracked frame': 12, 'crop': 3, 'network': 4, 'the rest': 5}
    assert {row.work: row.mean for row in rows} == pytest.approx(expected)
    assert (tracker.timer, tracker.settings) == (None, Settings())


def test_the_command_is_timed_in_its_own_process(untrack):
    assert untrack(f'{QUICK} --part cli')[0] == 0
    start, track = tables().values()
    rows = track['from row to row, with decoding']
    assert rows['count'] == 3
    assert 0 < start['untrack --help']['peak_mb'] < rows['peak_mb'] / 2


@pytest.mark.parametrize(
    ('line', 'text'),
    [
        ('bench --peer none.py', 'none.py is not a file'),
        ('bench --peer kept.onnx', 'gave no peer'),
        ('bench --model nothing', 'neither a weights file'),
        ('bench . --part peers', 'holds no folder'),
        ('bench . --part sizes', 'peers part'),
        ('bench --json kept.onnx', '--force'),
        ('export infrared --out kept.onnx', '--force'),
        ('export infrared --out model.pt', '.onnx'),
        ('export kept.onnx --out again.onnx', 'exported already'),
    ],
)
def test_mistakes_are_refused_before_any_work(untrack, line, text):
    Path('kept.onnx').write_text('kept')
    status, printed, said = untrack(line)
    assert status
    assert not printed
    assert text in said
    assert Path('kept.onnx').read_text() == 'kept'


@pytest.mark.skipif(not installed('onnxruntime'), reason='needs onnxruntime and onnx')
def test_an_export_is_checked_and_loads(untrack):
    status, _, said = untrack('export multispectral --out model.onnx')
    assert status == 0
    assert 'of torch' in said
    assert Tracker.load('model.onnx', backend='onnxruntime').backend == 'onnxruntime'
