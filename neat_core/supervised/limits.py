"""Learning a model's limits: where training rows lie, and how far beyond that a new subject's do."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.extremes import Extremes
from neat_core.data.labels import places_in_class
from neat_core.evaluation.answering import observed_rows
from neat_core.evaluation.sensors import sensors_of
from neat_core.model.novelty import Check, Measure, Novelty
from neat_core.model.shares import ByShare

AUTO_SHARE = 0.002
TAIL = 0.001  # of each class's rows, on each side, so that a few wild rows do not widen the limits
AXIS_ROOM = 1.5  # a sensor that is worn at another angle moves the signal from one axis to the next
GROUPS = 8
MAX_ROWS = 50_000
MAX_CELLS = 5_000_000
ROWS_A_CLASS = 200


def fit_novelty(dataset: Dataset, rows: np.ndarray, columns: Sequence[str], seed: int) -> Novelty:
    """Each group of subjects is left out in turn, to see what margin it needs around the limits of the others."""
    text = {column.name for column in dataset.features.columns if column.categories is not None}
    groups = [tuple(group) for group in sensors_of([name for name in columns if name not in text]).values()]
    is_table = dataset.recipe.windows is None
    measures = list(_of_table(groups) if is_table else _of_windows(groups))
    axes = {(name,) for group in groups if len(group) > 1 and not is_table for name in group}
    most = min(MAX_ROWS, max(MAX_CELLS // (len(measures) + 1), 2000))
    rows = with_rare_classes(dataset, rows, most, seed)
    extremes, labels = observed_rows(dataset, rows).extremes, dataset.labels(rows)
    held_out = _groups(dataset, rows)
    checks, needed = [], np.zeros(len(rows))
    for measure in measures:
        figures = measure.of(extremes)
        sample = _Sample(measure, figures, labels, is_table, AXIS_ROOM if measure.columns in axes else 1)
        if check := sample.check(np.ones(len(rows), bool)):
            checks.append(check)
            for is_out in held_out:
                if others := sample.check(~is_out):
                    needed[is_out] = np.maximum(needed[is_out], others.distances(figures[is_out]))
    is_judged = np.zeros(len(rows), bool)
    for is_out in held_out:
        is_judged |= is_out & np.isin(labels, labels[~is_out])  # a class of one subject alone is no new subject's
    needed = needed[is_judged & np.isfinite(needed)]
    margins = ByShare.of(needed if len(needed) else np.ones(1))
    return Novelty(
        checks=tuple(checks),
        columns=tuple(columns),
        most_gaps=_most_gaps(extremes, columns, is_table),
        margins=margins,
        auto_margin=max(margins.at(AUTO_SHARE), _least_margin(dataset, rows)),
    )


def widened(saved: Novelty, own: Novelty) -> Novelty:
    """After adapting, the saved model's subjects and classes are as sound as the new rows."""
    by_measure = {(check.figure, check.columns, check.over): check for check in own.checks}
    checks = []
    for check in saved.checks:
        if new := by_measure.get((check.figure, check.columns, check.over)):
            low, high = min(check.low, new.low), max(check.high, new.high)
            check = check.model_copy(update={"low": low, "high": high, "is_positive": check.is_positive and low > 0})
        checks.append(check)
    return saved.model_copy(update={"checks": tuple(checks), "most_gaps": max(saved.most_gaps, own.most_gaps)})


def with_rare_classes(dataset: Dataset, rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    """A sample of `most` rows, and more of any class that it would nearly miss."""
    if len(rows) <= most:
        return rows
    shuffled = np.random.default_rng(seed).permutation(rows)
    return np.union1d(shuffled[:most], shuffled[places_in_class(dataset.labels(shuffled)) < ROWS_A_CLASS])


def _of_table(groups: list[tuple[str, ...]]) -> Iterator[Measure]:
    """Three columns that may each be zero are seldom all near it."""
    names = tuple(chain(*groups))
    yield from (Measure(figure="level", columns=(name,)) for name in names)
    yield from (Measure(figure="size", columns=group) for group in dict.fromkeys([*groups, names]) if len(group) > 2)


def _of_windows(groups: list[tuple[str, ...]]) -> Iterator[Measure]:
    """A sensor's axes together show its unit however it is turned, and two sensors move or rest together."""
    for name in chain(*groups):
        yield Measure(figure="level", columns=(name,))
        yield Measure(figure="range", columns=(name,))
    sensors = [group for group in groups if len(group) > 1]
    if others := tuple(group[0] for group in groups if len(group) == 1):
        sensors.append(others)
    yield from (Measure(figure="size", columns=sensor) for sensor in sensors)
    yield from (Measure(figure="range", columns=sensor) for sensor in sensors if len(sensor) > 1)
    yield from (Measure(figure="range", columns=one, over=other) for one, other in pairwise(sensors))


def _least_margin(dataset: Dataset, rows: np.ndarray) -> float:
    """A few subjects do not show how much the next may differ."""
    subjects = 1 if dataset.subjects is None else len(np.unique(dataset.subjects[rows]))
    return float(np.clip(1 + 5 / subjects, 1.2, 1.5))


def _groups(dataset: Dataset, rows: np.ndarray) -> list[np.ndarray]:
    """A mask for each. Without subjects, they are stretches of each class."""
    if dataset.subjects is not None and len(subjects := np.unique(dataset.subjects[rows])) > 1:
        groups = subjects.searchsorted(dataset.subjects[rows]) % GROUPS
    else:
        labels = dataset.labels(rows)
        groups = places_in_class(labels) * GROUPS // np.bincount(labels)[labels]
    return [groups == group for group in np.unique(groups)]


def _most_gaps(extremes: Extremes, columns: Sequence[str], is_table: bool) -> int:
    """A few empty cells are filled in. A channel that is empty for a whole window is a dead sensor."""
    gaps = np.sort(np.isnan(extremes.lows[list(map(extremes.names.index, columns))]).sum(axis=0))
    seen = int(gaps[-1 - int(TAIL * len(gaps))])
    if not is_table:
        return seen
    return max(seen, min(max(2 * seen, len(columns) // 4, 1), len(columns) - 1))


class _Sample:
    """One measure's figures, sorted once for all the groups."""

    def __init__(self, measure: Measure, figures: np.ndarray, labels: np.ndarray, is_table: bool, room: float) -> None:
        self._room = room
        self._measure = measure
        is_zero = figures <= 0
        if measure.figure == "level":
            self._is_positive = is_table and not is_zero.any()
        else:  # a sensor may drop out now and then in training too, but some class may be truly flat
            shares = np.bincount(labels, is_zero) / np.bincount(labels).clip(1)
            self._is_positive = bool(is_zero.mean() <= AUTO_SHARE and shares.max() <= 0.05)
        is_known = np.abs(figures) < 1e100
        known = np.flatnonzero(is_known & ~is_zero if self._is_positive else is_known)
        self._rows = known[figures[known].argsort()]
        self._figures, self._labels = figures[self._rows], labels[self._rows]
        self._by_class = self._labels.argsort(kind="stable")

    def check(self, is_used: np.ndarray) -> Check | None:
        """None if the figure does not vary."""
        is_used = is_used[self._rows]
        figures = self._figures[is_used]
        if not len(figures) or figures[0] == figures[-1]:
            return None
        # Class by class, or a rare one such as a fall would be taken for a fault.
        by_class = self._figures[self._by_class[is_used[self._by_class]]]
        counts = np.bincount(self._labels[is_used])
        counts = counts[counts > 0]
        ends, cut = counts.cumsum(), (TAIL * counts).astype(np.int64)
        usual = figures[len(figures) // 2]
        low, high = by_class[ends - counts + cut].min(), by_class[ends - 1 - cut].max()
        low, high = low if low < usual else figures[0], high if high > usual else figures[-1]
        if low == usual:  # nothing lay below, so the other side has to say what is far
            low = usual * (usual / high) if self._is_positive else usual - (high - usual)
        if high == usual:
            high = usual + (usual - low)
        high += (self._room - 1) * (high - usual)
        if self._measure.figure == "level":
            low -= (self._room - 1) * (usual - low)
        if not -1e100 < low < usual < high < 1e100 or (self._is_positive and low <= 0):
            return None
        numbers = {"low": low + 0.0, "usual": usual + 0.0, "high": high + 0.0}  # CPUs sort 0 and -0 differently
        return Check(**dict(self._measure), **numbers, is_positive=self._is_positive)
