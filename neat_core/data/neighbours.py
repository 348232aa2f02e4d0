"""Measuring how far rows resemble their neighbours, as those of a recording do."""

import numpy as np

from neat_core.data.dataset import Dataset

_MOST_PAIRS = 4000
_MOST_COLUMNS = 200
_FEWEST_PAIRS = 30
_FEWEST_VALUES = 12  # a column with fewer is a design's levels, which come in runs by nature
_NEARBY = 16  # rows
# The difference between neighbours, as a share of that between strangers:
_ALIKE = 0.65
_FADED = 0.8


def reach_of_likeness(dataset: Dataset, rows: np.ndarray) -> int:
    """Over how many rows a row resembles its neighbours more than others of its class. 0 for independent rows."""
    pairs = _Pairs(dataset, rows)
    if len(pairs.firsts) < _FEWEST_PAIRS:
        return 0
    steps = pairs.differences(1)
    rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
    is_sorted = 10 * np.minimum(rises, falls) < np.maximum(rises, falls)
    is_measured = pairs.is_measurement & ~is_sorted
    if not is_measured.any():
        return 0
    near, far = typical_sizes(steps), typical_sizes(pairs.to_strangers())
    if is_sorted.any():
        # Sorting by one column brings those that go with it into order too, but only over long distances.
        nearby = typical_sizes(pairs.differences(_NEARBY))
        if 2 * (near < _ALIKE * nearby)[is_measured].sum() <= is_measured.sum():
            return 0
    noise = 4 / np.sqrt(np.maximum(rises + falls, 1))
    is_alike = is_measured & (near < np.minimum(_ALIKE, 1 - noise) * far)
    if not is_alike.any():
        return 0
    reach = 1
    most = max(len(rows) // (20 * pairs.classes), 1)  # the gaps must leave enough to learn from
    while reach < most and np.median(typical_sizes(pairs.differences(reach + 1))[is_alike] / far[is_alike]) < _FADED:
        reach *= 2
    return min(pairs.distance(reach), most)


def as_recorded(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """The order for these rows: their clock's, if they were shuffled and are alike in that order."""
    if dataset.recorded_places is not None:
        order = np.argsort(dataset.recorded_places[rows])
        if reach_of_likeness(dataset, rows[order]) > reach_of_likeness(dataset, rows):
            return order
    return np.arange(len(rows))


class _Pairs:
    """A sample of rows, each to be compared with others of its class."""

    def __init__(self, dataset: Dataset, rows: np.ndarray) -> None:
        labels = dataset.labels(rows)
        counts = np.bincount(labels)
        self.classes = int(np.count_nonzero(counts))
        self._order = np.argsort(labels, kind="stable")
        self._rows = rows[self._order]
        self._random = np.random.default_rng(0)
        firsts = np.sort(self._random.choice(len(rows), min(len(rows), _MOST_PAIRS), replace=False))
        ends = np.cumsum(counts)
        own = ends.searchsorted(firsts, side="right")
        has_next = firsts + 1 < ends[own]
        self.firsts = firsts[has_next]
        self._starts, self._ends = (ends - counts)[own[has_next]], ends[own[has_next]]

        step = len(dataset.features.columns) // _MOST_COLUMNS + 1
        targets = () if dataset.target.kind == "label" else dataset.targets.T  # a table may be sorted by them
        self._columns = [*dataset.features.values[::step], *targets]
        self._cells = self._at(self.firsts)
        self.is_measurement = np.zeros(len(self._columns), bool)
        for index, column in enumerate(dataset.features.columns[::step]):
            is_varied = len(np.unique(self._cells[index])) >= _FEWEST_VALUES
            self.is_measurement[index] = column.categories is None and is_varied

    def differences(self, lag: int) -> np.ndarray:
        """(columns, pairs)"""
        return self._at(self._later(lag)) - self._cells

    def distance(self, lag: int) -> int:
        """How many rows apart such pairs are, since other classes may lie between."""
        return max(lag, int(np.median(self._order[self._later(lag)] - self._order[self.firsts])))

    def to_strangers(self) -> np.ndarray:
        return self._at(self._random.integers(self._starts, self._ends)) - self._cells

    def _later(self, lag: int) -> np.ndarray:
        """A class's last rows are followed by its first."""
        return self._starts + (self.firsts + lag - self._starts) % (self._ends - self._starts)

    def _at(self, positions: np.ndarray) -> np.ndarray:
        rows = self._rows[positions]
        return np.array([column[rows] for column in self._columns], np.float64)


def typical_sizes(differences: np.ndarray) -> np.ndarray:
    """Each column's typical difference. Taking roots keeps a few outliers from deciding it."""
    roots = np.sqrt(np.abs(differences))
    mean = np.nansum(roots, axis=1) / np.maximum((~np.isnan(roots)).sum(axis=1), 1)
    return mean * mean
