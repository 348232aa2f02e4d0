"""Evolution from Python: `evolve` for a fitness function, and `Search` for people who own their loop."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from neat_core.errors import InputError
from neat_core.evaluator import Evaluator, ThreadEvaluator
from neat_core.evolution.ask_tell import Evolution
from neat_core.evolution.loop import Loop
from neat_core.evolution.metrics import Metrics
from neat_core.objectives.network import Network, networks_of
from neat_core.objectives.problem import FitnessFunction, ObjectiveProblem, as_fitness
from neat_core.objectives.settings import PRESET, ObjectiveSettings, SearchSettings
from neat_core.settings.arguments import given, resolve
from neat_core.settings.messages import validated
from neat_core.settings.presets import Values
from neat_core.settings.schema import Settings


class Evolved(NamedTuple):
    network: Network
    fitness: float  # the network's mean over the trials
    stop_reason: str
    history: list[Metrics]  # one for each generation


def evolve(
    fitness: FitnessFunction,
    inputs: int,
    outputs: int,
    *,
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
    objective = validated(ObjectiveSettings, given({"inputs": inputs, "outputs": outputs, "trials": trials}))
    resolved = _settings(objective, settings, seed, population=population, **limits)
    # Python code gains nothing from a second thread, and the function may not be safe on two.
    with nullcontext(evaluator) if evaluator else ThreadEvaluator(1) as workers:
        loop = Loop(ObjectiveProblem(fitness, objective, resolved, workers), resolved, workers)
        history = []
        for metrics in loop.run():
            history.append(metrics)
            if on_generation:
                on_generation(metrics)
    return Evolved(loop.problem.champion(), loop.problem.fitness, str(loop.stop_reason), history)


class Search:
    """`ask` for a generation's networks, and `tell` how fit each is. Higher is better, and NaN is worst."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        population: int | None = None,
        seed: int | None = None,
        settings: Values | None = None,
    ) -> None:
        sizes = validated(ObjectiveSettings, {"inputs": inputs, "outputs": outputs})
        resolved = _settings(sizes, settings, seed, population=population)
        self._evolution = Evolution(sizes.inputs, sizes.outputs, resolved)
        self._recurrent = resolved.network.recurrent
        self.best: Network | None = None
        self.best_fitness = -np.inf

    @property
    def generation(self) -> int:
        return self._evolution.generation

    def ask(self) -> list[Network]:
        """The same networks until `tell` is called."""
        return networks_of(self._evolution.ask().population, self._recurrent)

    def tell(self, fitness: Sequence[float] | np.ndarray) -> None:
        population = self._evolution.ask().population
        numbers = np.array([as_fitness(value) for value in fitness])
        if len(numbers) != population.size:
            raise InputError(f"tell needs a fitness for each of the {population.size} networks, not {len(numbers)}.")
        best = int(numbers.argmax())
        if numbers[best] > self.best_fitness:
            self.best = networks_of(population.take([best]), self._recurrent)[0]
            self.best_fitness = float(numbers[best])
        self._evolution.tell(population, numbers)


def _settings(objective: ObjectiveSettings, others: Values | None, seed: int | None, **evolution: Any) -> Settings:
    arguments = {"preset": PRESET, "seed": seed} | {f"evolution.{key}": value for key, value in evolution.items()}
    return resolve(SearchSettings, arguments | {"objective": objective.model_dump()}, others)
