"""Finding the table in rows of text cells: what delimited text and workbooks have in common."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from neat_core.errors import InputError
from neat_core.names import folded

HEADER_SEARCH_ROWS = 200
_BATCH_CELLS = 200_000


class Record(NamedTuple):
    line: int  # where it ends, from 1
    cells: list[str]


class Header(NamedTuple):
    named: int  # how many of the expected names it has
    filled: int
    position: int  # among the records searched


def filled(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if any(map(str.strip, record.cells)))


def find_header(records: Sequence[Record], expected: Collection[str]) -> Header:
    """The first record that names most of the expected columns and is about as wide as those below it."""
    expected = set(map(folded, expected))
    widths = [sum(map(bool, map(str.strip, record.cells))) for record in records]
    best = None
    for position, record in enumerate(records):
        if 2 * widths[position] <= max(widths[position : position + 20]) and widths[position] <= 2:
            continue  # a title, or a line such as "Target:,label"
        header = Header(len(expected.intersection(map(folded, _names(record)))), widths[position], position)
        if best is None or header.named > best.named:
            best = header
        if best.named == len(expected):
            break
    return best or Header(0, 0, 0)


def _names(header: Record) -> list[str]:
    first, *others = header.cells
    return [" ".join(name.split()) for name in (first.removeprefix("# "), *others)]  # NumPy writes "# " first


def column_names(header: Record, sample: Sequence[Record]) -> list[str]:
    """A name for each cell of a usual row; empty where the header gives none."""
    names = _names(header)
    if not sample:
        return names
    width = Counter(len(record.cells) for record in sample).most_common(1)[0][0]
    is_numbered = all(record.cells[0].strip() == str(number) for number, record in enumerate(sample, 1))
    if width == len(names) + 1 and is_numbered and any(record.cells[-1].strip() for record in sample):
        return ["", *names]  # R's write.table leaves out the name of its row numbers
    while len(names) > width and not names[-1]:
        names.pop()
    has_unnamed_values = any(cell.strip() for record in sample for cell in record.cells[len(names) :])
    return names if has_unnamed_values else names + [""] * (width - len(names))


def text_table(source: str, records: Iterable[Record], names: list[str], skip_rows: Collection[int]) -> pa.Table:
    """All records as columns of text. Only empty cells at the end may be added or absent, except in skipped rows."""
    width = len(names)
    least = max((index + 1 for index, name in enumerate(names) if name), default=0)
    schema = pa.schema([(name, pa.string()) for name in names])
    batches = []
    ragged = {}
    numbered = enumerate(records, 1)
    count = 0
    while batch := list(islice(numbered, _BATCH_CELLS // width + 1)):
        for count, (line, cells) in batch:
            if len(cells) != width:
                if (len(cells) < least or any(map(str.strip, cells[width:]))) and count not in skip_rows:
                    ragged[count] = line, len(cells)
                cells[:] = cells[:width] + [""] * (width - len(cells))
        columns = zip(*(record.cells for _, record in batch), strict=True)
        batches.append(pa.record_batch([pa.array(column, pa.string()) for column in columns], schema=schema))
        if len(ragged) > len(skip_rows):
            break
    for number, (line, cells_found) in ragged.items():
        if number - count - 1 not in skip_rows:
            raise InputError(
                f"{source}, line {line}, column {min(cells_found, width) + 1}: the row has {cells_found} cells and "
                f"the header {least}. Correct the row, or add {number} to data.skip_rows."
            )
    return pa.Table.from_batches(batches, schema)
