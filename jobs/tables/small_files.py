"""Reading many small text files of one layout in one parse, since starting a parse costs more than their bytes."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from jobs.tables import grid
from jobs.tables.debris import Sieve
from jobs.tables.delimited import DelimitedFile
from jobs.tables.layout import find_layout
from jobs.tables.lines import BLOCK_BYTES, TextFile, as_block
from jobs.tables.regular import CATEGORIES, Irregular, Parser
from jobs.tables.source import Request, Source
from neat_core.errors import InputError

_SMALL_BYTES = 2**21


class _Member(NamedTuple):
    path: Path
    file: DelimitedFile
    rows: bytes  # without the last line end


def read_alike(paths: Sequence[Path], request: Request) -> Iterator[Source | None]:
    """A source for each of the first few files, or None for one that must be read on its own. At least one."""
    group = None
    if len(paths) > 1 and not request.reading.is_format_1:
        with suppress(OSError, UnicodeError, InputError, Irregular):  # reading the file on its own will explain
            group = _Group(paths[0], request)
    members = list(group.members(paths)) if group else []
    if group and members:
        yield from group.read(members)
    else:
        yield None


class _Group:
    """Files that begin like the first: as many lines above the rows, and the same header."""

    def __init__(self, first: Path, request: Request) -> None:
        self._request = request
        text = TextFile(first, request.reading)
        content = _small_content(text)
        self._layout = find_layout(text, request)
        self._top = content.split(b"\n", self._layout.lines_above)[:-1]
        heading = self._layout.heading
        self._header_line = heading.header.line - 1 if heading.header else len(self._top)
        self._sieve = Sieve(heading, request)
        self._parser = Parser(self._layout, heading.sample, request)
        # A file's slice of a shared dictionary would carry the values of all others.
        self._parser.types = [pa.string() if kind == CATEGORIES else kind for kind in self._parser.types]
        if not heading.numeric and not heading.header:
            raise Irregular

    def members(self, paths: Sequence[Path]) -> Iterator[_Member]:
        size = 0
        with suppress(OSError, UnicodeError, InputError, Irregular):
            for path in paths:
                member = self._member(path)
                yield member
                if (size := size + len(member.rows)) > BLOCK_BYTES:
                    return

    def read(self, members: Sequence[_Member]) -> Iterator[Source | None]:
        counts = [member.rows.count(b"\n") + 1 for member in members]
        table = None
        with suppress(Irregular):
            table = self._parser.typed([as_block(b"\n".join(member.rows for member in members))], 0)
        if table is not None and table.num_rows == sum(counts) and not self._sieve.suspects(table):
            start = 0
            for member, count in zip(members, counts, strict=True):
                yield member.file.typed_source(table.slice(start, count), self._parser)
                start += count
        elif len(members) > 1:
            yield from self.read(members[: len(members) // 2])
            yield from self.read(members[len(members) // 2 :])
        else:
            yield None

    def _member(self, path: Path) -> _Member:
        text = TextFile(path, self._request.reading)
        content = _small_content(text)
        *top, rows = content.split(b"\n", self._layout.lines_above)
        if len(top) != len(self._top) or top[self._header_line :] != self._top[self._header_line :]:
            raise Irregular
        if not rows.strip() or (b"\r" in content and content.count(b"\r") != content.count(b"\r\n")):
            raise Irregular  # a line feed would not count the rows
        layout = self._layout
        if top != self._top:
            lines = [line.decode(errors="surrogateescape") for line in top[: self._header_line]]
            above = list(grid.filled(text.records(lines, layout.delimiter)))
            if not layout.heading.header and any(grid.is_number(record.cells[0]) for record in above):
                raise Irregular  # a row, where the first file has a remark
            layout = layout._replace(heading=layout.heading._replace(above=above))
        file = DelimitedFile(text, layout, self._request)
        if file.ends_in_a_cut(content):
            raise Irregular
        return _Member(path, file, rows.rstrip(b"\r\n"))


def _small_content(text: TextFile) -> bytes:
    if not text.is_plain or not 0 < text.path.stat().st_size <= _SMALL_BYTES:
        raise Irregular
    return text.path.read_bytes().removeprefix(codecs.BOM_UTF8)
