"""A job's rows after balancing, as a table that can be trained on again."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from jobs.job import Job
from jobs.tables.files import find_files
from jobs.tables.sheets import read_sheets
from jobs.tables.training import request_for
from jobs.text import text_table
from neat_core.data.balancing import Balanced, BalanceReport
from neat_core.data.dataset import Dataset
from neat_core.data.sheet import Sheet
from neat_core.names import Names


def balanced_table(job: Job, dataset: Dataset, source_rows: np.ndarray, balanced: Balanced) -> pa.Table:
    """The kept rows with all their columns, or the kept windows. Subjects and weights get a column if they need one."""
    if job.data.windows:
        table = pa.table(dict(_window_columns(dataset))).take(balanced.rows)
    else:
        table = _source_table(job, dataset).take(source_rows[balanced.rows])
    if dataset.subjects is not None and (job.data.windows or not job.data.subject):
        subjects = pa.array(dataset.subject_names).take(dataset.subjects[balanced.rows])
        table = _with_column(table, job.data.subject or "subject", subjects)
    return _with_column(table, "weight", pa.array(balanced.weights)) if job.data.balance == "weights" else table


def _with_column(table: pa.Table, name: str, column: pa.Array) -> pa.Table:
    while Names(table.column_names).find(name):
        name += "_"
    return table.append_column(name, column)


def _source_table(job: Job, dataset: Dataset) -> pa.Table:
    """Read the files again, because a dataset has only the features, and only seven digits of those."""
    sheets, _ = read_sheets(find_files(job.data.files), request_for(job, precise=True))
    numeric = {column.name for column in dataset.features.columns if column.categories is None}
    numeric.update(dataset.target.columns if dataset.target.kind != "label" else ())
    ignored = Names(job.data.ignore)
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
        yield dataset.target.columns[0], pa.array(dataset.target.classes).take(dataset.targets)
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
