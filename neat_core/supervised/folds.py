"""A population for each fold. They keep in step, are scored on subjects they never met, and teach one network."""

import time
from collections import Counter
from functools import partial
from statistics import fmean

import numpy as np
from threadpoolctl import threadpool_limits

from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluator import Evaluator, Handle
from neat_core.evolution.loop import Search
from neat_core.evolution.metrics import Metrics, finite
from neat_core.evolution.scheduler import Scheduler
from neat_core.evolution.state import State, part_of, within
from neat_core.model.model import Model
from neat_core.settings.schema import Settings
from neat_core.simd.random import Purpose, generator, genome_seeds
from neat_core.supervised.finishing import Outcome
from neat_core.supervised.learner import Learner
from neat_core.supervised.preparation import REFIT_ROWS, sample_to_learn
from neat_core.supervised.problem import TableProblem
from neat_core.supervised.teaching.student import Student
from neat_core.supervised.teaching.watcher import Watcher

FOLDS_SHARE = 0.6  # of `evolution.seconds`; the final population has the rest


class Folds(Search):
    def __init__(
        self,
        dataset: Dataset,
        split: Split,
        settings: Settings,
        evaluator: Evaluator,
        shared: Handle = None,
        saved: State | None = None,
    ) -> None:
        self._dataset = dataset
        self._split = split
        self._settings = settings
        self._evaluator = evaluator
        self._scheduler = Scheduler(evaluator)
        self._shared = evaluator.share(dataset) if shared is None else shared
        self._seconds = float(saved["seconds"]) if saved else 0.0
        with _without_blas_threads():
            self.learners = self._scheduler.map(partial(self._learner, saved), range(len(split.folds)))
        self._catch_up()

    def _learner(self, saved: State | None, number: int) -> Learner:
        seed = int(genome_seeds(self._settings.seed, Purpose.SPLIT, 1 + number, 1)[0])
        settings = self._settings.changed({"seed": seed, "evolution": {"seconds": None}})
        fold = self._split.folds[number]
        # All the populations hold their rows at once.
        rows = sample_to_learn(self._dataset, fold.train, REFIT_ROWS, settings.data, generator(seed, Purpose.SPLIT))
        own = part_of(saved, f"fold{number}") if saved else None
        evaluator = self._scheduler.evaluator
        return Learner(self._dataset, fold._replace(train=rows), settings, evaluator, self._shared, saved=own)

    def _catch_up(self) -> None:
        """An extension reopens populations that ended early. The run has logged the generations that they lack."""
        while self.stop_reason is None:
            behind = [learner for learner in self._evolving if learner.generation < self.generation]
            if not behind:
                return
            began = time.perf_counter()
            self._scheduler.map(Learner.step, behind)
            self._seconds += time.perf_counter() - began

    @property
    def _evolving(self) -> list[Learner]:
        return [learner for learner in self.learners if learner.stop_reason is None]

    @property
    def problem(self) -> TableProblem:
        """The first population's, which stands for them all."""
        return self.learners[0].problem

    @property
    def generation(self) -> int:
        return max(learner.generation for learner in self.learners)

    @property
    def stop_reason(self) -> str | None:
        reasons = [learner.stop_reason for learner in self.learners]
        if all(reasons):
            return reasons[int(np.argmax([learner.generation for learner in self.learners]))]
        limit = self._settings.evolution.seconds
        return f"it used its {limit:g} seconds" if limit and self._seconds >= FOLDS_SHARE * limit else None

    def step(self) -> Metrics:
        began = time.perf_counter()
        evolving = self._evolving
        scored = dict(zip(evolving, self._scheduler.map(Learner.score, evolving), strict=True))
        all_scored = time.perf_counter()
        lines = self._scheduler.map(lambda learner: learner.advance(*scored[learner]), evolving)
        ended = time.perf_counter()
        self._seconds += ended - began
        return self._joint_metrics(dict(zip(evolving, lines, strict=True)), ended - all_scored)

    def _joint_metrics(self, lines: dict[Learner, Metrics], driver_seconds: float) -> Metrics:
        """Champions are averaged over all the populations, so that the figures do not jump when one ends."""
        champions = [learner.problem.champion_metrics() for learner in self.learners]
        return {
            "generation": self.generation,
            "populations": len(lines),
            "best_fitness": finite(fmean(learner.problem.fitness for learner in self.learners)),
            "species": sum(line["species"] for line in lines.values()),
            "species_sizes": {
                f"{1 + self.learners.index(learner)}.{name}": size
                for learner, line in lines.items()
                for name, size in line["species_sizes"].items()
            },
            "mean_connections": fmean(line["mean_connections"] for line in lines.values()),
            "evaluated": sum(line["evaluated"] for line in lines.values()),
            "validation_loss": fmean(champion["validation_loss"] or 0 for champion in champions),
            "champion_connections": round(fmean(champion["champion_connections"] for champion in champions)),
            "driver_seconds": driver_seconds,
            "busy_seconds": sum(line["busy_seconds"] for line in lines.values()),
            "workers": self._evaluator.workers,
            "bytes_moved": sum(line["bytes_moved"] for line in lines.values()),
            "shards_by_host": dict(sum((Counter(line["shards_by_host"]) for line in lines.values()), Counter())),
        }

    def state(self) -> State:
        states = [learner.state() for learner in self.learners]
        state = {"seconds": np.array(self._seconds), "champion": states[0]["champion"]}
        for number, own in enumerate(states):
            state |= within(f"fold{number}", own)
        return state

    def finish(self, watcher: Watcher | None = None) -> Outcome:
        outcomes = self._scheduler.map(_finished, self.learners)
        limit = self._settings.evolution.seconds
        settings = self._settings.changed({"evolution": {"seconds": limit and (1 - FOLDS_SHARE) * limit}})
        with _without_blas_threads():
            student = Student(self._dataset, self._split, outcomes, settings, self._evaluator, self._shared)
            return student.evolved(watcher or Watcher())


def _without_blas_threads() -> threadpool_limits:
    """The populations fill the cores, and BLAS's idle threads would spin beside them."""
    return threadpool_limits(1, "blas")


def _finished(learner: Learner) -> Outcome:
    """Only the model is safeguarded, since nobody gets this front."""
    outcome = learner.problem.finish(learner.generation)
    model = learner.table.safeguarded(outcome.model, learner.problem.champion())
    return outcome._replace(model=model, held_out=[HeldOut(model, outcome.dataset, learner.table.split.test)])


def open_search(
    dataset: Dataset,
    split: Split,
    settings: Settings,
    evaluator: Evaluator,
    shared: Handle = None,
    start: Model | None = None,
    saved: State | None = None,
) -> Folds | Learner:
    if split.folds:
        return Folds(dataset, split, settings, evaluator, shared, saved)
    return Learner(dataset, split, settings, evaluator, shared, start, saved)
