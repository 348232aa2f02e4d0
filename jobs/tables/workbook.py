"""Excel workbooks."""

from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from jobs.tables import grid
from jobs.tables.grid import Record
from jobs.tables.limits import check_columns, check_memory
from jobs.tables.source import Request, Source
from neat_core.errors import InputError
from neat_core.names import Names, listed, shown

_PYTHON_CELL_FACTOR = 10  # a cell as a Python string takes this many times what a table's cell does


def read_workbook(path: Path, request: Request) -> Source:
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            titles = _titles(path, workbook.sheet_names, request.reading.sheet)
            pages = {title: _records(path, workbook, title, request) for title in titles}
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from error
    headers = {
        title: grid.find_header(records[: grid.HEADER_SEARCH_ROWS], request.expected)
        for title, records in pages.items()
        if records
    }
    if not headers:
        raise InputError(f"{path} has no header: it is empty.")
    most = max(header.named for header in headers.values())
    title, *others = [title for title, header in headers.items() if header.named == most]
    if others and most:
        raise InputError(f"{path} has a table on each of {listed([title, *others])}. Choose one with data.sheet.")
    header, *rows = pages[title][headers[title].position :]
    lines = [record.line for record in (*rows, header)]
    names = grid.column_names(header, list(islice(rows, 100)))
    table = grid.text_table(str(path), rows, names, request.reading.skip_rows)
    return Source(table, lambda row: f"sheet {shown(title)}, line {lines[row]}")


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
