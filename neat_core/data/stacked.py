"""A column of several sheets, laid end to end."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa

from neat_core.data import cells
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import meaning

_SMALL_ROWS = 5000
_CONSTANT = pa.dictionary(pa.int8(), pa.string())


def joined_text(sheets: Sequence[Sheet], name: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """A column of all sheets as int32 positions (-1 for a gap) in its sorted distinct values, and those values."""
    codes = np.empty(sum(map(len, sheets)), np.int32)
    positions: dict[str, int] = {}
    start = 0
    for text in _texts(sheets, name):
        own = [positions.setdefault(value, len(positions)) for value in text.dictionary.to_pylist()]
        codes[start : start + len(text)] = np.array([*own, -1], np.int32)[text.indices.fill_null(-1).to_numpy()]
        start += len(text)
    return sorted_codes(codes, list(positions))


def _texts(sheets: Sequence[Sheet], name: str) -> Iterator[pa.DictionaryArray]:
    """The sheets' text in turn. Small ones are encoded together, since each call has a fixed cost."""
    kinds = groupby(sheets, lambda sheet: (len(sheet) < _SMALL_ROWS, sheet.column(name).type, sheet.missing))
    for (is_small, kind, missing), group in kinds:
        alike = list(group)
        if is_small and kind in (pa.string(), _CONSTANT):
            chunks = [chunk for sheet in alike for chunk in sheet.column(name).chunks]
            yield cells.encode_text(pa.chunked_array(chunks, kind), missing)
        else:
            yield from (sheet.text(name) for sheet in alike)


def sorted_codes(codes: np.ndarray, values: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Renumber codes so that their values are distinct, in use and sorted: numbers by size, then text."""
    is_used = np.zeros(len(values) + 1, bool)
    is_used[codes] = True
    used = sorted({value for value, use in zip(values, is_used, strict=False) if use}, key=_order)
    position = {value: index for index, value in enumerate(used)}
    return np.array([position.get(value, -1) for value in values] + [-1], np.int32)[codes], tuple(used)


def _order(value: str) -> tuple[bool, float, str]:
    number = meaning(value)
    return (False, number, value) if isinstance(number, float) else (True, 0.0, value)


def locate(sheets: Sequence[Sheet], row: int) -> tuple[Sheet, int]:
    """The sheet that holds a row of the joined table, and the row's index there."""
    for sheet in sheets:
        if row < len(sheet):
            return sheet, int(row)
        row -= len(sheet)
    raise IndexError(row)


def fault_at(sheets: Sequence[Sheet], row: int, name: str, problem: str) -> InputError:
    sheet, row = locate(sheets, row)
    return sheet.fault(row, name, problem)
