"""Kalman filters that differ in process noise: interacting multiple models (Blom, Bar-Shalom)."""

import math

import numpy as np

from untrack_ros.pointing.mount import Vector

_SOJOURN_S = 20.0
"""How long a target usually keeps to one way of moving."""


class MotionModels:
    """One filter for each way of moving, weighed by how well it has predicted the measurements."""

    def __init__(self, state: Vector, covariance: Vector, count: int) -> None:
        """Start all models alike."""
        self._states = np.tile(state, (count, 1))
        self._covariances = np.tile(covariance, (count, 1, 1))
        self._probabilities = np.full(count, 1 / count)

    def mean(self) -> Vector:
        """Return the state over all models."""
        return np.asarray(self._probabilities @ self._states)

    def estimate(self) -> tuple[Vector, Vector]:
        """Return that state, and a covariance that includes the models' disagreement."""
        states, covariances = self._mixed(self._probabilities[None])
        return states[0], covariances[0]

    def predict(self, elapsed_s: float, motion: Vector, process_noises: Vector) -> None:
        """Allow for a change of model, and move each on with its own process noise."""
        count = len(self._probabilities)
        unchanged = math.exp(-elapsed_s / _SOJOURN_S)
        came_from = (unchanged * np.eye(count) + (1 - unchanged) / count) * self._probabilities
        self._probabilities = came_from.sum(1)
        states, covariances = self._mixed(came_from / self._probabilities[:, None])
        self._states = states @ motion.T
        self._covariances = motion @ covariances @ motion.T + process_noises

    def correct(self, measured: Vector, noise: Vector, most_sigmas: float) -> bool:
        """Blend in a measurement of the first states, and tell whether it was within reach."""
        size = len(measured)
        innovations = (measured - self._states[:, :size])[..., None]
        information = np.linalg.inv(self._covariances[:, :size, :size] + noise)
        squared_sigmas = (innovations * (information @ innovations)).sum((1, 2))
        if squared_sigmas.min() > most_sigmas**2:
            return False
        gains = self._covariances[..., :size] @ information
        states = self._states.shape[1]
        kept = np.eye(states) - gains @ np.eye(size, states)
        self._states = self._states + (gains @ innovations)[..., 0]
        self._covariances = kept @ self._covariances @ kept.swapaxes(1, 2)
        self._covariances += gains @ noise @ gains.swapaxes(1, 2)
        likelihoods = np.sqrt(np.linalg.det(information)) * np.exp(-squared_sigmas / 2)
        self._probabilities = self._probabilities * likelihoods
        self._probabilities /= self._probabilities.sum()
        return True

    def _mixed(self, shares: Vector) -> tuple[Vector, Vector]:
        """Return a mixture's mean and covariance, for each row of the models' shares in it."""
        means = shares @ self._states
        offsets = self._states - means[:, None]
        spreads = (offsets * shares[..., None]).swapaxes(1, 2) @ offsets
        return means, np.tensordot(shares, self._covariances, 1) + spreads
