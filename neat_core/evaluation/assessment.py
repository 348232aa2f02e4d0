"""A finished model on each part of its run's split."""

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluation.baselines import pure_if_any, sample
from neat_core.evaluation.every_window import EveryWindow, every_window
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.importance import Importances, importances
from neat_core.evaluation.intervals import ScoreInterval, score_interval
from neat_core.evaluation.scores import Part, Scores, scores
from neat_core.model.model import Model

MAX_SEEN_ROWS = 200_000  # scores on rows that the run has seen are only a guide, so a sample will do


class Assessment(Importances):
    scored_on: Part
    scores: dict[Part, Scores]
    interval: ScoreInterval | None
    every_window: EveryWindow | None


def assess(dataset: Dataset, split: Split, model: Model, before_refit: Model, seed: int) -> Assessment:
    """The refit learns the validation rows, so those are for the champion from before it."""
    models: dict[Part, Model] = {"train": model, "validation": before_refit, "test": model}
    parts = scored_rows(dataset, split, seed)
    outputs = {part: models[part].outputs(dataset.features, rows) for part, rows in parts.items()}
    headline = list(parts)[-1]
    # Validation rows come first, because people choose columns by their importance.
    unlearned = next((part for part in parts if part != "train"), None)
    pieces = [HeldOut(models[unlearned], dataset, parts[unlearned])] if unlearned else []
    return {
        "scored_on": headline,
        "scores": {part: scores(dataset, rows, outputs[part]) for part, rows in parts.items()},
        "interval": score_interval(dataset, parts[headline], outputs[headline]),
        "every_window": every_window([HeldOut(models[headline], dataset, getattr(split, headline))]),
        **importances(pieces, model, seed),
    }


def scored_rows(dataset: Dataset, split: Split, seed: int) -> dict[Part, np.ndarray]:
    """Of each part that has any. Training may have used windows of two labels, but these scores do not."""
    parts: dict[Part, np.ndarray] = {
        "train": sample(split.train, MAX_SEEN_ROWS, seed),
        "validation": sample(split.validation, MAX_SEEN_ROWS, seed),
        "test": split.test,
    }
    return {part: pure_if_any(dataset, rows) for part, rows in parts.items() if len(rows)}


def scores_on(model: Model, dataset: Dataset, rows: np.ndarray) -> Scores:
    return scores(dataset, rows, model.outputs(dataset.features, rows))
