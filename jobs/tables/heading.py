"""What stands above a table's rows: a logger's block, the header and a row of units. Any of them may be absent."""

from collections.abc import Sequence
from typing import NamedTuple

from jobs.tables import grid, loggers
from jobs.tables.grid import Record
from jobs.tables.shape import Shape
from jobs.tables.source import Request, SettingNeeded
from neat_core.errors import InputError
from neat_core.names import counted, folded

SAMPLE_ROWS = 100
_MAX_UNIT_ROWS = 2


class Heading(NamedTuple):
    named: int  # how many of the expected names the header has
    above: list[Record]
    header: Record | None
    unit_rows: list[Record]
    sample: list[Record]  # the first rows of data
    names: list[str]  # of a usual row's cells, as far as the file gives them
    numeric: list[int]  # the columns that hold numbers
    replaced: tuple[str, ...] = ()  # the header's own names, where data.columns took their place

    @property
    def line(self) -> int:
        """The last line before the data rows, of which those of units are the first."""
        return self.header.line if self.header else self.sample[0].line - 1

    @property
    def units(self) -> dict[str, str]:
        if loggers.is_labview(self.above):
            return loggers.units_by_name(self.names, ["s", *loggers.labview_entry(self.above, "Y_Unit_Label")])
        return loggers.units_by_name(self.names, self.unit_rows[-1].cells) if self.unit_rows else {}


def find_heading(records: list[Record], request: Request) -> Heading:
    """The header is the line that names the expected columns or, failing that, the words above the first numbers."""
    named, _, at = grid.find_header(records[: grid.HEADER_SEARCH_ROWS], request.expected)
    if request.reading.is_format_1:
        sample = records[at + 1 : at + 1 + SAMPLE_ROWS]
        return Heading(named, [], records[at], [], sample, grid.column_names(records[at], sample), [])
    if loggers.is_labview(records) and (labview := _labview_heading(records)):
        return labview
    start, has_header = at + 1, True
    if not named:
        shape = Shape(records, request.missing)
        if shape.numeric:
            start, has_header = shape.start()
        elif request.reading.columns:
            start, has_header = 0, False
    rows = records[start : start + SAMPLE_ROWS]
    numeric = grid.numeric_columns(rows[-20:], request.missing)
    if not has_header:
        return Heading(0, records[:start], None, [], rows, [], numeric)
    units = 0
    while units < min(_MAX_UNIT_ROWS, len(rows) - 1) and loggers.are_units(rows[units], numeric, request.missing):
        units += 1
    header, sample = records[start - 1], rows[units:]
    width = grid.usual_width(sample)
    names = grid.column_names(header, [row for row in sample if len(row.cells) == width])
    return Heading(named, records[: start - 1], header, rows[:units], sample, names, numeric)


def with_names(heading: Heading, source: object, request: Request) -> Heading:
    """The heading under the names of data.columns, unless the file's own header says otherwise."""
    names = request.reading.column_names
    if heading.header and (not names or _contradicts(heading.names, names, request.expected)):
        return heading
    width = grid.usual_width(heading.sample) or len(names)
    filled = grid.usual_width(Record(line, grid.without_empty_end(cells)) for line, cells in heading.sample)
    if not names:
        raise no_names(f"{source} has no header: line {heading.line + 1} holds numbers", filled)
    if not filled <= len(names) <= width:
        raise wrong_count(f"{source}, line {heading.sample[0].line}", filled, names)
    return heading._replace(names=names + [""] * (width - len(names)), replaced=tuple(filter(None, heading.names)))


def no_names(problem: str, columns: int) -> InputError:
    names = f"c1..c{columns}" if columns > 1 else "c1"
    return SettingNeeded(
        f"{problem}. Name its {counted(columns, 'column')} with --set data.columns={names}, "
        "or one by one in a list, as in [time, x, label].",
        "columns",
        [f"c{number + 1}" for number in range(columns)],
    )


def wrong_count(place: object, columns: int, names: Sequence[str]) -> InputError:
    return InputError(f"{place}: the rows have {counted(columns, 'column')}, and data.columns names {len(names):,}.")


def _contradicts(header: Sequence[str], names: Sequence[str], expected: Sequence[str]) -> bool:
    """Whether a header has a wanted name at another place than data.columns."""
    places = {folded(name): at for at, name in enumerate(names)}
    wanted = places.keys() | set(map(folded, expected))
    return any(folded(name) in wanted and places.get(folded(name)) != at for at, name in enumerate(header))


def _labview_heading(records: list[Record]) -> Heading | None:
    """LabVIEW names a column of times even if it writes none, and one of comments that has a cell only when used."""
    at = next((at for at, record in enumerate(records[:-1]) if record.cells[0] == "X_Value"), None)
    if at is None:
        return None
    sample = records[at + 1 : at + 1 + SAMPLE_ROWS]
    first, *others = grid.without_empty_end(grid.header_names(records[at]))
    names = [first if sample[0].cells[0] else ""]
    names += ["" if name == first else name for name in others if name != "Comment"]
    return Heading(len(names), records[:at], records[at], [], sample, names, grid.numeric_columns(sample[:5], {""}))
