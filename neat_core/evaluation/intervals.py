"""95% intervals for scores. docs/report.md gives the method."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from neat_core.data.answers import Answers
from neat_core.data.copies import distinct_share
from neat_core.data.dataset import Dataset
from neat_core.data.labels import places_in_class
from neat_core.evaluation.scores import as_answers
from neat_core.evaluation.tallies import ClassTally, Tally, ValueTally, tally_of

STRETCHES = 10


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


def score_interval(dataset: Dataset, rows: np.ndarray, outputs: Answers | np.ndarray) -> ScoreInterval | None:
    """For the balanced accuracy, or R², of all `rows`. None where that is undefined."""
    answers = as_answers(outputs)
    by_stretch = tally_of(dataset, rows, answers, class_stretches(dataset.labels(rows)))
    by_subject = None if dataset.subjects is None else tally_of(dataset, rows, answers, dataset.subjects[rows])
    if by_stretch.score is None:
        return None
    found = [mean_interval(by_stretch.unit_scores())]
    over = "rows"
    if isinstance(by_stretch, ClassTally):
        found.append(_share_interval(by_stretch.score, by_stretch.rows.sum(axis=0) / _repeats(dataset, rows)))
    if by_subject and (over_subjects := subjects_interval(by_subject)):
        found.append(over_subjects)
        over = "subjects"
    interval = widest(found, lowest=by_stretch.lowest_score)
    return ScoreInterval(low=interval.low, high=interval.high, over=over) if interval else None


def subjects_interval(tally: Tally) -> Interval | None:
    """For a tally whose units are subjects, or groups of them."""
    if tally.score is None:
        return None
    found = [mean_interval(tally.unit_scores())]
    if isinstance(tally, ClassTally):
        found.append(_share_interval(tally.score, _independent_rows(tally)))
    else:
        found.append(_spread_interval(tally))
    return widest(found, tally.lowest_score)


def widest(intervals: Sequence[Interval | None], lowest: float) -> Interval | None:
    """One that covers them all, within the scores that are possible."""
    known = [interval for interval in intervals if interval]
    if not known:
        return None
    return Interval(max(min(low for low, _ in known), lowest), min(max(high for _, high in known), 1.0))


def class_stretches(labels: np.ndarray) -> np.ndarray:
    """Each class's rows in a few unbroken parts. Neighbouring rows tend to be right or wrong together."""
    return places_in_class(labels) * STRETCHES // np.bincount(labels)[labels]


def _repeats(dataset: Dataset, rows: np.ndarray) -> float:
    """How many of the rows, on average, tell the same thing."""
    windows = dataset.recipe.windows
    overlap = max(windows.size / windows.stride, 1) if windows else 1
    return overlap / distinct_share(dataset, rows)


def _independent_rows(tally: ClassTally) -> np.ndarray:
    """What each class's rows are worth, given that one subject's rows of a class tend to be right or wrong together.

    A few subjects cannot show how strong that tendency is. So one more is imagined, who is all right or all wrong.
    """
    units, classes = np.nonzero(tally.rows)
    rows = tally.rows[units, classes]
    recalls = tally.right[units, classes] / rows
    holders = np.bincount(classes)[classes]
    expected = np.where(holders > 1, np.bincount(classes, recalls)[classes] / holders, recalls.mean())
    by_chance = recalls * (1 - recalls) / np.maximum(rows - 1, 1)
    between = max((np.square(recalls - expected) - by_chance).sum(), 0)
    correlation = min((between + 0.25) / ((expected * (1 - expected)).sum() + 0.25), 1)
    variances = np.bincount(classes, rows * (1 + (rows - 1) * correlation))
    return np.square(np.bincount(classes, rows)) / np.maximum(variances, 1)


def _spread_interval(tally: ValueTally) -> Interval | None:
    """R² rests on how far the subjects' targets lie apart, and a few subjects show that only roughly."""
    from scipy.special import chdtri

    count = len(tally.rows)
    if count < 2:
        return None
    low, high = (tally.with_means_spread(count / chdtri(count - 1, tail)).score for tail in (0.025, 0.975))
    return None if low is None or high is None else Interval(low, high)


def _share_interval(share: float, rows_by_class: np.ndarray) -> Interval:
    """Clopper and Pearson's, which keeps a width at a perfect score. A rare class counts as much as in the score."""
    from scipy.special import betaincinv

    present = rows_by_class[rows_by_class > 0]
    count = len(present) ** 2 / (1 / present).sum()
    right, wrong = count * share, count * (1 - share)
    low = betaincinv(right, wrong + 1, 0.025) if right > 0 else 0
    high = betaincinv(right + 1, wrong, 0.975) if wrong > 0 else 1
    return Interval(float(low), float(high))
