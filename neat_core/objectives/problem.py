"""A fitness function as a problem for the generation loop."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from neat_core.errors import InputError
from neat_core.evaluator import Evaluator
from neat_core.evolution.ask_tell import Generation, Ranking
from neat_core.evolution.metrics import ChampionMetrics, Work, finite
from neat_core.evolution.problem import Scored
from neat_core.evolution.state import State, population_from, population_state, text_state
from neat_core.genome.arrays import Population, joined
from neat_core.objectives.expression import Expression
from neat_core.objectives.network import Network
from neat_core.objectives.novelty import Judgement, Selection
from neat_core.objectives.outcomes import Outcomes, as_fitness, as_outcome
from neat_core.objectives.settings import ObjectiveSettings
from neat_core.objectives.shipping import Shipped
from neat_core.settings.schema import Settings
from neat_core.simd.random import Purpose, generator

FitnessFunction = Callable[[Network, np.random.Generator], Any]

CONTENDERS = 8
SHARDS_A_WORKER = 4  # the time that a call takes cannot be foreseen, so workers take small shards in turn
RAISED_BY_FUNCTION = "The fitness function raised this."


class Task(NamedTuple):
    """What the workers keep for the whole run."""

    shipped: Shipped
    expression: Expression


class Trials(NamedTuple):
    """Every genome is to be tried with every seed."""

    genomes: Population
    seeds: np.ndarray


@dataclass
class Raced(Scored):
    winner: Population
    winner_fitness: float  # its mean over the run's fixed trials
    judgement: Judgement

    @property
    def merit(self) -> np.ndarray:
        return self.judgement.merit


class ObjectiveProblem:
    """A generation's genomes all meet the same random numbers. Its best then race on the run's fixed trials."""

    _champion: Population

    def __init__(
        self, function: FitnessFunction, objective: ObjectiveSettings, settings: Settings, evaluator: Evaluator
    ) -> None:
        if not callable(function):
            raise InputError(f"The fitness must be a function of (network, random), not {type(function).__name__}.")
        self._expression = Expression(objective, settings.network.recurrent)
        self.inputs, self.outputs = self._expression.genome_shape
        self.genome_settings = self._expression.for_genomes(settings)
        self.fitness = -math.inf  # the champion's
        self.fresh_trials = max(objective.trials, 1)
        self._settings = settings
        self._evaluator = evaluator
        self._selection = Selection(settings)
        self._judged: Judgement | None = None  # the last generation
        self._task = evaluator.share(Task(Shipped(function), self._expression))
        self._trial_seeds = self._seeds(0, objective.trials)

    def begin(self, random: Population) -> Population:
        self._champion = random.take([0])
        return random

    def score(self, generation: Generation, work: Work) -> Raced:
        population = generation.population
        outcomes = self._try(population, self._seeds(1 + generation.number, 1), work)
        fitness, judgement = outcomes.fitness, self._selection.judge(outcomes, generation.number)
        # Among equals the last comes first: an old elite has had its turn.
        ranked = np.lexsort((-population.connections(), fitness))[::-1]
        best, proven = self._race(population, {int(index): fitness[index] for index in ranked[:CONTENDERS]}, work)
        return Raced(population, fitness, population.size, population.take([best]), proven, judgement)

    def progress(self, scored: Raced, genomes: np.ndarray) -> np.ndarray:
        return scored.judgement.progress[genomes]

    def keep_best(self, scored: Raced, ranking: Ranking) -> bool:
        self._selection.keep(scored.judgement)
        self._judged = scored.judgement
        is_fitter = scored.winner_fitness > self.fitness
        is_smaller = scored.winner.connections()[0] < self._champion.connections()[0]
        if is_fitter or (scored.winner_fitness == self.fitness and is_smaller):
            self._champion, self.fitness = scored.winner, scored.winner_fitness
        return is_fitter

    def champion_metrics(self) -> ChampionMetrics:
        metrics: ChampionMetrics = {
            "validation_loss": None,
            "champion_fitness": finite(self.fitness),
            "champion_connections": int(self._champion.connections()[0]),
        }
        if self._judged and self._judged.mean_novelty is not None:
            metrics |= {"mean_novelty": finite(self._judged.mean_novelty), "archive": len(self._judged.archive)}
        return metrics

    def target_reached(self) -> str | None:
        target = self._settings.evolution.target_fitness
        return f"the champion's fitness reached {target:g}" if target is not None and self.fitness >= target else None

    def champion(self) -> Network:
        if self.fitness == -math.inf:
            raise InputError("No network has a fitness: the function gave NaN or minus infinity for each one tried.")
        return self._expression.network(self._champion)

    def cppn(self) -> Network | None:
        return self._expression.cppn(self._champion)

    def fresh_fitness(self) -> float:
        """The champion's mean over as many trials again, which had no part in choosing it."""
        used = len(self._trial_seeds)
        seeds = self._seeds(0, used + self.fresh_trials)[used:]
        return _mean(self._try(self._champion, seeds, Work(self._evaluator)).fitness.tolist())

    def state(self) -> State:
        model = self._expression.network(self._champion).model
        champion = {**population_state("best", self._champion), "champion": text_state(model.to_json())}
        return champion | self._selection.state()

    def restore(self, state: State) -> None:
        self._champion = population_from(state, "best")
        self._selection.restore(state)

    def _seeds(self, stream: int, count: int) -> np.ndarray:
        return generator(self._settings.seed, Purpose.FITNESS, stream).integers(2**63, size=count)

    def _race(self, population: Population, first_fitness: dict[int, float], work: Work) -> tuple[int, float]:
        """One call can be luck. Whoever leads on average runs more trials, until the leader has run them all."""
        means = dict(first_fitness)
        results: dict[int, list[float]] = {index: [] for index in means}
        while True:
            leader = max(means, key=means.__getitem__)
            own = results[leader]
            if len(own) == len(self._trial_seeds):
                return leader, _mean(own or [float(first_fitness[leader])])
            seeds = self._trial_seeds[len(own) : 2 * len(own) + 1]
            own += self._try(population.take([leader]), seeds, work).fitness.tolist()
            means[leader] = _mean([float(first_fitness[leader]), *own])

    def _try(self, genomes: Population, seeds: np.ndarray, work: Work) -> Outcomes:
        """Try several genomes with one seed, or one genome with several."""
        calls = max(genomes.size, len(seeds))
        parts = min(SHARDS_A_WORKER * work.workers, calls)
        cuts = pairwise(calls * part // parts for part in range(parts + 1))
        shards = [
            Trials(genomes.part(*cut), seeds) if len(seeds) == 1 else Trials(genomes, seeds[slice(*cut)])
            for cut in cuts
        ]
        return Outcomes.joined(work.map(try_out, self._task, shards))


def try_out(task: Task, trials: Trials) -> Outcomes:
    """What a worker does with its shard."""
    networks = task.expression.networks(joined([trials.genomes]))  # read-only arrays would be compiled for anew
    seeds = trials.seeds.tolist()
    return Outcomes.of([as_outcome(_call(task.shipped, network, seed)) for network in networks for seed in seeds])


def _call(shipped: Shipped, network: Network, seed: int) -> Any:
    network.reset()
    try:
        return shipped.function(network, np.random.default_rng(seed))
    except Exception as error:
        error.add_note(RAISED_BY_FUNCTION)
        raise


def _mean(fitness: list[float]) -> float:
    """Exact, since rounding must not put equal numbers just below a target that each of them meets."""
    return as_fitness(statistics.mean(fitness))
