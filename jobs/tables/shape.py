"""Finding where the rows begin in a file whose header, if it has one, names no expected column."""

import re

from jobs.tables import grid, loggers
from jobs.tables.grid import Record

_RUN = 5  # so many rows of numbers show that the data have begun
_VALUE = re.compile(r"\W*\d[\d.,]*([eE][-+]?\d+)?\W*")  # also (1.5) and 20%, which are no names either


class Shape:
    """Tells the rows of data from what is above them by where the numbers are."""

    def __init__(self, records: list[Record], missing: frozenset[str]) -> None:
        self._records, self._missing = records, missing
        late = records[len(records) // 2 :][-20:]
        self.numeric = grid.numeric_columns(late, missing)
        self._width = grid.usual_width(late)

    def start(self) -> tuple[int, bool]:
        """The position of the first data row, and whether the record before it is a header."""
        records = self._records
        runs = (at for at in range(len(records)) if all(map(self._is_data, records[at : at + _RUN])))
        header = self._header_above(next(runs, len(records)))
        if header is not None:
            return header + 1, True
        if _counts_columns(records[0]) and not any(map(_counts_columns, records[1:2])):
            return 1, True
        return next((at for at, record in enumerate(records) if self._could_be_row(record)), 0), False

    def _header_above(self, run: int) -> int | None:
        """The nearest line of names, unless it holds units, or is a message or a restart among the first rows."""
        header = None
        for at in reversed(range(run)):
            record = self._records[at]
            if header is None:
                header = at if self._could_name(record) else None
            elif self._is_data(record):
                header = None
            elif self._could_name(record) and not self._names_well(self._records[header]):
                header = at
            else:
                break
        return header

    def _values(self, record: Record) -> list[str]:
        cells = (record.cells[at] for at in self.numeric if at < len(record.cells))
        return [cell for cell in cells if cell.strip() not in self._missing]

    def _is_data(self, record: Record) -> bool:
        values = self._values(record)
        return len(record.cells) == self._width and bool(values) and all(map(grid.is_number, values))

    def _could_be_row(self, record: Record) -> bool:
        """Also one that is damaged, or has only gaps: passing over it would shift all later samples."""
        if record.cells[0].startswith(("# ", "//")) or record.cells[0] in ("#", "%"):
            return False
        values = self._values(record)
        if len(record.cells) != self._width:
            return grid.is_number(record.cells[0])
        if not values:
            return not record.cells[0].strip() or record.cells[0].strip() in self._missing
        return 2 * sum(map(grid.is_number, values)) >= len(values)

    def _could_name(self, record: Record) -> bool:
        values = self._values(record)
        is_as_wide = self._width - 1 <= len(record.cells)
        is_wider = len(grid.without_empty_end(record.cells)) > self._width + 1
        covers = len(values) >= max(len(self.numeric) - 1, min(len(self.numeric), 2))
        is_remark = self._width == 1 and ":" in record.cells[0]
        return is_as_wide and covers and not (is_wider or is_remark or any(map(_VALUE.fullmatch, values)))

    def _names_well(self, record: Record) -> bool:
        values = self._values(record)
        return len(set(values)) == len(values) and not loggers.are_units(record, self.numeric, self._missing)


def _counts_columns(record: Record) -> bool:
    """pandas calls columns without names 0, 1, 2 and so on."""
    cells = record.cells[1:] if record.cells[0] == "" else record.cells
    return len(cells) > 2 and cells == list(map(str, range(len(cells))))
