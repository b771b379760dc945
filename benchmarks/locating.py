"""The locator's accuracy on simulated flights, and its cost on a long bag.

It flies as the tests do: run it as `PYTHONPATH=test python benchmarks/locating.py`, or name some
of its parts: exact, noisy, orbit, air and length.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
from support.flight import ZURICH, Flight, WhiteSquareTracker, in_ellipse, write_bag

from untrack_ros.cli.track import track
from untrack_ros.locating.location import largest_error
from untrack_ros.locating.settings import LocatorSettings

PLACES = {
    'Zurich': (ZURICH, 'EPSG:32632'),
    'Santiago': ((-33.4, -70.6, 600.0), 'EPSG:4326'),
    '180th meridian': ((-16.8, -179.9998, 50.0), 'EPSG:4326'),
}
FLIGHTS = 200
SETTLING_TIME = 2.0  # seconds


def exact(folder: Path) -> None:
    """Print the worst error of any frame in a whole circle, with exact poses."""
    for name, (origin, crs) in PLACES.items():
        sloped = Flight(origin, slope=(0.25, -0.1), hills=2.0)
        terrain = sloped.write_terrain(folder / 'terrain.tif', crs, geoid_height=47.0)
        on_plane = Flight(origin).worst_error(30)
        on_terrain = sloped.worst_error(30, terrain=terrain, geoid_height=47.0)
        print(f'{name}: at worst {on_plane:.2f} m on a plane, {on_terrain:.2f} m on terrain')


def noisy(_folder: Path) -> None:
    """Print how often the ellipse holds the truth, with errors as large as the locator is told."""
    one_degree = LocatorSettings(
        attitude_error=0.5, heading_error=0.5, position_error=0.0, height_error=0.0
    )
    cases = {
        'circling, 1° of attitude bias in all': Flight(errors=one_degree),
        'circling, default errors': Flight(errors=LocatorSettings()),
        'following, default errors': Flight(errors=LocatorSettings(), turn_rate=0.0),
    }
    for name, case in cases.items():
        inside = []
        misses = []
        speed_errors = []
        reported = []
        for seed in range(FLIGHTS):
            flight = replace(case, seed=seed)
            for moment, location in flight.locate(5, **asdict(case.errors)):
                inside.append(in_ellipse(location.target, flight.target(moment)))
                misses.append(np.hypot(*(location.target.position - flight.target(moment))[:2]))
                if moment >= SETTLING_TIME:
                    speed_errors.append(abs(np.linalg.norm(location.target.velocity) - 5))
                    reported.append(largest_error(location.target.covariance[3:5, 3:5]))
        print(
            f'{name}: {np.mean(inside):.1%} in the ellipse, median miss {np.median(misses):.1f} m; '
            f'speed off by {np.sqrt(np.mean(np.square(speed_errors))):.2f} m/s RMS, and by under '
            f'0.5 m/s in {np.mean(np.less(speed_errors, 0.5)):.0%}; '
            f'reported as {np.median(reported):.2f} m/s'
        )


class _Weaving(Flight):
    """The target swings by 25° either side of its course, every 20 s."""

    def target(self, moment: float) -> np.ndarray:
        return super().target(moment) + 7.4 * np.sin(np.pi * moment / 10) * np.array([-0.6, 0.8, 0])


class _Turning(Flight):
    """After 10 s, the target turns by 27° at once."""

    def target(self, moment: float) -> np.ndarray:
        return super().target(moment) + max(moment - 10, 0) * np.array([-1.5, 2.0, 0])


def orbit(_folder: Path) -> None:
    """Print the speed's error over a whole circle of 30 s, with the default errors."""
    for name, kind in (('straight', Flight), ('turning', _Turning), ('weaving', _Weaving)):
        inside = []
        speed_errors = []
        for seed in range(FLIGHTS // 5):
            flight = kind(errors=LocatorSettings(), seed=seed)
            for moment, location in flight.locate(30):
                inside.append(in_ellipse(location.target, flight.target(moment)))
                if moment >= SETTLING_TIME:
                    step = flight.target(moment + 0.01) - flight.target(moment)
                    speeds = np.linalg.norm([location.target.velocity, step / 0.01], axis=1)
                    speed_errors.append(speeds[0] - speeds[1])
        print(
            f'a whole circle, {name} target: '
            f'{np.mean(inside):.1%} in the ellipse; '
            f'speed off by {np.sqrt(np.mean(np.square(speed_errors))):.2f} m/s RMS'
        )


def air(_folder: Path) -> None:
    """Print the same for triangulation, with the default errors."""
    for velocity, speed in (((0, 0), 0.0), ((4, 3), 10.0)):
        inside = []
        misses = []
        frames = 0
        for seed in range(FLIGHTS // 4):
            flight = Flight(velocity=velocity, errors=LocatorSettings(), seed=seed)
            for moment, location in flight.locate(15, rate=4, ground='none', target_speed=speed):
                frames += 1
                if location.target:
                    inside.append(in_ellipse(location.target, flight.target(moment)))
                    misses.append(np.linalg.norm(location.target.position - flight.target(moment)))
        print(
            f'target at {np.hypot(*velocity):g} m/s, target_speed {speed:g}: a position in '
            f'{len(inside) / frames:.0%} of frames, {np.mean(inside):.1%} of them in the ellipse, '
            f'median miss {np.median(misses):.1f} m'
        )


def _record(bag: Path, duration: float) -> None:
    write_bag(bag, Flight().recording(duration))


def _cost(bag: Path) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of the command, with no network in it."""
    import untrack_ros.evaluation.runs  # noqa: F401, PLC0415 - so that importing is not timed

    with patch('untrack_ros.config.loading.load_tracker', return_value=WhiteSquareTracker()):
        began = time.process_time()
        track(bag, box=['70,50,12,12'], out=bag.with_suffix('.geojson'))
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def length(folder: Path) -> None:
    """Print the cost of a bag, and of one ten times as long, each in a process of its own."""
    for duration in (60, 600):
        bag = folder / f'bag{duration}'
        with ProcessPoolExecutor(1, get_context('spawn')) as pool:
            pool.submit(_record, bag, duration).result()
        with ProcessPoolExecutor(1, get_context('spawn')) as pool:
            seconds, megabytes = pool.submit(_cost, bag).result()
        print(f'{duration} s of flight: {seconds:.1f} s of CPU, {megabytes:.0f} MB')


if __name__ == '__main__':
    with tempfile.TemporaryDirectory() as scratch:
        for part in (exact, noisy, orbit, air, length):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
