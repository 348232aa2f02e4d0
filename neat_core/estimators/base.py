"""What the classifier and the regressor share: parameters, and the run from a dataset to a model."""

import copy
import numbers
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from neat_core.data.cases import is_cases
from neat_core.data.dataset import Dataset, Features, Target
from neat_core.data.observed import Observed
from neat_core.data.reading import Recipe
from neat_core.data.splitting import split
from neat_core.errors import InputError
from neat_core.estimators.cases import Cases
from neat_core.estimators.inputs import observed_in, subjects_of, take_groups, training_features, weights_of
from neat_core.estimators.settings import EstimatorSettings
from neat_core.evaluator import Evaluator, ThreadEvaluator
from neat_core.machine import usable_cores
from neat_core.model.model import Model
from neat_core.settings.arguments import resolve
from neat_core.supervised.adaptation import in_terms_of
from neat_core.supervised.folds import open_search

_LEAST_WEIGHT = 1e-30  # as a share of the largest; scaling up less would overflow a float32


class NEATEstimator(BaseEstimator):
    # Asked for by default: without the groups, the champion is chosen on rows of subjects that it trained on.
    __metadata_request__fit: ClassVar = {"groups": True}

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
        validation_share: float | None = None,
        preset: str = "default",
        settings: Mapping[str, Any] | None = None,
        start_from: Model | str | Path | None = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        evaluator: Evaluator | None = None,
    ) -> None:
        self.population = population
        self.generations = generations
        self.seconds = seconds
        self.max_connections = max_connections
        self.max_features = max_features
        self.max_channels = max_channels
        self.ensemble = ensemble
        self.validation_share = validation_share
        self.preset = preset
        self.settings = settings
        self.start_from = start_from
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.evaluator = evaluator

    def fit(self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None) -> Self:
        """`groups` names each row's subject. The folds and their validation parts are then of whole subjects."""
        settings = self._settings()
        start = self._start()
        if start and settings.data.folds > 1:
            raise InputError("start_from adapts one network, so data.folds must be 1.")
        self.__dict__.pop("model_", None)  # a fit that fails must not leave the old model with the new classes
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        target, targets = self._read_target(y)
        data = settings.data
        if start:
            data = data.model_copy(update={"missing": tuple(dict.fromkeys(start.recipe.missing + data.missing))})
        is_double = targets.dtype == np.float64 or (start and start.recipe.double)
        double = True if is_double else None
        if cases := Cases(X, data.missing, start, double) if is_cases(X) else None:
            features, names = cases.statistics(), cases.names
            self.n_features_in_ = len(names)
            self.__dict__.pop("feature_names_in_", None)
        else:
            features, names = training_features(self, X, data, start, double)
            features, found = take_groups(features, start.encoding.columns if start else ())
            groups = found if groups is None else groups
        check_consistent_length(features.values.T, targets, groups)
        if sample_weight is not None:
            sample_weight = weights_of(sample_weight, len(targets))
        recipe = Recipe(missing=data.missing, double=features.is_double)
        dataset = Dataset(features, target, targets, *subjects_of(groups), recipe=recipe)
        dataset = cases.added_to(dataset) if cases else dataset
        dataset = self._adapted(_weighted(dataset, self._row_weights(dataset, sample_weight)), start)

        parts = split(dataset, settings.data, settings.seed)
        with nullcontext(self.evaluator) if self.evaluator else ThreadEvaluator(self._threads()) as evaluator:
            search = open_search(dataset, parts, settings, evaluator, start=start)
            history = list(search.run())
            outcome = search.finish()
        self.model_, self.front_ = outcome.model, outcome.front
        self.history_ = history
        self.n_generations_ = search.generation
        self.stop_reason_ = search.stop_reason
        self._names = names
        return self

    def novelty(self, X: Any) -> np.ndarray:
        """From 0 to 1 for each row. Above a half it is unlike the training rows, though `predict` still answers."""
        observed = self._observed(X, for_novelty=True)
        if self.model_.novelty is None:
            raise InputError("This model has no limits, since the one that it started from had none.")
        return self.model_.novelty.of(observed.extremes)

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model file that the command line reads."""
        check_is_fitted(self)
        self.model_.save(path, force=force)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        tags.non_deterministic = self.seconds is not None
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A connection to a cluster cannot be stored, and prediction does not need it."""
        return super().__getstate__() | {"evaluator": None}

    def __sklearn_clone__(self) -> Self:
        """Clones share the evaluator."""
        return BaseEstimator.__sklearn_clone__(copy.copy(self)).set_params(evaluator=self.evaluator)

    def _outputs(self, X: Any) -> np.ndarray:
        features = self._observed(X, for_novelty=False).features
        return self.model_.outputs(features)

    def _observed(self, X: Any, for_novelty: bool) -> Observed:
        check_is_fitted(self)
        if is_cases(X) and self.model_.recipe.windows:
            return self.model_.observe(X, for_novelty).observed
        if self.model_.recipe.windows:
            raise InputError("This estimator was fitted on windows, so X must be an array of cases × channels × time.")
        return observed_in(self, X, self._names, self.model_)

    def _read_target(self, y: Any) -> tuple[Target, np.ndarray]:
        raise NotImplementedError

    def _row_weights(self, dataset: Dataset, sample_weight: np.ndarray | None) -> np.ndarray | None:
        return sample_weight

    def _balance(self) -> str | None:
        """scikit-learn counts every row alike unless told otherwise. A published preset keeps its own way."""
        return "none" if self.preset == "default" else None

    def _adapted(self, dataset: Dataset, start: Model | None) -> Dataset:
        return in_terms_of(start, dataset) if start else dataset

    def _settings(self) -> EstimatorSettings:
        seed = self.random_state
        arguments = {
            "preset": self.preset,
            "seed": seed if isinstance(seed, numbers.Integral) else check_random_state(seed).randint(2**31),
            "data.test_share": 0,
            "data.folds": 1 if self.start_from else None,
            "data.validation_share": self.validation_share,
            "data.balance": self._balance(),
            "evolution.population": self.population,
            "evolution.generations": self.generations,
            "evolution.seconds": self.seconds,
            "model.max_connections": self.max_connections,
            "model.max_features": self.max_features,
            "model.max_channels": self.max_channels,
            "model.ensemble": self.ensemble,
        }
        settings = cast(EstimatorSettings, resolve(EstimatorSettings, arguments, self.settings))
        if settings.data.test_share or settings.data.test_subjects:
            raise InputError("An estimator has no test part. Hold rows out with scikit-learn's splitters instead.")
        return settings

    def _start(self) -> Model | None:
        if isinstance(self.start_from, Model | None):
            return self.start_from
        if not isinstance(self.start_from, str | Path):
            raise InputError("start_from must be a path or a Model, such as a fitted estimator's model_.")
        return Model.load(self.start_from)

    def _threads(self) -> int:
        count = 1 if self.n_jobs is None else self.n_jobs
        if not isinstance(count, numbers.Integral) or count == 0:
            raise InputError(f"n_jobs must be a number of threads, or -1 for one a core, not {count!r}.")
        return int(count) if count > 0 else max(usable_cores() + 1 + int(count), 1)


def _weighted(dataset: Dataset, weights: np.ndarray | None) -> Dataset:
    """A row of weight zero is left out, so that it shapes neither the scaling nor the split."""
    if weights is None:
        return dataset
    if not weights.any():
        raise InputError("Every row has a weight of zero.")
    weights = (weights / weights.max()).astype(np.float32)
    weights[weights < _LEAST_WEIGHT] = 0
    if weights.all():
        return replace(dataset, weights=weights)
    rows = np.flatnonzero(weights)
    subjects = None if dataset.subjects is None else dataset.subjects[rows]
    features = Features(dataset.features.columns, dataset.features.values.take(rows, axis=1))
    starts = None if dataset.window_starts is None else dataset.window_starts[rows]
    dataset = replace(dataset, features=features, targets=dataset.targets[rows], window_starts=starts)
    extremes = dataset.extremes.take(rows) if dataset.extremes else None
    return replace(dataset, subjects=subjects, weights=weights[rows], extremes=extremes)
