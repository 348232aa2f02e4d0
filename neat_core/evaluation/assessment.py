"""A finished model on each part of its run's split."""

from typing import TypedDict

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluation.baselines import sample
from neat_core.evaluation.importance import input_importance
from neat_core.evaluation.intervals import ScoreInterval, score_interval
from neat_core.evaluation.scores import Part, Scores, scores
from neat_core.model.model import Model

MAX_SEEN_ROWS = 200_000  # scores on rows that the run has seen are only a guide, so a sample will do


class Assessment(TypedDict):
    scored_on: Part
    scores: dict[Part, Scores]
    interval: ScoreInterval | None
    importance: dict[str, float]


def assess(dataset: Dataset, split: Split, model: Model, before_refit: Model, seed: int) -> Assessment:
    parts: dict[Part, tuple[Model, np.ndarray]] = {
        "train": (model, sample(split.train, MAX_SEEN_ROWS, seed)),
        "validation": (before_refit, sample(split.validation, MAX_SEEN_ROWS, seed)),  # the refit learns these rows
        "test": (model, split.test),
    }
    results = {part: (rows, by.outputs(dataset.features, rows)) for part, (by, rows) in parts.items() if len(rows)}
    headline = list(results)[-1]
    probed = split.validation if len(split.validation) else split.train  # people choose columns by their importance
    return {
        "scored_on": headline,
        "scores": {part: scores(dataset, *result) for part, result in results.items()},
        "interval": score_interval(dataset, *results[headline]),
        "importance": input_importance(model, dataset, probed, seed),
    }
