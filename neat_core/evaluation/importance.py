"""Permutation importance: how far the score falls when one column is shuffled."""

import numpy as np

from neat_core.data.dataset import Dataset, Features
from neat_core.evaluation.scores import main_score, scores
from neat_core.model.model import Model

# These bound the time whatever the size of the table and the model.
MAX_WORK = 20_000_000  # columns × rows × the cost of a row
MIN_ROWS, MAX_ROWS = 512, 4096
MAX_COLUMNS = 100


def input_importance(model: Model, dataset: Dataset, rows: np.ndarray, seed: int) -> dict[str, float]:
    """Most important first. Of a very wide model, only the columns with the largest weights are measured."""
    random = np.random.default_rng(seed)
    outputs = len(model.target.classes or model.target.columns)
    row_cost = len(model.encoding.inputs) + model.connections // 20 + outputs + outputs**2 // MIN_ROWS
    names = _heaviest_first(model)[: int(np.clip(MAX_WORK // (row_cost * MIN_ROWS), 1, MAX_COLUMNS))]
    rows = _sample(dataset, rows, int(np.clip(MAX_WORK // (row_cost * len(names)), MIN_ROWS, MAX_ROWS)), random)
    features = Features(dataset.features.columns, np.ascontiguousarray(dataset.features.values[:, rows]))
    sample = Dataset(features, dataset.target, dataset.targets[rows])
    everything = np.arange(len(rows))

    def score() -> float | None:
        return main_score(scores(sample, everything, model.outputs(features)))

    intact = score()
    falls: dict[str, float] = {}
    if intact is None:
        return falls
    cells_of = {column.name: cells for column, cells in zip(features.columns, features.values, strict=True)}
    for name in names:
        original = cells_of[name].copy()
        random.shuffle(cells_of[name])
        falls[name] = intact - (score() or 0)
        cells_of[name][:] = original
    return dict(sorted(falls.items(), key=lambda item: -item[1]))


def _heaviest_first(model: Model) -> list[str]:
    weights = dict.fromkeys((column.name for column in model.used_columns), 0.0)
    for links, _, inputs, _ in model.networks:
        sums = np.bincount(links["source"], np.abs(links["weight"]), inputs)
        for each, weight in zip(model.encoding.inputs, sums, strict=False):
            weights[model.encoding.columns[each.column].name] += weight
    return sorted(weights, key=lambda name: -weights[name])


def _sample(dataset: Dataset, rows: np.ndarray, limit: int, random: np.random.Generator) -> np.ndarray:
    """A class's chance rises with its rarity, since the score weighs all classes alike."""
    if len(rows) <= limit:
        return rows
    labels = dataset.labels(rows)
    waits = random.exponential(np.bincount(labels)[labels])
    return np.sort(rows[np.argpartition(waits, limit)[:limit]])
