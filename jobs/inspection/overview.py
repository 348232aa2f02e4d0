"""What training would read, in figures."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from jobs.job import Job
from jobs.tables.samples import Samples, read_files, samples_of
from jobs.tables.targets import labelled_rows
from jobs.tables.windowing import labelled_windows
from neat_core.data.rates import nominal
from neat_core.data.recipes import find_windows
from neat_core.data.timeline import Timeline
from neat_core.errors import InputError


@dataclass(frozen=True)
class Share:
    """One subject's or one class's part of the samples."""

    name: str
    samples: int
    seconds: float | None
    meets: int  # a subject's classes, or a class's subjects


@dataclass(frozen=True)
class Overview:
    files: list[str]
    rows: int
    copied_rows: int  # which are left out
    samples: int  # at one rate, with the sensors side by side; a table's are its rows
    seconds: float | None
    rate: float | None
    rates: list[float]  # as recorded
    recordings: int | None  # stretches without a break; None for a table
    breaks: dict[str, int]  # by cause
    windows: int | None  # with a label, if there is a target
    channels: list[str]
    target: list[str]
    subject: str | None  # the column or field that names the subjects; without one, they are the files
    subjects: list[Share]
    classes: list[Share]
    notes: list[str]
    problem: str | None  # why training would still refuse


def overview_of(job: Job) -> Overview:
    sheets, notes = read_files(job)
    files = [sheet.source for sheet in sheets]
    rows = sum(map(len, sheets))
    samples = samples_of(job, sheets, notes)
    timeline, truth = samples.timeline, samples.truth
    rate = timeline.sampling.rate if timeline and timeline.sampling.is_per_second else None
    try:
        windows, left_out = _examples(samples)
        problem = None
    except InputError as error:
        windows, left_out, problem = None, [], str(error)
    subjects, classes = _shares(samples, rate)
    stretches = (stretch for source in timeline.sources for _, stretch in source.stretches) if timeline else ()
    return Overview(
        files=files,
        rows=rows,
        copied_rows=rows - sum(map(len, samples.sheets)),
        samples=len(samples.channels),
        seconds=_seconds(len(samples.channels), rate),
        rate=rate,
        rates=_rates(timeline) if timeline and rate else [],
        recordings=len(timeline.recordings) if timeline else None,
        breaks=dict(Counter(str(stretch.after) for stretch in stretches if stretch.after)),
        windows=windows,
        channels=[column.name for column in samples.channels.columns],
        target=list(truth.target.columns) if truth else [],
        subject=samples.data.subject,
        subjects=subjects,
        classes=classes,
        notes=[*samples.notes, *left_out],
        problem=problem,
    )


def _examples(samples: Samples) -> tuple[int | None, list[str]]:
    """How many windows training would have, and notes on the windows or rows that it leaves out."""
    timeline, given = samples.timeline, samples.data.windows
    if not timeline or not given:
        return None, labelled_rows(samples.truth)[2] if samples.truth else []
    if given.size is None:  # `train` will choose one
        return None, []
    windows, notes = find_windows(timeline, given.in_rows(timeline.sampling.rate))
    if not samples.truth:
        return len(windows.starts), notes
    is_kept, _, left_out = labelled_windows(samples.truth, samples.subjects, windows, given.label)
    return int(is_kept.sum()), notes + left_out


def _shares(samples: Samples, rate: float | None) -> tuple[list[Share], list[Share]]:
    """Those of the subjects, and those of the classes."""
    owners, subjects = samples.subjects
    classes = samples.truth.target.classes if samples.truth else ()
    cells = np.zeros(len(samples.channels), np.int64)  # row and column 0 count the samples that have none
    if owners is not None:
        cells += (owners + 1) * (len(classes) + 1)
    if samples.truth and classes:
        cells += samples.truth.codes() + 1
    shape = len(subjects) + 1, len(classes) + 1
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def share(name: str, own: np.ndarray) -> Share:
        return Share(name, int(own.sum()), _seconds(int(own.sum()), rate), int(np.count_nonzero(own[1:])))

    return list(map(share, subjects, counts[1:], strict=True)), list(map(share, classes, counts.T[1:], strict=True))


def _seconds(samples: int, rate: float | None) -> float | None:
    return round(samples / rate, 6) if rate else None


def _rates(timeline: Timeline) -> list[float]:
    rates: list[float] = []
    stretches = (track.stretch for recording in timeline.recordings for track in recording.tracks)
    for stretch in sorted(stretches, key=lambda stretch: -stretch.samples):
        if stretch.step > 0 and not any(map(stretch.has_rate, rates)):
            rates.append(nominal(1 / stretch.step))
    return sorted(rates)
