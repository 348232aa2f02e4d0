"""The usual models on the run's own split, so that the user can see whether evolution paid."""

import threading
import time
from typing import Any, NamedTuple

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.encoding import Encoding
from neat_core.data.splitting import Split
from neat_core.evaluation.differences import UnitScores, unit_scores
from neat_core.evaluation.every_window import pure_rows
from neat_core.evaluation.scores import Scores, scores

# These bound the time whatever the table's size.
MAX_FIT_ROWS = 20_000
MAX_FIT_WORK = 20_000_000  # rows × inputs × outputs
MAX_SCORED_ROWS = 50_000
MAX_SCORED_CELLS = 20_000_000

_ONE_AT_A_TIME = threading.Lock()  # scikit-learn's imports, warning filters and thread limits belong to the process


class Baseline(NamedTuple):
    scores: Scores
    rows: np.ndarray  # those that it was scored on, ascending
    unit_scores: UnitScores | None


class _Fit(NamedTuple):
    scored: np.ndarray
    outputs: np.ndarray
    fitted_rows: int
    seconds: float


def score_baselines(dataset: Dataset, split: Split, seed: int) -> dict[str, Baseline]:
    """On the test rows, or else in the folds, or else on the validation rows. Each fit has all the other rows."""
    if len(split.test):
        pairs = [(split.learned, split.test)]
    else:
        pairs = [(fold.learned, fold.test) for fold in split.folds] or [(split.train, split.validation)]
    width = dataset.features.inputs
    scored = pure_if_any(dataset, np.sort(np.concatenate([unseen for _, unseen in pairs])))
    scored = sample(scored, min(MAX_SCORED_ROWS, MAX_SCORED_CELLS // width), seed)
    pairs = [(seen, own) for seen, unseen in pairs if len(own := np.intersect1d(unseen, scored))]
    with _ONE_AT_A_TIME:
        fits = [_fit_all(dataset, seen, own, seed) for seen, own in pairs]
    return {name: _pooled(dataset, [fit[name] for fit in fits]) for name in fits[0]}


def baselines_task(dataset: Dataset, split: Split, seed: int) -> tuple[None, dict[str, Baseline]]:
    """For `Evaluator.submit`."""
    return None, score_baselines(dataset, split, seed)


def _fit_all(dataset: Dataset, seen: np.ndarray, scored: np.ndarray, seed: int) -> dict[str, _Fit]:
    from threadpoolctl import threadpool_limits

    seen = _sample_by_class(dataset, seen, MAX_FIT_ROWS, seed)
    encoding = Encoding.fit(dataset.features, seen, "standard")
    seen = _sample_by_class(dataset, seen, MAX_FIT_WORK // (len(encoding.inputs) * dataset.target.outputs), seed)
    known, unknown = (encoding.apply(dataset.features, rows).T.astype(np.float64) for rows in (seen, scored))

    fits = {}
    for name, estimator in _estimators(dataset, seed % 2**32).items():
        began = time.perf_counter()
        with threadpool_limits(1):  # OpenMP's and BLAS's threads spin, which takes minutes on a busy machine
            predicted = _fit_and_predict(estimator, dataset, seen, known, unknown)
        fits[name] = _Fit(scored, predicted, len(seen), time.perf_counter() - began)
    return fits


def _pooled(dataset: Dataset, fits: list[_Fit]) -> Baseline:
    rows = np.concatenate([fit.scored for fit in fits])
    order = rows.argsort()
    rows, outputs = rows[order], np.vstack([fit.outputs for fit in fits])[order]
    cost = Scores(fitted_rows=max(fit.fitted_rows for fit in fits), seconds=sum(fit.seconds for fit in fits))
    return Baseline(scores(dataset, rows, outputs) | cost, rows, unit_scores(dataset, rows, outputs))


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
    labels = dataset.labels(seen)
    present = np.unique(labels)
    probabilities = np.zeros((len(unknown), len(dataset.target.classes)), np.float32)
    probabilities[:, present] = estimator.fit(known, labels).predict_proba(unknown) if len(present) > 1 else 1
    return probabilities
