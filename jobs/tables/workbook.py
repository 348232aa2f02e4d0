"""Excel workbooks."""

from itertools import pairwise
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from jobs.tables import grid
from jobs.tables.grid import Record
from jobs.tables.heading import SAMPLE_ROWS, Heading, find_heading, with_names
from jobs.tables.limits import check_columns, check_memory
from jobs.tables.loggers import stated_rate
from jobs.tables.source import Request, Source
from neat_core.errors import InputError
from neat_core.names import Names, listed, shown

_HEAD_ROWS = grid.HEADER_SEARCH_ROWS + SAMPLE_ROWS
_PYTHON_CELL_FACTOR = 10  # a cell as a Python string takes this many times what a table's cell does


def read_workbook(path: Path, request: Request) -> Source:
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            titles = _titles(path, workbook.sheet_names, request.reading.sheet)
            pages = {title: _records(path, workbook, title, request) for title in titles}
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from error
    headings = {title: find_heading(records[:_HEAD_ROWS], request) for title, records in pages.items() if records}
    if not headings:
        raise InputError(f"{path} has no header: it is empty.")
    most = max(map(_merit, headings.values()))
    title, *others = [title for title, heading in headings.items() if _merit(heading) == most]
    if others and most != (0, False):
        raise InputError(f"{path} has a table on each of {listed([title, *others])}. Choose one with data.sheet.")
    heading = with_names(headings[title], path, request)
    rows = [record for record in pages[title] if record.line > heading.line]
    lines = [*(record.line for record in rows), heading.line]
    return Source(
        grid.text_table(iter(rows[len(heading.unit_rows) :]), heading.names),
        lambda row: f"sheet {shown(title)}, line {lines[row]}",
        rate=stated_rate(heading.above),
        units=heading.units,
        unit_rows=len(heading.unit_rows),
        replaced_header=heading.replaced,
        empty_lines=[line for above, below in pairwise(rows) for line in range(above.line + 1, below.line)],
    )


def _merit(heading: Heading) -> tuple[int, bool]:
    """Where no sheet names an expected column, the one with numbers is meant."""
    return heading.named, heading.named == 0 and bool(heading.numeric)


def _titles(path: Path, titles: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return titles
    if title := Names(titles).find(wanted):
        return [title]
    raise InputError(f"{path} has no sheet {shown(wanted)} (data.sheet). It has {listed(titles)}.")


def _records(path: Path, workbook: CalamineWorkbook, title: str, request: Request) -> list[Record]:
    page = workbook.get_sheet_by_name(title, load_merged_cells=True)
    check_columns(path, page.width)
    check_memory(path, page.height * _PYTHON_CELL_FACTOR, page.width, "Save the sheet as CSV")
    mark, (top, left) = request.reading.decimal or ".", page.start or (0, 0)
    rows = [[_text(cell, mark) for cell in row] for row in page.to_python()]
    _fill_down(rows, [(first - top, last - top, at - left) for (first, at), (last, _) in page.merged_cell_ranges])
    return list(grid.filled(Record(*numbered) for numbered in enumerate(rows, top + 1)))


def _fill_down(rows: list[list[str]], merges: list[tuple[int, int, int]]) -> None:
    """A cell merged over several rows, such as a label beside its samples, is stored only in the first."""
    for first, last, column in merges:
        if 0 <= first < len(rows) and 0 <= column < len(rows[first]):
            for row in rows[first + 1 : last + 1]:
                row[column] = rows[first][column] if any(row) else ""


def _text(cell: object, mark: str) -> str:
    return repr(cell).removesuffix(".0").replace(".", mark) if isinstance(cell, float) else str(cell)
