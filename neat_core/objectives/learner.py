"""The generation loop for a fitness function. It has the interface of the loop on a table."""

import math
import statistics
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from neat_core.data.names import shown
from neat_core.errors import InputError
from neat_core.evaluator import Done, Evaluator
from neat_core.evolution import Evolution
from neat_core.genetics.genome import Population
from neat_core.kernels.random import Purpose, generator
from neat_core.objectives.network import Network, networks_of
from neat_core.objectives.settings import ObjectiveSettings
from neat_core.objectives.shipping import Shipped
from neat_core.progress import finite, limit_reached, work_metrics
from neat_core.settings import Settings
from neat_core.state import State, population_from, population_state, text_state

FitnessFunction = Callable[[Network, np.random.Generator], Any]

CONTENDERS = 8
SHARDS_A_WORKER = 4  # the time that a call takes cannot be foreseen, so workers take small shards in turn
RAISED_BY_FUNCTION = "The fitness function raised this."


class Trials(NamedTuple):
    """Every genome is to be tried with every seed."""

    genomes: Population
    seeds: np.ndarray


class ObjectiveLearner:
    """A generation's genomes all meet the same random numbers. Its best then race on the run's fixed trials."""

    def __init__(
        self, function: FitnessFunction, objective: ObjectiveSettings, settings: Settings, evaluator: Evaluator
    ) -> None:
        if not callable(function):
            raise InputError(f"The fitness must be a function of (network, random), not {type(function).__name__}.")
        self.settings, self._evaluator = settings, evaluator
        self._evolution = Evolution(objective.inputs, objective.outputs, settings)
        self._function = evaluator.share(Shipped(function))
        self._trial_seeds = self._seeds(0, objective.trials)
        self._champion, self.champion_fitness = self._evolution.ask().take([0]), -math.inf
        self._seconds, self._improved_at = 0.0, 0
        self._shards: list[Trials] = []  # of the current generation, for its metrics
        self._done: list[Done[np.ndarray]] = []

    @property
    def generation(self) -> int:
        return self._evolution.generation

    def step(self) -> dict[str, Any]:
        """Run one generation and return its metrics. If the evaluator or the function raises, nothing has changed."""
        started, population, workers = time.perf_counter(), self._evolution.ask(), self._evaluator.workers
        connections, self._shards, self._done = population.connections(), [], []
        sent = time.perf_counter()
        fitness = self._try(population, self._seeds(1 + self.generation, 1))
        ranked = np.lexsort((-connections, fitness))[::-1]  # among equals the last first: an old elite has had its turn
        best, proven = self._race(population, {int(index): fitness[index] for index in ranked[:CONTENDERS]})
        waited = time.perf_counter() - sent

        if proven > self.champion_fitness:
            self._improved_at = self.generation + 1
        if (proven, -connections[best]) > (self.champion_fitness, -self._champion.connections()[0]):
            self._champion, self.champion_fitness = population.take([best]), proven
        ranking = self._evolution.tell(population, fitness)
        seconds = time.perf_counter() - started
        self._seconds += seconds
        return {
            "generation": self.generation,
            "best_fitness": finite(fitness.max()),
            "species": len(ranking.species_sizes),
            "species_sizes": {str(name): size for name, size in ranking.species_sizes.items()},
            "mean_connections": float(connections.mean()),
            "evaluated": population.size,
            "validation_loss": None,
            "champion_fitness": finite(self.champion_fitness),
            "champion_connections": int(self._champion.connections()[0]),
            **work_metrics(self._shards, self._done, workers, seconds - waited),
        }

    @property
    def stop_reason(self) -> str | None:
        limits = self.settings.evolution
        if limits.target_fitness is not None and self.champion_fitness >= limits.target_fitness:
            return f"the champion's fitness reached {limits.target_fitness:g}"
        return limit_reached(limits, self.generation, self._improved_at, self._seconds)

    def finish(self) -> Network:
        if self.champion_fitness == -math.inf:
            raise InputError("No network has a fitness: the function gave NaN or minus infinity for each one tried.")
        return networks_of(self._champion)[0]

    def fresh_fitness(self) -> float:
        """The champion's mean over as many trials again, which had no part in choosing it."""
        trials = len(self._trial_seeds)
        return _mean(self._try(self._champion, self._seeds(0, 2 * trials)[trials:]).tolist())

    def state(self) -> State:
        return {
            **self._evolution.state(),
            **population_state("best", self._champion),
            "progress": np.array([self._seconds, self.champion_fitness, self._improved_at]),
            "champion": text_state(networks_of(self._champion)[0].model.to_json()),
        }

    def restore(self, state: State) -> None:
        self._evolution.restore(state)
        self._champion = population_from(state, "best")
        self._seconds, self.champion_fitness, self._improved_at = state["progress"].tolist()

    def _seeds(self, stream: int, count: int) -> np.ndarray:
        return generator(self.settings.seed, Purpose.FITNESS, stream).integers(2**63, size=count)

    def _race(self, population: Population, first_fitness: dict[int, float]) -> tuple[int, float]:
        """One call can be luck. Whoever leads on average runs more trials, until the leader has run them all."""
        means = dict(first_fitness)
        results: dict[int, list[float]] = {index: [] for index in means}
        while True:
            leader = max(means, key=means.__getitem__)
            own = results[leader]
            if len(own) == len(self._trial_seeds):
                return leader, _mean(own)
            own += self._try(population.take([leader]), self._trial_seeds[len(own) : 2 * len(own) + 1]).tolist()
            means[leader] = _mean([float(first_fitness[leader]), *own])

    def _try(self, genomes: Population, seeds: np.ndarray) -> np.ndarray:
        """Try several genomes with one seed, or one genome with several."""
        calls = max(genomes.size, len(seeds))
        parts = min(SHARDS_A_WORKER * self._evaluator.workers, calls)
        cuts = pairwise(calls * part // parts for part in range(parts + 1))
        shards = [
            Trials(genomes.part(*cut), seeds) if len(seeds) == 1 else Trials(genomes, seeds[slice(*cut)])
            for cut in cuts
        ]
        done = self._evaluator.map(try_out, self._function, shards)
        self._shards += shards
        self._done += done
        return np.concatenate([each.result for each in done])


def try_out(shipped: Shipped, trials: Trials) -> np.ndarray:
    """What a worker does with its shard."""
    networks, seeds = networks_of(trials.genomes), trials.seeds.tolist()
    try:
        values = [shipped.function(network, np.random.default_rng(seed)) for network in networks for seed in seeds]
    except Exception as error:
        error.add_note(RAISED_BY_FUNCTION)
        raise
    return np.array([as_fitness(value) for value in values])


def as_fitness(value: Any) -> float:
    """A number, or an array that holds one. NaN becomes the worst there is."""
    try:
        number = float(value if isinstance(value, float) else np.asarray(value).item())
    except (TypeError, ValueError):
        raise InputError(f"A fitness must be one number, not {shown(value)}.") from None
    return -math.inf if math.isnan(number) else number


def _mean(fitness: list[float]) -> float:
    """Exact, since rounding must not put equal numbers just below a target that each of them meets."""
    return as_fitness(statistics.mean(fitness))
