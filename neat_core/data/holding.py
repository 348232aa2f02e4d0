"""Choosing what one part holds: whole subjects, stretches, or single rows."""

from typing import NamedTuple

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.neighbours import reach_of_likeness

MOST_STRETCHES = 20  # for each class
_TOKEN_SHARE = 0.1  # of the rows that a class's median subject has; fewer cannot stand for the class


class Held(NamedTuple):
    """Marks on the rows that were offered."""

    taken: np.ndarray
    gap: np.ndarray  # rows that go to no part, because they resemble taken ones
    in_stretches: bool = False


def whole_subjects(
    subjects: np.ndarray, labels: np.ndarray, share: float, keep: int, random: np.random.Generator
) -> np.ndarray:
    """Mark a share of the subjects, and more if it takes more to have every class. `keep` subjects stay.

    So does the last one who has a class.
    """
    counts = subject_counts(subjects, labels)
    order = random.permutation(np.flatnonzero(counts.any(axis=1)))
    usual = np.array([np.median(own[own > 0]) if own.any() else 1 for own in counts.T])
    has, supplies = counts[order] > 0, counts[order] >= _TOKEN_SHARE * usual
    suppliers = supplies.sum(axis=0)
    is_held = np.zeros(len(order), bool)
    spare = len(order) - keep
    wanted = max(int(share * len(order) + 0.5), 1)
    for brings in supplies, has:
        while spare > 0:
            gains = brings[:, ~brings[is_held].any(axis=0)].sum(axis=1)
            gains[supplies[:, suppliers == 1].any(axis=1)] = 0
            if not gains.any():
                break
            best = gains.argmax()
            is_held[best] = True
            suppliers = suppliers - supplies[best]
            spare, wanted = spare - 1, wanted - 1
    for position in np.flatnonzero(~is_held):
        if min(spare, wanted) <= 0:
            break
        if (suppliers[supplies[position]] > 1).all():
            is_held[position] = True
            suppliers = suppliers - supplies[position]
            spare, wanted = spare - 1, wanted - 1
    return np.isin(subjects, order[is_held])


def subject_counts(subjects: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Rows, as (subjects, classes)."""
    classes = int(labels.max()) + 1
    cells = subjects.astype(np.int64) * classes + labels
    return np.bincount(cells, minlength=(int(subjects.max()) + 1) * classes).reshape(-1, classes)


def some_rows(dataset: Dataset, rows: np.ndarray, share: float, keep: int, random: np.random.Generator) -> Held:
    """A share of each class, in stretches where neighbours are alike. A rare class gives a row, but keeps `keep`."""
    labels = dataset.labels(rows)
    sizes = np.bincount(labels)
    counts = np.clip((share * sizes + 0.5).astype(int), 0, np.maximum(sizes - 1, 0))
    if counts.any():
        counts[(counts == 0) & (sizes > keep)] = 1
    gap = reach_of_likeness(dataset, rows)
    reach = max(gap, overlapping_windows(dataset))
    in_stretches = gap > 0 or dataset.recipe.windows is not None
    taken = np.zeros(len(rows), bool)
    if alternate_quickly(labels, gap):
        taken[stretches(np.arange(len(rows)), int(counts.sum()), reach, random)] = True
    for label in np.flatnonzero(sizes):
        own = np.flatnonzero(labels == label)
        if taken[own].any() and not taken[own].all():
            continue
        taken[own] = False
        if in_stretches:
            own_reach = max(min(gap, len(own) // 4), overlapping_windows(dataset))
            taken[stretches(own, counts[label], own_reach, random)] = True
        else:
            taken[random.permutation(own)[: counts[label]]] = True
    return Held(taken, beside(taken, labels, gap), in_stretches)


def alternate_quickly(labels: np.ndarray, gap: int) -> bool:
    """Whether each class's own stretches would lie among the training rows of the others."""
    return bool(2 * gap * np.count_nonzero(np.diff(labels)) > len(labels))


def beside(taken: np.ndarray, labels: np.ndarray, gap: int) -> np.ndarray:
    """Mark the rows within the gap of a taken one, but not the last of their class."""
    is_near = ~taken & is_within(np.arange(len(labels)), np.flatnonzero(taken), gap)
    is_wiped_out = np.bincount(labels[~taken & ~is_near], minlength=int(labels.max()) + 1) == 0
    return is_near & ~is_wiped_out[labels]


def overlapping_windows(dataset: Dataset) -> int:
    """With how many of the following windows one shares samples."""
    windows = dataset.recipe.windows
    return 0 if windows is None else (windows.size - 1) // windows.stride


def stretches(rows: np.ndarray, count: int, reach: int, random: np.random.Generator) -> np.ndarray:
    """About `count` rows in a few unbroken stretches, since each end costs the `reach` rows beside it."""
    spare = len(rows) - count
    if spare <= reach or count == 0:
        return rows[:0]
    number = int(np.clip(min(count, spare) // (10 * max(reach, 1)), 1, MOST_STRETCHES))
    length = count // number
    parts = np.array_split(rows, number)
    return np.concatenate([part[:length] if random.random() < 0.5 else part[-length:] for part in parts])


def is_within(positions: np.ndarray, others: np.ndarray, distance: int) -> np.ndarray:
    """Which positions have one of the ascending `others` at no more than this distance."""
    return others.searchsorted(positions - distance) < others.searchsorted(positions + distance, side="right")


def without_overlap(dataset: Dataset, rows: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Those of `rows` that share no sample with a window of `held`."""
    if dataset.window_starts is None or dataset.recipe.windows is None:
        return rows
    starts = dataset.window_starts
    return rows[~is_within(starts[rows], np.sort(starts[held]), dataset.recipe.windows.size - 1)]
