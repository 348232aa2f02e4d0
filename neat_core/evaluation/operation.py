"""What those who put a model to work ask of it: alarms, probabilities and events, on rows that it has not learned."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from neat_core.evaluation.answering import pooled_answers
from neat_core.evaluation.detection import Detection, detection
from neat_core.evaluation.events import Events, event_scores
from neat_core.evaluation.every_window import EveryWindow, answered_windows, pooled_every_window, pure_rows
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.reliability import Reliability, reliability
from neat_core.model.model import Model


class Deciding(TypedDict):
    """How the model is set to answer."""

    unknown_share: float | str | None  # None if it has no limits
    positive: str | None
    false_alarm_rate: float | None
    threshold: float | None
    smoothing: int


class Operation(TypedDict, total=False):
    """A run's summary has these keys too, unless it is from an older version or a fitness function."""

    decision: Deciding
    every_window: EveryWindow | None
    detection: Detection | None
    calibration: Reliability | None
    events: Events | None


def in_operation(model: Model, pieces: Sequence[HeldOut]) -> Operation:
    """The pieces' models give the answers. `model` is the one that the user gets, and may be the only one."""
    decision = model.decision
    found: Operation = {
        "decision": {
            "unknown_share": model.novelty.unknown_share if model.novelty else None,
            "positive": decision.positive,
            "false_alarm_rate": decision.false_alarm_rate,
            "threshold": decision.threshold,
            "smoothing": decision.smoothing,
        },
        "every_window": None,
        "detection": None,
        "calibration": None,
        "events": None,
    }
    dataset = pieces[0].dataset
    classes = dataset.target.classes
    if not classes:
        return found
    rows, answers = pooled_answers(pieces)
    if len(pure := pure_rows(dataset, rows)):
        rows, answers = pure, answers.take(rows.searchsorted(pure))
    labels = dataset.labels(rows)
    is_pair = len(model.target.classes) == 2
    positive = decision.positive
    if positive is None and is_pair:
        positive = rarer_of_two(classes, labels)
    if positive:
        found["detection"] = detection(classes, positive, labels, answers)
    shares = model.calibration.shares if model.calibration else None
    judged = positive if is_pair else None
    found["calibration"] = reliability(classes, judged, shares, dataset.targets[rows], answers.outputs)
    if dataset.mixed_windows:
        parts = [answered_windows(piece) for piece in pieces if len(piece.rows)]
        found["every_window"] = pooled_every_window(dataset, parts)
        found["events"] = event_scores(dataset, parts)
    return found


def rarer_of_two(classes: tuple[str, ...], labels: np.ndarray) -> str:
    """Of equals the second, which is 1, true or yes."""
    return classes[0] if (labels == 0).sum() < (labels == 1).sum() else classes[1]
