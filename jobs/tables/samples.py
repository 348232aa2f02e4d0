"""A job's files as one record of samples: channels at one rate, with each sample's label and subject."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from jobs.data_settings import JobData
from jobs.job import Job
from jobs.tables import remembered, targets
from jobs.tables.annotations import annotated, files_of
from jobs.tables.channels import read_channels
from jobs.tables.files import find_files, passed_over
from jobs.tables.patterns import fields_of
from jobs.tables.remembered_labels import annotated_like
from jobs.tables.row_order import recorded_places
from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request
from jobs.tables.subjects import Subjects, identify
from neat_core.data.answers import with_column
from neat_core.data.clocks import is_clock_name
from neat_core.data.dataset import Features, Target
from neat_core.data.joining import sensor_of
from neat_core.data.reading import Recipe
from neat_core.data.sheet import Sheet
from neat_core.data.subjects import may_name_subject
from neat_core.data.timeline import Timeline
from neat_core.data.timeline_notes import describe_timeline
from neat_core.data.timing import Layout, timeline_of
from neat_core.errors import InputError
from neat_core.names import Names, listed

if TYPE_CHECKING:
    from neat_core.model.model import Model


@dataclass(frozen=True)
class Samples:
    data: JobData  # with the subject that was found
    sheets: list[Sheet]  # whose columns have been released
    timeline: Timeline | None  # None for a table, whose samples are its rows
    channels: Features
    truth: targets.Truth | None  # None without a target
    subjects: Subjects
    notes: list[str]
    places: np.ndarray | None  # of a shuffled table's rows, by its clock


def read_samples(job: Job) -> Samples:
    """The files as recordings, even if the job has neither windows nor a target."""
    return samples_of(job, *read_files(job), as_recordings=True)


def read_files(job: Job, start: Model | None = None) -> tuple[list[Sheet], list[str]]:
    data = job.data
    request = request_for(job)
    if start and not data.is_format_1:
        paths, strays = remembered.data_files(remembered.layouts(start.recipe, data.files), data, start.recipe)
        sheets, notes = remembered.read_like(start, paths, request, data.model_dump(exclude_defaults=True))
        return sheets, notes + strays
    stretches = files_of(data.annotations) if data.annotations else []
    paths = find_files(data.files, without=stretches)
    sheets, notes = read_sheets(paths, request)
    return sheets, notes + passed_over(data.files, [*paths, *stretches])


def request_for(job: Job, precise: bool = False) -> Request:
    data = job.data
    if job.objective:
        raise InputError("This needs a job with data.files, and this one has an objective instead.")
    every = dict.fromkeys((data.targets, *job.study.targets))
    labels = [columns[0] for columns in every if job.task == "classification" and len(columns) == 1]
    as_text = (*labels, *_groups(data), *data.categorical)
    clocks = tuple(filter(None, [data.time]))
    needed = (*(() if data.annotations else dict.fromkeys(chain(*every))), *_groups(data), *data.features)
    is_partial = data.features and not precise and not data.join
    only = (*needed, *data.categorical, *data.ignore, *clocks) if is_partial else None
    exact = partial(keeps_all_digits, clocks)
    return Request(data, needed, as_text, only, precise, fields_of=partial(fields_of, patterns=data.files), exact=exact)


def keeps_all_digits(clocks: Collection[str], name: str) -> bool:
    return is_clock_name(name) or may_name_subject(name) or bool(clocks and Names(clocks).find(name))


def samples_of(
    job: Job, sheets: list[Sheet], notes: list[str], known: Recipe | None = None, as_recordings: bool = False
) -> Samples:
    """The samples get the rate of a `known` model. The list of sheets is used up, so that no column is held twice."""
    sheets[:], label_notes = _labelled(job.data, sheets, known)
    _check_sheets(sheets, job.data)
    who = identify(sheets, job.data)
    sheets[:], data = who.sheets, who.data
    job = job.model_copy(update={"data": data})
    notes = [*notes, *label_notes, *who.notes]
    truth = _truth(job, sheets) if data.targets else None
    subjects = who.of_rows(needed=truth.codes() >= 0 if truth else None)
    roles = (*data.targets, *chain(*job.study.targets), *_groups(data))  # one target would give another away
    timeline = None
    if data.windows or as_recordings:
        window = (data.windows.size or 1) if data.windows else 1
        layout = Layout(data, _groups(data), roles, _sensors(sheets, data), window, known)
        timeline, time_notes = timeline_of(sheets, layout)
        notes += [*describe_timeline(timeline), *time_notes]
    elif data.join:
        raise InputError("data.join needs data.windows. For single samples, set data.windows.size to 1.")
    places = None if timeline or data.is_format_1 else recorded_places(sheets)
    channels, column_notes = read_channels(sheets, timeline, job, roles, subjects[0])
    if timeline:
        truth = truth._replace(values=timeline.nearest(truth.values)) if truth else None
        subjects = None if subjects[0] is None else timeline.nearest(subjects[0]), subjects[1]
    if truth and truth.values.dtype == np.float64:
        channels = Features(channels.columns, channels.values.astype(np.float64, copy=False))
    return Samples(data, sheets, timeline, channels, truth, subjects, notes + column_notes, places)


def with_targets(sheets: list[Sheet], names: Sequence[str], join: str | None) -> list[Sheet]:
    """Of joined files only one sensor's need have the labels."""
    for name in names:
        if join and any(sheet.find(name) for sheet in sheets):
            sheets = with_column(sheets, name)
    return sheets


def _labelled(data: JobData, sheets: list[Sheet], known: Recipe | None) -> tuple[list[Sheet], list[str]]:
    notes: list[str] = []
    if data.annotations:
        sheets, notes = annotated(sheets, data.annotations, data.targets[0], data, known)
    elif known and data.targets:
        sheets, notes = annotated_like(known, sheets, data.targets[0], data)
    return with_targets(sheets, data.targets, data.join), notes


def _sensors(sheets: Sequence[Sheet], data: JobData) -> tuple[str, ...]:
    """By name, but one whose files have labels comes first."""
    if not data.join:
        return ()
    sensors = sorted({sensor_of(sheet, data.join) for sheet in sheets})
    labelled = [sheet for sheet in sheets for name in data.targets[:1] if sheet.column(name).null_count < len(sheet)]
    with_labels = {sensor_of(sheet, data.join) for sheet in labelled}
    return tuple(sorted(sensors, key=lambda sensor: sensor not in with_labels))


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


def _truth(job: Job, sheets: Sequence[Sheet]) -> targets.Truth:
    names = tuple(map(sheets[0].spelling, job.data.targets))
    if job.task == "regression":
        target = Target("values", names)
    else:
        target = Target("label", names) if len(names) == 1 else Target("probabilities", names, names)
    truth = targets.read_truth(sheets, target, job.data, double=False if job.data.is_format_1 else None)
    targets.check_classes(sheets, truth, job.data)
    return truth
