"""The columns of a sheet that hold measurements, before anything is known about its features."""

import numpy as np
import pyarrow as pa

from jobs.tables.screening import is_counter_name, runs_one_way
from neat_core.data.cells import holds_numbers, spelled_as_number
from neat_core.data.precision import needs_double
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import Names, folded

_PROBE_ROWS = 1000


def signals_of(sheet: Sheet, left_out: Names, most: int) -> dict[str, type]:
    """Up to `most` numeric columns that are no clocks, with the type that holds each."""
    names = sorted((name for name in sheet.names if not (left_out.find(name) or is_counter_name(name))), key=folded)
    step = max(len(names) // most, 1)
    signals: dict[str, type] = {}
    for name in (name for offset in range(step) for name in names[offset::step] if name not in sheet.fields):
        probe = numbers_of(sheet, name, _PROBE_ROWS)
        if len(np.unique(probe)) > 1 and not runs_one_way(probe):
            signals[name] = np.float64 if needs_double(probe) else np.float32
        if len(signals) == most:
            break
    return signals


def numbers_of(sheet: Sheet, name: str, rows: int | None = None) -> np.ndarray:
    """Zeros for a column of text."""
    try:
        column = sheet.column(name)
        if holds_numbers(column.type):
            column = column if rows is None else column[:rows]
            return (column if pa.types.is_floating(column.type) else column.cast(pa.float64(), safe=False)).to_numpy()
        if spelled_as_number(column[:20].cast("string").combine_chunks()).any():
            return sheet.numbers(name)[:rows]
    except InputError, ValueError:  # raised again later, if the column is used
        pass
    return np.zeros(len(sheet), np.float32)[:rows]
