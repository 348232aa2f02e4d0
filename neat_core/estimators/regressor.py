"""NEAT as a scikit-learn regressor."""

from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array

from neat_core.data.dataset import Dataset, Target
from neat_core.data.precision import needs_double
from neat_core.estimators.base import NEATEstimator
from neat_core.estimators.inputs import target_names
from neat_core.model.model import Model
from neat_core.names import Names


class NEATRegressor(MultiOutputMixin, RegressorMixin, NEATEstimator):
    """Evolves a small neural network that predicts one number or several.

    Its parameters and attributes are those of `NEATClassifier`, without `class_weight` and `classes_`.
    """

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)[:, self._places].astype(np.float64)
        return outputs[:, 0] if self._is_flat else outputs

    def _read_target(self, y: Any) -> tuple[Target, np.ndarray]:
        exact = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y", estimator=self)
        self._is_flat = exact.ndim == 1
        exact = exact.reshape(len(exact), -1)
        values = check_array(exact, dtype=np.float32, order="C", input_name="y")
        if any(map(needs_double, exact.T)):
            values = np.ascontiguousarray(exact)
        return Target("values", target_names(y, values.shape[1])), values

    def _adapted(self, dataset: Dataset, start: Model | None) -> Dataset:
        """A saved model keeps its order of targets, and `predict` answers in that of y."""
        adapted = super()._adapted(dataset, start)
        known = adapted.target.columns
        self._places = [known.index(str(name)) for name in map(Names(known).find, dataset.target.columns)]
        return adapted
