"""From the scores of many runs to one figure, its interval, and its difference from another.

The unit of evidence is the subject: its scores are averaged over the seeds first, since another seed is not another
person. Only a study without folds takes the seed as its unit. Where rows are pooled, the unit is the fold.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from jobs.studies.plan import Fold
from neat_core.evaluation.intervals import Interval, mean_interval, subjects_interval, widest
from neat_core.evaluation.scores import Scores, main_key, main_score
from neat_core.evaluation.tallies import Tally, tally_from


class Trial(NamedTuple):
    """How one run's model, or one of its baselines, did."""

    held_out: Fold
    seed: int
    scores: Scores


class Difference(NamedTuple):
    """A score less the leading setting's, on the subjects and seeds that both have."""

    mean: float
    interval: Interval | None
    ahead: int
    units: int


def subjects_differ(trials: Sequence[Trial]) -> bool:
    """Whether a mean of their own scores would mislead, as when some lack a class or each has a single age."""
    if (tally := _tally(trials)) is None:
        return False
    subjects = [found for trial in trials for found in trial.scores["by_subject"].values()]
    has_other_classes = len({tuple(found.get("recall_by_class", ())) for found in subjects}) > 1
    return tally.units_differ or has_other_classes or None in map(main_score, subjects)


def own_scores(trials: Iterable[Trial]) -> dict[str, float]:
    """Each unit's mean over the seeds."""
    by_unit = defaultdict(list)
    for held_out, seed, scores in trials:
        for unit, found in (scores["by_subject"] if held_out else {f"seed {seed}": scores}).items():
            if (score := main_score(found)) is not None:
                by_unit[unit].append(score)
    return {unit: fmean(own) for unit, own in by_unit.items()}


def estimate(trials: Sequence[Trial], pools: bool) -> tuple[float | None, Interval | None]:
    observations = _observations(trials, pools)
    if not observations:
        return None, None
    intervals = [mean_interval(observations)]
    tally = _tally(trials)
    # Student's interval has no width where the subjects agree, and none for a class that only one of them has.
    if tally and (pools or np.ptp(observations) == 0):
        intervals.append(subjects_interval(tally))
    return fmean(observations), widest(intervals, -np.inf if main_key(trials[0].scores) == "r2" else 0.0)


def difference(trials: Sequence[Trial], standard: Sequence[Trial], pools: bool) -> Difference | None:
    theirs = {(trial.held_out, trial.seed): trial for trial in standard}
    ours = [trial for trial in trials if (trial.held_out, trial.seed) in theirs]
    paired = [theirs[trial.held_out, trial.seed] for trial in ours]
    one, other = (_observations(side, pools) if side else [] for side in (ours, paired))
    if not one or len(one) != len(other):
        return None
    gaps = np.subtract(one, other)
    own, standard_own = own_scores(ours), own_scores(paired)
    ahead = sum(score > standard_own[unit] for unit, score in own.items() if unit in standard_own)
    return Difference(float(gaps.mean()), mean_interval(gaps), ahead, len(own))


def _observations(trials: Sequence[Trial], pools: bool) -> list[float]:
    """A number for each unit. Their mean is the score."""
    if pools and (tally := _tally(trials)):
        return [] if tally.score is None else tally.unit_scores().tolist()
    return list(own_scores(trials).values())


def _tally(trials: Sequence[Trial]) -> Tally | None:
    by_fold = defaultdict(list)
    for trial in trials:
        if trial.held_out:
            by_fold[trial.held_out].append(trial.scores)
    return tally_from(list(by_fold.values())) if by_fold else None
