"""The score on every window, as a device would get it: also on those in which the label changes."""

from typing import TypedDict

import numpy as np

from neat_core.data.dataset import Dataset, Features
from neat_core.data.holding import is_within
from neat_core.data.mixed_windows import MixedWindows
from neat_core.data.recipes import known_positions
from neat_core.model.model import Model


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


def every_window(model: Model, dataset: Dataset, rows: np.ndarray) -> EveryWindow | None:
    """For the part of the recordings in which these rows lie. None for a table, or for a numeric target.

    A window that shares a sample with one of the dataset's other rows is left out, since that may have been learned.
    """
    mixed, starts, windows = dataset.mixed_windows, dataset.window_starts, dataset.recipe.windows
    if mixed is None or starts is None or windows is None or not len(rows):
        return None
    in_part = np.zeros(len(dataset), bool)
    in_part[rows] = True
    is_added = (mixed.labels >= 0) & ~np.isin(mixed.starts, starts)
    is_added &= _belong(dataset, starts, in_part, mixed.starts, mixed.subjects)
    is_added &= ~is_within(mixed.starts, starts[~in_part], windows.size - 1)
    positions, unseen = known_positions(mixed.classes, dataset.target.classes)
    classes = dataset.target.classes + unseen
    labels = np.append(dataset.labels(rows), positions[mixed.labels[is_added]])
    added = Features(dataset.features.columns, mixed.values[:, is_added])
    is_right = labels == np.vstack([model.outputs(dataset.features, rows), model.outputs(added)]).argmax(axis=1)
    recall = {classes[label]: float(is_right[labels == label].mean()) for label in np.unique(labels)}
    is_own = _belong(dataset, starts, in_part, mixed.episodes.starts, mixed.episodes.subjects)
    return {
        "rows": len(labels),
        "mixed_rows": len(labels) - len(pure_rows(dataset, rows)),
        "accuracy": float(is_right.mean()),
        "balanced_accuracy": float(np.mean(list(recall.values()))),
        "recall_by_class": recall,
        "episodes": _episodes(mixed, is_own),
        "episodes_without_pure_window": _episodes(mixed, is_own & ~mixed.episodes.has_pure_window),
    }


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
