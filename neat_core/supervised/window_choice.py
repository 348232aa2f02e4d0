"""How well windows of each size would do, by random features and a ridge regression."""

from collections.abc import Sequence

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.encoding import Encoding
from neat_core.data.splitting import split
from neat_core.errors import InputError
from neat_core.evaluation.baselines import sample
from neat_core.evaluation.scores import Scores, scores
from neat_core.evaluator import ThreadEvaluator
from neat_core.settings.schema import Settings
from neat_core.supervised.feature_search import evolve_features
from neat_core.supervised.preparation import validation_weights

SIZES = 8, 16, 32, 64, 128, 256, 512, 1024, 2048
TOLERANCE = 0.01  # a smaller window answers sooner and needs less memory, which is worth this much
FEWEST_WINDOWS = 20  # in training and in validation
MOST_WINDOWS = 4096


def validation_scores(datasets: Sequence[Dataset], settings: Settings) -> dict[int, float]:
    """By size. A class that a size has no window of counts as always wrong."""
    unfolded = settings.changed({"data": {"folds": 1}}).data
    splits = [split(dataset, unfolded, settings.seed) for dataset in datasets]
    tested = _samples_in(datasets, [parts.test for parts in splits])  # under any size, since one of them will be
    quick = settings.changed({"features": {"rounds": 1}})
    found = {}
    with ThreadEvaluator() as evaluator:
        for dataset, parts in zip(datasets, splits, strict=True):
            train, validation = (_untested(dataset, rows, tested, settings.seed) for rows in parts[:2])
            if min(len(train), len(validation)) >= FEWEST_WINDOWS and dataset.recipe.windows:
                ready = dataset if dataset.signal is None else evolve_features(dataset, train, quick, evaluator)
                found[dataset.recipe.windows.size] = _score(ready, train, validation, settings)
    if not found:
        raise InputError("There are too few validation windows to choose their size by. Set data.windows.size.")
    if datasets[0].target.kind == "values":
        return {size: score["r2"] or 0.0 for size, score in found.items()}
    classes = max(len(score["recall_by_class"]) for score in found.values())
    return {size: sum(score["recall_by_class"].values()) / classes for size, score in found.items()}


def best_size(scores_by_size: dict[int, float]) -> int:
    return min(size for size, score in scores_by_size.items() if score >= max(scores_by_size.values()) - TOLERANCE)


def _spans(dataset: Dataset, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    assert dataset.window_starts is not None and dataset.recipe.windows
    return dataset.window_starts[rows], dataset.window_starts[rows] + dataset.recipe.windows.size


def _samples_in(datasets: Sequence[Dataset], rows: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The windows' starts and their ends, each sorted."""
    starts, ends = zip(*map(_spans, datasets, rows, strict=True), strict=True)
    return np.sort(np.concatenate(starts)), np.sort(np.concatenate(ends))


def _untested(dataset: Dataset, rows: np.ndarray, tested: tuple[np.ndarray, np.ndarray], seed: int) -> np.ndarray:
    starts, ends = _spans(dataset, rows)
    is_clear = tested[0].searchsorted(ends) == tested[1].searchsorted(starts, side="right")
    return sample(rows[is_clear], MOST_WINDOWS, seed)


def _score(dataset: Dataset, train: np.ndarray, validation: np.ndarray, settings: Settings) -> Scores:
    from sklearn.linear_model import Ridge

    encoding = Encoding.fit(dataset.features, train, "standard")
    known, unknown = (encoding.apply(dataset.features, rows).T.astype(np.float64) for rows in (train, validation))
    truth = dataset.targets[train]
    if dataset.target.kind == "label":
        truth = np.eye(len(dataset.target.classes))[truth]
    ridge = Ridge(0.02 * len(train)).fit(known, truth, validation_weights(dataset, train, settings.data))
    return scores(dataset, validation, ridge.predict(unknown).reshape(len(validation), -1))
