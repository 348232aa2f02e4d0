"""A model's answers on some of a dataset's rows, as `predict` would give them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neat_core.data.answers import Answers
from neat_core.data.dataset import Dataset, Features
from neat_core.data.extremes import Extremes
from neat_core.data.observed import Observed
from neat_core.data.recipes import known_positions
from neat_core.evaluation.held_out import HeldOut
from neat_core.model.model import Model


class InOrder(NamedTuple):
    """Some of a dataset's rows among the windows that it keeps aside, in the order of time."""

    observed: Observed
    starts: np.ndarray
    labels: np.ndarray  # positions in `classes`, or -1
    classes: tuple[str, ...]  # the dataset's, and then any that only mixed windows have
    rows: np.ndarray
    places: np.ndarray  # where those are


class Answered(NamedTuple):
    windows: InOrder
    choices: np.ndarray


def observed_rows(dataset: Dataset, rows: np.ndarray) -> Observed:
    observed = Observed(dataset.features, dataset.extremes)
    return observed if len(rows) == len(dataset) and (np.diff(rows) > 0).all() else observed.take(rows)


def answers_on(model: Model, dataset: Dataset, rows: np.ndarray) -> Answers:
    """With a column of outputs for each of the dataset's classes, though the model may know only the first."""
    mixed, starts = dataset.mixed_windows, dataset.window_starts
    if model.decision.smoothing > 1 and mixed and starts is not None:
        windows = in_order(dataset, rows, ~np.isin(mixed.starts, starts[rows]))
        answers = model.answers(windows.observed).take(windows.places)
    else:
        answers = model.answers(observed_rows(dataset, rows))
    if not model.target.classes:
        outputs = answers.outputs
        outputs[answers.is_unknown] = model.target_scale.centers  # so that it explains nothing
        return answers
    unseen = len(dataset.target.classes) - len(model.target.classes)
    return answers._replace(outputs=np.pad(answers.outputs, [(0, 0), (0, unseen)])) if unseen else answers


def pooled_answers(pieces: Sequence[HeldOut]) -> tuple[np.ndarray, Answers]:
    """All their rows, ascending, and for each the answer of the model that has not learned it."""
    rows = np.concatenate([piece.rows for piece in pieces])
    order = rows.argsort()
    return rows[order], Answers.joined([answers_on(*piece) for piece in pieces]).take(order)


def in_order(dataset: Dataset, rows: np.ndarray, is_added: np.ndarray) -> InOrder:
    """`is_added` picks from the dataset's mixed windows. A window that is left out ends a recording."""
    mixed, windows = dataset.mixed_windows, dataset.recipe.windows
    assert mixed and windows and dataset.window_starts is not None and dataset.extremes
    positions, unseen = known_positions(mixed.classes, dataset.target.classes)
    starts = np.append(dataset.window_starts[rows], mixed.starts[is_added])
    labels = np.append(dataset.labels(rows), np.append(positions, -1)[mixed.labels[is_added]])
    values = np.hstack([dataset.features.values[:, rows], mixed.values[:, is_added]])
    extremes = Extremes.joined([dataset.extremes.take(rows), mixed.extremes.take(is_added)])
    order = starts.argsort()
    starts = starts[order]
    begins = mixed.breaks_before(starts, windows.stride)
    observed = Observed(Features(dataset.features.columns, values[:, order]), extremes.take(order), begins)
    return InOrder(observed, starts, labels[order], dataset.target.classes + unseen, rows, order.argsort()[: len(rows)])
