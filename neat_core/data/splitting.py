"""Setting rows aside for the test, the folds and validation: whole subjects wherever there are enough."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from neat_core.data import format_1_split
from neat_core.data.copies import originals, people_of, shared_rows
from neat_core.data.dataset import Dataset
from neat_core.data.folds import row_folds, subject_folds
from neat_core.data.holding import Held, some_rows, whole_subjects, without_overlap
from neat_core.data.neighbours import as_recorded
from neat_core.data.subjects import find_subject
from neat_core.errors import InputError
from neat_core.names import counted, listed, shown
from neat_core.settings.schema import DataSettings
from neat_core.simd.random import Purpose, generator

LACKS_CLASS = "Warning: the {part} part has no row labelled"
FEWEST_FOR_FOLDS = 10  # distinct rows; with fewer, a fold would have next to nothing to learn from


class Split(NamedTuple):
    train: np.ndarray  # int32 row numbers, ascending
    validation: np.ndarray
    test: np.ndarray
    notes: tuple[str, ...] = ()
    folds: tuple[Split, ...] = ()  # each divides `train` anew, and its `test` is what its population is scored on

    @property
    def learned(self) -> np.ndarray:
        """What a model has learned from, after its refit."""
        return np.union1d(self.train, self.validation)


def split(dataset: Dataset, settings: DataSettings, seed: int) -> Split:
    random = generator(seed, Purpose.SPLIT)
    if settings.is_format_1:
        train, validation, test = format_1_split.parts_of(dataset, settings, random)
        notes, folds = [], []
    else:
        pool = _Pool(dataset, _named_subjects(dataset, settings.test_subjects), random)
        test = pool.take_named() if settings.test_subjects else pool.take_test(settings.test_share)
        folds = pool.folds(settings.folds, settings.validation_share)
        validation = pool.take_validation(0 if folds else settings.validation_share)
        train, notes = pool.rows, pool.notes
    notes += _absent_classes(dataset, {"training": train, "test": test, "validation": validation})
    return Split(train, validation, test, tuple(notes), tuple(folds))


class _Pool:
    """The rows that no part has taken yet. Those that remain are for training."""

    def __init__(self, dataset: Dataset, is_named: np.ndarray, random: np.random.Generator) -> None:
        self._dataset, self._is_named, self._random = dataset, is_named, random
        self._unit = "row" if dataset.window_starts is None else "window"
        self._sources = originals(dataset)
        self._people = people_of(dataset, self._sources)
        self.rows = np.arange(len(dataset), dtype=np.int32)
        self.notes: list[str] = []
        if copies := np.count_nonzero(self._sources != self.rows):
            self.notes.append(f"Copies of {self._unit}s ({copies:,}) stay on the side of their originals.")
        if copies and self._people is not None:
            is_shared = shared_rows(self._people, self._sources, preferred=is_named)
            self._leave_out(self.rows[~is_shared], "that another subject has too")

    def take_named(self) -> np.ndarray:
        test = self._take("test", self._is_named[self.rows])
        if self._people is not None:
            is_other = ~np.isin(self._people[self.rows], self._people[test])
            self._leave_out(self.rows[is_other], "of a test subject under another name")
        if not len(self.rows):
            raise InputError("data.test_subjects leaves no subject to train on.")
        return test

    def take_test(self, share: float) -> np.ndarray:
        if not share:
            return self.rows[:0]
        is_held = self._whole_subjects(share, keep=1)
        return self._take("test", is_held) if is_held.any() else self._take_rows("test", share, keep=2)

    def take_validation(self, share: float) -> np.ndarray:
        if not share:
            return self.rows[:0]
        is_held = self._whole_subjects(share, keep=2)  # the network has to see how subjects differ
        if not is_held.any():
            return self._take_rows("validation", share, keep=1)
        labels = self._dataset.labels(self.rows)
        is_lacking = ~np.isin(labels, labels[is_held])
        if not is_lacking.any():
            return self._take("validation", is_held)
        added = self._some_rows(is_lacking, share, keep=1)
        if added.taken.any():
            names = listed(self._dataset.target.classes[label] for label in np.unique(labels[added.taken]))
            self.notes.append(f"No subject with {names} can be spared, so training subjects give its validation rows.")
        return self._take("validation", is_held | added.taken, added.gap)

    def folds(self, count: int, validation_share: float) -> list[Split]:
        """None, if the rows are too few for two. They stay in the pool, for the final model."""
        if count == 1:
            return []
        dealt, unit = self._dealt(count)
        streams = self._random.spawn(len(dealt))  # or one fold's draws would depend on the rows that it is scored on
        folds = list(filter(None, map(partial(self._fold, validation_share), dealt, streams, strict=True)))
        if len(folds) < 2:
            self.notes.append("There are too few rows for folds, so one population evolves.")
            return []
        if not all(_has_varied_feature(self._dataset, fold.train) for fold in folds):
            self.notes.append("Every feature would be constant in some fold, so one population evolves.")
            return []
        if unit != "subject":
            self.notes.append(f"{self._lack_of_subjects}, so {unit} were split by class for the folds.")
        self._warn_of_unscored(folds, "Only one subject has" if unit == "subject" else "There are too few rows of")
        return folds

    def _warn_of_unscored(self, folds: list[Split], cause: str) -> None:
        labels, classes = self._dataset.labels, self._dataset.target.classes
        scored = np.unique(labels(np.concatenate([fold.test for fold in folds])))
        if names := listed(classes[label] for label in np.setdiff1d(labels(self.rows), scored)):
            warning = f"Warning: the folds' score leaves out {names}, which the model learns. {cause} those."
            if len(scored) == 1:
                warning += f" It is only the recall of {classes[scored[0]]}, which a constant answer gets right."
            self.notes.append(warning)

    def _dealt(self, count: int) -> tuple[list[Held], str]:
        if self._people is not None:
            labels = self._dataset.labels(self.rows)
            if dealt := subject_folds(self._people[self.rows], labels, count, self._random):
                return dealt, "subject"
        firsts = self._firsts(np.ones(len(self.rows), bool))
        if len(firsts) < FEWEST_FOR_FOLDS:
            return [], "rows"
        dealt = row_folds(self._dataset, self.rows[firsts], count, self._random)
        return [self._with_copies(held, firsts) for held in dealt], self._kind_of_rows(dealt[0])

    def _fold(self, validation_share: float, held: Held, random: np.random.Generator) -> Split | None:
        """A class that its population cannot learn is not scored, as that would say nothing of the final model."""
        own = copy.copy(self)
        own.notes, own._random = [], random
        scored = own._take("scored", held.taken, held.gap)
        scored = scored[np.isin(self._dataset.labels(scored), self._dataset.labels(own.rows))]
        if not len(scored):
            return None
        validation = own.take_validation(validation_share)
        return Split(own.rows, validation, scored)

    def _whole_subjects(self, share: float, keep: int) -> np.ndarray:
        if self._people is None:
            return np.zeros(len(self.rows), bool)
        return whole_subjects(self._people[self.rows], self._dataset.labels(self.rows), share, keep, self._random)

    def _take_rows(self, part: str, share: float, keep: int) -> np.ndarray:
        held = self._some_rows(np.ones(len(self.rows), bool), share, keep)
        if held.taken.any():
            what = self._kind_of_rows(held)
            self.notes.append(f"{self._lack_of_subjects}, so {what} were split by class for the {part} part.")
        else:
            self.notes.append(f"{self._lack_of_subjects}, and too few rows, so there is no {part} part.")
        return self._take(part, held.taken, held.gap)

    @property
    def _lack_of_subjects(self) -> str:
        return f"There are {'no' if self._people is None else 'too few'} subjects to hold out"

    def _kind_of_rows(self, held: Held) -> str:
        return f"stretches of {self._unit}s" if held.in_stretches else "rows"

    def _some_rows(self, is_offered: np.ndarray, share: float, keep: int) -> Held:
        firsts = self._firsts(is_offered)
        return self._with_copies(some_rows(self._dataset, self.rows[firsts], share, keep, self._random), firsts)

    def _firsts(self, is_offered: np.ndarray) -> np.ndarray:
        """Only the first of equal rows is drawn, and its copies follow it. These are positions in the pool."""
        offered = np.flatnonzero(is_offered)
        firsts = offered[np.sort(np.unique(self._sources[self.rows[offered]], return_index=True)[1])]
        return firsts[as_recorded(self._dataset, self.rows[firsts])]

    def _with_copies(self, held: Held, firsts: np.ndarray) -> Held:
        sources = self._sources[self.rows]
        taken, gap = (np.isin(sources, sources[firsts[marks]]) for marks in (held.taken, held.gap))
        return Held(taken, gap, held.in_stretches)

    def _take(self, part: str, is_taken: np.ndarray, is_gap: np.ndarray | None = None) -> np.ndarray:
        taken = self.rows[is_taken]
        gap = self.rows[:0] if is_gap is None else self.rows[is_gap]
        self.rows = self.rows[~is_taken]
        self._leave_out(without_overlap(self._dataset, self.rows, taken), f"that overlap the {part} part")
        self._leave_out(self.rows[~np.isin(self.rows, gap)], f"beside the {part} part, as neighbours are much alike")
        return taken

    def _leave_out(self, remaining: np.ndarray, reason: str) -> None:
        if count := len(self.rows) - len(remaining):
            self.notes.append(f"Left out {counted(count, self._unit)} {reason}.")
        self.rows = remaining


def _has_varied_feature(dataset: Dataset, rows: np.ndarray) -> bool:
    columns = (values[rows] for values in dataset.features.values)
    return any(not np.array_equal(cells[1:], cells[:-1], equal_nan=True) for cells in columns)


def _absent_classes(dataset: Dataset, parts: dict[str, np.ndarray]) -> Iterator[str]:
    found = {part: set(np.flatnonzero(np.bincount(dataset.labels(rows))).tolist()) for part, rows in parts.items()}
    for part, own in found.items():
        expected = found["training"] if part == "validation" else set().union(*found.values())
        if own and (absent := sorted(expected - own)):
            names = listed(dataset.target.classes[label] for label in absent)
            effect = "the model cannot learn" if part == "training" else "its score leaves out"
            yield f"{LACKS_CLASS.format(part=part)} {names}, which {effect}."


def _named_subjects(dataset: Dataset, names: tuple[str, ...]) -> np.ndarray:
    """Mark the rows of these subjects."""
    is_named = np.zeros(len(dataset.subject_names), bool)
    for name in names:
        found = find_subject(name, dataset.subject_names)
        if not found:
            known = f"They are {listed(dataset.subject_names)}" if dataset.subject_names else "It has none"
            raise InputError(f"data.test_subjects names {shown(name)}, which is not a subject in the data. {known}.")
        is_named[found] = True
    return np.zeros(len(dataset), bool) if dataset.subjects is None else is_named[dataset.subjects]
