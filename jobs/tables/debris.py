"""Lines that are no rows of the table: a logger spliced them, cut them short, or wrote something else between."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from jobs.tables import grid, loggers
from jobs.tables.grid import Record
from jobs.tables.heading import Heading
from jobs.tables.source import BadLine, Request, SettingNeeded, among
from neat_core.data.cells import holds_numbers, spelled_as_number, trimmed
from neat_core.errors import InputError
from neat_core.names import counted, shown

LAST_ROWS = 100  # by which to judge whether the very last was cut short
_LEAST_ROWS = 10
_SHOWN = 5
_RUN_TOGETHER = re.compile(r"\s*[-+]?\d+(\.\d+)?([eE][-+]?\d+)?(\.\d+|-\d+\.\d+)([eE][-+]?\d+)?\s*")
_NOISE = re.compile("[\0-\x08\x0e-\x19\udc80-\udcff]")
_WORDS = re.compile(r"\s*[^\d\s]\S*\s+\S")


class Sifted(NamedTuple):
    bad: list[BadLine]
    empty: list[int]  # rows of nothing but delimiters, with data below them
    lines: set[int]  # all that must be passed over


class Sieve:
    def __init__(self, heading: Heading, request: Request) -> None:
        self._heading, self._request = heading, request
        names = heading.names
        self._least = len(grid.without_empty_end(names))
        self._most = len(names) + 1 if loggers.is_labview(heading.above) else len(names)  # room for a comment
        free = among(names, (*request.as_text, *request.reading.ignore))
        used = among(names, request.only) if request.only else set(names)
        self._numeric = [at for at in heading.numeric if at < self._least and names[at] in used - free]
        top = [*heading.above, *filter(None, [heading.header]), *heading.unit_rows]
        self._top = {tuple(grid.without_empty_end(record.cells)) for record in top}
        self._keys = {record.cells[0] for record in heading.above if len(record.cells) > 1} - {""}

    def suspects(self, table: pa.Table) -> bool:
        """Whether a table may have bad lines, though all its rows are equally wide."""
        texts = (column for column in map(table.column, self._numeric) if not holds_numbers(column.type))
        columns = (trimmed(column.cast(pa.string()).combine_chunks(), self._request.missing) for column in texts)
        return not all(spelled_as_number(cells.drop_null()).all() for cells in columns)

    def sift(self, records: Iterable[Record], is_last_cut: bool) -> Sifted:
        """Judge all records below the header."""
        bad, empty, lines = [], [], set[int]()
        row, before, last_filled = -1, self._heading.line, 0
        for line, cells in records:
            if not any(map(str.strip, cells)):
                lines.add(line)
                empty += [line] if len(cells) > 1 or cells == [""] else []
            else:
                row, last_filled = row + 1, line
                if row >= len(self._heading.unit_rows) and (fault := self._fault(cells)):
                    bad.append(BadLine(line, row, *fault))
                    lines.update(range(before + 1, line + 1))
            before = line
        if is_last_cut and last_filled not in lines:
            bad.append(BadLine(last_filled, row, 1, "the file ends in the middle of a cell"))
            lines.add(last_filled)
        return Sifted(bad, [line for line in empty if line < last_filled], lines)

    def _fault(self, cells: list[str]) -> tuple[int, str] | None:
        """How many samples a bad line stands for, and what is wrong with it."""
        is_as_wide = self._least <= len(cells) and not any(map(str.strip, cells[self._most :]))
        if is_as_wide and self._is_plain(cells):
            return None
        values = [cells[at] for at in self._numeric if at < len(cells)]
        strays = [cell for cell in values if not grid.is_number(cell) and cell.strip() not in self._request.missing]
        if (strays or not is_as_wide or self._has_key(cells)) and self._repeats_the_top(cells):
            return 0, "the header again"
        if any("\0" in cell for cell in cells) or any(map(_NOISE.search, strays)):
            return self._samples(cells), "bytes that are not text"
        has_numbers = any(map(grid.is_number, values))
        if strays and not has_numbers and (not is_as_wide or any(map(_WORDS.match, strays))):
            return 0 if cells[0].startswith(("#", "//")) else 1, f"text, {shown(' '.join(cells).strip())}"
        if not is_as_wide:
            return self._samples(cells), f"{counted(len(cells), 'cell')} in place of {self._least}"
        if joined := next(filter(_RUN_TOGETHER.fullmatch, strays), None):
            return 2, f"two numbers run together, {shown(joined)}"
        return None

    def _is_plain(self, cells: list[str]) -> bool:
        """A quick test that most rows pass."""
        try:
            for at in self._numeric:
                float(cells[at].replace(",", "."))
        except ValueError:
            return False
        return "\0" not in "".join(cells) and not self._has_key(cells)

    def _has_key(self, cells: list[str]) -> bool:
        """Whether a line begins like one of the logger's block, where no row has text."""
        is_text_column = bool(self._heading.names[0]) and 0 not in self._numeric
        return cells[0] in self._keys and not is_text_column and not grid.is_number(cells[0])

    def _repeats_the_top(self, cells: list[str]) -> bool:
        return self._has_key(cells) or tuple(grid.without_empty_end(cells)) in self._top

    def _samples(self, cells: list[str]) -> int:
        """Where two lines were spliced, the last cell of one and the first of the other became one."""
        found = len(grid.without_empty_end(cells))
        return max(1, math.ceil((found - 1) / max(len(self._heading.names) - 1, 1)))


def is_cut(last_cells: Sequence[str], request: Request) -> bool:
    """Whether the last of these cells, after which the file ends with no line end, is only the start of one."""
    *earlier, last = (cell.strip() for cell in last_cells)
    if len(earlier) < _LEAST_ROWS or last in earlier or last in request.missing:
        return False
    if not all(grid.is_number(cell) or cell in request.missing for cell in earlier):
        return len(set(earlier[-_LEAST_ROWS:])) == 1 and earlier[-1].startswith(last)
    if not grid.is_number(last):
        return grid.is_number(last + "0")
    *decimals, own = (_decimals(cell) for cell in (*earlier, last) if cell not in request.missing)
    # Without this setting, it takes a fixed number of decimals to show that some are absent.
    is_fixed = len(set(map(len, decimals))) == 1 and any(digits.endswith("0") for digits in decimals)
    is_shorter = bool(decimals) and len(own) < min(map(len, decimals))
    return is_shorter and (request.reading.drop_bad_lines or (is_fixed and len(decimals[0]) > 1))


def _decimals(cell: str) -> str:
    """All that follows the decimal mark."""
    return cell.replace(",", ".").partition(".")[2]


def refusal(found: Sequence[tuple[str, BadLine]]) -> InputError:
    """One message for the bad lines of all files."""
    files = counted(len({source for source, _ in found}), "file")
    lines = [f"  {source}, line {bad.line}: {bad.problem}" for source, bad in found[:_SHOWN]]
    more = [f"  and {len(found) - _SHOWN:,} more"] if len(found) > _SHOWN else []
    advice = (
        "To drop such lines, use --set data.drop_bad_lines=true. "
        "A line that is in every file, such as a footer, can be listed in data.skip_rows."
    )
    message = "\n".join([f"Found {counted(len(found), 'bad line')} in {files}:", *lines, *more, advice])
    return SettingNeeded(message, "drop_bad_lines", True)
