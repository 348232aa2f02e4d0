"""A stretch of a held-out recording with its signal, truth and answers, for the report's timeline."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset, Features
from neat_core.evaluation.answering import answers_on, observed_rows
from neat_core.evaluation.every_window import answered_windows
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
    truth: list[str | float]
    answers: list[str | float | None]  # None where the model gave none
    traces: list[Trace]


class _Windows(NamedTuple):
    starts: np.ndarray
    features: Features
    truth: np.ndarray  # class names, or the first target's values
    answers: np.ndarray


def excerpt(pieces: Sequence[HeldOut], signal: Features | None, channels: Iterable[str]) -> Excerpt | None:
    """Of the subject with the median score, or None for a table. It shows the first few of `channels`.

    A dataset of statistics no longer has its `signal`, so a column of each channel then stands in for it.
    """
    if not pieces or (settings := pieces[0].dataset.recipe.windows) is None:
        return None
    piece, own_rows = _median_subject(pieces)
    dataset = piece.dataset
    first, last = _most_varied(dataset, own_rows, MAX_WINDOWS * settings.stride)
    windows = _windows(piece)
    shown = (windows.starts >= first) & (windows.starts <= last) & np.not_equal(windows.truth, np.array(None))
    rate = dataset.recipe.samples_a_second

    def times(samples: np.ndarray) -> list[float]:
        return ((samples - first) / (rate or 1)).tolist()

    middles = times(windows.starts[shown] + settings.size / 2)
    traces: list[Trace] = []
    if signal is None:
        readers, numbers = columns_by_channel(dataset), windows.features.numbers()
        columns = dict.fromkeys(column for channel in channels for column in readers[channel][:1] if column in numbers)
        for name in list(columns)[:CHANNELS]:
            values = _listed(numbers[name][shown])
            traces.append({"name": name, "times": middles, "lows": values, "highs": values})
    else:
        numbers, end = signal.numbers(), last + settings.size
        edges = np.arange(first, end, -(-(end - first) // MAX_POINTS))
        for name in [channel for channel in channels if channel in numbers][:CHANNELS]:
            lows, highs = (_listed(limit.reduceat(numbers[name][:end], edges)) for limit in (np.fmin, np.fmax))
            traces.append({"name": name, "times": times(edges), "lows": lows, "highs": highs})
    return {
        "subject": None if dataset.subjects is None else dataset.subject_names[dataset.subjects[own_rows[0]]],
        "unit": "seconds" if rate else "samples",
        "step": settings.stride / (rate or 1),
        "times": middles,
        "truth": windows.truth[shown].tolist(),
        "answers": windows.answers[shown].tolist(),
        "traces": traces,
    }


def _median_subject(pieces: Sequence[HeldOut]) -> tuple[HeldOut, np.ndarray]:
    """Its piece and its rows: neither the best nor the worst case. Without subjects, the pieces take their place."""
    candidates = []
    for piece in pieces:
        model, dataset, rows = piece
        answers = answers_on(model, dataset, rows)
        if dataset.target.classes:
            errors = answers.choices != dataset.labels(rows)
        else:
            errors = np.abs(answers.outputs - dataset.targets[rows])[:, 0]
        subjects = np.zeros(len(rows), np.int32) if dataset.subjects is None else dataset.subjects[rows]
        order = subjects.argsort(kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1):
            candidates.append((errors[own].mean(), (piece, rows[own])))
    return sorted(candidates, key=lambda candidate: candidate[0])[len(candidates) // 2][1]


def _most_varied(dataset: Dataset, rows: np.ndarray, samples: int) -> tuple[int, int]:
    """The first and last window's start in the unbroken stretch with the most changes of label, or else the longest."""
    assert dataset.window_starts is not None
    starts = dataset.window_starts[rows]
    breaks = np.r_[0, np.cumsum(np.diff(rows) > 1)]
    ends = np.minimum(starts.searchsorted(starts + samples), breaks.searchsorted(breaks, side="right"))
    changes = np.r_[0, np.cumsum(np.diff(dataset.labels(rows)) != 0)]
    best = np.lexsort((np.arange(len(rows)) - ends, changes - changes[ends - 1]))[0]
    return starts[best], starts[ends[best] - 1]


def _windows(piece: HeldOut) -> _Windows:
    """For classes also those in which the label changes, since a device answers them too."""
    model, dataset, rows = piece
    if dataset.target.classes:
        windows, choices = answered_windows(piece)
        names = np.array([*windows.classes, None], object)
        return _Windows(windows.starts, windows.observed.features, names[windows.labels], names[choices])
    assert dataset.window_starts is not None
    answers = answers_on(model, dataset, rows)
    values = answers.outputs[:, 0].astype(object)
    values[answers.is_unknown] = None
    features = observed_rows(dataset, rows).features
    return _Windows(dataset.window_starts[rows], features, dataset.targets[rows, 0], values)


def _listed(values: np.ndarray) -> list[float | None]:
    """JSON has no NaN."""
    return [float(str(value)) if np.isfinite(value) else None for value in values]
