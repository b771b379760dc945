import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pytest
import yaml
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore
from support import bags, flight

from untrack_ros.config import NodeConfig
from untrack_ros.core import Box, InputError
from untrack_ros.evaluation.runs import track_frames
from untrack_ros.recordings.bags.detections import read_detections
from untrack_ros.recordings.bags.types import DETECTION, DETECTIONS, IMAGE, own_types
from untrack_ros.recordings.sources import Reading, open_source

PERIOD = 10**8
EXPECTED = [([number], 1 + number / 10) for number in range(4)]


def frame(number, topic='/camera', offset=0, side=8):
    pixels = np.full((side, side), number, np.uint16)
    return topic, bags.image(pixels, 10**9 + number * PERIOD + offset)


def read(path, fps=None, **config):
    shots = open_source(path, Reading(fps, NodeConfig(**config))).frames()
    return [([int(band.max()) for band in shot.load()], shot.stamp) for shot in shots]


@pytest.mark.parametrize(
    'form',
    ['mcap none', 'mcap storage', 'mcap file', 'sqlite3 none', 'sqlite3 message', 'sqlite3 file'],
)
def test_a_ros2_bag_reads_as_a_folder_or_a_bare_file_of_any_name(tmp_path, form):
    folder = bags.write(tmp_path / 'flight.bag', map(frame, range(4)), *form.split())
    (file,) = folder.glob('flight*')
    assert read(folder) == read(shutil.copy(file, tmp_path / 'a?b#c.mp4')) == EXPECTED


def test_a_split_bag_reads_in_order_with_or_without_its_metadata(tmp_path):
    folder = bags.write(tmp_path / 'flight', map(frame, range(4)))
    (folder / 'flight.mcap').unlink()
    for name, numbers in (('flight_2.mcap', (0, 1)), ('flight_10.mcap', (2, 3))):
        next(bags.write(tmp_path / name, map(frame, numbers)).glob('*.mcap')).rename(folder / name)
    metadata = folder / 'metadata.yaml'
    text = metadata.read_text()
    metadata.write_text(text.replace('- flight.mcap', '- flight_2.mcap\n  - flight_5.mcap'))
    with pytest.raises(InputError, match=r'flight_5\.mcap is missing'):
        read(folder)
    metadata.write_text(text.replace('- flight.mcap', '- flight_2.mcap'))  # out of date
    assert read(folder) == EXPECTED
    metadata.write_text(text.replace('- flight.mcap', '- flight_2.mcap\n  - flight_10.mcap'))
    assert read(folder) == EXPECTED
    metadata.write_text('')
    assert read(folder) == EXPECTED
    metadata.unlink()
    assert read(folder) == EXPECTED
    for counter in (2, 10):  # as from Lyrical on
        (folder / f'flight_{counter}.mcap').rename(folder / f'{counter}_a_2026_06_01-10_00_00.mcap')
    assert read(folder) == EXPECTED


@pytest.mark.parametrize('storage', ['mcap', 'sqlite3'])
def test_the_metadata_may_give_another_qos_than_the_storage(tmp_path, storage):
    metadata = bags.write(tmp_path / 'flight', map(frame, range(4)), storage) / 'metadata.yaml'
    about = yaml.safe_load(metadata.read_text())
    qos = {'history': 1, 'depth': 5, 'reliability': 2, 'durability': 2, 'liveliness': 1}
    for name in ('deadline', 'lifespan', 'liveliness_lease_duration'):
        qos[name] = {'sec': 0, 'nsec': 0}
    (topic,) = about['rosbag2_bagfile_information']['topics_with_message_count']
    qos['avoid_ros_namespace_conventions'] = False
    topic['topic_metadata']['offered_qos_profiles'] = yaml.safe_dump([qos])
    metadata.write_text(yaml.safe_dump(about))
    assert read(metadata.parent) == EXPECTED


def test_the_tracker_gets_the_focal_length_of_its_own_cameras_newest_calibration(tmp_path):
    messages = []
    for index, focal in enumerate([None, 400.0, None, 1200.0, 0.0]):
        other = flight.camera_info(index)
        messages.append(('/other/camera_info', other))
        if focal is not None:
            own = flight.camera_info(index)
            own.k[[0, 4]] = focal
            messages.append(('/zoom/camera_info', own))
        pixels = np.zeros(flight.SIZE[::-1], np.uint8)
        messages.append(('/zoom/image_raw', bags.image(pixels, flight.stamp_of(index))))
    source = open_source(bags.write(tmp_path / 'bag', messages), Reading())
    tracker = Mock()
    list(track_frames(tracker, source.frames(), (1, 1, 9, 9)))
    given = [call.kwargs['focal_px'] for call in tracker.update.call_args_list]
    assert given == [400, 400, 1200, None]


def test_a_ros1_bag_reads_alike(tmp_path):
    types = get_typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(tmp_path / 'old') as writer:
        topic = writer.add_connection('/camera', IMAGE, typestore=types)
        for number in range(4):
            image = frame(number)[1]
            image.header = types.types['std_msgs/msg/Header'](number, image.header.stamp, 'camera')
            writer.write(topic, number, types.serialize_ros1(image, IMAGE))
    assert read(tmp_path / 'old') == EXPECTED


@pytest.mark.parametrize('storage', ['mcap', 'sqlite3'])
def test_a_file_that_is_cut_short_is_a_clear_error(tmp_path, storage):
    messages = (frame(number, side=99) for number in range(9))
    (file,) = bags.write(tmp_path / 'cut', messages, storage).glob('cut*')
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(InputError, match=r'cannot be read as a bag|is cut short'):
        read(file)


def test_bands_are_grouped_and_an_incomplete_capture_is_told_of(tmp_path, caplog):
    messages = [frame(n, f'/uav/{b}', i * 10**6) for n in range(4) for i, b in enumerate('ab')]
    bag = bags.write(tmp_path / 'bands', messages[:3] + messages[4:])
    assert read(bag, topics=('a', '/uav/b')) == [([0, 0], 1), ([2, 2], 1.2), ([3, 3], 1.3)]
    assert '1 of the 4 captures' in caplog.text
    for config, cause in (
        ({}, r'2 image topics \(/uav/a, /uav/b\)'),
        ({'topics': ('/a',)}, 'no image topics named /a; its image topics are: /uav/a, /uav/b'),
        ({'topics': ('a', '/uav/a')}, 'more than once'),
        ({'topics': ('a', 'b'), 'slop': 0.0005}, '4 of the 4 captures .* within 0.5 ms'),
    ):
        with pytest.raises(InputError, match=cause):
            read(bag, **config)


@pytest.mark.parametrize(('apart_ms', 'slop'), [(6, 0.01), (20, 0.03)])
def test_the_first_capture_is_kept_although_its_bands_lie_apart(tmp_path, apart_ms, slop):
    offsets = {'a': 0, 'b': apart_ms * 10**6}
    messages = [frame(n, topic, offset) for n in range(6) for topic, offset in offsets.items()]
    found = read(bags.write(tmp_path / 'bands', messages), topics=('a', 'b'), slop=slop)
    assert [bands for bands, _ in found] == [[n, n] for n in range(6)]


@pytest.mark.parametrize('storage', ['mcap', 'sqlite3'])
@pytest.mark.parametrize('order', ['topic by topic', 'clock set back'])
def test_bands_are_grouped_whatever_the_order_in_the_file(tmp_path, storage, order):
    messages = [frame(n, topic) for topic in 'ab' for n in range(40)]
    if order == 'clock set back':
        messages = [frame(n, t, -2 * 10**9 * (n >= 30)) for n in range(40) for t in 'ab']
    bag = bags.write(tmp_path / 'bands', messages, storage, logged_at_stamps=True)
    assert [bands for bands, _ in read(bag, topics=('a', 'b'))] == [[n, n] for n in range(40)]


def test_stamps_that_stand_still_need_a_rate(tmp_path):
    bag = bags.write(tmp_path / 'still', [frame(n, offset=-n * PERIOD) for n in range(3)])
    with pytest.raises(InputError, match='--fps'):
        read(bag)
    assert read(bag, fps=2) == [([0], 0), ([1], 0.5), ([2], 1)]


@pytest.mark.parametrize('storage', ['mcap', 'sqlite3'])
def test_a_longer_bag_takes_no_more_memory(tmp_path, storage):
    def peak(frames):
        bag = bags.write(
            tmp_path / str(frames), (frame(n, side=256) for n in range(frames)), storage
        )
        tracemalloc.start()
        try:
            assert sum(len(shot.load()) for shot in open_source(bag, Reading()).frames()) == frames
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(30) * 1.3 > peak(300)


def test_detections_are_labels_even_where_the_bag_has_no_definitions(tmp_path):
    box = Box(1, 2, 4, 6)
    arrays = [bags.detections(each, n * PERIOD) for n, each in enumerate([box, None, box])]
    crowd = bags.detections(box, 0)
    crowd.detections *= 2
    messages = [('/all', each) for each in arrays] + [('/one', arrays[2].detections[0])]
    bag = bags.write(tmp_path / 'humble', [*messages, ('/crowd', crowd)], 'sqlite3')
    with closing(sqlite3.connect(bag / 'humble.db3')) as database:
        database.executescript('DROP TABLE schema; DROP TABLE message_definitions')
    for topic, expected in (('/all', [box, None, box]), ('one', [box])):
        labels = read_detections(bag / 'humble.db3', topic)
        assert [labels.box(row) for row in range(len(labels))] == expected
        assert labels.keys[-1] == 0.2
    with pytest.raises(InputError, match='several boxes'):
        read_detections(bag / 'humble.db3', '/crowd')


def test_our_definitions_are_those_of_vision_msgs():
    assert [own_types().hash_rihs01(name)[7:] for name in (DETECTION, DETECTIONS)] == [
        '0d12b69df5c593b3455b7346fac8205437a7d4bcb09b9e0e0b2dde787ded38ea',
        '214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968',
    ]


@pytest.mark.parametrize(
    ('name', 'topic', 'frames'),
    [
        ('aruco_images.bag', 'image', 1),
        ('compressed.bag', 'hand_color/image/compressed', 1),
        ('raw.bag', '/spot/depth/frontleft/image', 1),
        ('images.bag', 'image', 3),
    ],
)
def test_bags_that_others_recorded(test_data, name, topic, frames):
    found = read(test_data / 'bags' / name, topics=(topic,))
    assert len(found) == frames
    assert max(bands[0] for bands, _ in found) > 0
