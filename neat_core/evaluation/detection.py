"""How well one class is told from all the others: at the model's threshold, and at every other."""

from typing import TypedDict

import numpy as np

from neat_core.data.answers import Answers
from neat_core.model.decision import odds_of

MAX_POINTS = 300


class Curves(TypedDict):
    """A point for each threshold, falling. The ROC curve also starts at (0, 0)."""

    threshold: list[float]
    false_alarm_rate: list[float]
    sensitivity: list[float]
    precision: list[float]


class Detection(TypedDict):
    """A figure is None where no row defines it."""

    positive: str
    positive_share: float
    sensitivity: float | None
    specificity: float | None  # a row without an answer counts against this, though it is no false alarm
    precision: float | None
    f1: float | None
    false_alarm_rate: float | None
    roc_auc: float | None
    average_precision: float | None
    curves: Curves | None


def detection(classes: tuple[str, ...], positive: str, labels: np.ndarray, answers: Answers) -> Detection:
    position = classes.index(positive)
    is_positive, is_called = labels == position, answers.choices == position
    hits = (is_positive & is_called).sum()
    found: Detection = {
        "positive": positive,
        "positive_share": float(is_positive.mean()),
        "sensitivity": _share(hits, is_positive.sum()),
        "specificity": _share((~is_positive & ~is_called & ~answers.is_unknown).sum(), (~is_positive).sum()),
        "precision": _share(hits, is_called.sum()),
        "f1": _share(2 * hits, is_positive.sum() + is_called.sum()),
        "false_alarm_rate": _share(is_called.sum() - hits, (~is_positive).sum()),
        "roc_auc": None,
        "average_precision": None,
        "curves": None,
    }
    if is_positive.any() and not is_positive.all():
        _add_curves(found, is_positive, odds_of(answers.outputs, position).astype(np.float64))
    return found


def _add_curves(found: Detection, is_positive: np.ndarray, odds: np.ndarray) -> None:
    falling, places = np.unique(-np.nan_to_num(odds), return_inverse=True)
    hits, alarms = (np.bincount(places[own], minlength=len(falling)).cumsum() for own in (is_positive, ~is_positive))
    sensitivity, rate, precision = hits / hits[-1], alarms / alarms[-1], hits / (hits + alarms)
    gains = np.diff(sensitivity, prepend=0)
    found["roc_auc"] = float((np.diff(rate, prepend=0) * (sensitivity - gains / 2)).sum())
    found["average_precision"] = float((gains * precision).sum())
    length = sensitivity + rate  # along the ROC curve, so that its steep start keeps its points
    kept = np.unique(length.searchsorted(np.linspace(0, 2, MAX_POINTS)))
    found["curves"] = {
        "threshold": (falling / (falling - 1))[kept].tolist(),
        "false_alarm_rate": rate[kept].tolist(),
        "sensitivity": sensitivity[kept].tolist(),
        "precision": precision[kept].tolist(),
    }


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
