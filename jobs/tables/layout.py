"""Finding how a text file is laid out, from its first lines."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from jobs.tables import grid
from jobs.tables.grid import Record
from jobs.tables.heading import SAMPLE_ROWS, Heading, find_heading, with_names
from jobs.tables.limits import check_columns, check_memory
from jobs.tables.lines import SPACES, TextFile
from jobs.tables.source import Request
from neat_core.errors import InputError

_DELIMITERS = ",;\t|"
_HEAD_CHARACTERS = 2**18
_GZIP_RATIO = 2  # low for numbers as text, so that the memory check refuses no file that would fit


class Layout(NamedTuple):
    delimiter: str
    heading: Heading

    @property
    def lines_above(self) -> int:
        """How many lines come before the first sample."""
        return self.heading.unit_rows[-1].line if self.heading.unit_rows else self.heading.line


def find_layout(file: TextFile, request: Request) -> Layout:
    head = _head(file)
    layouts = list(_layouts(file, head, request))
    if not layouts:
        raise InputError(f"{file.path} has no header: it is empty, or its first line cannot be read.")
    delimiter, heading = max(layouts, key=_merit)
    check_columns(file.path, len(heading.names))
    heading = with_names(heading, file.path, request)
    "".join([*heading.names, *heading.units.values()]).encode()  # raises for bytes that are not text
    characters = file.path.stat().st_size * (_GZIP_RATIO if file.is_compressed else 1)
    check_memory(file.path, characters * len(head) / sum(map(len, head)), len(heading.names))
    return Layout(delimiter, heading)


def _head(file: TextFile) -> list[str]:
    head, characters = [], 0
    for line in islice(file.lines(), grid.HEADER_SEARCH_ROWS + SAMPLE_ROWS):
        head.append(line)
        characters += len(line)
        if characters > _HEAD_CHARACTERS and len(head) > 20:
            break
    if 2 * sum("\0" in line for line in head) > len(head):
        raise UnicodeError
    return head


def _layouts(file: TextFile, head: list[str], request: Request) -> Iterator[Layout]:
    text = "".join(head)
    stated = request.reading.delimiter
    for delimiter in stated or _delimiters(text, request):
        records: list[Record] = []
        with suppress(InputError):  # under the right delimiter, reading the rows will raise it again
            records.extend(grid.filled(file.records(head, delimiter)))
        if delimiter == SPACES and not request.reading.is_format_1:
            records = list(map(_without_comment_sign, records))
        if records:
            heading = find_heading(records, request)
            if delimiter != SPACES or stated or _is_table(heading):
                yield Layout(delimiter, heading)


def _delimiters(text: str, request: Request) -> list[str]:
    usual = [mark for mark in _DELIMITERS if mark in text] or [","]
    if request.reading.is_format_1:
        return usual
    first = text[:20].partition("\n")[0].strip('"\r')
    declared = [first[4]] if len(first) == 5 and first.lower().startswith("sep=") and first[4].isascii() else []
    return list(dict.fromkeys([*declared, *usual, *([SPACES] if SPACES in text else [])]))


def _without_comment_sign(record: Record) -> Record:
    line, cells = record
    has_sign = len(cells) > 1 and cells[0] in ("#", "%", "//") and not any(map(grid.is_number, cells))
    return Record(line, cells[1:]) if has_sign else record


def _is_table(heading: Heading) -> bool:
    """Spaces are in many files. They part columns only if they part the header and the rows alike."""
    width = grid.usual_width(heading.sample)
    return width > 1 and (heading.header is None or len(heading.names) == width)


def _merit(layout: Layout) -> tuple[float, ...]:
    heading = layout.heading
    if heading.header and heading.named:
        filled = sum(map(bool, map(str.strip, heading.header.cells)))
        return heading.named, min(filled, 2), layout.delimiter != SPACES, -heading.line, filled
    cells = [cell for record in heading.sample[-3:] for cell in record.cells if cell.strip()]
    numbers = sum(map(grid.is_number, cells)) / max(len(cells), 1)
    width = grid.usual_width(heading.sample) or len(heading.names)
    return 0, min(width, 2), bool(heading.numeric), len(heading.names) == width, numbers
