"""Models with rows that they have not learned: one for each fold, or a single one for a test or validation part."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.model.model import Model


class HeldOut(NamedTuple):
    model: Model
    dataset: Dataset  # with that model's features. Those of a run's folds differ in nothing else
    rows: np.ndarray  # ascending; they may include windows of two labels


def only_rows(pieces: Sequence[HeldOut], rows: np.ndarray) -> list[HeldOut]:
    """The pieces that have some of these rows, without their others."""
    narrowed = (piece._replace(rows=piece.rows[np.isin(piece.rows, rows)]) for piece in pieces)
    return [piece for piece in narrowed if len(piece.rows)]


def pooled_outputs(pieces: Sequence[HeldOut]) -> tuple[np.ndarray, np.ndarray]:
    """All their rows, ascending, and for each the outputs of the model that has not learned it."""
    rows = np.concatenate([piece.rows for piece in pieces])
    outputs = np.vstack([piece.model.outputs(piece.dataset.features, piece.rows) for piece in pieces])
    order = rows.argsort()
    return rows[order], outputs[order]
