"""The usual models on the run's own split, so that the user can see whether evolution paid."""

import threading
import time
from typing import Any

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.encoding import Encoding
from neat_core.data.splitting import Split
from neat_core.evaluation.every_window import pure_rows
from neat_core.evaluation.scores import Scores, scores

# These bound the time whatever the table's size.
MAX_FIT_ROWS = 20_000
MAX_FIT_WORK = 20_000_000  # rows × inputs × outputs
MAX_SCORED_ROWS = 50_000
MAX_SCORED_CELLS = 20_000_000

_ONE_AT_A_TIME = threading.Lock()  # scikit-learn's imports, warning filters and thread limits belong to the process


def score_baselines(dataset: Dataset, split: Split, seed: int) -> dict[str, Scores]:
    """Scores on the test rows, or without any on the validation rows, after a fit on the rows before them."""
    with _ONE_AT_A_TIME:
        return _score_baselines(dataset, split, seed)


def baselines_task(dataset: Dataset, split: Split, seed: int) -> tuple[None, dict[str, Scores]]:
    """For `Evaluator.submit`."""
    return None, score_baselines(dataset, split, seed)


def _score_baselines(dataset: Dataset, split: Split, seed: int) -> dict[str, Scores]:
    from threadpoolctl import threadpool_limits

    seen, scored = (
        (np.r_[split.train, split.validation], split.test) if len(split.test) else (split.train, split.validation)
    )
    seen = _sample_by_class(dataset, seen, MAX_FIT_ROWS, seed)
    encoding = Encoding.fit(dataset.features, seen, "standard")
    width = len(encoding.inputs)
    outputs = dataset.target.outputs
    seen = _sample_by_class(dataset, seen, MAX_FIT_WORK // (width * outputs), seed)
    scored = sample(pure_if_any(dataset, scored), min(MAX_SCORED_ROWS, MAX_SCORED_CELLS // width), seed)
    known, unknown = (encoding.apply(dataset.features, rows).T.astype(np.float64) for rows in (seen, scored))

    results = {}
    for name, estimator in _estimators(dataset, seed % 2**32).items():
        began = time.perf_counter()
        with threadpool_limits(1):  # OpenMP's and BLAS's threads spin, which takes minutes on a busy machine
            predicted = _fit_and_predict(estimator, dataset, seen, known, unknown)
        seconds = time.perf_counter() - began
        results[name] = scores(dataset, scored, predicted) | Scores(fitted_rows=len(seen), seconds=seconds)
    return results


def pure_if_any(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    pure = pure_rows(dataset, rows)
    return pure if len(pure) else rows


def sample(rows: np.ndarray, limit: int, seed: int) -> np.ndarray:
    return rows if len(rows) <= limit else np.sort(np.random.default_rng(seed).choice(rows, limit, replace=False))


def _sample_by_class(dataset: Dataset, rows: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """An equal quota a class, so that a rare one keeps its rows."""
    if len(rows) <= limit:
        return rows
    labels = dataset.labels(rows)
    present = np.flatnonzero(np.bincount(labels))
    return np.concatenate([sample(rows[labels == label], max(limit // len(present), 2), seed) for label in present])


def _estimators(dataset: Dataset, seed: int) -> dict[str, Any]:
    from sklearn.linear_model import LogisticRegression, Ridge

    from neat_core.evaluation.boosting import Boosting

    if dataset.target.kind == "values":
        return {"linear_regression": Ridge(), "gradient_boosting": Boosting(is_regression=True, seed=seed)}
    return {
        "logistic_regression": LogisticRegression(class_weight="balanced", max_iter=300, tol=1e-3),
        "gradient_boosting": Boosting(is_regression=False, seed=seed),
    }


def _fit_and_predict(
    estimator: Any, dataset: Dataset, seen: np.ndarray, known: np.ndarray, unknown: np.ndarray
) -> np.ndarray:
    if dataset.target.kind == "values":
        return estimator.fit(known, dataset.targets[seen]).predict(unknown).reshape(len(unknown), -1)
    estimator.fit(known, dataset.labels(seen))
    probabilities = np.zeros((len(unknown), len(dataset.target.classes)), np.float32)
    probabilities[:, estimator.classes_] = estimator.predict_proba(unknown)
    return probabilities
