"""Reading a job's files into a dataset."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from jobs.data_settings import JobData
from jobs.job import Job
from jobs.tables import targets
from jobs.tables.columns import choose_columns
from jobs.tables.files import find_files
from jobs.tables.limits import check_memory
from jobs.tables.patterns import fields_of
from jobs.tables.screening import suspicions, useless_columns
from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request
from jobs.tables.subjects import identify, subjects_of
from neat_core.data.dataset import MANY_NUMERIC_CLASSES, Dataset, Features, Target
from neat_core.data.reading import Recipe
from neat_core.data.recipes import find_windows, window_columns, windowed
from neat_core.data.sheet import Sheet
from neat_core.data.subjects import may_name_subject
from neat_core.errors import InputError
from neat_core.names import counted, listed, shown

if TYPE_CHECKING:
    from neat_core.model.model import Model


def load_dataset(job: Job, start: "Model | None" = None) -> tuple[Dataset, list[str]]:
    """The labelled rows of a job's files, and notes on what was read, was left out and looks suspicious.

    With a model to `start` from, they are put in its terms.
    """
    [loaded] = load_datasets([job], start)
    return loaded


def load_datasets(jobs: Sequence[Job], start: "Model | None") -> Iterator[tuple[Dataset, list[str]]]:
    """As `load_dataset` for each of a study's jobs that differ only in their target, from one reading of the files."""
    sheets, notes = read_sheets(find_files(jobs[0].data.files), request_for(jobs[0]))
    for job in jobs:
        own = sheets if job is jobs[-1] else [sheet.borrowed() for sheet in sheets]
        dataset, _, all_notes = _from_sheets(job, own, notes)
        yield _ready(job, dataset, all_notes, start)


def _ready(job: Job, dataset: Dataset, notes: list[str], start: "Model | None") -> tuple[Dataset, list[str]]:
    if start:
        from neat_core.supervised.adaptation import in_terms_of  # it loads the kernels, which reading does not need

        dataset = in_terms_of(start, dataset)
        notes.append(f"Starting from {job.start_from}, whose classes, inputs and scaling are kept.")
    pa.default_memory_pool().release_unused()
    return dataset, notes


def request_for(job: Job, precise: bool = False) -> Request:
    data = job.data
    if job.objective:
        raise InputError("This needs a job with data.files, and this one has an objective instead.")
    if not data.targets:
        raise InputError("Name the column to predict with --target, or as data.target in the job file.")
    every = dict.fromkeys((data.targets, *job.study.targets))
    labels = [columns[0] for columns in every if job.task == "classification" and len(columns) == 1]
    as_text = (*labels, *_groups(data), *data.categorical)
    needed = (*dict.fromkeys(chain(*every)), *_groups(data), *data.features)
    only = (*needed, *data.categorical, *data.ignore) if data.features and not precise else None
    exact = (lambda _: False) if data.is_format_1 else may_name_subject
    return Request(data, needed, as_text, only, precise, fields_of=partial(fields_of, patterns=data.files), exact=exact)


def load_with_rows(job: Job) -> tuple[Dataset, np.ndarray, list[str]]:
    """As `load_dataset`, and which of the files' rows, or windows, the dataset has."""
    return _from_sheets(job, *read_sheets(find_files(job.data.files), request_for(job)))


def _from_sheets(job: Job, sheets: list[Sheet], notes: list[str]) -> tuple[Dataset, np.ndarray, list[str]]:
    data, windows = job.data, job.data.windows
    _check_sheets(sheets, data)
    who = identify(sheets, data)
    sheets, data, notes = who.sheets, who.data, notes + who.notes
    double = False if data.is_format_1 else None
    truth = targets.read_truth(sheets, _target(job, sheets[0]), data, double)
    targets.check_classes(sheets, truth, data)
    subjects = who.of_rows(needed=truth.codes() >= 0)
    starts, window_notes = find_windows(sheets, windows, data.subject) if windows else (None, [])
    keep, truth, label_notes = targets.labelled_rows(truth, starts, windows)
    truth = truth.without_absent_classes() if windows else truth

    roles = (*data.targets, *chain(*job.study.targets), *_groups(data))  # one target would give another away
    names, text, column_notes = choose_columns(sheets, data, roles)
    features = Features.from_sheets(sheets, names, text, double)
    useless = useless_columns(features, subjects[0], job)
    column_notes += [f"Left out as {reason}: {listed(columns)}." for reason, columns in useless.items()]
    features = _compacted(features, set().union(*useless.values()), None if windows or keep.all() else keep)
    if not features.columns:
        raise InputError(" ".join(["No column is left to learn from.", *column_notes]))
    if truth.values.dtype == np.float64:
        features = Features(features.columns, features.values.astype(np.float64, copy=False))
    else:
        features = features.narrowed()
    if windows and starts is not None:
        starts = starts[keep]
        columns = window_columns(features.columns, windows)
        check_memory("The windows", len(starts), len(columns), "Raise data.windows.stride")
        if len({column.name for column in columns}) < len(columns):
            raise InputError("A text column has the name of a window statistic. Rename it, or list it in data.ignore.")
        features = windowed(features, columns, starts, windows.size)
    inputs = sum(len(column.categories or [0]) for column in features.columns)
    if text:
        check_memory("With a column for each category", len(features) / 3, inputs, "Leave some out with data.ignore")

    recipe = Recipe(
        missing=data.missing, windows=windows, subject=data.subject if windows else None, double=features.is_double
    )
    codes, subject_names = subjects_of(subjects, keep if starts is None else starts)
    dataset = Dataset(features, truth.target, truth.values, codes, subject_names, None, recipe, starts)
    _check_target_varies(dataset)
    left_out = [*notes, *window_notes, *label_notes, *column_notes]
    return dataset, keep, [*_description(dataset, sheets), *left_out, *suspicions(dataset)]


def _groups(data: JobData) -> tuple[str, ...]:
    return tuple(filter(None, (data.subject, data.windows.recording if data.windows else None)))


def _check_sheets(sheets: Sequence[Sheet], data: JobData) -> None:
    for sheet in sheets:
        roles = [sheet.spelling(name) for name in (*data.targets, *filter(None, [data.subject]))]
        if len(set(roles)) < len(roles):
            raise InputError(f"data.target and data.subject name a column twice: {listed(roles)}.")
        if data.windows and data.windows.recording:
            sheet.spelling(data.windows.recording)
        if len(sheet) == 0:
            raise InputError(f"{sheet.source} has a header but no rows.")


def _target(job: Job, sheet: Sheet) -> Target:
    names = tuple(map(sheet.spelling, job.data.targets))
    if job.task == "regression":
        return Target("values", names)
    return Target("label", names) if len(names) == 1 else Target("probabilities", names, names)


def _compacted(features: Features, left_out: set[str], rows: np.ndarray | None) -> Features:
    """The features without some columns and rows. This overwrites them, because a copy could double the memory."""
    kept = [index for index, column in enumerate(features.columns) if column.name not in left_out]
    count = len(features) if rows is None else int(rows.sum())
    values = features.values.reshape(-1)[: len(kept) * count].reshape(len(kept), count)
    for position, index in enumerate(kept):
        if rows is not None or position != index:
            values[position] = features.values[index] if rows is None else features.values[index][rows]
    return Features(tuple(features.columns[index] for index in kept), values)


def _check_target_varies(dataset: Dataset) -> None:
    if dataset.target.kind == "values":
        for name, values in zip(dataset.target.columns, dataset.targets.T, strict=True):
            if values.min() == values.max():
                raise InputError(f"The target {shown(name)} is {values[0]:.6g} in every row.")
    if len(dataset.target.classes) == 1:
        name, only = dataset.target.columns[0], dataset.target.classes[0]
        raise InputError(f"The target {shown(name)} is {shown(only)} in every row. Training needs two classes or more.")


def _description(dataset: Dataset, sheets: Sequence[Sheet]) -> Iterator[str]:
    target, columns = dataset.target, dataset.features.columns
    rows = counted(sum(map(len, sheets)), "row")
    used = counted(len(dataset), "row" if dataset.window_starts is None else "window")
    subjects = counted(len(dataset.subject_names), "subject") if dataset.subject_names else "no subjects"
    outputs = f"{len(target.classes):,} classes" if target.classes else counted(len(target.columns), "numeric target")
    giving = f", giving {used}" if used != rows else ""
    files, features = counted(len(sheets), "file"), counted(len(columns), "feature")
    yield f"Read {rows} from {files}{giving}: {subjects}, {outputs}, {features}."
    if target.classes:
        counts = np.bincount(dataset.labels(), minlength=len(target.classes))
        yield f"Classes: {listed(f'{name} ({count:,})' for name, count in zip(target.classes, counts, strict=True))}."
    yield f"Features: {listed((column.name for column in columns), most=20)}."
    if text := [f"{column.name} ({len(column.categories)})" for column in columns if column.categories]:
        yield f"Read as categories: {listed(text)}."
    gaps = zip(columns, (np.count_nonzero(np.isnan(values)) for values in dataset.features.values), strict=True)
    if with_gaps := [f"{column.name} ({count:,})" for column, count in gaps if count]:
        yield f"Missing values: {listed(with_gaps)}."
    if target.kind == "label" and len(targets.numeric_labels(target.classes)) > MANY_NUMERIC_CLASSES:
        yield "Warning: the target's many numbers are taken as classes. To predict a number, set task to regression."
