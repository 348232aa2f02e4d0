"""Setting rows aside for the test and for validation: whole subjects wherever there are enough."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.errors import InputError
from neat_core.names import listed
from neat_core.settings.schema import DataSettings
from neat_core.simd.random import Purpose, generator

MOST_STRETCHES = 20  # for each class


class Split(NamedTuple):
    train: np.ndarray  # int32 row numbers, ascending
    validation: np.ndarray
    test: np.ndarray
    notes: tuple[str, ...] = ()


def split(dataset: Dataset, settings: DataSettings, seed: int) -> Split:
    random = generator(seed, Purpose.SPLIT)
    rows = np.arange(len(dataset), dtype=np.int32)
    notes = []
    parts = {}
    # Validation may not take the last subject but one: the network has to see how subjects differ.
    for part, share, subjects_to_keep in ("test", settings.test_share, 1), ("validation", settings.validation_share, 2):
        held = np.zeros(len(rows), bool)
        if part == "test" and settings.test_subjects:
            held = _named_subjects(dataset, settings.test_subjects)
        elif share:
            held = _whole_subjects(dataset, rows, share, subjects_to_keep, random)
            if not held.any():
                held = _rows_by_class(dataset, rows, share, random)
                cause = "There are no subjects" if dataset.subjects is None else "There are too few subjects"
                unit = "rows" if dataset.window_starts is None else "stretches of windows"
                result = f"{unit} were split by class for the {part} part" if held.any() else f"there is no {part} part"
                notes.append(f"{cause} to hold out{'' if held.any() else ', and too few rows'}, so {result}.")
        parts[part], rows = rows[held], rows[~held]
        apart = without_overlap(dataset, rows, parts[part])
        if len(apart) < len(rows):
            notes.append(f"Left out {len(rows) - len(apart):,} windows that overlap the {part} part.")
        rows = apart
    notes += _absent_classes(dataset, {"training": rows} | parts)
    return Split(rows, parts["validation"], parts["test"], tuple(notes))


def without_overlap(dataset: Dataset, rows: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Those of `rows` that share no sample with a window of `held`."""
    if dataset.window_starts is None or dataset.recipe.windows is None:
        return rows
    size = dataset.recipe.windows.size
    starts = dataset.window_starts[rows]
    taken = np.sort(dataset.window_starts[held])
    return rows[taken.searchsorted(starts - size, side="right") == taken.searchsorted(starts + size)]


def _absent_classes(dataset: Dataset, parts: dict[str, np.ndarray]) -> Iterator[str]:
    found = {part: set(np.flatnonzero(np.bincount(dataset.labels(rows))).tolist()) for part, rows in parts.items()}
    for part, own in found.items():
        if own and (absent := sorted(set().union(*found.values()) - own)):
            names = listed(dataset.target.classes[label] for label in absent)
            effect = "the model cannot learn" if part == "training" else "its score leaves out"
            yield f"Warning: the {part} part has no row labelled {names}, which {effect}."


def _named_subjects(dataset: Dataset, names: tuple[str, ...]) -> np.ndarray:
    if unknown := [name for name in names if name not in dataset.subject_names]:
        raise InputError(f"data.test_subjects names {unknown[0]!r}, which is not a subject in the data.")
    if dataset.subjects is None or set(names) == set(dataset.subject_names):
        raise InputError("data.test_subjects leaves no subject to train on.")
    return np.isin(dataset.subjects, [dataset.subject_names.index(name) for name in names])


def _whole_subjects(
    dataset: Dataset, rows: np.ndarray, share: float, keep: int, random: np.random.Generator
) -> np.ndarray:
    """Mark a share of the subjects, passing over any that holds the last rows of a class.

    Those that bring a class which the part still lacks come first: each patient, say, may have only one class.
    """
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
        windows = dataset.recipe.windows
        if windows is None:
            held[random.permutation(own)[:count]] = True
        else:
            held[_stretches(own, count, (windows.size - 1) // windows.stride, random)] = True
    return held


def _stretches(windows: np.ndarray, count: int, reach: int, random: np.random.Generator) -> np.ndarray:
    """About `count` windows in a few unbroken stretches, since each end costs the `reach` windows that overlap it."""
    spare = len(windows) - count
    if spare <= reach or count == 0:
        return windows[:0]
    stretches = int(np.clip(min(count, spare) // (10 * max(reach, 1)), 1, MOST_STRETCHES))
    length = count // stretches
    parts = np.array_split(windows, stretches)
    return np.concatenate([part[:length] if random.random() < 0.5 else part[-length:] for part in parts])
