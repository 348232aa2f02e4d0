"""What features are worth to a ridge regression on the targets. It stands in for the network while they evolve."""

import numpy as np

from neat_core.simd.compiler import entry
from neat_core.supervised.glitches import without_glitches

PENALTY = 0.4  # strong, so that several features which agree are worth more than one that fits these subjects
DISAGREEMENT = 3  # how much more a difference between subjects counts than one between a subject's own rows
_LIMIT = 6  # deviations
UNIT = 64


def standardised(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row of `values` centred, scaled and weighted, as whole numbers.

    Sums of their products are exact in any order, so BLAS gives the same on every CPU.
    """
    scaled = _in_deviations(values)
    for row in np.flatnonzero(np.abs(scaled).max(axis=1) > _LIMIT):  # sorting them all would be slow
        scaled[row] = _in_deviations(without_glitches(values[row], weights))
    return centred_wholes(scaled.clip(-_LIMIT, _LIMIT), weights)


def _in_deviations(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=-1, keepdims=True, dtype=np.float64)
    return centred / np.maximum(np.sqrt(np.square(centred).mean(axis=-1, keepdims=True)), 1e-4)


def centred_wholes(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = values - (values * weights).mean(axis=1, keepdims=True)
    return np.rint(centred * (np.sqrt(weights) * UNIT))


class Disagreement:
    """How far subjects differ within a class, as extra rows on which a feature should count for nothing.

    So the regression prefers features whose class means hold across subjects.
    """

    def __init__(self, subjects: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        cells, self._cell_of_row = np.unique(np.stack([subjects, labels]), axis=1, return_inverse=True)
        self._label_of_cell = cells[1]
        self._roots = np.sqrt(weights)
        self._cell_weights = np.maximum(np.bincount(self._cell_of_row, weights), 1e-30)

    def appended_to(self, wholes: np.ndarray) -> np.ndarray:
        """`wholes` are from `centred_wholes`."""
        return np.hstack([wholes, np.array([self._deviations(row) for row in wholes])])

    def _deviations(self, row: np.ndarray) -> np.ndarray:
        sums = np.bincount(self._cell_of_row, row * self._roots)
        labels = self._label_of_cell
        class_means = np.bincount(labels, sums)[labels] / np.bincount(labels, self._cell_weights)[labels]
        return np.rint((sums / self._cell_weights - class_means) * np.sqrt(DISAGREEMENT * self._cell_weights))


class Readout:
    """Features leave it one by one, and the others take over what they can (backward elimination)."""

    def __init__(self, features: np.ndarray, targets: np.ndarray) -> None:
        """Both are whole numbers from `centred_wholes`. Features may have more rows, whose targets are zero."""
        count = len(features)
        rows = targets.shape[1]
        scale = UNIT**2 * rows
        covariances = features @ features.T / scale + PENALTY * np.eye(count)
        self._table = np.hstack([covariances, features[:, :rows] @ targets.T / scale])
        self._variance = max(np.square(targets).sum() / scale, 1e-30)
        self.kept = np.ones(count, bool)
        invert(self._table)

    def worths(self) -> np.ndarray:
        """The share of the targets' variance that would be lost with each feature. Infinite for one that has left."""
        losses = np.square(self._table[:, len(self.kept) :]).sum(axis=1)
        worths = losses / np.where(self.kept, self._table.diagonal(), 1) / self._variance
        return np.where(self.kept, worths, np.inf)

    def remove(self, feature: int) -> None:
        eliminate(self._table, feature)
        self.kept[feature] = False

    def thin(self, most: int, price: float) -> None:
        """Keep at most so many features, and only those that are worth their price."""
        for count in range(int(self.kept.sum()), 1, -1):
            worths = self.worths()
            if count <= most and worths.min() >= price:
                break
            self.remove(int(worths.argmin()))

    def worth_of(self, features: np.ndarray) -> float:
        """Of several together."""
        places = np.flatnonzero(self.kept)
        table = self._table[places][:, np.r_[places, len(self.kept) : self._table.shape[1]]].copy()
        loss = 0.0
        for feature in places.searchsorted(features):
            loss += np.square(table[feature, len(places) :]).sum() / table[feature, feature]
            eliminate(table, feature)
        return loss / self._variance


@entry
def invert(table: np.ndarray) -> None:
    """Turn [A, B] into [A⁻¹, A⁻¹B], by Gauss and Jordan. A is positive definite."""
    for pivot in range(len(table)):
        factor = 1 / table[pivot, pivot]
        table[pivot, pivot] = 1
        own = table[pivot] * factor
        for row in range(len(table)):
            multiple = table[row, pivot]
            table[row, pivot] = 0
            for column in range(len(own)):
                table[row, column] -= multiple * own[column]
        for column in range(len(own)):
            table[pivot, column] = own[column]


@entry
def eliminate(table: np.ndarray, feature: int) -> None:
    """Turn [A⁻¹, A⁻¹B] into that without one feature."""
    own = table[feature] / table[feature, feature]
    for row in range(len(table)):
        multiple = table[row, feature]
        if multiple != 0:
            for column in range(len(own)):
                table[row, column] -= multiple * own[column]
