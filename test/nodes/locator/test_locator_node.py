"""The locator between a tracker and the bridge, on DDS."""

import csv
import math
import socket
from importlib import import_module
from time import sleep

import pytest

pytest.importorskip('untrack_ros.msg', reason='needs ROS: run make test')

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import NavSatFix
from support.flight import Flight, WhiteSquareTracker, stamp_of, write_bag
from tf2_msgs.msg import TFMessage

from untrack_ros.cli.track import track
from untrack_ros.messages import nanoseconds
from untrack_ros.pointing.mavlink.link import MavlinkConnection
from untrack_ros.recordings.bags.types import own_types

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OWN_TF = ('-r', '/tf:=tf', '-r', '/tf_static:=tf_static')


def for_rclpy(message):
    package, _, name = message.__msgtype__.split('/')
    data = bytes(own_types().serialize_cdr(message, message.__msgtype__))
    return deserialize_message(data, getattr(import_module(f'{package}.msg'), name))


def test_the_node_and_the_command_agree_on_a_bag_with_late_transforms(
    start, spawn_node, client, tmp_path, monkeypatch
):
    flight = Flight(hidden=(0.9, 2))
    arrivals = flight.recording(1, late=0.2)
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(('127.0.0.1', 0))
        port = probe.getsockname()[1]
    station = MavlinkConnection(f'udpin:127.0.0.1:{port}', (255, 190), None, pytest.fail)
    spawn_node('target_locator', 'transform_wait:=10', config=OWN_TF)
    spawn_node('mavlink_bridge', f'endpoint:=udpout:127.0.0.1:{port}', 'geoid_height:=47')

    monkeypatch.setattr(
        'untrack_ros.config.loading.load_tracker', lambda *_, **__: WhiteSquareTracker()
    )
    track(write_bag(tmp_path / 'bag', arrivals), box=['70,50,12,12'], out=tmp_path / 'a.csv')
    rows = [row for row in csv.DictReader((tmp_path / 'a.csv').read_text().split()) if row['east']]

    camera = start().camera().connect()
    odometries = client.collect(Odometry, 'target_locator/odometry')
    fixes = client.collect(NavSatFix, 'target_locator/fix')
    frames = client.collect(TFMessage, 'tf')
    diagnostics = client.collect(DiagnosticArray, '/diagnostics')
    messages = [(time, topic[1:], for_rclpy(each)) for time, topic, each in arrivals]
    kinds = {topic: type(each) for _, topic, each in messages if topic != 'image'}
    publishers = {
        topic: client.create_publisher(kind, topic, LATCHED) for topic, kind in kinds.items()
    }
    client.wait_for(
        'every node',
        lambda: (
            all(each.get_subscription_count() for each in publishers.values())
            and publishers['tf'].get_subscription_count() == 2  # the locator, and this test
            and client.count_subscribers('tracker/status') == 3
            and client.count_subscribers('target_locator/odometry') == 2
            and any('locator' in it.status[0].name for it in diagnostics)
        ),
    )
    heard = []

    def active(kind):
        heard.extend(station.receive())
        name = f'CAMERA_TRACKING_{kind}_STATUS'
        return [each for each in heard if each.get_type() == name and each.tracking_status == 1]

    for time, topic, each in messages:
        if topic != 'image':
            publishers[topic].publish(each)
            continue
        camera.step([each])
        if time == 0:
            assert client.initialize(flight.box(0), stamp_of(0)).code == 0
            # The bridge drops positions from before it heard of the target.
            client.wait_for('the bridge to hear of it', lambda: active('IMAGE'))
        if round(time * 30) in range(10, 27) and not active('GEO'):
            sleep(0.2)  # the geo status is sent only while the target is tracked
    latched = []
    client.create_subscription(NavSatFix, 'target_locator/last_seen', latched.append, LATCHED)
    client.wait_for('every position', lambda: latched and len(fixes) == len(odometries) == 27)
    geo = active('GEO')[0]
    station.close()

    for row, odometry, fix in zip(rows, odometries, fixes, strict=True):
        position = odometry.pose.pose.position
        assert nanoseconds(fix.header.stamp) == stamp_of(int(row['frame']) / 30)
        written = [float(row[key]) for key in ('east', 'north', 'up', 'altitude')]
        assert [position.x, position.y, position.z, fix.altitude] == pytest.approx(
            written, abs=1e-3
        )
        degrees = [float(row['latitude']), float(row['longitude'])]
        assert [fix.latitude, fix.longitude] == pytest.approx(degrees, abs=1e-8)
    assert latched == [fixes[-1]]
    assert any(each.transforms[0].child_frame_id == 'target' for each in frames)
    assert (
        min(math.dist((geo.lat / 1e7, geo.lon / 1e7), (it.latitude, it.longitude)) for it in fixes)
        < 1e-7
    )
    assert geo.alt == pytest.approx(453, abs=0.1)


def test_the_diagnostics_say_why_there_is_no_position(start, spawn_node, client):
    spawn_node('target_locator', 'transform_wait:=0.2', config=OWN_TF)
    camera = start(fov=40.0).camera().connect()
    odometries = client.collect(Odometry, 'target_locator/odometry')
    diagnostics = client.collect(DiagnosticArray, '/diagnostics')
    seconds = iter(range(2, 10**6))
    camera.show(1, x=16)
    client.initialize(Flight().box(0))

    def explained():
        camera.show(next(seconds), x=16)
        entries = (array.status[0] for array in diagnostics)
        return next((it for it in entries if it.values[0].value == 'NO_TRANSFORM'), None)

    entry = client.wait_for('the cause', explained)
    assert entry.level == entry.WARN
    assert "from 'map' to 'camera'" in entry.message
    assert not odometries
