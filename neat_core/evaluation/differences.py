"""How far one model leads another on the same rows. Pairing takes out what makes a subject hard for both."""

from typing import NamedTuple, TypedDict

import numpy as np

from neat_core.data.answers import Answers
from neat_core.data.dataset import Dataset
from neat_core.evaluation.intervals import class_stretches, mean_interval
from neat_core.evaluation.scores import as_answers
from neat_core.evaluation.tallies import tally_of


class UnitScores(NamedTuple):
    values: np.ndarray  # their mean is the score on all the rows
    over: str  # subjects or rows


class Difference(TypedDict):
    """Our main score minus the other model's, with its 95% interval."""

    mean: float
    low: float
    high: float
    over: str


def unit_scores(dataset: Dataset, rows: np.ndarray, outputs: Answers | np.ndarray) -> UnitScores | None:
    """By subject or, without two, by stretch. None where the score is undefined."""
    units, over = class_stretches(dataset.labels(rows)), "rows"
    if dataset.subjects is not None and np.ptp(dataset.subjects[rows]):
        units, over = dataset.subjects[rows], "subjects"
    tally = tally_of(dataset, rows, as_answers(outputs), units)
    return None if tally.score is None else UnitScores(tally.unit_scores(), over)


def paired_difference(ours: UnitScores | None, theirs: UnitScores | None) -> Difference | None:
    if ours is None or theirs is None:
        return None
    leads = ours.values - theirs.values
    if (interval := mean_interval(leads)) is None:
        return None
    return Difference(mean=float(leads.mean()), low=interval.low, high=interval.high, over=ours.over)
