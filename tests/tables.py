"""A small table, ways to write it, and a comparison of what was read."""

import csv
import io

import numpy as np
import pytest

from jobs.job import load_job
from jobs.tables import load_dataset
from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request
from neat_core.data.file_format import FileFormat
from neat_core.errors import InputError

HEADER = ["speed", "größe", "side", "label"]


def random_rows(seed=0, count=40):
    random = np.random.default_rng(seed)
    return [
        [
            float(np.round(random.normal() * 10.0 ** random.integers(-2, 5), 4)) if random.random() > 0.1 else None,
            int(random.integers(-50, 3000)),
            str(random.choice(["left", "right, far", "左"])) if random.random() > 0.1 else None,
            str(random.choice(["Walk", "café", "01"])),
        ]
        for _ in range(count)
    ]


def as_text(rows, header=HEADER, delimiter=",", line_end="\n", gap="", mark=".", pad="", quoting=csv.QUOTE_MINIMAL):
    def cell(value):
        text = gap if value is None else repr(value).replace(".", mark) if isinstance(value, float) else str(value)
        return pad + text + pad

    out = io.StringIO()
    empty_cells = [""] * line_end.count(delimiter)
    writer = csv.writer(out, delimiter=delimiter, lineterminator=line_end.lstrip(delimiter), quoting=quoting)
    writer.writerows([*map(cell, row), *empty_cells] for row in [header, *rows])
    return out.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(paths, *overrides, target=("label",)):
    paths = paths if isinstance(paths, list) else [paths]
    dataset, notes = load_dataset(load_job(list(map(str, paths)), list(target), list(overrides)))
    return dataset, "\n".join(notes)


def refusal(paths, *overrides, **options):
    with pytest.raises(InputError) as error:
        read(paths, *overrides, **options)
    return str(error.value)


def sheets_of(paths, expected=(), **settings):
    return read_sheets(paths if isinstance(paths, list) else [paths], Request(FileFormat(**settings), expected))


def sheet_of(path, expected=(), **settings):
    return sheets_of(path, expected, **settings)[0][0]


def sheet_refusal(paths, expected=(), **settings):
    with pytest.raises(InputError) as error:
        sheets_of(paths, expected, **settings)
    return str(error.value)


def values_of(sheet):
    return np.stack([sheet.numbers(name) for name in sheet.names], axis=1).astype(np.float32)


def cells_of(dataset):
    """The dataset as rows of plain values again."""
    columns = [
        [None if np.isnan(value) else column.categories[int(value)] if column.categories else value for value in values]
        for column, values in zip(dataset.features.columns, dataset.features.values, strict=True)
    ]
    return [list(row) for row in zip(*columns, [dataset.target.classes[code] for code in dataset.targets], strict=True)]


def assert_holds(dataset, rows, header=HEADER):
    assert [column.name.casefold() for column in dataset.features.columns] == [name.casefold() for name in header[:-1]]
    assert cells_of(dataset) == [[np.float32(v) if isinstance(v, float | int) else v for v in row] for row in rows]


def names_of(dataset):
    return [column.name for column in dataset.features.columns]
