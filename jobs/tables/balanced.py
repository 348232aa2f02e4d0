"""A job's rows after balancing, as a table that can be trained on again."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from jobs.job import Job
from jobs.tables.annotations import annotated, files_of
from jobs.tables.columns import WEIGHT, averages_one
from jobs.tables.files import find_files
from jobs.tables.samples import request_for
from jobs.tables.sheets import read_sheets
from jobs.tables.subjects import identify
from jobs.tables.writing import read_written
from jobs.tables.written import positions_in
from jobs.text import text_table
from neat_core.data.balancing import Balanced, BalanceReport, balance
from neat_core.data.dataset import Dataset
from neat_core.data.sheet import Sheet
from neat_core.names import Names


def input_files(job: Job) -> list[Path]:
    stretches = files_of(job.data.annotations) if job.data.annotations else []
    return [*find_files(job.data.files), *stretches]


def whole_table(job: Job, dataset: Dataset, source_rows: np.ndarray) -> pa.Table:
    """The dataset's rows with all their columns, or its windows. Subjects get a column if they need one."""
    subject = dataset.recipe.subject
    if job.data.windows:
        table = pa.table(dict(_window_columns(dataset)))
    else:
        table = _source_table(job, dataset).take(source_rows)
        if job.data.rename_labels and dataset.target.kind == "label":
            table = _with_labels(table, dataset)
    if dataset.subjects is not None and (job.data.windows or not subject):
        subjects = pa.array(dataset.subject_names).take(dataset.subjects)
        table = _with_column(table, subject or "subject", subjects)
    return table


def balanced_table(job: Job, whole: pa.Table, balanced: Balanced) -> pa.Table:
    table = whole.take(balanced.rows)
    return _with_column(table, WEIGHT, pa.array(balanced.weights)) if job.data.balance == "weights" else table


def holds_balanced_rows(path: Path, job: Job, dataset: Dataset, whole: pa.Table, balanced: Balanced) -> bool:
    """A CSV has no room for a mark. So a file counts as ours if it can be made again: all its rows are among
    `whole`, and they have weights, or are the very rows of `balanced`, or are a subsample as even as ours are.
    """
    table = read_written(path)
    rows = None if table is None else positions_in(whole, table)
    if table is None or rows is None or len(rows) == 0:
        return False
    if added := table.column_names[whole.num_columns :]:
        return len(added) == 1 and _holds_weights(table, added[0])
    if positions_in(whole.take(balanced.rows), table) is not None and len(rows) == len(balanced.rows):
        return True
    before, after = balanced.report["before"], balanced.report["after"]
    found = balance(dataset, rows, job.data.model_copy(update={"balance": "none"}), job.seed).report["before"]
    has_every_subject = found["counts"].keys() == before["counts"].keys()
    is_even = found["imbalance"] <= max(job.data.balance_tolerance, 2 * after["imbalance"])
    return has_every_subject and is_even and found["rows"] < before["rows"]


def _holds_weights(table: pa.Table, name: str) -> bool:
    try:
        return name.rstrip("_") == WEIGHT and averages_one(table[name].cast(pa.float64()).to_numpy())
    except pa.ArrowException:
        return False


def _with_column(table: pa.Table, name: str, column: pa.Array) -> pa.Table:
    while Names(table.column_names).find(name):
        name += "_"
    return table.append_column(name, column)


def _with_labels(table: pa.Table, dataset: Dataset) -> pa.Table:
    """The classes that were balanced, in place of the files' own labels."""
    name = Names(table.column_names).find(dataset.target.columns[0])
    return table.set_column(table.column_names.index(name), name, _labels(dataset)) if name else table


def _labels(dataset: Dataset) -> pa.Array:
    return pa.array(dataset.target.classes).take(dataset.targets)


def _source_table(job: Job, dataset: Dataset) -> pa.Table:
    """Read the files again, because a dataset has only the features, and only seven digits of those."""
    data = job.data
    paths = find_files(data.files, without=files_of(data.annotations) if data.annotations else [])
    sheets, _ = read_sheets(paths, request_for(job, precise=True))
    if data.annotations:
        sheets, _ = annotated(sheets, data.annotations, data.targets[0], data)
    sheets = identify(sheets, data).sheets  # without copied recordings
    numeric = {column.name for column in dataset.features.columns if column.categories is None}
    numeric.update(dataset.target.columns if dataset.target.kind != "label" else ())
    ignored = Names(data.ignore)
    names = [name for name in sheets[0].names if not ignored.find(name) and all(sheet.find(name) for sheet in sheets)]
    return pa.table({name: pa.chunked_array(_cells(sheets, name, name in numeric)) for name in names})


def _cells(sheets: list[Sheet], name: str, is_numeric: bool) -> list[pa.Array]:
    if is_numeric:
        return [pa.array(sheet.numbers(name), pa.float64(), from_pandas=True) for sheet in sheets]
    return [sheet.trimmed(name) for sheet in sheets]


def _window_columns(dataset: Dataset) -> Iterator[tuple[str, pa.Array]]:
    for (name, categories), values in zip(dataset.features.columns, dataset.features.values, strict=True):
        cells = pa.array(values, from_pandas=True)
        yield name, cells if categories is None else pa.array(categories).take(cells.cast(pa.int32()))
    if dataset.target.kind == "label":
        yield dataset.target.columns[0], _labels(dataset)
    else:
        yield from zip(dataset.target.columns, map(pa.array, dataset.targets.T), strict=True)


def describe_balance(report: BalanceReport) -> Iterator[str]:
    for moment, census in ("Before", report["before"]), ("After", report["after"]):
        yield f"{moment}: {census['rows']:,} rows, imbalance {census['imbalance']:.4f}"
        classes = next(iter(census["counts"].values()))
        rows = [(subject, *map(round, counts.values())) for subject, counts in census["counts"].items()]
        yield from text_table([("subject", *classes), *rows])
    if outcome := report.get("outcome"):
        yield f"Subsampling stopped: {outcome}."
