"""Reading files of any format into sheets, without the rows and columns that are not data."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jobs.tables import files
from jobs.tables.delimited import read_delimited
from jobs.tables.limits import check_memory
from jobs.tables.source import Request, Source
from neat_core.data.cells import holds_numbers, spelled_as_number, trimmed
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import folded, shown

_ROW_NUMBERS = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")  # as pandas and R name them
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average|avg|summe|gesamt|mittelwert):?")
_SUMMARY_ROWS = 5


def read_sheets(paths: Sequence[Path], request: Request) -> tuple[list[Sheet], list[str]]:
    """A sheet for each file, and notes on what was left out."""
    sheets, notes, rows = [], [], 0
    for path in paths:
        fields = request.fields_of(path)
        source = _read(path, request.without(fields))
        table, skipped = _without_skipped_rows(source.table, request.reading.skip_rows)
        table, unnamed = _with_names(table)
        sheet = Sheet(str(path), table, source.place, request.missing, request.reading.decimal, source.find_mark)
        sheet.skipped_rows = skipped
        for name in unnamed:
            if _leave_out_unnamed(sheet, name, request):
                notes.append(f"Left out {name}, which has no name of its own (such as row numbers).")
        if not files.has_suffix(path, files.PARQUET + files.ARROW):
            _refuse_totals(sheet, table)
        sheet.add_fields(fields)
        sheets.append(sheet)
        check_memory(f"The files up to {path}", rows := rows + len(sheet), len(sheet.names))
    if skipped_rows := sum(len(sheet.skipped_rows) for sheet in sheets):
        notes.append(f"Left out {skipped_rows:,} rows (data.skip_rows).")
    return sheets, list(dict.fromkeys(notes))


def _read(path: Path, request: Request) -> Source:
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save a stream to a file first.")
    try:
        return _reader(path)(path, request)
    except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def _reader(path: Path) -> Callable[[Path, Request], Source]:
    if files.has_suffix(path, files.WORKBOOK):
        from jobs.tables.workbook import read_workbook

        return read_workbook
    if files.has_suffix(path, files.PARQUET + files.ARROW):
        from jobs.tables.columnar import read_arrow, read_parquet

        return read_parquet if files.has_suffix(path, files.PARQUET) else read_arrow
    return read_delimited


def _without_skipped_rows(table: pa.Table, numbers: Sequence[int]) -> tuple[pa.Table, np.ndarray]:
    rows = table.num_rows
    skipped = sorted({number - 1 if number > 0 else rows + number for number in numbers if 0 < abs(number) <= rows})
    kept = zip([-1, *skipped], [*skipped, rows], strict=True)
    return pa.concat_tables(table[before + 1 : end] for before, end in kept), np.array(skipped, np.int64)


def _with_names(table: pa.Table) -> tuple[pa.Table, list[str]]:
    names = table.column_names
    unnamed = []
    for index, name in enumerate(names):
        if not name or _ROW_NUMBERS.fullmatch(name):
            names[index] = f"column {index + 1}"
            unnamed.append(names[index])
    return table.rename_columns(names), unnamed


def _leave_out_unnamed(sheet: Sheet, name: str, request: Request) -> bool:
    """Remove the column, and tell whether it held anything."""
    column = sheet.column(name)
    column = column if holds_numbers(column.type) else sheet.trimmed(name)
    filled = len(column) - column.null_count
    if 0 < 2 * filled < len(column) and name not in map(folded, request.reading.ignore):
        row = int(column.is_valid().to_numpy(zero_copy_only=False).argmax())
        problem = f"a value under no heading, so the row may be shifted. Correct it, or add '{name}' to data.ignore"
        raise sheet.fault(row, name, problem)
    sheet.remove(name)
    return filled > 0


def _refuse_totals(sheet: Sheet, table: pa.Table) -> None:
    """Refuse a row at the end that is called a total, or that holds the sum of each column."""
    if len(sheet) <= _SUMMARY_ROWS:
        return
    tail = table.slice(len(sheet) - _SUMMARY_ROWS)
    for name, column, last_cells in zip(table.column_names, table.columns, tail.columns, strict=True):
        if pa.types.is_floating(column.type):
            continue
        for row, cell in enumerate(last_cells.to_pylist(), len(sheet) - _SUMMARY_ROWS):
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
            if not spelled_as_number(trimmed(sheet.column(name)[-1:].combine_chunks(), sheet.missing)).all():
                continue
            numbers = sheet.numbers(name)
        except InputError:  # raised again later, if the column is used
            continue
        above = numbers[:-1]
        if (
            np.count_nonzero(above) > 2
            and numbers[-1]
            and np.isclose(np.nansum(above, dtype=float), numbers[-1], rtol=1e-3, atol=0)
        ):
            summed.append(name)
        elif (misses := misses + 1) == 3:
            break
    return summed if len(summed) > misses else []
