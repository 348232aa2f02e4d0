"""Finding the table in rows of text cells: what delimited text and workbooks have in common."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from neat_core.names import folded

HEADER_SEARCH_ROWS = 200
_BATCH_CELLS = 200_000
_NUMBER = re.compile(r"\s*[-+−]?(\d+([.,]\d*)?|[.,]\d+|\d{1,3}([., ']\d{3})+([.,]\d*)?)([eE][-+−]?\d+)?\s*")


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
        header = Header(len(expected.intersection(map(folded, header_names(record)))), widths[position], position)
        if best is None or header.named > best.named:
            best = header
        if best.named == len(expected):
            break
    return best or Header(0, 0, 0)


def header_names(header: Record) -> list[str]:
    first, *others = header.cells
    return [" ".join(name.split()) for name in (first.removeprefix("# "), *others)]  # NumPy writes "# " first


def column_names(header: Record, sample: Sequence[Record]) -> list[str]:
    """A name for each cell of a usual row; empty where the header gives none."""
    names = header_names(header)
    if not sample:
        return names
    width = usual_width(sample)
    is_numbered = all(record.cells[0].strip() == str(number) for number, record in enumerate(sample, 1))
    if width == len(names) + 1 and is_numbered and any(record.cells[-1].strip() for record in sample):
        return ["", *names]  # R's write.table leaves out the name of its row numbers
    while len(names) > width and not names[-1]:
        names.pop()
    has_unnamed_values = any(cell.strip() for record in sample for cell in record.cells[len(names) :])
    return names if has_unnamed_values else names + [""] * (width - len(names))


def usual_width(records: Iterable[Record]) -> int:
    return max(Counter(len(record.cells) for record in records).most_common(1), default=(0, 0))[0]


def without_empty_end(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def numeric_columns(records: Sequence[Record], missing: Collection[str]) -> list[int]:
    """The positions at which most filled cells are numbers."""
    width = usual_width(records)
    columns = zip(*(record.cells for record in records if len(record.cells) == width), strict=True)
    values = ([cell for cell in column if cell.strip() not in missing] for column in columns)
    return [at for at, cells in enumerate(values) if 2 * sum(map(is_number, cells)) > len(cells)]


def text_table(records: Iterator[Record], names: list[str]) -> pa.Table:
    """All records as columns of text, each cut or padded to the names."""
    width = len(names)
    schema = pa.schema([(name, pa.string()) for name in names])
    batches = []
    while batch := list(islice(records, _BATCH_CELLS // width + 1)):
        columns = zip(*(cells[:width] + [""] * (width - len(cells)) for _, cells in batch), strict=True)
        batches.append(pa.record_batch([pa.array(column, pa.string()) for column in columns], schema=schema))
    return pa.Table.from_batches(batches, schema)
