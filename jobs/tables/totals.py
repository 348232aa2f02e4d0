"""Refusing a row of totals at the end of a table, which would pass for a sample."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from neat_core.data.cells import holds_numbers, spelled_as_number, trimmed
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import folded, shown

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average|avg|summe|gesamt|mittelwert):?")
_SUMMARY_ROWS = 5


def refuse_totals(sheet: Sheet, table: pa.Table) -> None:
    """Refuse a row that is called a total, or that holds the sum of each column."""
    if len(sheet) <= _SUMMARY_ROWS:
        return
    first = len(sheet) - _SUMMARY_ROWS
    for name, column in zip(table.column_names, table.columns, strict=True):
        if holds_numbers(column.type):
            continue
        for row, cell in enumerate(column.slice(first).to_pylist(), first):
            if _TOTAL.fullmatch(folded(cell)) and len(column.filter(pc.equal(column, cell))) == 1:
                raise sheet.fault(
                    row, name, f"{shown(cell)} marks a row of totals. To leave it out, {sheet.skip_advice(row)}"
                )
    if len(summed := _summed_columns(sheet)) >= 2:
        last = len(sheet) - 1
        raise sheet.fault(
            last, summed[0], f"the row holds the sums of those above. To leave it out, {sheet.skip_advice(last)}"
        )


def _summed_columns(sheet: Sheet) -> list[str]:
    """The columns that end in their own sum, looking no further than the third that does not."""
    summed, misses = [], 0
    for name in sheet.names:
        try:
            if not _ends_in_a_number(sheet.column(name), sheet.missing):
                continue
            numbers = sheet.numbers(name)
        except InputError:  # raised again later, if the column is used
            continue
        above, last = numbers[:-1], float(numbers[-1])
        total = np.add.reduce(above, dtype=float, where=above == above)
        if last and abs(total - last) <= 1e-3 * abs(last) and np.count_nonzero(above) > 2:
            summed.append(name)
        elif (misses := misses + 1) == 3:
            break
    return summed if len(summed) > misses else []


def _ends_in_a_number(column: pa.ChunkedArray, missing: frozenset[str]) -> bool:
    last = column[-1].as_py()
    if not isinstance(last, str):
        return last is not None
    has_digit = any(map(str.isdigit, last)) and not last[:1].isalpha()  # a quick test that labels fail
    return has_digit and bool(spelled_as_number(trimmed(pa.array([last]), missing))[0])
