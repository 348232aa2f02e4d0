"""A table as arrays, before anything is learned from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from neat_core.data.cells import holds_numbers
from neat_core.data.extremes import Extremes
from neat_core.data.mixed_windows import MixedWindows
from neat_core.data.precision import needs_double
from neat_core.data.reading import Recipe
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import joined_text

MAX_CLASSES = 1_000
MAX_CATEGORIES = 1_000
MANY_NUMERIC_CLASSES = 20  # more numbers than this are probably measurements
_WORTH_RETURNING = 2**23  # bytes; Arrow keeps freed memory until asked


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] | None = None  # None for a number


@dataclass(frozen=True)
class Features:
    """Feature columns. A category is stored as its position in the column's `categories`, and a gap as NaN."""

    columns: tuple[Column, ...]
    values: np.ndarray  # (columns, rows) of float32, or of float64 if a column needs it

    @classmethod
    def from_table(cls, table: pa.Table) -> Features:
        text = {column.name for column in table.schema if not holds_numbers(column.type)}
        return cls.from_sheets([Sheet.in_memory(table)], table.column_names, text)

    @classmethod
    def from_sheets(
        cls, sheets: Sequence[Sheet], names: Sequence[str], text: Collection[str], double: bool | None = None
    ) -> Features:
        """Move the named columns out of the sheets, one at a time, so that the table is never held twice.

        A model says whether its values are `double`. For training, None leaves that to the columns.
        """
        values = np.empty((len(names), sum(map(len, sheets))), np.float64 if double else np.float32)
        columns = []
        for position, name in enumerate(names):
            if name in text:
                codes, categories = joined_text(sheets, name)
                values[position] = np.where(codes < 0, np.nan, codes)
                columns.append(Column(name, categories))
            else:
                numbers = np.concatenate([sheet.numbers(name) for sheet in sheets])
                if double is None and values.dtype == np.float32 and needs_double(numbers):
                    values = _widened(values, filled=position)
                values[position] = numbers
                columns.append(Column(name))
            for sheet in sheets:
                sheet.release(name)
            if values[position].nbytes > _WORTH_RETURNING:
                pa.default_memory_pool().release_unused()
        return cls(tuple(columns), values)

    def __len__(self) -> int:
        return self.values.shape[1]

    @property
    def is_double(self) -> bool:
        return self.values.dtype == np.float64

    @property
    def inputs(self) -> int:
        """How many a network gets: one for a number, and one for each category."""
        return sum(len(column.categories or [0]) for column in self.columns)

    def take(self, rows: np.ndarray | slice) -> Features:
        return Features(self.columns, self.values[:, rows])

    def numbers(self) -> dict[str, np.ndarray]:
        """The columns that are not categories, by name."""
        columns = zip(self.columns, self.values, strict=True)
        return {column.name: values for column, values in columns if column.categories is None}

    def narrowed(self) -> Features:
        """As float32, unless a column needs more. For use after leaving columns out, such as a clock or long ids."""
        if not self.is_double or any(map(needs_double, self.values)):
            return self
        return Features(self.columns, self.values.astype(np.float32))


def _widened(values: np.ndarray, filled: int) -> np.ndarray:
    wide = np.empty(values.shape, np.float64)
    wide[:filled] = values[:filled]
    return wide


@dataclass(frozen=True)
class Target:
    """What is predicted: a label, class probabilities (a column a class), or numbers (regression)."""

    kind: Literal["label", "probabilities", "values"]
    columns: tuple[str, ...]
    classes: tuple[str, ...] = ()  # sorted labels, or the probability columns; empty for regression

    @property
    def outputs(self) -> int:
        """How many output nodes a network has. Two classes need only one."""
        return 1 if len(self.classes) == 2 else len(self.classes or self.columns)


@dataclass(frozen=True)
class Dataset:
    features: Features
    target: Target
    targets: np.ndarray  # int32 (rows,) positions in `target.classes` for a label, else floats (rows, columns)
    subjects: np.ndarray | None = None  # int32 (rows,) positions in `subject_names`
    subject_names: tuple[str, ...] = ()
    weights: np.ndarray | None = None  # float32 (rows,) the user's own row weights
    recipe: Recipe = field(default_factory=Recipe)
    window_starts: np.ndarray | None = None  # int64 (rows,) ascending: the first raw row of each window
    mixed_windows: MixedWindows | None = None  # for the score on every window
    recorded_places: np.ndarray | None = None  # int32 (rows,) for shuffled rows with a clock: the order of recording
    signal: Features | None = None  # the channels' samples, while features are still to be evolved from them
    extremes: Extremes | None = None  # for windows: what novelty is measured on, whichever the features are

    def __len__(self) -> int:
        return len(self.targets)

    def subjects_among(self, rows: np.ndarray) -> int:
        return 1 if self.subjects is None else len(np.unique(self.subjects[rows]))

    def labels(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The most probable class of each row. For regression every row is in class 0."""
        targets = self.targets[rows]
        if self.target.kind == "values":
            return np.zeros(len(targets), np.int32)
        return targets if self.target.kind == "label" else targets.argmax(axis=1).astype(np.int32)
