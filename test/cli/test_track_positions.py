import csv
import json
import struct
import sys
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
from rosbags.convert import convert
from support.flight import Flight, WhiteSquareTracker, metres_between, on_earth, write_bag

TRACK = 'track bag --box 70,50,12,12'
FLIGHT = Flight(hidden=(0.5, 0.7))


@pytest.fixture(autouse=True)
def _tracker(monkeypatch):
    monkeypatch.setattr(
        'untrack_ros.config.loading.load_tracker', lambda *_, **__: WhiteSquareTracker()
    )


def record(tmp_path, flight=FLIGHT, without=(), late=0.3):
    arrivals = [each for each in flight.recording(1, late) if each[1] not in without]
    return write_bag(tmp_path / 'bag', arrivals)


def read_by_gdal(name):
    """Return each feature's kind and its vertices as latitude, longitude and height."""
    features = []
    for shape in pyogrio.raw.read(name)[2]:
        (code,) = struct.unpack_from('<I', shape, 1)
        is_line = code % 2 == 0
        dimensions = 3 if code > 2 else 2
        vertices = np.frombuffer(shape, '<f8', offset=9 if is_line else 5).reshape(-1, dimensions)
        features.append(('line' if is_line else 'point', vertices[:, [1, 0, 2][:dimensions]]))
    return features


@pytest.mark.parametrize(('name', 'datum'), [('a.geojson', 0), ('a.kml', 47)])
def test_gdal_reads_each_stretch_and_loss_at_its_standards_height(untrack, tmp_path, name, datum):
    record(tmp_path)
    assert untrack(f'{TRACK} --out {name} --locator geoid_height=47')[0] == 0
    features = read_by_gdal(name)
    assert [(kind, len(it)) for kind, it in features] == [('line', 15), ('point', 1), ('line', 9)]
    for frame, vertex in (
        (0, features[0][1][0]),
        (14, features[1][1][0]),
        (29, features[2][1][-1]),
    ):
        truth = on_earth(FLIGHT.origin, FLIGHT.target(frame / 30))
        assert metres_between(vertex + np.array([0, 0, datum]), truth) < 0.5


def test_kml_lies_on_the_ground_if_sea_level_is_unknown(untrack, tmp_path):
    record(tmp_path)
    assert untrack(f'{TRACK} --out a.kml')[0] == 0
    assert len(read_by_gdal('a.kml')) == 3
    assert 'absolute' not in Path('a.kml').read_text()


def test_a_line_is_cut_at_the_180th_meridian(untrack, tmp_path):
    record(tmp_path, Flight((-16.8, -179.99983, 50.0)))
    assert untrack(f'{TRACK} --out a.geojson')[0] == 0
    features = json.loads(Path('a.geojson').read_text())['features']
    west, east = (np.array(each['geometry']['coordinates']) for each in features)
    assert (west[-1, 0], east[0, 0], west[-1, 1]) == (180, -180, east[0, 1])
    assert west[:, 0].min() > 179.999
    assert east[:, 0].max() < -179.999


def test_the_csv_gains_the_position_and_can_still_be_scored(untrack, tmp_path):
    record(tmp_path)
    assert untrack(f'{TRACK} --out a.csv')[0] == 0
    rows = list(csv.DictReader(Path('a.csv').read_text().splitlines()))
    position = [float(rows[29][key]) for key in ('east', 'north', 'up')]
    place = [float(rows[29][key]) for key in ('latitude', 'longitude', 'altitude')]
    assert position == pytest.approx(FLIGHT.target(29 / 30), abs=0.5)
    assert metres_between(place, on_earth(FLIGHT.origin, position)) < 0.01
    assert (rows[16]['state'], rows[16]['east'], rows[16]['latitude']) == ('LOST', '', '')
    assert untrack('eval bag --results a.csv --labels a.csv')[0] == 0


@pytest.mark.parametrize(
    ('without', 'words'),
    [
        (['/tf', '/tf_static'], 'needs /tf'),
        (['/fix', '/camera_info'], 'needs a CameraInfo topic; a NavSatFix topic'),
        (['/tf_static'], "no transforms lead from 'map' to 'camera'"),
    ],
)
def test_what_a_bag_lacks_is_named_and_boxes_need_none_of_it(untrack, tmp_path, without, words):
    record(tmp_path, without=without)
    status, _, messages = untrack(f'{TRACK} --out a.geojson')
    assert status != 0
    assert words in messages
    assert not Path('a.geojson').exists()
    status, rows, _ = untrack(TRACK)
    assert (status, rows.count('TRACKING')) == (0, 24)


def test_of_two_fix_topics_one_must_be_named(untrack, tmp_path):
    arrivals = FLIGHT.recording(0.3)
    arrivals = [(time, '/a' if topic == '/fix' else topic, it) for time, topic, it in arrivals]
    time, _, fix = next(each for each in reversed(arrivals) if each[1] == '/a')
    write_bag(tmp_path / 'bag', [*arrivals, (time + 1, '/b', fix)])
    assert 'a choice among /a, /b (name it with --fix-topic)' in untrack(f'{TRACK} --out a.kml')[2]
    assert untrack(f'{TRACK} --out a.kml --fix-topic /a')[0] == 0


def test_a_ros_1_bag_gives_the_same_positions(untrack, tmp_path):
    convert(
        [record(tmp_path)], tmp_path / 'old.bag', None, 8, None, 'file', None, None, (), (), (), ()
    )
    rows = untrack(TRACK)[1]
    assert 'latitude' in rows
    assert untrack(TRACK.replace('bag', 'old.bag'))[1] == rows


def test_without_the_extra_it_still_tracks_and_says_what_to_install(untrack, tmp_path, monkeypatch):
    record(tmp_path)
    for module in ('locator', 'earth'):
        monkeypatch.delitem(sys.modules, f'untrack_ros.locating.{module}')
    monkeypatch.setitem(sys.modules, 'pymap3d', None)
    status, rows, messages = untrack(TRACK)
    assert (status, rows.count('TRACKING'), 'east' in rows) == (0, 24, False)
    assert 'pip install scipy pymap3d' in messages
    assert 'pip install pymap3d' in untrack(f'{TRACK} --out a.kml')[2]
