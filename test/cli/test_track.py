import csv
import os
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support import bags

from untrack_ros.core import Box
from untrack_ros.core.bands import RGB
from untrack_ros.messages import nanoseconds
from untrack_ros.recordings.bags.detections import read_detections
from untrack_ros.recordings.bags.reader import open_bag
from untrack_ros.recordings.video import VideoWriter, read_video
from untrack_ros.synthetic import decoy_scene, thermal_scene
from untrack_ros.tracking import Tracker

SCENE = decoy_scene(1, wavelengths=RGB, decoys=0)
BOX = ','.join(map(str, SCENE.box(0)))


@pytest.fixture(autouse=True)
def clip(tmp_path):
    with VideoWriter(tmp_path / 'clip.mp4') as film:
        for index in range(12):
            film.write(np.dstack(SCENE.render(index / 10)), index / 10)


def test_rows_and_film_follow_the_target(untrack, tmp_path):
    assert untrack(f'track clip.mp4 --box {BOX} --out a.csv --video a.mp4')[0] == 0
    text = (tmp_path / 'a.csv').read_text()
    assert text.startswith('frame,stamp,state,x,y,w,h,score\n')
    rows = list(csv.DictReader(text.splitlines()))
    assert [(int(row['frame']), float(row['stamp'])) for row in rows] == [
        (i, i / 10) for i in range(12)
    ]
    for row in rows:
        assert Box(*(float(row[key]) for key in 'xywh')).iou(SCENE.box(float(row['stamp']))) > 0.5
    assert len(list(read_video(tmp_path / 'a.mp4'))) == 12
    assert untrack(f'track clip.mp4 --box {BOX}')[1] == text


def test_a_point_on_the_target_starts_the_track(untrack):
    status, text, _ = untrack('track clip.mp4 --point {},{}'.format(*SCENE.box(0).centre))
    last = list(csv.DictReader(text.splitlines()))[-1]
    assert status == 0
    assert Box(*(float(last[key]) for key in 'xywh')).iou(SCENE.box(1.1)) > 0.5


def test_a_folder_of_cubes_needs_its_wavelengths(untrack, tmp_path):
    scene = decoy_scene(1, wavelengths=(475, 560, 668, 840, 717), decoys=0)
    (tmp_path / 'cubes').mkdir()
    for index in range(3):
        np.save(tmp_path / f'cubes/{index}.npy', np.dstack(scene.render(index / 10)))
    line = f'track cubes --fps 10 --box {BOX}'
    assert '5 bands: give their wavelengths' in untrack(line)[2]
    assert untrack(f'{line} --wavelengths 475,560,668,840,717')[1].count('TRACKING') == 3


@pytest.mark.parametrize(
    ('options', 'cause'),
    [
        ('', '--select'),
        ('--select', 'give --box'),
        ('--box 9,9,9,9 --start 5', 'no frame lies between'),
        ('--box 9,9,9,9 --start 1 --end 1', 'before the end'),
        ('--box 9,9,9,9 --box 8,8,8,8', 'more than once'),
        ('--point 1', 'two numbers'),
        ('--point 9,9 --box 9,9,9,9', 'not two of them'),
        ('--point 900,9 --out a.csv', 'not in the 480x360 image'),
        ('--box 1,2,3', 'four numbers'),
        ('--box a,b,c,d', 'not a list of numbers'),
        ('--box 900,900,20,20 --out a.csv', 'outside the 480x360 image'),
        ('--box 9,9,9,9 --model nope', 'neither a weights file nor a shipped model'),
        ('--box 9,9,9,9 --out kept.csv', 'pass --force'),
        ('--box 9,9,9,9 --out no/a.csv', 'folder does not exist'),
        ('--box 9,9,9,9 --video clip.mp4 --force', 'already an input'),
        ('--box 9,9,9,9 --video a.gif', 'must end in'),
    ],
)
def test_a_refusal_names_its_cause_and_touches_nothing(
    untrack, tmp_path, monkeypatch, options, cause
):
    monkeypatch.delenv('DISPLAY', raising=False)
    (tmp_path / 'kept.csv').write_text('mine')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, message = untrack(f'track clip.mp4 {options}')
    assert status
    assert cause in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize('error', [KeyboardInterrupt(), OSError(28, 'No space left on device')])
def test_an_early_stop_keeps_the_old_file_and_marks_the_new(untrack, tmp_path, monkeypatch, error):
    update = Tracker.update

    def failing(self, image, stamp, **options):
        if stamp > 0.45:
            raise error
        return update(self, image, stamp, **options)

    monkeypatch.setattr(Tracker, 'update', failing)
    (tmp_path / 'a.csv').write_text('mine')
    status, _, message = untrack(f'track clip.mp4 --box {BOX} --out a.csv --video a.mp4 --force')
    assert status
    assert 'a.partial.csv' in message
    assert (tmp_path / 'a.csv').read_text() == 'mine'
    assert len((tmp_path / 'a.partial.csv').read_text().splitlines()) == 1 + 5
    assert len(list(read_video(tmp_path / 'a.partial.mp4'))) == 5


def test_a_cut_of_a_bag_keeps_frame_numbers_and_headers_in_every_output(untrack, tmp_path):
    stamps = [1_700_000_000_123_456_789 + index * 10**8 for index in range(8)]
    images = [bags.image(np.dstack(SCENE.render(i / 10)), t, 'rgb8') for i, t in enumerate(stamps)]
    bags.write(tmp_path / 'flight', [('/camera', image) for image in images])
    line = f'track flight --start 0.2 --end 0.6 --box {",".join(map(str, SCENE.box(0.2)))}'
    rows = list(csv.DictReader(untrack(line)[1].splitlines()))
    assert [row['frame'] for row in rows] == ['2', '3', '4', '5']
    assert untrack(f'{line} --out run.mcap')[0] == 0
    with open_bag(tmp_path / 'run.mcap') as bag:
        statuses = [status for _, _, status in bag.messages(['/tracker/status'])]
    assert [nanoseconds(status.header.stamp) for status in statuses] == stamps[2:6]
    assert {status.header.frame_id for status in statuses} == {'camera'}
    boxes = [[float(row[key] or 'nan') for key in 'xywh'] for row in rows]
    found = read_detections(tmp_path / 'run.mcap', 'detections').boxes
    np.testing.assert_allclose(found, boxes, atol=1e-3)
    assert 'already an input' in untrack(f'{line} --out flight/flight.mcap --force')[2]
    assert {path.name for path in tmp_path.iterdir()} == {'clip.mp4', 'flight', 'run.mcap'}


def test_a_missing_package_is_named_in_one_line(untrack, tmp_path, monkeypatch):
    (tmp_path / '1.png').write_text('')
    monkeypatch.setitem(sys.modules, 'PIL', None)
    status, _, _ = untrack(f'track . --fps 1 --box {BOX}')
    assert status == 'Error: this needs PIL: pip install pillow'


def test_the_version_is_printed(untrack):
    status, printed, _ = untrack('--version')
    assert status == 0
    assert re.fullmatch(r'untrack \d+\.\d+\.\d+\n', printed)


def test_a_huge_config_is_refused_unread(untrack, tmp_path):
    with (tmp_path / 'huge.yaml').open('wb') as sparse:
        sparse.truncate(2**23)
    assert 'larger than 4096 KB' in untrack(f'track clip.mp4 --box {BOX} --config huge.yaml')[2]


def test_a_path_need_not_be_utf_8(untrack, tmp_path):
    path = (tmp_path / 'clip.mp4').rename(tmp_path / os.fsdecode(b'caf\xe9.mp4'))
    assert len(untrack(f'track --box {BOX}', path)[1].splitlines()) == 1 + 12
    assert untrack(f'eval --box {BOX} --csv a.csv --json a.json --html a.html', path)[0] == 0


@pytest.mark.parametrize(
    ('damaged', 'rows', 'told'),
    [
        ([2], '0134', '1 of 5 frames did not decode'),
        ([0], '', 'frame 0: '),
        ([1, 2, 3], '04', '3 of'),
    ],
)
def test_an_image_that_does_not_decode_is_counted(untrack, tmp_path, damaged, rows, told):
    jpeg = cv2.imencode('.jpg', np.dstack(SCENE.render(0)))[1].tobytes()
    images = [
        bags.compressed(jpeg[:900] if n in damaged else jpeg, n * 10**8, 'jpeg') for n in range(5)
    ]
    bags.write(tmp_path / 'flight', [('/camera/compressed', image) for image in images])
    status, printed, said = untrack(f'track flight --box {BOX}')
    assert ''.join(row['frame'] for row in csv.DictReader(printed.splitlines())) == rows
    assert told in said
    assert (status == 0) == (damaged == [2])


def test_help_imports_nothing_heavy():
    code = 'import sys, untrack_ros.cli.main; print({"torch", "cv2", "numpy"} & set(sys.modules))'
    assert subprocess.check_output([sys.executable, '-c', code], text=True) == 'set()\n'


def test_a_thermal_camera_picks_its_model_and_replaces_the_files_wavelengths(untrack, tmp_path):
    (tmp_path / 'counts').mkdir()
    scene = thermal_scene(1)
    for index in range(3):
        np.save(tmp_path / f'counts/{index}.npy', scene.render(index / 10)[0])
    (tmp_path / 'node.yaml').write_text('/**: {ros__parameters: {wavelengths: [500, 600]}}')
    box = ','.join(map(str, scene.box(0)))
    line = f'track counts --fps 10 --box {box} --config node.yaml --backend torch'
    _, rows, message = untrack(f'{line} --camera flir-boson')
    assert (rows.count('TRACKING'), 'Tracking with infrared' in message) == (3, True)
    (tmp_path / 'mine.yaml').write_text('{version: 1, sensors: [{wavelengths: 9000}]}')
    assert 'already an input' in untrack(f'{line} --camera mine.yaml --out mine.yaml --force')[2]
