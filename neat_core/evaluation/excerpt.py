"""A stretch of a held-out recording with its signal, truth and answers, for the report's timeline."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset, Features
from neat_core.data.holding import is_within
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.sensors import columns_by_channel

MAX_WINDOWS = 400
MAX_POINTS = 500  # of a trace
CHANNELS = 3


class Trace(TypedDict):
    """Each point covers the samples up to the next one. None is a gap."""

    name: str
    times: list[float]
    lows: list[float | None]
    highs: list[float | None]


class Excerpt(TypedDict):
    subject: str | None
    unit: str  # of the times, which count from the excerpt's first sample
    step: float  # from one window to the next
    times: list[float]  # the middle of each window
    truth: list[str] | list[float]
    answers: list[str | None] | list[float]  # None where the model gave none
    traces: list[Trace]


class _Windows(NamedTuple):
    starts: np.ndarray
    features: Features
    truth: np.ndarray  # class names, or the first target's values


def excerpt(pieces: Sequence[HeldOut], signal: Features | None, channels: Iterable[str]) -> Excerpt | None:
    """Of the subject with the median score, or None for a table. It shows the first few of `channels`.

    A dataset of statistics no longer has its `signal`, so a column of each channel then stands in for it.
    """
    if not pieces or (settings := pieces[0].dataset.recipe.windows) is None:
        return None
    piece = _most_varied(_median_subject(pieces), MAX_WINDOWS * settings.stride)
    dataset = piece.dataset
    windows = _with_mixed(piece, settings.size)
    first = windows.starts[0]
    rate = dataset.recipe.samples_a_second

    def times(samples: np.ndarray) -> list[float]:
        return ((samples - first) / (rate or 1)).tolist()

    middles = times(windows.starts + settings.size / 2)
    traces: list[Trace] = []
    if signal is None:
        readers, numbers = columns_by_channel(dataset), windows.features.numbers()
        columns = dict.fromkeys(column for channel in channels for column in readers[channel][:1] if column in numbers)
        for name in list(columns)[:CHANNELS]:
            values = _listed(numbers[name])
            traces.append({"name": name, "times": middles, "lows": values, "highs": values})
    else:
        numbers, end = signal.numbers(), windows.starts[-1] + settings.size
        edges = np.arange(first, end, -(-(end - first) // MAX_POINTS))
        for name in [channel for channel in channels if channel in numbers][:CHANNELS]:
            lows, highs = (_listed(limit.reduceat(numbers[name][:end], edges)) for limit in (np.fmin, np.fmax))
            traces.append({"name": name, "times": times(edges), "lows": lows, "highs": highs})
    return {
        "subject": None if dataset.subjects is None else dataset.subject_names[dataset.subjects[piece.rows[0]]],
        "unit": "seconds" if rate else "samples",
        "step": settings.stride / (rate or 1),
        "times": middles,
        "truth": windows.truth.tolist(),
        "answers": _answers(piece, windows.features),
        "traces": traces,
    }


def _median_subject(pieces: Sequence[HeldOut]) -> HeldOut:
    """Neither the best nor the worst case. Without subjects, the pieces take their place."""
    candidates = []
    for piece in pieces:
        dataset, rows = piece.dataset, piece.rows
        outputs = piece.model.outputs(dataset.features, rows)
        if dataset.target.classes:
            errors = outputs.argmax(axis=1) != dataset.labels(rows)
        else:
            errors = np.abs(outputs - dataset.targets[rows])[:, 0]
        subjects = np.zeros(len(rows), np.int32) if dataset.subjects is None else dataset.subjects[rows]
        order = subjects.argsort(kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1):
            candidates.append((errors[own].mean(), piece._replace(rows=rows[own])))
    return sorted(candidates, key=lambda candidate: candidate[0])[len(candidates) // 2][1]


def _most_varied(piece: HeldOut, samples: int) -> HeldOut:
    """The unbroken stretch with the most changes of label, and of those the longest. The answers play no part."""
    rows, starts = piece.rows, piece.dataset.window_starts
    assert starts is not None
    breaks = np.r_[0, np.cumsum(np.diff(rows) > 1)]
    ends = np.minimum(starts[rows].searchsorted(starts[rows] + samples), breaks.searchsorted(breaks, side="right"))
    changes = np.r_[0, np.cumsum(np.diff(piece.dataset.labels(rows)) != 0)]
    best = np.lexsort((np.arange(len(rows)) - ends, changes - changes[ends - 1]))[0]
    return piece._replace(rows=rows[best : ends[best]])


def _with_mixed(piece: HeldOut, size: int) -> _Windows:
    """A device also answers the windows in which the label changes."""
    dataset, rows = piece.dataset, piece.rows
    mixed, all_starts = dataset.mixed_windows, dataset.window_starts
    assert all_starts is not None
    starts, values, truth = all_starts[rows], dataset.features.values[:, rows], _truth(dataset, rows)
    if mixed:
        is_added = (mixed.starts > starts[0]) & (mixed.starts < starts[-1]) & (mixed.labels >= 0)
        is_added &= ~np.isin(mixed.starts, starts) & ~is_within(mixed.starts, np.delete(all_starts, rows), size - 1)
        starts = np.r_[starts, mixed.starts[is_added]]
        values = np.hstack([values, mixed.values[:, is_added]])
        truth = np.r_[truth, np.array(mixed.classes, object)[mixed.labels[is_added]]]
    order = starts.argsort()
    return _Windows(starts[order], Features(dataset.features.columns, values[:, order]), truth[order])


def _truth(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    classes = dataset.target.classes
    return np.array(classes, object)[dataset.labels(rows)] if classes else dataset.targets[rows, 0]


def _answers(piece: HeldOut, features: Features) -> list[str | None] | list[float]:
    outputs, classes = piece.model.outputs(features), piece.model.target.classes
    return (np.array(classes, object)[outputs.argmax(axis=1)] if classes else outputs[:, 0]).tolist()


def _listed(values: np.ndarray) -> list[float | None]:
    """JSON has no NaN."""
    return [float(str(value)) if np.isfinite(value) else None for value in values]
