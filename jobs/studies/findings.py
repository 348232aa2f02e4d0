"""What a study's runs say together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from jobs.studies.evidence import Difference, Trial, difference, estimate, own_scores, subjects_differ
from jobs.studies.plan import setting_label
from jobs.studies.results import Abstract, Result
from jobs.text import words
from neat_core.data.splitting import LACKS_CLASS
from neat_core.evaluation.intervals import Interval
from neat_core.evaluation.scores import main_key

ONLY_SETTING = "neat-cluster"

Finished = dict[str, list[Result]]  # by setting


class Contender(NamedTuple):
    """A setting or a baseline."""

    name: str
    key: str  # the score's name
    by_unit: dict[str, float]  # each one's own score, where that is defined
    mean: float | None  # over the units, or of all their rows together
    interval: Interval | None
    difference: Difference | None
    runs: int
    validation: float | None = None
    connections: float | None = None  # the median; None for a baseline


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
    quoted_results: list[Result]
    leads: dict[str, Difference]  # of the quoted figure over each baseline
    is_pooled: bool  # the subjects' own scores measure different things, so all their rows are scored together
    warnings: list[str]

    @property
    def key(self) -> str:
        return self.leader.key

    @property
    def quoted(self) -> Contender:
        """The one whose score no test subject helped to choose."""
        return self.chosen_by_fold or self.leader

    @property
    def contenders(self) -> list[Contender]:
        nested = [self.chosen_by_fold] if self.chosen_by_fold else []
        return [*nested, *self.settings, *self.baselines]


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
    standard = _trials(own)
    pools = subjects_differ(standard)

    def setting(name: str, results: Sequence[Result]) -> Contender:
        validation = [score for result in results if (score := result.validation_score) is not None]
        contender = _contender(name, _trials(results), [] if results is own else standard, pools)
        connections = median(_summary(result)["connections"] for result in results)
        return contender._replace(validation=fmean(validation) if validation else None, connections=connections)

    settings = {name: setting(name, results) for name, results in finished.items()}
    baselines = dict.fromkeys(name for result in own for name in _summary(result)["baselines"])
    by_fold = _chosen_by_fold(finished) if chosen and own[0].run.held_out else []
    summaries = [_summary(result) for results in finished.values() for result in results]
    quoted = by_fold or own
    leads = {words(name): difference(_trials(quoted), _baseline_trials(quoted, name), pools) for name in baselines}
    return Finding(
        target,
        "subject" if own[0].run.held_out else "seed",
        sorted({summary["scored_on"] for summary in summaries}),
        list(settings.values()),
        [_contender(words(name), _baseline_trials(own, name), standard, pools) for name in baselines],
        settings[leading],
        chosen is not None,
        setting("chosen within each fold", by_fold) if by_fold else None,
        quoted,
        {name: lead for name, lead in leads.items() if lead},
        pools,
        _warnings(summaries, own, pools),
    )


def _warnings(summaries: Sequence[Abstract], results: Sequence[Result], pools: bool) -> list[str]:
    """A class that one fold lacks is still in a pooled score, if another fold has it."""
    warnings = dict.fromkeys(warning for summary in summaries for warning in summary["warnings"])
    confusions = [result.scores["confusion"] for result in results if "confusion" in result.scores]
    if pools and confusions and np.sum(confusions, axis=(0, 2)).all():
        return [warning for warning in warnings if not warning.startswith(LACKS_CLASS.format(part="test"))]
    return list(warnings)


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


def _trials(results: Iterable[Result]) -> list[Trial]:
    return [Trial(result.run.held_out, result.run.seed, result.scores) for result in results]


def _baseline_trials(results: Iterable[Result], name: str) -> list[Trial]:
    found = ((result.run, _summary(result)["baselines"].get(name)) for result in results)
    return [Trial(run.held_out, run.seed, scores) for run, scores in found if scores]


def _contender(name: str, trials: list[Trial], standard: list[Trial], pools: bool) -> Contender:
    mean, interval = estimate(trials, pools)
    lead = difference(trials, standard, pools)
    return Contender(name, main_key(trials[0].scores), own_scores(trials), mean, interval, lead, len(trials))


def _summary(result: Result) -> Abstract:
    assert result.summary
    return result.summary
