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
from neat_core.supervised.spans import TAIL, Spans

AUTO_SHARE = 0.002
AXIS_ROOM = 1.5  # a sensor that is worn at another angle moves the signal from one axis to the next
MOST_SHARED_MARGIN = 3.0
LEAST_MARGINS = (1, 3.0), (2, 2.0), (19, 1.5), (np.inf, 1.25)  # up to so many subjects
GROUPS = 8
MAX_ROWS = 20_000
MAX_CELLS = 2_000_000
ROWS_A_CLASS = 200


def fit_novelty(dataset: Dataset, rows: np.ndarray, columns: Sequence[str], seed: int) -> Novelty:
    """Each group of subjects is left out in turn, to see what margin it needs around the limits of the others."""
    groups, measures = _sensors(dataset, columns), measures_for(dataset, columns)
    is_table = dataset.recipe.windows is None
    axes = {(name,) for group in groups if len(group) > 1 and not is_table for name in group}
    most = min(MAX_ROWS, max(MAX_CELLS // (len(measures) + 1), 2000))
    rows = with_rare_classes(dataset, rows, most, seed)
    extremes, labels = observed_rows(dataset, rows).extremes, dataset.labels(rows)
    held_out = _groups(dataset, rows)
    is_judged = np.zeros(len(rows), bool)
    for is_out in held_out:
        is_judged |= is_out & np.isin(labels, labels[~is_out])  # a class of one subject alone is no new subject's
    checks, needed = [], np.zeros(len(rows))
    for measure in measures:
        sample = Spans(measure, measure.of(extremes), labels, is_table, AXIS_ROOM if measure.columns in axes else 1)
        if check := sample.check(np.ones(len(rows), bool)):
            distances = sample.held_out_distances(held_out)
            # One figure in which subjects differ much, such as a temperature, must not loosen all the others.
            room = max(_margins(distances[is_judged]).at(AUTO_SHARE) / MOST_SHARED_MARGIN, 1)
            checks.append(_with_room(check, room))
            needed = np.maximum(needed, distances / room)
    margins = _margins(needed[is_judged])
    return Novelty(
        checks=tuple(checks),
        columns=tuple(columns),
        most_gaps=_most_gaps(extremes, columns, is_table),
        margins=margins,
        auto_margin=max(margins.at(AUTO_SHARE), _least_margin(dataset, rows)),
    )


def measures_for(dataset: Dataset, columns: Sequence[str]) -> list[Measure]:
    groups = _sensors(dataset, columns)
    return list(_of_windows(groups) if dataset.recipe.windows else _of_table(groups))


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


def _margins(distances: np.ndarray) -> ByShare:
    """No margin would admit a stuck sensor, so such rows do not count."""
    finite = distances[np.isfinite(distances)]
    return ByShare.of(finite if len(finite) else np.ones(1))


def _with_room(check: Check, room: float) -> Check:
    if room == 1:
        return check
    low, high = check.limits(room)
    return check.model_copy(update={"low": max(low, -1e100), "high": min(high, 1e100)})


def _sensors(dataset: Dataset, columns: Sequence[str]) -> list[tuple[str, ...]]:
    text = {column.name for column in dataset.features.columns if column.categories is not None}
    return [tuple(group) for group in sensors_of([name for name in columns if name not in text]).values()]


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
    return next(margin for most, margin in LEAST_MARGINS if subjects <= most)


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
