"""What the generation loop needs from the thing that it evolves networks for."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from neat_core.evolution.ask_tell import Generation, Ranking
from neat_core.evolution.metrics import ChampionMetrics, Work
from neat_core.evolution.state import State
from neat_core.genome.arrays import Population


@dataclass
class Scored:
    """A generation as the workers left it. A problem may add what it needs to keep the best."""

    population: Population
    fitness: np.ndarray
    evaluated: int  # how many of the genomes were scored anew

    @property
    def merit(self) -> np.ndarray:
        """What parents are chosen by."""
        return self.fitness


class Problem[OwnScored: Scored](Protocol):
    """A table, or a fitness function. It scores genomes and keeps the champion."""

    inputs: int
    outputs: int
    fitness: float  # what `evolution.target_fitness` is compared with

    def begin(self, random: Population) -> Population:
        """Called once, before all else. Set up what needs a population, and return the first, given a random one."""

    def score(self, generation: Generation, work: Work) -> OwnScored:
        """If this raises, nothing has changed."""

    def progress(self, scored: OwnScored, genomes: np.ndarray) -> np.ndarray:
        """The fitness of some genomes by a measure that holds for the whole run. Stagnation is judged by it."""

    def keep_best(self, scored: OwnScored, ranking: Ranking) -> bool:
        """Return whether the champion improved enough to renew the patience."""

    def champion_metrics(self) -> ChampionMetrics: ...

    def target_reached(self) -> str | None: ...

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...
