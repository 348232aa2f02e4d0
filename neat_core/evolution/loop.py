"""The one generation loop: ask, score on the workers, tell, and keep the best."""

from collections.abc import Iterator
from functools import partial
from typing import Protocol

import numpy as np

from neat_core.evaluator import Evaluator
from neat_core.evolution.ask_tell import Evolution
from neat_core.evolution.metrics import Metrics, Work, finite
from neat_core.evolution.problem import Problem, Scored
from neat_core.evolution.state import State
from neat_core.machine import usable_cores
from neat_core.names import counted
from neat_core.settings.schema import Settings


class Search(Protocol):
    """One population, or several that keep in step."""

    @property
    def generation(self) -> int: ...

    @property
    def stop_reason(self) -> str | None: ...

    def step(self) -> Metrics:
        """Run one generation. If the evaluator raises, nothing has changed."""

    def state(self) -> State: ...

    def run(self) -> Iterator[Metrics]:
        while self.stop_reason is None:
            yield self.step()


class Loop[AnyProblem: Problem](Search):
    def __init__(self, problem: AnyProblem, settings: Settings, evaluator: Evaluator) -> None:
        self.problem = problem
        self._limits = settings.evolution
        self._evaluator = evaluator
        self._evolution = Evolution(problem.inputs, problem.outputs, settings, problem.begin)
        self._cores = usable_cores()
        self._seconds = 0.0
        self._improved_at = 0

    def step(self) -> Metrics:
        return self.advance(*self.score())

    def score(self) -> tuple[Scored, Work]:
        """The workers' half of a generation, which changes nothing here."""
        work = Work(self._evaluator)
        return self.problem.score(self._evolution.ask(), work), work

    def advance(self, scored: Scored, work: Work) -> Metrics:
        threads = min(work.workers, self._cores)  # the workers on this machine are waiting
        ranking = self._evolution.tell(scored.population, scored.merit, partial(self.problem.progress, scored), threads)
        if self.problem.keep_best(scored, ranking):
            self._improved_at = self.generation
        self._seconds += work.seconds
        return {
            "generation": self.generation,
            "best_fitness": finite(np.fmax.reduce(scored.fitness)),
            "species": len(ranking.species_sizes),
            "species_sizes": {str(name): size for name, size in ranking.species_sizes.items()},
            "mean_connections": float(scored.population.connections().mean()),
            "evaluated": scored.evaluated,
            **self.problem.champion_metrics(),
            **work.metrics(),
        }

    @property
    def generation(self) -> int:
        return self._evolution.generation

    @property
    def stop_reason(self) -> str | None:
        limits = self._limits
        if self.generation == 0:
            return None
        if reached := self.problem.target_reached():
            return reached
        if self.generation >= limits.generations:
            return f"it reached {counted(limits.generations, 'generation')}"
        if limits.patience is not None and self.generation - self._improved_at >= limits.patience:
            return f"nothing improved for {counted(limits.patience, 'generation')}"
        if limits.seconds is not None and self._seconds >= limits.seconds:
            return f"it used its {limits.seconds:g} seconds"
        return None

    def state(self) -> State:
        progress = np.array([self._seconds, self.problem.fitness, self._improved_at])
        return {**self._evolution.state(), **self.problem.state(), "progress": progress}

    def restore(self, state: State) -> None:
        self._evolution.restore(state)
        self.problem.restore(state)
        self._seconds, self.problem.fitness, self._improved_at = state["progress"].tolist()
