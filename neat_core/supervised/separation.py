"""How well a few features serve: by how far they keep each pair of classes apart, or by what they explain of numbers.

A regression on the classes would spend them all on the classes that are easy to tell. Here, as in Fisher's
discriminant, a pair that is far apart already gains little from more distance.
"""

from typing import NamedTuple, Self

import numpy as np

from neat_core.supervised.readout import UNIT

MOST_CLASSES = 40
PENALTY = 0.02
SOFTENING = 0.58  # of the rows for disagreement: with few features, it counts a third as much as in a Readout
NEAR = 6  # the squared distance, in deviations, at which a pair's confusion has fallen to a quarter


class Goals(NamedTuple):
    """A goal is a pair of classes, or a target. Features are as for a Readout."""

    covariances: np.ndarray  # (features, features)
    effects: np.ndarray  # (features, goals)
    shares: np.ndarray | None  # of each pair

    @classmethod
    def of_classes(cls, features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Self:
        _, labels = np.unique(labels, return_inverse=True)
        rows, roots, mass = len(labels), np.sqrt(weights), np.maximum(np.bincount(labels, weights), 1e-30)
        means = np.array([np.bincount(labels, own[:rows] * roots) for own in features]) / mass
        within = features.copy()
        within[:, :rows] -= np.rint(means[:, labels] * roots)
        within[:, rows:] = np.rint(within[:, rows:] * SOFTENING)
        one, other = np.triu_indices(len(mass), 1)
        return cls(_covariances(within, rows), (means[:, one] - means[:, other]) / UNIT, mass[one] + mass[other])

    @classmethod
    def of_targets(cls, features: np.ndarray, targets: np.ndarray) -> Self:
        rows = targets.shape[1]
        return cls(_covariances(features, rows), features[:, :rows] @ targets.T / (UNIT**2 * rows), None)

    def loss(self, reached: np.ndarray) -> np.ndarray:
        """`reached` has each goal's squared distance, or explained variance, on its last axis."""
        if self.shares is None:
            return -reached.sum(axis=-1)
        return (np.square(NEAR / (NEAR + reached)) * self.shares).sum(axis=-1)


class Selection:
    """Features join it one by one. Of the others, it keeps what they would add (a pivoted Cholesky decomposition)."""

    def __init__(self, goals: Goals) -> None:
        self.chosen: list[int] = []
        self._goals = goals
        self._factors: list[np.ndarray] = []
        self._variances = goals.covariances.diagonal().copy()
        self._effects = goals.effects.copy()
        self._reached = np.zeros(goals.effects.shape[1])

    @property
    def loss(self) -> float:
        return float(self._goals.loss(self._reached))

    def gains(self, features: np.ndarray) -> np.ndarray:
        """By how much each would lower the loss."""
        added = np.square(self._effects[features]) / self._variances[features, None]
        return self.loss - self._goals.loss(self._reached + added)

    def add(self, feature: int) -> None:
        factor = self._goals.covariances[feature].copy()
        for earlier in self._factors:
            factor -= earlier * earlier[feature]
        deviation = np.sqrt(self._variances[feature])
        factor /= deviation
        effect = self._effects[feature] / deviation
        self._variances -= np.square(factor)
        self._effects -= factor[:, None] * effect
        self._reached += np.square(effect)
        self._factors.append(factor)
        self.chosen.append(feature)


def _covariances(wholes: np.ndarray, rows: int) -> np.ndarray:
    return wholes @ wholes.T / (UNIT**2 * rows) + PENALTY * np.eye(len(wholes))
