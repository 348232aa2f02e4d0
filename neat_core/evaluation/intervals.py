"""95% intervals for scores."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset

_Z = 1.959964


class Interval(NamedTuple):
    low: float
    high: float


class ScoreInterval(TypedDict):
    low: float
    high: float
    over: str  # subjects or rows


def mean_interval(values: Sequence[float] | np.ndarray) -> Interval | None:
    """Student's interval for the mean of independent values, such as a score for each subject."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return None
    mean = np.mean(values)
    margin = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values))
    return Interval(float(mean - margin), float(mean + margin))


def score_interval(dataset: Dataset, rows: np.ndarray, outputs: np.ndarray) -> ScoreInterval | None:
    """For the balanced accuracy, or R², of all `rows`.

    A subject's rows are alike, so their effects on the score are added up and count as one observation.
    The interval over subjects is never narrower than the one over rows.
    """
    is_regression = dataset.target.kind == "values"
    if is_regression:
        score, effects = _r2_effects(dataset.targets[rows].astype(np.float64), outputs)
        over_rows = mean_interval(score + effects * len(rows))
    else:
        labels = dataset.labels(rows)
        score, effects = _recall_effects(labels, outputs.argmax(axis=1) == labels)
        over_rows = _wilson(score, np.bincount(labels))
    if over_rows is None:
        return None
    over = "rows"
    low, high = over_rows
    if dataset.subjects is not None and _shares_a_class(dataset.subjects[rows], dataset.labels(rows)):
        subjects = dataset.subjects[rows]
        sums = np.bincount(subjects, effects)[np.bincount(subjects) > 0]
        if over_subjects := mean_interval(score + sums * len(sums)):
            over = "subjects"
            low = min(low, over_subjects.low)
            high = max(high, over_subjects.high)
    return {"low": low if is_regression else max(low, 0.0), "high": min(high, 1.0), "over": over}


def _shares_a_class(subjects: np.ndarray, labels: np.ndarray) -> bool:
    """Only subjects with a class in common show how far subjects differ."""
    one_subject = np.zeros(labels.max() + 1, subjects.dtype)
    one_subject[labels] = subjects
    return bool((one_subject[labels] != subjects).any())


def _recall_effects(labels: np.ndarray, is_right: np.ndarray) -> tuple[float, np.ndarray]:
    """The balanced accuracy, and how far each row moves it."""
    counts = np.bincount(labels)
    recalls = np.bincount(labels, is_right) / np.maximum(counts, 1)
    classes = np.count_nonzero(counts)
    return recalls.sum() / classes, (is_right - recalls[labels]) / (classes * counts[labels])


def _r2_effects(truth: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
    misses, spreads = np.square(outputs - truth), np.square(truth - truth.mean(axis=0))
    varies = spreads.any(axis=0)  # a constant target scores 0 or 1, whatever the rows
    totals = np.where(varies, spreads.sum(axis=0), np.inf)
    unexplained = np.where(varies, misses.sum(axis=0) / totals, misses.any(axis=0))
    return 1 - unexplained.mean(), ((unexplained * spreads - misses) / totals).mean(axis=1)


def _wilson(share: float, rows_by_class: np.ndarray) -> Interval:
    """Unlike Student's, it keeps a width at a perfect score. A rare class counts for as much as in the score."""
    present = rows_by_class[rows_by_class > 0]
    count = len(present) ** 2 / (1 / present).sum()
    middle, margin = share + _Z**2 / (2 * count), _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    return Interval(*(float(end / (1 + _Z**2 / count)) for end in (middle - margin, middle + margin)))
