"""Reading regular text with Arrow, which is quick but cannot say where a file goes wrong."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jobs.tables.grid import Record
from jobs.tables.layout import Layout
from jobs.tables.lines import SPACES, as_block
from jobs.tables.narrowing import narrowed
from jobs.tables.source import Request, among
from neat_core.data.cells import decimal_mark, holds_numbers, matches, trimmed

CATEGORIES = pa.dictionary(pa.int32(), pa.string())


class Irregular(Exception):
    """Arrow failed, or may have misread the text."""


class Parser:
    """Reads the text of one layout, with the types and the decimal mark that a sample of its rows suggests."""

    def __init__(self, layout: Layout, sample: Sequence[Record], request: Request) -> None:
        self._delimiter, self._names, self._request = layout.delimiter, layout.heading.names, request
        # Where cells are parted by semicolons, 1.234 may well be 1234.
        points_may_group = layout.delimiter == ";" or (request.points_may_group and layout.delimiter != ",")
        self.find_mark = partial(decimal_mark, points_may_group=points_may_group)
        columns = self._columns(sample)
        self.mark = request.reading.decimal or self.find_mark(columns)
        as_text = among(self._names, request.as_text)
        self.types = [
            self._type(name, cells, name in as_text) for name, cells in zip(self._names, columns, strict=True)
        ]

    def typed(self, blocks: Iterable[pa.Buffer], lines_above: int) -> pa.Table:
        if self.mark is None:
            raise Irregular
        kinds = enumerate(zip(self._names, self.types, strict=True))
        floats = {at for at, (name, kind) in kinds if kind == pa.float64() and not self._request.keeps_digits(name)}
        return narrowed(self._tables(blocks, lines_above, self.types), floats)

    def as_text(self, blocks: Iterable[pa.Buffer], lines_above: int) -> pa.Table:
        return pa.concat_tables(self._tables(blocks, lines_above, [pa.string()] * len(self._names)))

    def _columns(self, sample: Sequence[Record]) -> list[pa.Array]:
        rows = [record.cells for record in sample if len(record.cells) == len(self._names)]
        texts = [cell.encode(errors="replace") for column in zip(*rows, strict=True) for cell in column]
        cells = trimmed(pa.array(texts, pa.string()), self._request.missing)
        return [cells.slice(index * len(rows), len(rows)) for index in range(len(self._names))]

    def _type(self, name: str, cells: pa.Array, is_text: bool) -> pa.DataType:
        values = cells.drop_null()
        is_format_1 = self._request.reading.is_format_1
        if not name and not len(values) and not is_format_1:
            return pa.null()
        if (
            is_text
            or not len(values)
            or not matches(values, rf"^[-+]?\d*[{self.mark or '.'}]?\d+([eE][-+]?\d+)?$").all()
        ):
            return CATEGORIES if 0 < 2 * len(values.unique()) <= len(values) else pa.string()
        if self._request.exact(name) and matches(values, r"^\d{16,19}$").all():
            return pa.int64()  # nanoseconds have more digits than a float64
        return pa.float32() if is_format_1 and not self._request.keeps_digits(name) else pa.float64()

    def _tables(self, blocks: Iterable[pa.Buffer], lines_above: int, types: list[pa.DataType]) -> Iterator[pa.Table]:
        position = 0
        for block in blocks:
            skipped = 0 if position else lines_above
            try:
                table = self._parse(block, skipped, types)
            except Irregular:
                if self._delimiter != SPACES or self._request.reading.is_format_1:
                    raise
                table = self._parse(as_block(_with_single_spaces(bytes(block))), skipped, types)
            position += len(block)
            self._request.report(position)
            yield table
        if position == 0:
            raise Irregular

    def _parse(self, block: pa.Buffer, skipped: int, types: list[pa.DataType]) -> pa.Table:
        keys = [str(index) for index in range(len(types))]
        try:
            table = pyarrow.csv.read_csv(
                block,
                pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=keys),
                pyarrow.csv.ParseOptions(delimiter=self._delimiter),
                pyarrow.csv.ConvertOptions(
                    column_types=dict(zip(keys, types, strict=True)),
                    null_values=list(self._request.missing),
                    decimal_point=self.mark or ".",
                ),
            )
        except pa.ArrowInvalid:
            raise Irregular from None
        if any(_has_odd_text(column) for column in table.columns if not holds_numbers(column.type)):
            raise Irregular
        # As numbers, a row of NA cannot be told from an empty one.
        if _has_row_of_gaps(table) and (self._request.reading.is_format_1 or self._has_empty_row(bytes(block))):
            raise Irregular
        return table.rename_columns(self._names)

    def _has_empty_row(self, block: bytes) -> bool:
        return bool(re.search(rf'[\r\n][ \t"{re.escape(self._delimiter)}]+[\r\n]'.encode(), b"\n" + block + b"\n"))


def _with_single_spaces(block: bytes) -> bytes:
    """The text with one space between cells, and none at the ends of lines."""
    text = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    follows_cell = np.concatenate([[False], text[:-1] > ord(" ")])
    single = text[follows_cell | (text != ord(" "))].tobytes()
    return single.replace(b" \n", b"\n").replace(b" \r", b"\r").removesuffix(b" ")


def _has_odd_text(column: pa.ChunkedArray) -> bool:
    """Whether a cell holds a NUL, or a line break or quote that Arrow may have taken unlike the csv module."""
    for chunk in column.chunks:
        characters = bytes((chunk.dictionary if chunk.type == CATEGORIES else chunk).buffers()[2] or b"")
        if any(odd in characters for odd in (b"\n", b"\r", b' "', b"\0")):
            return True
    return False


def _has_row_of_gaps(table: pa.Table) -> bool:
    is_empty = np.ones(table.num_rows, bool)
    for column in sorted(table.columns, key=lambda column: not holds_numbers(column.type)):
        if holds_numbers(column.type):
            is_empty &= column.is_null().to_numpy() if column.null_count else False
        else:
            is_empty &= pc.equal(pc.utf8_trim_whitespace(column.cast(pa.string())), "").to_numpy()
        if not is_empty.any():
            return False
    return True
