"""NEAT's generation, for any notion of fitness: `ask` for genomes, `tell` how they did."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neat_core.errors import InputError
from neat_core.evolution.breeding import breed, first_population
from neat_core.evolution.innovation import Innovations
from neat_core.evolution.memory import MemoryRates, first_memory, mutate_memory
from neat_core.evolution.mutation import Alleles, MutationRates
from neat_core.evolution.species import SPECIES, Speciation, aged, offspring_shares, speciate
from neat_core.evolution.state import State, population_from, population_state
from neat_core.genome.arrays import Population, joined
from neat_core.settings.schema import MutationSettings, NetworkSettings, Settings
from neat_core.simd.activations import ACTIVATION_NAMES
from neat_core.simd.random import Purpose, generator, genome_seeds
from neat_core.threads import Threads

MAX_FIRST_GENES = 200_000_000
GENES_A_THREAD = 50_000  # fewer are bred sooner than a thread starts
GENES_A_CHILD = 100  # what a child costs besides its own


class Generation(NamedTuple):
    number: int  # from 0
    population: Population
    elites: int  # so many genomes at its head are unchanged survivors


class Ranking(NamedTuple):
    """What `tell` found, as positions in the population it was told of."""

    best: int
    elites: np.ndarray  # the best of each surviving species, in the order in which they lead the next population
    species_ids: np.ndarray  # of those species
    species_sizes: dict[int, int]  # by id, for all species


def alleles_of(network: NetworkSettings) -> Alleles:
    activations = np.array([ACTIVATION_NAMES.index(name) for name in network.activations], np.uint8)
    return Alleles(activations, network.initial_range or 0.0, network.weight_limit)


def rates_of(mutation: MutationSettings) -> MutationRates:
    rates = MutationRates(**mutation.model_dump(include=set(MutationRates._fields)))
    return rates._replace(perturb_bias=rates.perturb_weight) if mutation.perturb_bias is None else rates


class Evolution:
    def __init__(
        self,
        inputs: int,
        outputs: int,
        settings: Settings,
        begin: Callable[[Population], Population] = lambda random: random,
    ) -> None:
        self.settings = settings
        self.generation = 0
        start = settings.start
        size = settings.evolution.population
        self._alleles = alleles_of(settings.network)
        self._rates = rates_of(settings.mutation)
        self._innovations = Innovations()
        self._breeders = Threads()
        self._speciation = Speciation(np.zeros(0, SPECIES), np.nan, 0)
        hidden = 2 * inputs if start.hidden == "twice_inputs" else start.hidden
        possible_links = (inputs + outputs) * hidden if hidden else inputs * outputs
        genes = size * possible_links * start.density
        if genes > MAX_FIRST_GENES:
            raise InputError(
                f"The first population would have {genes:,.0f} connections, and the limit is {MAX_FIRST_GENES:,}. "
                "Lower evolution.population, start.hidden or start.density."
            )
        seeds = genome_seeds(settings.seed, Purpose.START, 0, size)
        population = first_population(inputs, hidden, outputs, start.density, self._alleles, seeds)
        if settings.network.recurrent:
            seeds = genome_seeds(settings.seed, Purpose.FIRST_MEMORY, 0, size)
            population = first_memory(population, self._alleles, seeds)
        self._population = begin(population)

    def ask(self) -> Generation:
        return Generation(self.generation, self._population, len(self._speciation.species))

    def tell(
        self,
        population: Population,
        fitness: np.ndarray,
        progress: Callable[[np.ndarray], np.ndarray] | None = None,
        threads: int = 1,
    ) -> Ranking:
        """Take the genomes that were asked for, as training left them, and breed the next generation.

        If fitness changes its meaning between generations, `progress` gives one that does not, for genomes by position.
        """
        fitness = np.where(np.isnan(fitness), -np.inf, fitness)
        self._innovations.number(population)
        speciation, membership = speciate(population, self._speciation, self.settings.species)

        ranked = np.lexsort((-fitness, membership))  # by species, the best first
        sizes = np.bincount(membership)
        starts = sizes.cumsum() - sizes
        leaders = ranked[starts]
        species = aged(speciation.species, progress(leaders) if progress else fitness[leaders])
        alive = species["stagnant_for"] < self.settings.species.stagnation
        alive[fitness[leaders].argmax()] = True
        elites = leaders[alive]

        shares = offspring_shares(fitness, membership, alive, population.size - len(elites))
        couples = ranked[self._choose_parents(starts, sizes, shares)]
        couples = np.concatenate([np.stack([elites, elites], axis=1), couples])
        self._population = self._breed(population, couples, len(elites), threads)
        self._speciation = speciation._replace(species=species[alive])
        self.generation += 1
        sizes_by_id = dict(zip(species["id"].tolist(), sizes.tolist(), strict=True))
        return Ranking(int(leaders[fitness[leaders].argmax()]), elites, species["id"][alive], sizes_by_id)

    def _breed(self, parents: Population, couples: np.ndarray, elites: int, threads: int) -> Population:
        settings = self.settings
        seeds = genome_seeds(settings.seed, Purpose.BREED, self.generation, parents.size)

        def litter(first: int, end: int) -> Population:
            return breed(parents, couples[first:end], elites - first, self._rates, self._alleles, seeds[first:end])

        work = len(parents.links) + GENES_A_CHILD * parents.size
        parts = min(threads, max(work // GENES_A_THREAD, 1), parents.size)
        own, *others = pairwise(parents.size * part // parts for part in range(parts + 1))
        litters = [self._breeders.submit(litter, *each) for each in others]
        children = joined([litter(*own), *(each.result() for each in litters)]) if others else litter(*own)
        if not settings.network.recurrent:
            return children
        chances = settings.mutation.model_dump(include=set(MemoryRates._fields))
        rates = MemoryRates(**chances, time_step=settings.network.time_step)
        seeds = genome_seeds(settings.seed, Purpose.MEMORY, self.generation, parents.size)
        return mutate_memory(children, elites, rates, self._alleles, seeds)

    def _choose_parents(self, starts: np.ndarray, sizes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """For each child, the ranks of its fitter and its other parent, from the top of one species."""
        random = generator(self.settings.seed, Purpose.SELECT, self.generation)
        species = np.repeat(np.arange(len(shares)), shares)
        eligible = np.ceil(sizes * self.settings.species.survival).astype(np.int64)
        ranks = starts[species, None] + random.integers(eligible[species, None], size=(len(species), 2))
        alone = random.random(len(species)) >= self.settings.mutation.crossover
        ranks[alone, 1] = ranks[alone, 0]
        # Shuffled, so that the large genomes of one species do not all fall into one shard.
        return random.permutation(np.sort(ranks, axis=1))

    def state(self) -> State:
        return {
            **population_state("population", self._population),
            "generation": np.array(self.generation),
            "innovations": self._innovations.pairs,
            "speciation.species": np.array(self._speciation.species),
            "speciation.threshold": np.array(self._speciation.threshold),
            "speciation.founded": np.array(self._speciation.founded),
        }

    def restore(self, state: State) -> None:
        saved = population_from(state, "population")
        own = self._population
        if (saved.inputs, saved.outputs) != (own.inputs, own.outputs):  # the kernels check no bounds
            raise InputError(
                f"The checkpoint's networks have {saved.inputs} inputs and {saved.outputs} outputs, but the data gives "
                f"{own.inputs} and {own.outputs}. It comes from another run, or from another version."
            )
        self._population = saved
        self.generation = int(state["generation"])
        self._innovations = Innovations(np.array(state["innovations"]))
        threshold = float(state["speciation.threshold"])
        founded = int(state["speciation.founded"])
        self._speciation = Speciation(np.array(state["speciation.species"]), threshold, founded)
