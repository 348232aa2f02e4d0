"""NEAT as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from neat_core.data.dataset import MANY_NUMERIC_CLASSES, MAX_CLASSES, Dataset, Target
from neat_core.data.stacked import sorted_codes
from neat_core.errors import InputError
from neat_core.estimators.base import NEATEstimator
from neat_core.estimators.inputs import encode, names_of, target_names
from neat_core.evaluator import Evaluator
from neat_core.model.model import Model
from neat_core.names import Names, listed


class NEATClassifier(ClassifierMixin, NEATEstimator):
    """Evolves a small neural network that tells classes apart. A parameter left at None has the preset's value.

    Args:
        population, generations, seconds: the size of the search. The first limit reached ends it.
        max_connections: a cap on the model's weights, over all members of an ensemble.
        max_features, max_channels: caps for the features that are evolved if X is cases × channels × time.
        ensemble: how many networks to average.
        class_weight: None counts all rows alike, "balanced" all classes and groups, and a dict weights each class.
        validation_share: the share of the groups, or else of the rows, that chooses the champion.
        preset: "default", "workwear", "shm" or "classic".
        settings: any other setting of a job file, such as `{"training.steps": 100}`.
        start_from: a `Model`, model file or run folder to adapt. Its classes and preprocessing are kept.
        n_jobs: threads; -1 is one a core. The model does not depend on it.
        random_state: the seed.
        evaluator: a `RayEvaluator` to work on instead of threads. It is left open.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        model_: the `Model`, which is all that prediction needs.
        front_: the best model of each size, with its validation loss and score.
        history_, n_generations_, stop_reason_: the metrics of each generation, their count, and why it ended.
    """

    def __init__(
        self,
        *,
        population: int | None = None,
        generations: int | None = None,
        seconds: float | None = None,
        max_connections: int | None = None,
        max_features: int | None = None,
        max_channels: int | None = None,
        ensemble: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        validation_share: float | None = None,
        preset: str = "default",
        settings: Mapping[str, Any] | None = None,
        start_from: Model | str | Path | None = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        evaluator: Evaluator | None = None,
    ) -> None:
        super().__init__(
            population=population, generations=generations, seconds=seconds, max_connections=max_connections,
            max_features=max_features, max_channels=max_channels,
            ensemble=ensemble, validation_share=validation_share, preset=preset, settings=settings,
            start_from=start_from, n_jobs=n_jobs, random_state=random_state, evaluator=evaluator,
        )  # fmt: skip
        self.class_weight = class_weight

    def predict_proba(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        return outputs if (np.diff(self._places) > 0).all() else outputs[:, self._places]

    def predict(self, X: Any) -> np.ndarray:
        """It answers every row, however novel, and each by itself."""
        probabilities = self.predict_proba(X)
        classes = tuple(self.model_.target.classes[place] for place in self._places)
        return self.classes_[self.model_.decision.choices(probabilities, classes)]

    def _read_target(self, y: Any) -> tuple[Target, np.ndarray]:
        labels = column_or_1d(y, warn=True)
        if labels.dtype.kind == "f":
            assert_all_finite(labels, input_name="y")
        encoded = encode(labels, "y")
        self.classes_ = np.array(encoded.dictionary.to_pylist(), labels.dtype)
        _check_classes(self.classes_)
        codes, classes = sorted_codes(encoded.indices.to_numpy(), names_of(self.classes_))
        return Target("label", target_names(y, 1), classes), codes

    def _row_weights(self, dataset: Dataset, sample_weight: np.ndarray | None) -> np.ndarray | None:
        if not isinstance(self.class_weight, Mapping):
            return sample_weight
        labels = dict(zip(names_of(self.classes_), self.classes_.tolist(), strict=True))
        unknown = self.class_weight.keys() - set(labels.values())
        if unknown and len(self.class_weight) - len(unknown) < len(labels):  # else a fold merely lacks a class
            raise InputError(f"class_weight names {listed(map(repr, unknown))}, but y has {listed(labels)}.")
        weights = np.array([self.class_weight.get(labels[name], 1) for name in dataset.target.classes], np.float64)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("The weights in class_weight must be finite, and not negative.")
        return weights[dataset.targets] * (1 if sample_weight is None else sample_weight)

    def _balance(self) -> str | None:
        if isinstance(self.class_weight, Mapping | None):
            return super()._balance()
        if self.class_weight != "balanced":
            raise InputError(f"class_weight must be None, 'balanced' or a dict, not {self.class_weight!r}.")
        return "weights"

    def _adapted(self, dataset: Dataset, start: Model | None) -> Dataset:
        """Also sort `classes_`, add those that only the saved model has, and find each among the model's outputs."""
        if start is None and dataset.targets.min() == dataset.targets.max():
            raise InputError("y has only one class, not counting rows of weight zero. Training needs two or more.")
        dataset = super()._adapted(dataset, start)
        known = dataset.target.classes
        labels = dict(zip(map(Names(known).find, names_of(self.classes_)), self.classes_.tolist(), strict=True))
        kind = self.classes_.dtype
        try:
            ordered = np.array(
                [labels[name] if name in labels else _parsed(name, self.classes_) for name in known],
                None if kind.kind in "US" else kind,
            )
        except pa.ArrowException as error:
            raise InputError(f"The model to start from has the classes {listed(known)}. Give y as text.") from error
        self._places = ordered.argsort()
        self.classes_ = ordered[self._places]
        return dataset


def _check_classes(classes: np.ndarray) -> None:
    check_classification_targets(np.tile(classes, 3))  # labels that never repeat would draw a warning
    found = f"y holds {len(classes):,} different values"
    advice = "To predict a number, use NEATRegressor."
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{found}, and the limit is {MAX_CLASSES:,} classes. {advice}")
    if classes.dtype.kind in "iuf" and len(classes) > MANY_NUMERIC_CLASSES:
        warnings.warn(f"{found}, which are taken as classes. {advice}", stacklevel=4)


def _parsed(name: str, like: np.ndarray) -> Any:
    return pa.scalar(name).cast(pa.array(like.tolist()).type).as_py()
