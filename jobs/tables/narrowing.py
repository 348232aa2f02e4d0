"""Holding numbers as float32, except in the columns where that would lose something."""

from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa

from neat_core.data.precision import needs_double

_FLAT = 2.0**-18  # a range of this share of the values is 32 to 64 steps of a float32


def narrowed(parts: Iterable[pa.Table], positions: Collection[int]) -> pa.Table:
    """The parts as one table, with these columns as floats. Only one part at a time is held in wider types."""
    columns: list[list[pa.ChunkedArray]] = []
    for part in parts:
        names = part.column_names
        columns = columns or [[] for _ in names]
        for at, column in enumerate(part.columns):
            columns[at].append(_narrowest(column) if at in positions else column)
    return pa.table(list(map(_joined, columns)), names)


def _narrowest(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.float32() or len(column) == 0:
        return column.cast(pa.float32())
    values = column.to_numpy().astype(np.float64, copy=False)
    return column.cast(pa.float64() if _loses_by_rounding(values) else pa.float32(), safe=False)


def _loses_by_rounding(values: np.ndarray) -> bool:
    """A flat stretch keeps its digits too: it may differ from the next part, or the next file, only in those."""
    if needs_double(values):
        return True
    with np.errstate(over="ignore", invalid="ignore"):
        if np.ptp(values[:: len(values) // 64 + 1]) > _FLAT * abs(values[0]):
            return False
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        is_exact = low == high == float(np.float32(low))
        return bool(high - low <= _FLAT * abs(high)) and not is_exact


def _joined(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    parts = [part for part in parts if len(part)] or parts
    if len({part.type for part in parts}) > 1:
        return _narrowest(pa.chunked_array([chunk.cast(pa.float64()) for part in parts for chunk in part.chunks]))
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
