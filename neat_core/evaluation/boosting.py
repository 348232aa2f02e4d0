"""scikit-learn's histogram gradient boosting, arranged to do well in seconds on a table of any shape."""

from typing import Self

import numpy as np
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.multioutput import MultiOutputRegressor

MAX_TREES = 3000
MAX_TREE_WORK = 100_000  # trees × inputs
FEWEST_INPUTS = 64  # a wide table gives up rounds rather than go below this
BINS = 255


class Boosting:
    def __init__(self, is_regression: bool, seed: int) -> None:
        self._is_regression = is_regression
        self._seed = seed

    def fit(self, rows: np.ndarray, truth: np.ndarray) -> Self:
        self.classes_ = np.arange(truth.shape[1]) if self._is_regression else np.unique(truth)
        trees_a_round = 1 if len(self.classes_) == 2 and not self._is_regression else len(self.classes_)
        self._inputs = self._best_inputs(rows, truth, max(MAX_TREE_WORK // (100 * trees_a_round), FEWEST_INPUTS))
        self._edges = [_bin_edges(rows[:, index]) for index in self._inputs]
        rounds = int(np.clip(min(MAX_TREES, MAX_TREE_WORK // len(self._inputs)) // trees_a_round, 1, 100))
        options = {
            "max_iter": rounds,
            "learning_rate": min(10 / rounds, 0.5),  # fewer rounds take longer steps
            "l2_regularization": 1.0,  # without it, those steps diverge where classes are many
            "min_samples_leaf": int(np.clip(len(rows) // (4 * max(trees_a_round, 2)), 1, 20)),
            "early_stopping": False,  # it would need two rows of every class
            "random_state": self._seed,
        }
        if self._is_regression:
            self._trees = MultiOutputRegressor(HistGradientBoostingRegressor(**options))
        else:
            self._trees = HistGradientBoostingClassifier(class_weight="balanced", **options)
        self._trees.fit(self._binned(rows), truth)
        return self

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self._trees.predict(self._binned(rows))

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return self._trees.predict_proba(self._binned(rows))

    def _best_inputs(self, rows: np.ndarray, truth: np.ndarray, most: int) -> np.ndarray:
        if rows.shape[1] <= most:
            return np.arange(rows.shape[1])
        options = {"max_features": "sqrt", "max_leaf_nodes": 256, "random_state": self._seed}
        if self._is_regression:
            forest = ExtraTreesRegressor(**options).fit(rows, truth[:, 0] if truth.shape[1] == 1 else truth)
        else:
            forest = ExtraTreesClassifier(class_weight="balanced", **options).fit(rows, truth)
        return np.sort(np.argsort(-forest.feature_importances_, kind="stable")[:most])

    def _binned(self, rows: np.ndarray) -> np.ndarray:
        """scikit-learn would do this itself, but with weighted classes it takes a hundred times as long."""
        columns = zip(self._inputs, self._edges, strict=True)
        return np.stack([edges.searchsorted(rows[:, index]) for index, edges in columns], axis=1)


def _bin_edges(values: np.ndarray) -> np.ndarray:
    distinct = np.unique(values)
    if len(distinct) <= BINS:
        return (distinct[:-1] + distinct[1:]) / 2
    return np.quantile(values, np.arange(1, BINS) / BINS)
