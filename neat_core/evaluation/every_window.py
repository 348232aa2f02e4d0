"""The score on every window, as a device would get it: also on those in which the label changes."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.holding import is_within
from neat_core.data.mixed_windows import MixedWindows
from neat_core.evaluation.answering import Answered, InOrder, in_order
from neat_core.evaluation.held_out import HeldOut


class EveryWindow(TypedDict):
    rows: int
    mixed_rows: int  # those with more than one label
    accuracy: float
    balanced_accuracy: float
    recall_by_class: dict[str, float]
    episodes: dict[str, int]  # unbroken runs of each label
    episodes_without_pure_window: dict[str, int]  # the score on windows of one label knows nothing of these


def pure_rows(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Those of the rows that have one label throughout."""
    if dataset.mixed_windows is None or dataset.window_starts is None:
        return rows
    return rows[~np.isin(dataset.window_starts[rows], dataset.mixed_windows.starts)]


def every_window(pieces: Sequence[HeldOut]) -> EveryWindow | None:
    """For the parts of the recordings in which their rows lie. None for a table, or for a numeric target."""
    pieces = [piece for piece in pieces if len(piece.rows)]
    if not pieces or pieces[0].dataset.mixed_windows is None:
        return None
    return pooled_every_window(pieces[0].dataset, list(map(answered_windows, pieces)))


def windows_around(dataset: Dataset, rows: np.ndarray) -> InOrder:
    """The rows, and the mixed windows in their part of the recordings.

    A window that shares a sample with one of the dataset's other rows is left out, since that may have been learned.
    """
    mixed, starts, windows = dataset.mixed_windows, dataset.window_starts, dataset.recipe.windows
    assert mixed and starts is not None and windows
    in_part = _mask(dataset, rows)
    is_added = ~np.isin(mixed.starts, starts) & _belong(dataset, starts, in_part, mixed.starts, mixed.subjects)
    is_added &= ~is_within(mixed.starts, starts[~in_part], windows.size - 1)
    return in_order(dataset, rows, is_added)


def answered_windows(piece: HeldOut) -> Answered:
    windows = windows_around(piece.dataset, piece.rows)
    return Answered(windows, piece.model.answers(windows.observed).choices)


def own_episodes(dataset: Dataset, parts: Sequence[Answered]) -> np.ndarray:
    """Which of the dataset's episodes begin in these parts of the recordings."""
    assert dataset.mixed_windows and dataset.window_starts is not None
    episodes = dataset.mixed_windows.episodes
    in_part = _mask(dataset, np.concatenate([part.windows.rows for part in parts]))
    return _belong(dataset, dataset.window_starts, in_part, episodes.starts, episodes.subjects)


def pooled_every_window(dataset: Dataset, parts: Sequence[Answered]) -> EveryWindow:
    mixed, rows = dataset.mixed_windows, np.concatenate([part.windows.rows for part in parts])
    assert mixed
    labels = np.concatenate([part.windows.labels for part in parts])
    is_right = (labels == np.concatenate([part.choices for part in parts]))[labels >= 0]
    labels = labels[labels >= 0]
    classes = parts[0].windows.classes
    recall = {classes[label]: float(is_right[labels == label].mean()) for label in np.unique(labels)}
    is_own = own_episodes(dataset, parts)
    return {
        "rows": len(labels),
        "mixed_rows": len(labels) - len(pure_rows(dataset, rows)),
        "accuracy": float(is_right.mean()),
        "balanced_accuracy": float(np.mean(list(recall.values()))),
        "recall_by_class": recall,
        "episodes": _episodes(mixed, is_own),
        "episodes_without_pure_window": _episodes(mixed, is_own & ~mixed.episodes.has_pure_window),
    }


def _mask(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    in_part = np.zeros(len(dataset), bool)
    in_part[rows] = True
    return in_part


def _belong(
    dataset: Dataset, starts: np.ndarray, in_part: np.ndarray, samples: np.ndarray, subjects: np.ndarray
) -> np.ndarray:
    """Which samples are of the part: by their subject or, if that is on both sides, by the nearest of the rows."""
    if in_part.all():
        return np.ones(len(samples), bool)
    nearest = (starts[:-1] + starts[1:]).searchsorted(2 * samples)
    if dataset.subjects is None:
        return in_part[nearest]
    is_inside, is_outside = (np.isin(subjects, dataset.subjects[side]) for side in (in_part, ~in_part))
    return is_inside & (~is_outside | in_part[nearest])


def _episodes(mixed: MixedWindows, which: np.ndarray) -> dict[str, int]:
    counts = np.bincount(mixed.episodes.labels[which], minlength=len(mixed.classes))
    return {name: int(count) for name, count in zip(mixed.classes, counts, strict=True) if count}
