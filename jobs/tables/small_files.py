"""Reading many small text files of one layout in one parse, since starting a parse costs more than their bytes."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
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
_MAX_GROUPS = 32


class _Member(NamedTuple):
    position: int  # among the paths
    file: DelimitedFile
    rows: bytes  # without the last line end


def read_small(paths: Sequence[Path], request: Request) -> Iterator[Source | None]:
    """A source for each file, or None for one that must be read on its own."""
    groups: list[_Group] = []
    start = size = 0
    for position, path in enumerate(paths):
        if len(paths) > 1 and not request.reading.is_format_1:
            with suppress(OSError, UnicodeError, InputError, Irregular):  # reading it on its own will explain
                size += _place(groups, position, TextFile(path, request.reading), request)
        if size == 0 or size > BLOCK_BYTES or len(groups) == _MAX_GROUPS or position == len(paths) - 1:
            sources = dict(chain.from_iterable(group.read(group.members) for group in groups))
            yield from map(sources.get, range(start, position + 1))
            groups, start, size = [], position + 1, 0


def _place(groups: list[_Group], position: int, text: TextFile, request: Request) -> int:
    """Put a file into the group of its layout, and give its size."""
    content = text.start(_SMALL_BYTES + 1) if 0 < text.path.stat().st_size <= _SMALL_BYTES else b""
    if not 0 < len(content) <= _SMALL_BYTES:
        raise Irregular
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        raise Irregular  # line feeds would not count the rows
    content = content.removeprefix(codecs.BOM_UTF8)
    group = next((group for group in groups if group.suits(content)), None)
    if group is None:
        groups.append(group := _Group(text, content, request))
    group.add(position, text, content)
    return len(content)


class _Group:
    """Files that begin like the first: as many lines above the rows, and the same header."""

    def __init__(self, first: TextFile, content: bytes, request: Request) -> None:
        self.members: list[_Member] = []
        self._request = request
        self._layout = find_layout(first, request)
        heading = self._layout.heading
        if not heading.sample or not (heading.numeric or heading.header):
            raise Irregular  # nothing would tell another file's header from its rows
        self._top = content.split(b"\n", self._layout.lines_above)[:-1]
        self._header_line = heading.header.line - 1 if heading.header else len(self._top)
        self._sieve = Sieve(heading, request)
        self._parser = Parser(self._layout, heading.sample, request)
        # A file's slice of a shared dictionary would carry the values of all others.
        self._parser.types = [pa.string() if kind == CATEGORIES else kind for kind in self._parser.types]

    def suits(self, content: bytes) -> bool:
        top = content.split(b"\n", self._layout.lines_above)[:-1]
        return len(top) == len(self._top) and top[self._header_line :] == self._top[self._header_line :]

    def add(self, position: int, text: TextFile, content: bytes) -> None:
        layout = self._layout
        *top, rows = content.split(b"\n", layout.lines_above)
        if top != self._top:
            lines = [line.decode(errors="surrogateescape") for line in top[: self._header_line]]
            above = list(grid.filled(text.records(lines, layout.delimiter)))
            if not layout.heading.header and not all(line.startswith(("#", "%", "//")) for line in lines):
                raise Irregular  # it may have a row or a header where the first file has a title
            layout = layout._replace(heading=layout.heading._replace(above=above))
        file = DelimitedFile(text, layout, self._request)
        if not rows.strip() or file.ends_in_a_cut(content):
            raise Irregular
        self.members.append(_Member(position, file, rows.rstrip(b"\r\n")))

    def read(self, members: Sequence[_Member]) -> Iterator[tuple[int, Source]]:
        """The regular files' sources. An irregular one is found by halving."""
        counts = [member.rows.count(b"\n") + 1 for member in members]
        table = None
        with suppress(Irregular):
            table = self._parser.typed([as_block(b"\n".join(member.rows for member in members))], 0)
        if table is not None and table.num_rows == sum(counts) and not self._sieve.suspects(table):
            start = 0
            for member, count in zip(members, counts, strict=True):
                yield member.position, member.file.typed_source(table.slice(start, count), self._parser)
                start += count
        elif len(members) > 1:
            yield from self.read(members[: len(members) // 2])
            yield from self.read(members[len(members) // 2 :])
