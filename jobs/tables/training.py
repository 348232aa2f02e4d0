"""Reading a job's files into a dataset."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from jobs.job import Job
from jobs.tables import remembered, targets
from jobs.tables.channels import compacted
from jobs.tables.limits import check_memory
from jobs.tables.patterns import portable
from jobs.tables.samples import Samples, read_files, samples_of
from jobs.tables.screening import suspicions
from jobs.tables.subjects import subjects_of
from jobs.tables.windowing import labelled_windows, mixed_windows
from neat_core.data.dataset import MANY_NUMERIC_CLASSES, Dataset
from neat_core.data.evolved import with_spans
from neat_core.data.extremes import Extremes
from neat_core.data.observed import Observed
from neat_core.data.reading import Recipe
from neat_core.data.recipes import find_windows, window_columns, windowed
from neat_core.data.sheet import Sheet
from neat_core.data.timeline import Timeline
from neat_core.errors import InputError
from neat_core.names import counted, listed, shown
from neat_core.signals.windows import GivenWindows, WindowSettings

if TYPE_CHECKING:
    from neat_core.model.model import Model


def load_dataset(job: Job, start: Model | None = None) -> tuple[Dataset, list[str]]:
    """The labelled rows of a job's files, and notes on what was read, was left out and looks suspicious.

    They are put in the terms of the model to start from, which the caller may have loaded already.
    """
    if job.start_from and start is None:
        from neat_core.model.model import Model

        start = Model.load(job.start_from)
    [loaded] = load_datasets([job], start)
    return loaded


def load_datasets(jobs: Sequence[Job], start: Model | None) -> Iterator[tuple[Dataset, list[str]]]:
    """As `load_dataset` for each of a study's jobs that differ only in their target, from one reading of the files."""
    _check_has_target(jobs[0])
    sheets, notes = read_files(_like(start, jobs[0]), start)
    for job in jobs:
        own = sheets if job is jobs[-1] else [sheet.borrowed() for sheet in sheets]
        known = start.recipe if start and not job.data.is_format_1 else None
        dataset, _, all_notes = _from_samples(samples_of(_like(start, job, own), own, notes, known), known)
        yield _ready(job, dataset, all_notes, start)


def load_with_sizes(job: Job, sizes: Iterable[int]) -> Iterator[Dataset]:
    """For ever larger windows, while the recordings have any, from one reading of the files."""
    _check_has_target(job)
    samples = samples_of(job, *read_files(job))
    for count, size in enumerate(sizes):
        data = job.model_copy(update={"data": samples.data}).with_size(size).data
        try:
            yield _from_samples(replace(samples, data=data), None)[0]
        except InputError:
            if count == 0:
                raise
            return


def load_with_rows(job: Job) -> tuple[Dataset, np.ndarray, list[str]]:
    """As `load_dataset`, and which of the files' rows, or windows, the dataset has."""
    _check_has_target(job)
    return _from_samples(samples_of(job, *read_files(job)), None)


def _check_has_target(job: Job) -> None:
    if not job.data.targets and not job.objective:
        raise InputError("Name the column to predict with --target, or as data.target in the job file.")


def _like(start: Model | None, job: Job, sheets: Sequence[Sheet] = ()) -> Job:
    """The job with what it leaves open taken from the model to start from, as far as the sheets have its columns."""
    if not start or job.data.is_format_1:
        return job
    recipe = start.recipe

    def if_present(name: str | None) -> str | None:
        return name if name and sheets and all(sheet.find(name) for sheet in sheets) else None

    data = remembered.completed(job.data, job.data.model_dump(exclude_defaults=True), recipe)
    windows = recipe.windows and recipe.windows.model_copy(update={"recording": if_present(recipe.windows.recording)})
    taken = {
        "missing": data.missing or recipe.missing,
        "windows": _windows_like(data.windows, windows, recipe),
        "join": job.data.join or (if_present(data.join) if sheets else data.join),
        "subject": data.subject or (if_present(recipe.subject) if data.subjects == "auto" else None),
    }
    return job.model_copy(update={"data": data.model_copy(update=taken)})


def _windows_like(given: GivenWindows | None, saved: WindowSettings | None, recipe: Recipe) -> GivenWindows | None:
    if saved is None:
        return given
    values = saved.model_dump(exclude={"statistics"} if recipe.features else None)
    return GivenWindows(**values | (given.model_dump(exclude_defaults=True) if given else {}))


def _ready(job: Job, dataset: Dataset, notes: list[str], start: Model | None) -> tuple[Dataset, list[str]]:
    if start:
        from neat_core.supervised.adaptation import in_terms_of  # it loads the kernels, which reading does not need

        dataset = in_terms_of(start, dataset)
        notes.append(f"Starting from {job.start_from}, whose classes, inputs and scaling are kept.")
    pa.default_memory_pool().release_unused()
    return dataset, notes


def _from_samples(samples: Samples, known: Recipe | None) -> tuple[Dataset, np.ndarray, list[str]]:
    assert samples.truth is not None
    data, timeline = samples.data, samples.timeline
    if timeline and data.windows:
        dataset, keep, left_out = _from_windows(samples, samples.truth, timeline, data.windows)
    else:
        keep, truth, left_out = targets.labelled_rows(samples.truth)
        features = samples.channels if keep.all() else compacted(samples.channels, rows=keep)
        places = None if samples.places is None else samples.places[keep]
        dataset = Dataset(features, *truth, *subjects_of(samples.subjects, keep), recorded_places=places)
    if any(column.categories is not None for column in dataset.features.columns):
        inputs = dataset.features.inputs
        check_memory("With a column for each category", len(dataset) / 3, inputs, "Leave some out with data.ignore")
    recipe = _recipe(samples, dataset.recipe.windows, known)
    dataset = replace(dataset, recipe=recipe if data.is_format_1 else with_spans(recipe, dataset, samples.channels))
    if not (known and dataset.target.classes):  # a model to start from brings the other classes
        _check_target_varies(dataset, left_out)
    return dataset, keep, [*_description(dataset, samples.sheets), *samples.notes, *left_out, *suspicions(dataset)]


def _from_windows(
    samples: Samples, truth: targets.Truth, timeline: Timeline, given: GivenWindows
) -> tuple[Dataset, np.ndarray, list[str]]:
    settings = given.in_rows(timeline.sampling.rate)
    windows, notes = find_windows(timeline, settings)
    keep, kept, left_out = labelled_windows(truth, samples.subjects, windows, settings.label)
    columns = window_columns(samples.channels.columns, settings)
    check_memory("The windows", keep.sum(), len(columns), "Raise data.windows.stride")
    if len({column.name for column in columns}) < len(columns):
        raise InputError("A text column has the name of a window statistic. Rename it, or list it in data.ignore.")

    def observe(which: np.ndarray) -> Observed:
        features = windowed(samples.channels, columns, windows.starts[which], settings.size)
        return Observed(features, Extremes.of_windows(samples.channels.numbers(), windows.starts[which], settings.size))

    starts = windows.starts[keep]
    subjects = subjects_of(samples.subjects, starts)
    kept = kept.without_absent_classes()
    features, extremes, _ = observe(keep)
    dataset = Dataset(features, *kept, *subjects, None, Recipe(windows=settings), starts, extremes=extremes)
    mixed = mixed_windows(truth, samples.subjects, windows, dataset, observe)
    evolves = not given.statistics and bool(samples.channels.numbers())
    return replace(dataset, mixed_windows=mixed, signal=samples.channels if evolves else None), keep, notes + left_out


def _recipe(samples: Samples, windows: WindowSettings | None, known: Recipe | None) -> Recipe:
    data, timeline = samples.data, samples.timeline
    if data.is_format_1:
        return Recipe(missing=data.missing, windows=windows, subject=data.subject if windows else None)
    if known and known.windows and windows and not windows.recording:
        windows = windows.model_copy(update={"recording": known.windows.recording})
    reading = remembered.to_remember(data, timeline, [sheet.source for sheet in samples.sheets])
    headers = {sheet.replaced_header for sheet in samples.sheets}.union(known.headers if known else ()) - {()}
    if known:
        stored = {key: getattr(known.reading, key) for key in known.reading.model_dump(exclude_defaults=True)}
        given = reading.model_dump(exclude_defaults=True)
        reading = reading.model_copy(update={key: value for key, value in stored.items() if key not in given})
    return Recipe(
        missing=data.missing,
        windows=windows,
        subject=data.subject,
        sampling=timeline.sampling if timeline else None,
        patterns=portable(data.files) or (known.patterns if known else ()),
        reading=reading,
        headers=tuple(sorted(headers)),
        double=samples.channels.is_double,
    )


def _check_target_varies(dataset: Dataset, notes: list[str]) -> None:
    if dataset.target.kind == "values":
        for name, values in zip(dataset.target.columns, dataset.targets.T, strict=True):
            if values.min() == values.max():
                raise InputError(f"The target {shown(name)} is {values[0]:.6g} in every row.")
    if len(dataset.target.classes) == 1:
        name, only = dataset.target.columns[0], dataset.target.classes[0]
        problem = f"The target {shown(name)} is {shown(only)} in every row. Training needs two classes or more."
        raise InputError(" ".join([problem, *notes]))


def _description(dataset: Dataset, sheets: Sequence[Sheet]) -> Iterator[str]:
    target = dataset.target
    table, kind = (dataset.features, "feature") if dataset.signal is None else (dataset.signal, "channel")
    columns = table.columns
    rows = counted(sum(map(len, sheets)), "row")
    used = counted(len(dataset), "row" if dataset.window_starts is None else "window")
    subjects = counted(len(dataset.subject_names), "subject") if dataset.subject_names else "no subjects"
    outputs = f"{len(target.classes):,} classes" if target.classes else counted(len(target.columns), "numeric target")
    giving = f", giving {used}" if used != rows else ""
    files, features = counted(len(sheets), "file"), counted(len(columns), kind)
    yield f"Read {rows} from {files}{giving}: {subjects}, {outputs}, {features}."
    if target.classes:
        counts = np.bincount(dataset.labels(), minlength=len(target.classes))
        yield f"Classes: {listed(f'{name} ({count:,})' for name, count in zip(target.classes, counts, strict=True))}."
    yield f"{kind.capitalize()}s: {listed((column.name for column in columns), most=20)}."
    if text := [f"{column.name} ({len(column.categories)})" for column in columns if column.categories]:
        yield f"Read as categories: {listed(text)}."
    gaps = zip(columns, (np.count_nonzero(np.isnan(values)) for values in table.values), strict=True)
    if with_gaps := [f"{column.name} ({count:,})" for column, count in gaps if count]:
        yield f"Missing values: {listed(with_gaps)}."
    if target.kind == "label" and len(targets.numeric_labels(target.classes)) > MANY_NUMERIC_CLASSES:
        yield "Warning: the target's many numbers are taken as classes. To predict a number, set task to regression."
