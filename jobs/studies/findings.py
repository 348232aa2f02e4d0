"""What a study's runs say together.

The unit of evidence is the subject: its scores are averaged over the seeds first, since another seed is not another
person. Only a study without folds takes the seed as its unit.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from jobs.studies.plan import setting_label
from jobs.studies.results import Digest, Result
from neat_core.evaluation.intervals import Interval, mean_interval
from neat_core.evaluation.scores import Scores, main_key, main_score

ONLY_SETTING = "neat-cluster"

Finished = dict[str, list[Result]]  # by setting
Cell = tuple[str, int]  # a unit and a seed
Observation = tuple[Cell, float]


class Difference(NamedTuple):
    """A score less the leading setting's, on the subjects and seeds that both have."""

    mean: float
    interval: Interval | None
    ahead: int
    units: int


class Contender(NamedTuple):
    """A setting or a baseline."""

    name: str
    key: str  # the score's name
    by_unit: dict[str, float]
    difference: Difference | None
    runs: int
    validation: float | None = None
    connections: float | None = None  # the median; None for a baseline

    @property
    def mean(self) -> float:
        return fmean(self.by_unit.values())

    @property
    def interval(self) -> Interval | None:
        found = mean_interval(list(self.by_unit.values()))
        lowest = -np.inf if self.key == "r2" else 0.0
        return found and Interval(max(found.low, lowest), min(found.high, 1.0))


class Finding(NamedTuple):
    """About one target."""

    target: str
    unit: str  # subject or seed
    scored_on: list[str]
    settings: list[Contender]
    baselines: list[Contender]
    leader: Contender  # the chosen setting, or else the first
    is_chosen: bool
    chosen_by_fold: Contender | None
    leader_results: list[Result]

    @property
    def key(self) -> str:
        return self.leader.key

    @property
    def confusion(self) -> list[list[int]] | None:
        if "confusion" not in self.leader_results[0].scores:
            return None
        return np.sum([result.scores["confusion"] for result in self.leader_results], axis=0).tolist()

    @property
    def pooled_score(self) -> float | None:
        """The balanced accuracy of all rows together, if the subjects' own scores cover different classes."""
        subjects = (found for result in self.leader_results for found in result.scores.get("by_subject", {}).values())
        if self.unit != "subject" or len({tuple(found.get("recall_by_class", ())) for found in subjects}) < 2:
            return None
        return fmean(row[label] / sum(row) for label, row in enumerate(self.confusion or ()) if any(row))


def find(results: Iterable[Result]) -> list[Finding]:
    """A finding for each target that has a finished run."""
    by_target: dict[str, Finished] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.summary:
            by_target[result.run.target][setting_label(result.run.setting) or ONLY_SETTING].append(result)
    return [_finding(target, finished) for target, finished in by_target.items()]


def _finding(target: str, finished: Finished) -> Finding:
    chosen = _choose(finished)
    leading = chosen or next(iter(finished))
    own = finished[leading]
    standard = dict(_observations(own, lambda result: result.scores))
    settings = {
        name: _setting(name, results, None if name == leading else standard) for name, results in finished.items()
    }
    names = dict.fromkeys(name for result in own for name in _summary(result)["baselines"])
    by_fold = _chosen_by_fold(finished) if chosen and own[0].run.held_out else []
    return Finding(
        target,
        "subject" if own[0].run.held_out else "seed",
        sorted({_summary(result)["scored_on"] for results in finished.values() for result in results}),
        list(settings.values()),
        [_baseline(name, own, standard) for name in names],
        settings[leading],
        chosen is not None,
        _setting("chosen within each fold", by_fold, standard) if by_fold else None,
        own,
    )


def _choose(finished: Finished) -> str | None:
    """The setting with the best validation score, on the folds and seeds that all have finished."""
    scores = {
        name: {
            (result.run.held_out, result.run.seed): score
            for result in results
            if (score := result.validation_score) is not None
        }
        for name, results in finished.items()
    }
    common = sorted(set.intersection(*map(set, scores.values())))
    if len(finished) < 2 or not common:
        return None
    return max(scores, key=lambda name: fmean(scores[name][cell] for cell in common))


def _chosen_by_fold(finished: Finished) -> list[Result]:
    """One fold's test subjects validate in other folds. A choice made within each fold has seen none of its own."""
    folds: dict[tuple[str, ...], Finished] = defaultdict(lambda: {name: [] for name in finished})
    for name, results in finished.items():
        for result in results:
            folds[result.run.held_out][name].append(result)
    return [result for fold in folds.values() if (chosen := _choose(fold)) for result in fold[chosen]]


def _setting(name: str, results: Sequence[Result], standard: dict[Cell, float] | None) -> Contender:
    validation = [score for result in results if (score := result.validation_score) is not None]
    contender = _contender(name, list(_observations(results, lambda result: result.scores)), standard, results)
    connections = median(_summary(result)["connections"] for result in results)
    return contender._replace(validation=fmean(validation) if validation else None, connections=connections)


def _baseline(name: str, results: Sequence[Result], standard: dict[Cell, float]) -> Contender:
    fitted = [result for result in results if name in _summary(result)["baselines"]]
    observations = list(_observations(fitted, lambda result: _summary(result)["baselines"][name]))
    return _contender(name.replace("_", " "), observations, standard, fitted)


def _contender(
    name: str, observations: list[Observation], standard: dict[Cell, float] | None, results: Sequence[Result]
) -> Contender:
    gaps = [(cell, score - standard[cell]) for cell, score in observations if standard and cell in standard]
    by_unit = list(_by_unit(gaps).values())
    difference = None
    if by_unit:
        difference = Difference(fmean(by_unit), mean_interval(by_unit), sum(gap > 0 for gap in by_unit), len(by_unit))
    return Contender(name, main_key(results[0].scores), _by_unit(observations), difference, len(results))


def _observations(results: Iterable[Result], scores_of: Callable[[Result], Scores]) -> Iterator[Observation]:
    for result in results:
        scores = scores_of(result)
        seed = result.run.seed
        for unit, found in (scores["by_subject"] if result.run.held_out else {f"seed {seed}": scores}).items():
            yield (unit, seed), main_score(found)


def _by_unit(observations: Iterable[Observation]) -> dict[str, float]:
    scores = defaultdict(list)
    for (unit, _), score in observations:
        scores[unit].append(score)
    return {unit: fmean(own) for unit, own in scores.items()}


def _summary(result: Result) -> Digest:
    assert result.summary
    return result.summary
