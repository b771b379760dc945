"""A Kalman filter of the target's position and velocity, and of the pose's lasting errors."""

import math

import numpy as np

from untrack_ros.core.units import NANOSECONDS_PER_SECOND
from untrack_ros.locating.ground import (
    LASTING_ERRORS,
    GroundHit,
    GroundPlane,
    SightLine,
    bearing_noise,
    bias_effects,
    intersect,
)
from untrack_ros.locating.location import TargetPosition
from untrack_ros.locating.motion_models import MotionModels
from untrack_ros.locating.settings import LocatorSettings
from untrack_ros.pointing.mount import Vector, angle_between

_JUMP_SIGMAS = 10.0
"""A hit this far from every prediction is no movement of the target, and starts the filter anew."""

_JITTER_SIGMAS = 5.0
"""A line of sight this near to the predicted one differs from it by jitter alone."""

_AGILITIES = np.array([0.25, 2.0, 6.0])
"""Of a target that holds its course, wanders or manoeuvres, over `target_agility`."""

# Seconds.
_MAX_PAUSE = 5.0  # without a hit, after which the velocity says nothing
_JITTER_TIME = 0.1  # frames that are closer share a pose, and so its jitter
_BIAS_TIME = 1000.0  # in which a lasting error becomes another

_POSITION = slice(0, 3)
_VELOCITY = slice(3, 6)
_MOTION = slice(0, 6)
_BIASES = slice(6, 6 + LASTING_ERRORS)
_SIZE = _BIASES.stop


class PositionFilter:
    """Assumes a nearly constant velocity, and finds out how nearly.

    A lasting error, such as a compass's, displaces each hit, and the displacement turns as the
    aircraft circles. The errors are states, in standard deviations, so that this turning is not
    taken for the target's velocity. A target that turns can mimic them, so the position is not
    corrected by them: it stays where the hits are, and keeps their whole error in its covariance.
    """

    def __init__(self, settings: LocatorSettings) -> None:
        """Begin with no target."""
        self._settings = settings
        self._stamp_ns: int | None = None
        self._models = MotionModels(np.zeros(_SIZE), np.eye(_SIZE), len(_AGILITIES))
        self._bias_effects = np.zeros((3, LASTING_ERRORS))

    def update(self, stamp_ns: int, line: SightLine, ground: GroundPlane) -> TargetPosition:
        """Take a line of sight. Return the estimate at its stamp, or raise `NoPositionError`."""
        hit = intersect(line, ground, self._settings)
        followed = False
        if self._stamp_ns is not None:
            elapsed = (stamp_ns - self._stamp_ns) / NANOSECONDS_PER_SECOND
            followed = elapsed == 0  # a repeated frame says nothing new
            if 0 < elapsed <= _MAX_PAUSE:
                steady = self._without_jitter(line, elapsed)
                self._predict(elapsed, bias_effects(steady, ground, self._settings))
                noise = hit.noise * max(_JITTER_TIME / elapsed, 1)
                followed = self._models.correct(hit.position, noise, _JUMP_SIGMAS)
        if not followed:
            self._start(hit, bias_effects(line, ground, self._settings))
        self._stamp_ns = stamp_ns
        state, covariance = self._models.estimate()
        covariance[_POSITION, _POSITION] += self._bias_effects @ self._bias_effects.T
        return TargetPosition(
            stamp_ns, state[_POSITION], state[_VELOCITY], covariance[_MOTION, _MOTION]
        )

    def _start(self, hit: GroundHit, effects: Vector) -> None:
        state = np.zeros(_SIZE)
        state[_POSITION] = hit.position
        covariance = np.eye(_SIZE)
        covariance[_POSITION, _POSITION] = hit.noise
        covariance[_VELOCITY, _VELOCITY] *= self._settings.target_speed**2
        self._models = MotionModels(state, covariance, len(_AGILITIES))
        self._bias_effects = effects

    def _without_jitter(self, line: SightLine, elapsed: float) -> SightLine:
        """Aim a line at the prediction. Effects that shared the hit's jitter would explain it."""
        state = self._models.mean()
        aimed = line.aimed_at(state[_POSITION] + elapsed * state[_VELOCITY])
        miss = angle_between(aimed.direction, line.direction)
        return aimed if miss < _JITTER_SIGMAS * bearing_noise(self._settings) else line

    def _predict(self, elapsed: float, effects: Vector) -> None:
        kept = math.exp(-elapsed / _BIAS_TIME)
        motion = np.eye(_SIZE)
        motion[_POSITION, _VELOCITY] = elapsed * np.eye(3)
        motion[_POSITION, _BIASES] = kept * effects - self._bias_effects
        motion[_BIASES, _BIASES] *= kept
        per_bias = np.vstack([effects, np.zeros_like(effects), np.eye(LASTING_ERRORS)])
        drift = np.array([[elapsed**3 / 3, elapsed**2 / 2], [elapsed**2 / 2, elapsed]])
        per_agility = np.zeros((_SIZE, _SIZE))
        per_agility[_MOTION, _MOTION] = np.kron(drift, np.eye(3))
        agilities = self._settings.target_agility * _AGILITIES
        process_noises = (1 - kept**2) * per_bias @ per_bias.T
        process_noises = process_noises + agilities[:, None, None] ** 2 * per_agility
        self._models.predict(elapsed, motion, process_noises)
        self._bias_effects = effects
