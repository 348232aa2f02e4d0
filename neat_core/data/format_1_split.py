"""The split of runs in format 1. They stored only its checksum, so they resume only while this gives the same rows."""

from itertools import product

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.holding import overlapping_windows, stretches, without_overlap
from neat_core.settings.schema import DataSettings


def parts_of(dataset: Dataset, settings: DataSettings, random: np.random.Generator) -> list[np.ndarray]:
    """The training, validation and test rows."""
    rows = np.arange(len(dataset), dtype=np.int32)
    parts: list[np.ndarray] = []
    for share, keep in (settings.test_share, 1), (settings.validation_share, 2):
        held = np.zeros(len(rows), bool)
        if not parts and settings.test_subjects and dataset.subjects is not None:
            held = np.isin(dataset.subject_names, settings.test_subjects)[dataset.subjects]
        elif share:
            held = _whole_subjects(dataset, rows, share, keep, random)
            held = held if held.any() else _rows_by_class(dataset, rows, share, random)
        parts.insert(0, rows[held])
        rows = without_overlap(dataset, rows[~held], rows[held])
    return [rows, *parts]


def _whole_subjects(
    dataset: Dataset, rows: np.ndarray, share: float, keep: int, random: np.random.Generator
) -> np.ndarray:
    if dataset.subjects is None:
        return np.zeros(len(rows), bool)
    subjects = dataset.subjects[rows]
    has_class = np.zeros((len(dataset.subject_names), max(len(dataset.target.classes), 1)), bool)
    has_class[subjects, dataset.labels(rows)] = True
    present = np.flatnonzero(has_class.any(axis=1))
    holders = has_class.sum(axis=0)
    wanted = min(max(int(share * len(present) + 0.5), 1), len(present) - keep)
    held = np.zeros(len(has_class), bool)
    lacking = holders > 0
    order = random.permutation(present)
    for must_bring_a_class, subject in product((True, False), order):
        own = has_class[subject]
        can_go = wanted > 0 and not held[subject] and (holders[own] > 1).all()
        if can_go and (lacking[own].any() or not must_bring_a_class):
            held[subject] = True
            holders = holders - own
            lacking = lacking & ~own
            wanted = wanted - 1
    return held[subjects]


def _rows_by_class(dataset: Dataset, rows: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    labels = dataset.labels(rows)
    held = np.zeros(len(rows), bool)
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        count = min(int(share * len(own) + 0.5), len(own) - 1)
        if dataset.recipe.windows is None:
            held[random.permutation(own)[:count]] = True
        else:
            held[stretches(own, count, overlapping_windows(dataset), random)] = True
    return held
