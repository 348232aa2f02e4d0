"""From feature columns to a network's inputs: scaling, categories and gaps, all learned from the training rows.

Only exactly rounded operations are used, so every CPU encodes alike.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from neat_core.data.dataset import Column, Features
from neat_core.errors import InputError
from neat_core.names import Names
from neat_core.signals.spans import Span, span_of

Scaling = Literal["robust", "standard", "none"]

HEAVY_TAILS = 6.0  # kurtosis; a Gaussian has 3


@dataclass(frozen=True)
class Input:
    """One input is `(u − offset) × gain`, where u depends on the kind.

    category: 1 if the cell holds `category`, else 0.   missing: 1 for a gap, else 0.
    number: `(x − center) × scale`, clipped to ±limit, with `fill` for a gap.
    squashed: the same, then `u / sqrt(1 + |u|)`, which tames heavy tails.
    """

    column: int
    kind: Literal["number", "squashed", "category", "missing"]
    category: int = 0  # a position in the column's categories
    fill: float = 0.0
    center: float = 0.0
    scale: float = 1.0
    limit: float = 1000.0
    offset: float = 0.0
    gain: float = 1.0
    span: Span | None = None  # of a number

    def apply(self, cells: np.ndarray) -> np.ndarray:
        """Of float64 cells only the distance from the centre is rounded, so that a large offset costs no digits."""
        if cells.dtype != np.float64:
            return self.formula(cells)
        with np.errstate(over="ignore"):
            return self.centered().formula((cells - self.center).astype(np.float32))

    def centered(self) -> Input:
        """The same input, for cells from which the centre has been subtracted."""
        return replace(self, fill=self.fill - self.center, center=0.0)

    def formula(self, cells: np.ndarray) -> np.ndarray:
        if self.kind in ("category", "missing"):
            u = (np.isnan(cells) if self.kind == "missing" else cells == self.category).astype(np.float32)
        else:
            with np.errstate(over="ignore"):
                u = (np.where(np.isnan(cells), self.fill, cells) - self.center) * self.scale
            u.clip(-self.limit, self.limit, out=u)
        if self.kind == "squashed":
            u /= np.sqrt(1 + np.abs(u))
        return (u - self.offset) * self.gain


@dataclass(frozen=True)
class Encoding:
    columns: tuple[Column, ...]  # all of the training table's, with the categories seen in training
    inputs: tuple[Input, ...]

    @classmethod
    def fit(cls, features: Features, rows: np.ndarray, scaling: Scaling) -> Encoding:
        columns: list[Column] = []
        inputs: list[Input] = []
        for position, (column, values) in enumerate(zip(features.columns, features.values, strict=True)):
            cells = values[rows]
            gaps = np.isnan(cells)
            known = cells[~gaps]
            if column.categories is None:
                inputs += [replace(each, span=span_of(known)) for each in _number_inputs(position, known, scaling)]
            else:
                codes, counts = np.unique(known.astype(np.int32), return_counts=True)
                column = Column(column.name, tuple(column.categories[code] for code in codes))
                if len(codes) > 1:
                    shares = enumerate(counts / len(cells))
                    inputs += [Input(position, "category", code, offset=shortest(share)) for code, share in shares]
            if 0 < len(known) < len(cells):
                inputs.append(Input(position, "missing", offset=shortest(gaps.mean())))
            columns.append(column)
        if not inputs:
            raise InputError("Every feature is constant or empty in the training rows, so there is nothing to learn.")
        return cls(tuple(columns), tuple(inputs))

    @property
    def used_columns(self) -> tuple[Column, ...]:
        return tuple(self.columns[position] for position in sorted({each.column for each in self.inputs}))

    def only(self, inputs: Sequence[int]) -> Encoding:
        return Encoding(self.columns, tuple(self.inputs[index] for index in inputs))

    def without_unused_numbers(self) -> Encoding:
        read = {each.column for each in self.inputs}
        kept = [at for at, column in enumerate(self.columns) if at in read or column.categories is not None]
        inputs = tuple(replace(each, column=kept.index(each.column)) for each in self.inputs)
        return Encoding(tuple(self.columns[at] for at in kept), inputs)

    def apply(self, features: Features, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """float32 (inputs, rows). Columns and categories are matched by name."""
        return np.stack(list(self.each_input(features, rows)))

    def each_input(self, features: Features, rows: np.ndarray | slice) -> Iterator[np.ndarray]:
        positions = {column.name: position for position, column in enumerate(features.columns)}
        current = None
        cells = np.empty(0)
        for each in self.inputs:
            if each.column != current:
                current = each.column
                column = self.columns[each.column]
                if column.name not in positions:
                    raise InputError(f"The model needs the column {column.name!r}, which the data does not have.")
                position = positions[column.name]
                cells = recoded(features.values[position, rows], features.columns[position], column)
            yield each.apply(cells)


def shortest(number: float) -> float:
    """The shortest decimal that stands for the same float32."""
    return float(str(np.float32(number)))


def stored_like(values: np.ndarray, center: float) -> float:
    """A centre keeps as many digits as the values have."""
    return float(center) if values.dtype == np.float64 else shortest(center)


def _number_inputs(column: int, known: np.ndarray, scaling: Scaling) -> list[Input]:
    if len(known) == 0 or known.min() == known.max():
        return []
    mean = known.mean(dtype=np.float64)
    if scaling == "none":
        return [Input(column, "number", fill=shortest(mean), limit=1e30)]
    squares = np.square(known - mean)
    variance = squares.mean()
    if scaling == "standard" or np.square(squares, out=squares).mean() < HEAVY_TAILS * variance * variance:
        scale = min(1 / np.sqrt(variance), 1e30)
        center = stored_like(known, mean)
        return [Input(column, "number", fill=center, center=center, scale=shortest(scale))]
    median = stored_like(known, np.median(known))
    spread = float(np.median(np.abs(known[known != median] - median)))
    squashed = Input(column, "squashed", fill=median, center=median, scale=shortest(min(1 / spread, 1e30)))
    u = squashed.apply(known)
    return [replace(squashed, offset=shortest(u.mean(dtype=np.float64)), gain=shortest(1 / u.std(dtype=np.float64)))]


def recoded(cells: np.ndarray, given: Column, learned: Column) -> np.ndarray:
    """Translate a table's category codes to the model's. An unseen category gets a code that no input matches."""
    if given.categories == learned.categories or np.isnan(cells).all():
        return cells
    if given.categories is None or learned.categories is None:
        found, expected = ("numbers", "text") if given.categories is None else ("text", "numbers")
        raise InputError(f"The column {given.name!r} holds {found}, but held {expected} in training.")
    known = {name: code for code, name in enumerate(learned.categories)}
    spellings = map(Names(known).find, given.categories)
    codes = np.array([*(known[name] if name else -1 for name in spellings), np.nan], np.float32)
    return codes[np.nan_to_num(cells, nan=-1).astype(np.int32)]
