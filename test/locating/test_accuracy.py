"""Poses at 10 Hz and images at 30 Hz. benchmarks/locating.py runs the same flights for longer."""

from dataclasses import replace

import numpy as np
import pytest
from support.flight import ZURICH, Flight, in_ellipse

from untrack_ros.locating.location import LocatorCause
from untrack_ros.locating.settings import LocatorSettings

ONE_DEGREE = LocatorSettings(
    attitude_error=0.5, heading_error=0.5, position_error=0, height_error=0
)
SANTIAGO = (-33.4, -70.6, 600.0)
TAVEUNI = (-16.8, -179.9998, 50.0)  # the target crosses the 180th meridian


@pytest.mark.parametrize('origin', [ZURICH, SANTIAGO, TAVEUNI])
def test_exact_poses_give_half_a_metre_on_a_plane(origin):
    assert Flight(origin).worst_error(2) < 0.5


@pytest.mark.parametrize(
    ('origin', 'crs'), [(ZURICH, 'EPSG:32632'), (SANTIAGO, 'EPSG:4326'), (TAVEUNI, 'EPSG:4326')]
)
def test_exact_poses_give_half_a_metre_on_sloped_terrain(origin, crs, tmp_path):
    flight = Flight(origin, slope=(0.25, -0.1), hills=2.0)
    terrain = flight.write_terrain(tmp_path / 'sea.tif', crs, geoid_height=47.0)
    assert flight.worst_error(1, terrain=terrain, geoid_height=47.0) < 0.5
    assert flight.worst_error(0.1) > 2  # the plane would not do


def test_the_ellipse_holds_the_truth_95_times_in_100_despite_lasting_errors():
    inside = []
    for seed in range(200):
        flight = Flight(errors=LocatorSettings(), seed=seed)
        *_, (time, location) = flight.locate(0.3, rate=10)
        inside.append(in_ellipse(location.target, flight.target(time)))
    assert 0.9 <= np.mean(inside) <= 0.99


@pytest.mark.parametrize(
    'flight',
    [Flight(errors=ONE_DEGREE), Flight(errors=LocatorSettings(), turn_rate=0.0)],
    ids=['circling', 'following'],
)
def test_averaging_finds_the_speed_and_does_not_shrink_the_lasting_errors(flight):
    speeds = []
    for seed in range(8):
        track = [each.target for _, each in replace(flight, seed=seed).locate(3)]
        speeds += [np.linalg.norm(target.velocity) for target in track[60:]]
        assert track[-1].horizontal_error > 0.9 * track[0].horizontal_error
    assert np.sqrt(np.mean(np.square(np.subtract(speeds, 5)))) < 0.5


def test_the_velocity_follows_a_sharp_turn_within_two_seconds():
    class Turning(Flight):
        def target(self, time):
            return super().target(time) + max(time - 6, 0) * np.array([-7.0, 1.0, 0])

    last = list(Turning(errors=ONE_DEGREE).locate(8, rate=10))[-1][1].target
    assert last.velocity == pytest.approx([-3, 4, 0], abs=1)


def test_circling_with_lasting_errors_is_not_taken_for_the_targets_speed():
    flights = [Flight(errors=LocatorSettings(), seed=seed) for seed in range(12)]
    last = [list(flight.locate(8, rate=10))[-1][1].target for flight in flights]
    errors = [np.linalg.norm(target.velocity) - 5 for target in last]
    assert np.sqrt(np.mean(np.square(errors))) < 0.4


@pytest.mark.parametrize(('velocity', 'speed'), [((0, 0), 0.0), ((4, 3), 10.0)])
def test_circling_triangulates_a_target_in_the_air(velocity, speed):
    flight = Flight(velocity=velocity, target_height=40.0)
    answers = list(flight.locate(8, rate=5, ground='none', target_speed=speed))
    assert answers[0][1].cause is LocatorCause.NO_RANGE
    time, last = answers[-1]
    assert last.target.position == pytest.approx(flight.target(time), abs=2)
    assert all(in_ellipse(it.target, flight.target(time)) for time, it in answers if it.target)


@pytest.mark.parametrize('velocity', [(0, 0), (12, 5)], ids=['hovering', 'flying alongside'])
def test_without_a_manoeuvre_there_is_no_range(velocity):
    flight = Flight(velocity=velocity, turn_rate=0.0, errors=LocatorSettings())
    causes = {location.cause for _, location in flight.locate(6, rate=5, ground='none')}
    assert causes == {LocatorCause.NO_RANGE}
