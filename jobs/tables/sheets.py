"""Reading files of any format into sheets, without the rows and columns that are not data."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, repeat
from pathlib import Path

import numpy as np
import pyarrow as pa

from jobs.tables import debris, files
from jobs.tables.delimited import read_delimited
from jobs.tables.limits import check_memory
from jobs.tables.progress import ReadingBar
from jobs.tables.small_files import read_small
from jobs.tables.source import BadLine, Request, SettingNeeded, Source
from jobs.tables.totals import refuse_totals
from neat_core.data.cells import holds_numbers
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import counted, folded, listed

_MATLAB = (".mat",)
_NUMPY = (".npy", ".npz")
_ROW_NUMBERS = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")  # as pandas and R name them


def read_sheets(paths: Sequence[Path], request: Request) -> tuple[list[Sheet], list[str]]:
    """A sheet for each file, and notes on what was left out."""
    reader = _Reader(request)
    with ReadingBar(paths) as bar:
        request = replace(request, report=bar.report)
        fields = [request.fields_of(path) for path in paths]
        for path, own, source in zip(paths, fields, _sources(paths, fields, request), strict=True):
            reader.add(path, source, own)
            bar.next_file()
    if reader.bad_lines and not request.reading.drop_bad_lines:
        raise debris.refusal(reader.bad_lines)
    _check_variables_agree(reader.sheets)
    return reader.sheets, list(reader.notes())


def _sources(paths: Sequence[Path], fields: Sequence[Mapping[str, str]], request: Request) -> Iterator[Source]:
    kinds = groupby(zip(paths, fields, strict=True), lambda file: (_format(file[0]), tuple(file[1])))
    for (read, names), alike in kinds:
        files_alike = [path for path, _ in alike]
        own = request.without(names)
        sources = read_small(files_alike, own) if read is read_delimited else repeat(None)
        for path, source in zip(files_alike, sources, strict=False):
            yield source or _read(path, read, own)


def _read(path: Path, read: Callable[[Path, Request], Source], request: Request) -> Source:
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save a stream to a file first.")
    try:
        return read(path, request)
    except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def _format(path: Path) -> Callable[[Path, Request], Source]:
    if files.has_suffix(path, files.WORKBOOK):
        from jobs.tables.workbook import read_workbook

        return read_workbook
    if files.has_suffix(path, files.PARQUET + files.ARROW):
        from jobs.tables.columnar import read_arrow, read_parquet

        return read_parquet if files.has_suffix(path, files.PARQUET) else read_arrow
    if files.has_suffix(path, _MATLAB + _NUMPY):
        from jobs.tables.arrays import read_matlab, read_numpy

        return read_matlab if files.has_suffix(path, _MATLAB) else read_numpy
    return read_delimited


class _Reader:
    """Turns sources into sheets, and keeps count of what it leaves out."""

    def __init__(self, request: Request) -> None:
        self.sheets: list[Sheet] = []
        self.bad_lines: list[tuple[str, BadLine]] = []
        self._request = request
        self._notes: list[str] = []
        self._empty_lines: list[str] = []
        self._rows = self._rows_checked = self._rows_skipped = 0

    def add(self, path: Path, source: Source, fields: Mapping[str, str]) -> None:
        request = self._request
        table, left_out, bad = self._without_skipped_rows(source)
        table, unnamed = _with_names(table)
        sheet = Sheet(str(path), table, source.place, request.missing, request.reading.decimal, source.find_mark)
        sheet.rate, sheet.units = source.rate, source.units
        sheet.unit_rows, sheet.empty_lines = source.unit_rows, source.empty_lines
        sheet.replaced_header = source.replaced_header
        sheet.is_format_1 = request.reading.is_format_1
        if left_out:
            sheet.skipped_rows = np.array(left_out, np.int64)
            rows = np.array([line.row for line in bad], np.int64)
            samples = np.array([line.samples for line in bad], np.int64)
            sheet.lost_samples = np.repeat(rows - np.searchsorted(left_out, rows), samples)
        self.bad_lines += [(sheet.source, line) for line in bad]
        self._empty_lines += [f"{path} line {line}" for line in source.empty_lines]
        self._notes += source.notes
        for name in unnamed:
            if _leave_out_unnamed(sheet, name, request):
                self._notes.append(f"Left out {name}, which has no name of its own (such as row numbers).")
        if not files.has_suffix(path, files.PARQUET + files.ARROW + _MATLAB + _NUMPY):
            refuse_totals(sheet, table)
        sheet.add_fields(fields)
        self.sheets.append(sheet)
        self._rows += len(sheet)
        if self._rows > 1.05 * self._rows_checked:  # asking for the free memory takes longer than a small file
            check_memory(f"The files up to {path}", self._rows, table.num_columns)
            self._rows_checked = self._rows

    def notes(self) -> Iterator[str]:
        yield from dict.fromkeys(self._notes)
        if self._rows_skipped:
            yield f"Left out {self._rows_skipped:,} rows (data.skip_rows)."
        if self.bad_lines:
            places = (f"{source} line {bad.line}" for source, bad in self.bad_lines)
            yield f"Dropped {counted(len(self.bad_lines), 'bad line')}: {_some(list(places))}."
        if self._empty_lines:
            yield f"Passed over {counted(len(self._empty_lines), 'row')} of empty cells: {_some(self._empty_lines)}."

    def _without_skipped_rows(self, source: Source) -> tuple[pa.Table, list[int], list[BadLine]]:
        """The table, all data rows that it lacks, and the bad lines that data.skip_rows does not account for."""
        absent = [*range(source.unit_rows), *(line.row for line in source.bad_lines)]
        table, numbers = source.table, self._request.reading.skip_rows
        rows = table.num_rows + len(absent)
        skipped = {number - 1 if number > 0 else rows + number for number in numbers if 0 < abs(number) <= rows}
        self._rows_skipped += len(skipped)
        if present := sorted(skipped.difference(absent)):
            places = (present - np.searchsorted(absent, present)).tolist()
            kept = zip([-1, *places], [*places, table.num_rows], strict=True)
            table = pa.concat_tables(table[before + 1 : end] for before, end in kept)
        return table, sorted(skipped.union(absent)), [line for line in source.bad_lines if line.row not in skipped]


def _some(places: Sequence[str], most: int = 5) -> str:
    return ", ".join(places[:most]) + (f" and {len(places) - most:,} more" if len(places) > most else "")


def _with_names(table: pa.Table) -> tuple[pa.Table, list[str]]:
    names = table.column_names
    unnamed = []
    for index, name in enumerate(names):
        if not name or _ROW_NUMBERS.fullmatch(name):
            names[index] = f"column {index + 1}"
            unnamed.append(names[index])
    return table.rename_columns(names) if unnamed else table, unnamed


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


def _check_variables_agree(sheets: Sequence[Sheet]) -> None:
    """Refuse arrays whose names differ from file to file in a number, with a setting that matches them all."""
    arrays = [sheet for sheet in sheets if sheet.source.lower().endswith(_MATLAB + _NUMPY)]
    for sheet in arrays[1:]:
        names, usual = ([name for name in own.names if name not in own.fields] for own in (sheet, arrays[0]))
        patterns, usual_patterns = ({re.sub(r"\d+", "*", name) for name in own} for own in (names, usual))
        if set(names) != set(usual) and len(patterns) == len(names) and patterns == usual_patterns:
            variables = {pattern.replace("*", "").strip("_"): pattern for pattern in sorted(patterns)}
            pairs = ", ".join(f'{name}: "{pattern}"' for name, pattern in variables.items())
            raise SettingNeeded(
                f"{sheet.source} has the variables {listed(names)}, and {arrays[0].source} has {listed(usual)}. "
                f"To read them as the same columns, use --set 'data.variables={{{pairs}}}'.",
                "variables",
                variables,
            )
