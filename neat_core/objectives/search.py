"""Evolution from Python: `evolve` for a fitness function, and `Search` for people who own their loop."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from neat_core.errors import InputError
from neat_core.evaluator import Evaluator, ThreadEvaluator
from neat_core.evolution.ask_tell import Evolution
from neat_core.evolution.loop import Loop
from neat_core.evolution.metrics import Metrics
from neat_core.genome.arrays import Population
from neat_core.names import shown
from neat_core.objectives.expression import Expression
from neat_core.objectives.network import Network
from neat_core.objectives.novelty import Selection
from neat_core.objectives.outcomes import Outcomes, as_outcome
from neat_core.objectives.problem import FitnessFunction, ObjectiveProblem
from neat_core.objectives.settings import PRESET, ObjectiveSettings, SearchSettings
from neat_core.objectives.substrate import Substrate
from neat_core.settings.arguments import given, resolve
from neat_core.settings.messages import validated
from neat_core.settings.presets import Values

MAX_ASKED_PAIRS = 50_000_000  # `ask` holds a whole generation's networks, at up to 30 bytes a pair


class _Result(NamedTuple):
    network: Network
    fitness: float  # the network's mean over the trials
    stop_reason: str
    history: list[Metrics]  # one for each generation


class Evolved(_Result):
    """It unpacks into the four fields above."""

    cppn: Network | None = None  # with a substrate, the genome that gave the network its weights


def evolve(
    fitness: FitnessFunction,
    inputs: int | None = None,
    outputs: int | None = None,
    *,
    substrate: Substrate | None = None,
    population: int | None = None,
    generations: int | None = None,
    seconds: float | None = None,
    target_fitness: float | None = None,
    trials: int | None = None,
    seed: int | None = None,
    settings: Values | None = None,
    evaluator: Evaluator | None = None,
    on_generation: Callable[[Metrics], Any] | None = None,
) -> Evolved:
    """Find a network for which `fitness(network, random)` is high. docs/objectives.md explains each argument."""
    limits = {"generations": generations, "seconds": seconds, "target_fitness": target_fitness}
    objective = _objective(substrate, inputs=inputs, outputs=outputs, trials=trials)
    resolved = _settings(objective, settings, seed, population=population, **limits)
    # Python code gains nothing from a second thread, and the function may not be safe on two.
    with nullcontext(evaluator) if evaluator else ThreadEvaluator(1) as workers:
        problem = ObjectiveProblem(fitness, resolved.objective, resolved, workers)
        loop = Loop(problem, problem.genome_settings, workers)
        history = []
        for metrics in loop.run():
            history.append(metrics)
            if on_generation:
                on_generation(metrics)
    result = Evolved(problem.champion(), problem.fitness, str(loop.stop_reason), history)
    result.cppn = problem.cppn()
    return result


class Search:
    """`ask` for a generation's networks, and `tell` how fit each is. Higher is better, and NaN is worst."""

    def __init__(
        self,
        inputs: int | None = None,
        outputs: int | None = None,
        *,
        substrate: Substrate | None = None,
        population: int | None = None,
        seed: int | None = None,
        settings: Values | None = None,
    ) -> None:
        objective = _objective(substrate, inputs=inputs, outputs=outputs)
        resolved = _settings(objective, settings, seed, population=population)
        self._expression = Expression(resolved.objective, resolved.network.recurrent)
        wiring = self._expression.wiring
        if wiring and wiring.pairs * resolved.evolution.population > MAX_ASKED_PAIRS:
            raise InputError(
                f"A generation's networks may have {MAX_ASKED_PAIRS:,} pairs of nodes in all. For this substrate, set "
                f"population={MAX_ASKED_PAIRS // wiring.pairs}, or use evolve, which makes one network at a time."
            )
        self._evolution = Evolution(*self._expression.genome_shape, self._expression.for_genomes(resolved))
        self._selection = Selection(resolved)
        self._fittest: Population | None = None
        self.best: Network | None = None
        self.best_fitness = -np.inf

    @property
    def generation(self) -> int:
        return self._evolution.generation

    @property
    def best_cppn(self) -> Network | None:
        return None if self._fittest is None else self._expression.cppn(self._fittest)

    def ask(self) -> list[Network]:
        """The same networks until `tell` is called, each time with a clean state."""
        return list(self._expression.networks(self._evolution.ask().population))

    def tell(self, fitness: Iterable[Any], behaviours: Iterable[Any] | None = None) -> None:
        """Behaviours come as a second list, or in the first as tuples of (fitness, behaviour)."""
        population = self._evolution.ask().population
        told = _one_each(fitness, "fitness", population.size)
        if behaviours is not None:
            told = list(zip(told, _one_each(behaviours, "behaviour", population.size), strict=True))
        outcomes = Outcomes.of(list(map(as_outcome, told)))
        judgement = self._selection.judge(outcomes, self.generation)
        best = int(outcomes.fitness.argmax())
        if outcomes.fitness[best] > self.best_fitness:
            self._fittest = population.take([best])
            self.best = self._expression.network(self._fittest)
            self.best_fitness = float(outcomes.fitness[best])
        self._selection.keep(judgement)
        self._evolution.tell(population, judgement.merit, judgement.progress.take)


def _one_each(values: Iterable[Any], name: str, networks: int) -> list[Any]:
    if not np.iterable(values):
        raise InputError(f"tell needs a list with a {name} for each network, not {shown(values)}.")
    listed = list(values)
    if len(listed) != networks:
        raise InputError(f"tell needs a {name} for each of the {networks} networks, not {len(listed)}.")
    return listed


def _objective(substrate: Substrate | None, **counts: int | None) -> ObjectiveSettings:
    if not isinstance(substrate, Substrate | None):
        raise InputError(f"substrate must be a neat_core.Substrate, not {type(substrate).__name__}.")
    return validated(ObjectiveSettings, given({"substrate": substrate and substrate.settings, **counts}))


def _settings(
    objective: ObjectiveSettings, others: Values | None, seed: int | None, **evolution: Any
) -> SearchSettings:
    arguments = {"preset": PRESET, "seed": seed} | {f"evolution.{key}": value for key, value in evolution.items()}
    return resolve(SearchSettings, arguments | {"objective": objective.model_dump()}, others)
