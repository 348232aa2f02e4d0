"""Delimited text. Arrow reads a regular file; Python's csv module reads the rest and knows each row's line."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa

from jobs.tables import debris, grid, loggers
from jobs.tables.grid import Record
from jobs.tables.layout import Layout, find_layout
from jobs.tables.lines import TextFile
from jobs.tables.regular import Irregular, Parser
from jobs.tables.source import Request, Source
from neat_core.errors import InputError

_TAIL_BYTES = 2**17


def read_delimited(path: Path, request: Request) -> Source:
    file = TextFile(path, request.reading)
    try:
        return DelimitedFile(file, find_layout(file, request), request).read()
    except UnicodeError as error:
        raise file.not_text() from error


class DelimitedFile:
    def __init__(self, file: TextFile, layout: Layout, request: Request) -> None:
        self._file, self._layout, self._request = file, layout, request
        self._heading = layout.heading
        self._is_last_cut = False

    def read(self) -> Source:
        parser = Parser(self._layout, self._heading.sample, self._request)
        sieve = debris.Sieve(self._heading, self._request)
        if (source := self._read_regular(parser)) and not sieve.suspects(source.table):
            return source
        del source
        if self._request.reading.is_format_1:
            return self._read_by_cell(parser, ())
        return self._read_sifted(sieve)

    def typed_source(self, table: pa.Table, parser: Parser) -> Source:
        return self._source(table, parser)._replace(find_mark=lambda _: parser.mark)

    def ends_in_a_cut(self, block: bytes | pa.Buffer) -> bool:
        """Whether the text's last line was cut short inside its last cell."""
        if bytes(block[-1:]).endswith((b"\n", b"\r")) or self._request.reading.is_format_1:
            return False
        lines = bytes(block[-_TAIL_BYTES:]).decode(errors="replace").splitlines()[1:][-debris.LAST_ROWS :]
        with suppress(InputError):
            rows = [cells for _, cells in self._file.records(lines, self._layout.delimiter)]
            header = self._heading.header.cells if self._heading.header else None
            last_cells = [cells[-1] for cells in rows if cells and len(cells) == len(rows[-1]) and cells != header]
            return bool(last_cells) and debris.is_cut(last_cells, self._request)
        return False

    def _read_regular(self, parser: Parser) -> Source | None:
        with suppress(Irregular):
            return self.typed_source(parser.typed(self._whole_blocks(), self._layout.lines_above), parser)
        with suppress(Irregular):
            return self._source(parser.as_text(self._whole_blocks(), self._layout.lines_above), parser)
        return None

    def _whole_blocks(self) -> Iterator[pa.Buffer]:
        for block in self._file.blocks():
            if self.ends_in_a_cut(block):
                raise Irregular
            yield block

    def _read_sifted(self, sieve: debris.Sieve) -> Source:
        bad, empty, lines = sieve.sift(self._records(), any(map(self.ends_in_a_cut, self._file.blocks())))
        sample = [record for record in self._heading.sample if record.line not in lines]
        parser = Parser(self._layout, sample, self._request)
        try:
            above = range(1, self._layout.lines_above + 1)
            source = self.typed_source(parser.typed(self._file.blocks(without=lines.union(above)), 0), parser)
        except Irregular:
            source = self._read_by_cell(parser, lines)
        if len(bad) > max(source.table.num_rows, len(self._request.reading.skip_rows), 2):
            raise InputError(
                f"{self._file.path}, line {bad[0].line}: {bad[0].problem}, and most rows fit the header no better. "
                "Correct the header, name the columns in data.columns, or set data.delimiter."
            )
        return source._replace(bad_lines=bad, empty_lines=empty)

    def _read_by_cell(self, parser: Parser, without: Collection[int]) -> Source:
        rows = islice(grid.filled(self._records()), len(self._heading.unit_rows), None)
        table = grid.text_table((row for row in rows if row.line not in without), self._heading.names)
        return self._source(table, parser)

    def _source(self, table: pa.Table, parser: Parser) -> Source:
        heading = self._heading
        rate = loggers.stated_rate(heading.above)
        source = Source(table, self._place, parser.find_mark, rate, heading.units, len(heading.unit_rows))
        return source._replace(replaced_header=heading.replaced)

    def _records(self) -> Iterator[Record]:
        """Those below the header. What is above it need not be well formed."""
        first = self._heading.line
        lines = ("\n" if number < first else line for number, line in enumerate(self._file.lines()))
        return islice(self._file.records(lines, self._layout.delimiter), first, None)

    def _place(self, row: int) -> str:
        line = next(islice(grid.filled(self._records()), row, None)).line if row >= 0 else max(self._heading.line, 1)
        return f"line {line}"
