"""Delimited text. Arrow reads a regular file; Python's csv module reads the rest and knows each row's line."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jobs.tables import grid
from jobs.tables.grid import Record
from jobs.tables.limits import check_columns, check_memory
from jobs.tables.source import Request, Source, among
from neat_core.data.cells import decimal_mark, matches, trimmed
from neat_core.errors import InputError

_DELIMITERS = ",;\t|"
_HEAD_CHARACTERS = 2**18
_MAX_LINE_CHARACTERS = 2**22
_SAMPLE_ROWS = 100
_GZIP_RATIO = 2  # low for numbers as text, so that the memory check refuses no file that would fit
_CATEGORIES = pa.dictionary(pa.int32(), pa.string())


def read_delimited(path: Path, request: Request) -> Source:
    try:
        return _DelimitedFile(path, request).read()
    except UnicodeError as error:
        with _open(path, request.reading.encoding, errors="replace") as file, suppress(UnicodeError):
            line = 1
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise InputError(
            f"{path}, line {line}: the bytes are not {request.reading.encoding} text. "
            "Set data.encoding to the file's encoding, such as cp1252 or utf-16."
        ) from error


def _bytes(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None)


def _open(path: Path, encoding: str, errors: str = "strict") -> io.TextIOWrapper:
    return io.TextIOWrapper(_bytes(path), encoding, errors, newline="")


class _DelimitedFile:
    def __init__(self, path: Path, request: Request) -> None:
        self.path, self.request = path, request
        head = self._head()
        self.delimiter, self.header, self.sample = self._find_layout(head)
        self.names = grid.column_names(self.header, self.sample)
        check_columns(path, len(self.names))
        characters = path.stat().st_size * (_GZIP_RATIO if path.suffix.lower() == ".gz" else 1)
        check_memory(path, characters * len(head) / sum(map(len, head)), len(self.names))

    def read(self) -> Source:
        # Where cells are parted by semicolons, 1.234 may well be 1234.
        find_mark = partial(decimal_mark, points_may_group=self.delimiter == ";")
        sample = self._sample_columns()
        mark = self.request.reading.decimal or find_mark(sample)
        if mark and (table := self._read_regular(self._likely_types(sample, mark), mark)) is not None:
            return Source(table, self._place, lambda _: mark)
        table = self._read_regular([pa.string()] * len(self.names), ".")
        if table is None:
            table = grid.text_table(str(self.path), self._rows(), self.names, set(self.request.reading.skip_rows))
        return Source(table, self._place, find_mark)

    def _lines(self) -> Iterator[str]:
        with _open(self.path, self.request.reading.encoding) as file:
            for number, line in enumerate(iter(partial(file.readline, _MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == _MAX_LINE_CHARACTERS:
                    raise InputError(f"{self.path}, line {number}: longer than the limit of {len(line):,} characters.")
                yield line.removeprefix("\ufeff")

    def _head(self) -> list[str]:
        head, characters = [], 0
        for line in islice(self._lines(), grid.HEADER_SEARCH_ROWS + _SAMPLE_ROWS):
            if "\0" in line:
                raise UnicodeError
            head.append(line)
            characters += len(line)
            if characters > _HEAD_CHARACTERS and len(head) > 20:
                break
        return head

    def _records(self, lines: Iterable[str], delimiter: str) -> Iterator[Record]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        line = 0
        try:
            for cells in reader:
                # A cell may span lines, but not swallow what looks like further rows.
                if reader.line_num > line + 1 and any(_holds_a_row(cell, delimiter, len(cells)) for cell in cells):
                    raise csv.Error
                line = reader.line_num
                yield Record(line, cells)
        except csv.Error:
            problem = 'a cell is too long, or opens a quote (") and does not close it'
            raise InputError(f"{self.path}, line {line + 1}: {problem}. Correct the row.") from None

    def _find_layout(self, head: list[str]) -> tuple[str, Record, list[Record]]:
        """The delimiter under which a line best serves as the header, that header, and the first rows."""
        layouts = []
        text = "".join(head)
        for delimiter in self.request.reading.delimiter or [mark for mark in _DELIMITERS if mark in text] or ",":
            records: list[Record] = []
            with suppress(InputError):  # under the right delimiter, reading the rows will raise it again
                records.extend(grid.filled(self._records(head, delimiter)))
            if records:
                named, filled, at = grid.find_header(records[: grid.HEADER_SEARCH_ROWS], self.request.expected)
                sample = records[at + 1 : at + 1 + _SAMPLE_ROWS]
                layouts.append(
                    ((named, min(filled, 2), -records[at].line if named else 0, filled), delimiter, records[at], sample)
                )
        if not layouts:
            raise InputError(f"{self.path} has no header: it is empty, or its first line cannot be read.")
        return max(layouts, key=lambda layout: layout[0])[1:]

    def _rows(self) -> Iterator[Record]:
        records = grid.filled(self._records(self._lines(), self.delimiter))
        return (record for record in records if record.line > self.header.line)

    def _place(self, row: int) -> str:
        return f"line {(next(islice(self._rows(), row, None)) if row >= 0 else self.header).line}"

    def _sample_columns(self) -> list[pa.Array]:
        rows = [record.cells for record in self.sample if len(record.cells) == len(self.names)]
        cells = trimmed(
            pa.array([cell for column in zip(*rows, strict=True) for cell in column], pa.string()), self.request.missing
        )
        return [cells.slice(index * len(rows), len(rows)) for index in range(len(self.names))]

    def _likely_types(self, sample: list[pa.Array], mark: str) -> list[pa.DataType]:
        as_text = among(self.names, self.request.as_text)
        types = []
        for name, cells in zip(self.names, sample, strict=True):
            values = cells.drop_null()
            if name not in as_text and len(values) and matches(values, rf"^[-+]?\d*[{mark}]?\d+([eE][-+]?\d+)?$").all():
                types.append(pa.float64() if self.request.keeps_digits(name) else pa.float32())
            else:
                types.append(_CATEGORIES if 0 < 2 * len(values.unique()) <= len(values) else pa.string())
        return types

    def _read_regular(self, types: list[pa.DataType], mark: str) -> pa.Table | None:
        """The table as Arrow reads it with these types, or None if Arrow fails or may have misread it."""
        keys = [str(index) for index in range(len(types))]
        encoding = self.request.reading.encoding
        try:
            with _bytes(self.path) as stream:
                table = pyarrow.csv.read_csv(
                    stream,
                    pyarrow.csv.ReadOptions(skip_rows=self.header.line, column_names=keys, encoding=encoding),
                    pyarrow.csv.ParseOptions(delimiter=self.delimiter),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict(zip(keys, types, strict=True)),
                        null_values=list(self.request.missing),
                        decimal_point=mark,
                    ),
                )
        except pa.ArrowInvalid:
            return None
        if any(_has_odd_quoting(column) for column in table.columns if not pa.types.is_floating(column.type)):
            return None
        is_empty = _empty_rows(table)
        if is_empty.any():
            if any(map(pa.types.is_floating, types)):
                return None  # as numbers, a row of NA cannot be told from an empty one
            table = table.filter(~is_empty)
        return table.rename_columns(self.names)


def _holds_a_row(cell: str, delimiter: str, width: int) -> bool:
    return any(line.count(delimiter) >= width - 1 for line in cell.splitlines()[1:])


def _has_odd_quoting(column: pa.ChunkedArray) -> bool:
    """Whether a cell holds a line break or a quote, which Arrow may have taken differently from the csv module."""
    for chunk in column.chunks:
        characters = bytes((chunk.dictionary if chunk.type == _CATEGORIES else chunk).buffers()[2] or b"")
        if b"\n" in characters or b"\r" in characters or b' "' in characters:
            return True
    return False


def _empty_rows(table: pa.Table) -> np.ndarray:
    is_empty = np.ones(table.num_rows, bool)
    for column in sorted(table.columns, key=lambda column: not pa.types.is_floating(column.type)):
        if pa.types.is_floating(column.type):
            is_empty &= column.is_null().to_numpy() if column.null_count else False
        else:
            is_empty &= pc.equal(pc.utf8_trim_whitespace(column.cast(pa.string())), "").to_numpy()
        if not is_empty.any():
            break
    return is_empty
