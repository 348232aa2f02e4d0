"""A table as arrays, before anything is learned from it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] | None = None  # None for a number


@dataclass(frozen=True)
class Features:
    """Feature columns. A category is stored as its position in the column's `categories`, and a gap as NaN."""

    columns: tuple[Column, ...]
    values: np.ndarray  # float32 (columns, rows)

    @classmethod
    def from_table(cls, table: pa.Table) -> "Features":
        values = np.empty((table.num_columns, table.num_rows), np.float32)
        columns = []
        for name, cells, row in zip(table.column_names, table.columns, values, strict=True):
            categories = None
            if not _is_numeric(cells.type):
                cells = cells.cast(pa.string())
                categories = tuple(sorted(pc.unique(cells).drop_null().to_pylist()))
                cells = pc.index_in(cells, pa.array(categories, pa.string()))
            row[:] = cells.cast(pa.float32(), safe=False).to_numpy()
            columns.append(Column(name, categories))
        return cls(tuple(columns), values)

    def __len__(self) -> int:
        return self.values.shape[1]


def _is_numeric(kind: pa.DataType) -> bool:
    checks = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_null
    return any(check(kind) for check in checks)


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
    targets: np.ndarray  # int32 (rows,) positions in `target.classes` for a label, else float32 (rows, columns)
    subjects: np.ndarray | None = None  # int32 (rows,) positions in `subject_names`
    subject_names: tuple[str, ...] = ()
    weights: np.ndarray | None = None  # float32 (rows,) the user's own row weights

    def __len__(self) -> int:
        return len(self.targets)

    def labels(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The most probable class of each row. For regression every row is in class 0."""
        targets = self.targets[rows]
        if self.target.kind == "values":
            return np.zeros(len(targets), np.int32)
        return targets if self.target.kind == "label" else targets.argmax(axis=1).astype(np.int32)
