"""Rows that are copies of others, as opposed to those that are equal by nature."""

import numpy as np

from neat_core.data.dataset import Dataset

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BY_CHANCE = 0.02  # values that would meet in more rows than this, if columns were independent, are no sign of a copy
_SAMPLE_ROWS = 20_000
_FEWEST_PER_CLASS = 3  # distinct rows; fewer are a truth table
_MOST_RESTING_STATES = 3
_NEARLY_ALL = 0.9
_MOST_LEVELS = 12


def originals(dataset: Dataset) -> np.ndarray:
    """For each row, the first row of which it is a copy, or else itself."""
    first = _first_equal(dataset.features.values)
    sizes = np.bincount(first, minlength=len(first))
    distinct = np.flatnonzero(sizes)
    repeated = np.flatnonzero(sizes > 1)
    own = np.arange(len(first), dtype=np.int32)
    if not len(repeated) or len(distinct) < _FEWEST_PER_CLASS * max(len(dataset.target.classes), 2):
        return own
    if _is_same_task_for_all(dataset, first) or _are_common_answers(dataset.features.values, repeated, distinct):
        return own
    is_copied = np.zeros(len(first), bool)
    is_copied[repeated] = _chance(dataset.features.values, repeated, distinct) < _BY_CHANCE
    is_copied[_resting_states(dataset.features.values, sizes, distinct)] = False
    return np.where(is_copied[first], first, own)


def distinct_share(dataset: Dataset, rows: np.ndarray) -> float:
    """The share of these rows that remain if copies count once."""
    sources = originals(dataset)[rows]
    return len(np.unique(sources)) / len(sources) if len(sources) else 1.0


def people_of(dataset: Dataset, sources: np.ndarray) -> np.ndarray | None:
    """Each row's subject, where a subject who is another's copy counts as that one. `sources` are the `originals`."""
    subjects = dataset.subjects
    if subjects is None:
        return None
    is_shared = subjects != subjects[sources]
    pairs, counts = np.unique([subjects[is_shared], subjects[sources[is_shared]]], axis=1, return_counts=True)
    sizes = np.bincount(subjects)
    person = np.arange(len(sizes))
    for later, earlier in pairs.T[counts >= _NEARLY_ALL * sizes[pairs].min(axis=0)]:
        person[person == person[later]] = person[earlier]
    return person[subjects] if is_shared.any() else subjects


def shared_rows(people: np.ndarray, sources: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    """Mark copies so that the unmarked ones have one owner: that of a `preferred` row, or else one drawn by lot."""
    order = np.random.default_rng(0).permutation(len(people))
    order = np.concatenate([order[preferred[order]], order])
    groups, firsts = np.unique(sources[order], return_index=True)
    owners = np.empty_like(people)
    owners[groups] = people[order[firsts]]
    return people != owners[sources]


def _first_equal(values: np.ndarray) -> np.ndarray:
    """By a hash of ever more columns. Most rows stand alone after a few, and are not looked at again."""
    first = np.arange(values.shape[1], dtype=np.int32)
    rows, keys = first.copy(), np.zeros(len(first), np.uint64)
    for count, column in enumerate(values, 1):
        cells = column[rows].astype(np.float64) + 0.0  # -0.0 becomes 0.0
        cells[np.isnan(cells)] = np.nan
        keys = (keys ^ cells.view(np.uint64)) * _MULTIPLIER
        keys ^= keys >> np.uint64(32)
        if count in (4, 16, 64, len(values)):
            ordered = np.sort(keys)
            is_shared = np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]])
            rows, keys = rows[is_shared], keys[is_shared]
        if not len(rows):
            break
    _, leaders, groups = np.unique(keys, return_index=True, return_inverse=True)
    first[rows] = rows[leaders][groups]
    return first


def _chance(values: np.ndarray, rows: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """How many rows with the values of each of `rows` independent columns would give."""
    sample = distinct[:: len(distinct) // _SAMPLE_ROWS + 1]
    expected = np.full(len(rows), float(len(distinct)))
    for column in values:
        ordered, cells = np.sort(column[sample]), column[rows]
        count = ordered.searchsorted(cells, side="right") - ordered.searchsorted(cells)
        expected *= np.maximum(count, 1) / len(sample)
    return expected


def _are_common_answers(values: np.ndarray, repeated: np.ndarray, distinct: np.ndarray) -> bool:
    """Whether all columns have few levels, and most repeated rows also have a twin that differs in one cell.

    Where columns go together, as a questionnaire's do, rows meet far more often than `_chance` expects.
    """
    random = np.random.default_rng(0)
    hashes = []
    for column in values:
        levels, positions = np.unique(column[distinct], return_inverse=True)
        if len(levels) > _MOST_LEVELS:
            return False
        hashes.append((random.integers(2**63, size=len(levels)), positions.astype(np.uint8)))
    whole = sum(of_level[codes] for of_level, codes in hashes)
    has_twin = np.zeros(len(distinct), bool)
    for of_level, codes in hashes:
        _, groups, sizes = np.unique(whole - of_level[codes], return_inverse=True, return_counts=True)
        has_twin |= sizes[groups] > 1
    return bool(has_twin[distinct.searchsorted(repeated)].mean() > _NEARLY_ALL)


def _resting_states(values: np.ndarray, sizes: np.ndarray, distinct: np.ndarray) -> list[int]:
    """The few frequent rows of a sensor that is off or saturated: most of their cells are the same."""
    frequent = np.flatnonzero(sizes >= max(8, 4 * np.median(sizes[distinct])))
    frequent = frequent[np.argsort(-sizes[frequent], kind="stable")][:_MOST_RESTING_STATES]
    return [int(row) for row in frequent if len(np.unique(values[:, row])) <= max(len(values) // 2, 1)]


def _is_same_task_for_all(dataset: Dataset, first: np.ndarray) -> bool:
    """Whether subjects share rows but answer them differently, as when each rates the same items."""
    if dataset.subjects is None:
        return False
    shared = np.flatnonzero(dataset.subjects != dataset.subjects[first])
    if 2 * len(shared) < len(first):
        return False
    agrees = dataset.targets[shared] == dataset.targets[first[shared]]
    return bool(agrees.mean() < _NEARLY_ALL)
