"""What a worker does with its shard of a generation: grow, train, prune and score each genome."""

from typing import NamedTuple

import numpy as np

from neat_core.evolution.mutation import Alleles
from neat_core.genome.arrays import Population, joined
from neat_core.genome.wiring import Parameters, Wiring
from neat_core.network.scoring import Rows, mean_errors
from neat_core.network.training import Schedule, train
from neat_core.supervised.guidance import Guidance, grow, prune

STAGES = 4  # each draws from a stream of its own


class Plan(NamedTuple):
    """What is the same for every genome of a generation."""

    schedule: Schedule
    guidance: Guidance
    alleles: Alleles
    measure: int
    first_tile: int
    tiles: int

    @property
    def reshapes(self) -> bool:
        return self.guidance != Guidance()


class Shard(NamedTuple):
    genomes: Population | Wiring
    elites: int  # these come first, and are only scored
    seeds: np.ndarray  # int64 (STAGES, genomes)
    plan: Plan


class Developed(NamedTuple):
    changes: Population | Parameters | None  # no more than what the plan can change
    errors: np.ndarray

    @classmethod
    def of(cls, genomes: Population, errors: np.ndarray, plan: Plan) -> Developed:
        return cls(genomes if plan.reshapes else Parameters.of(genomes) if plan.schedule.steps else None, errors)


def develop(rows: Rows, shard: Shard) -> Developed:
    genomes = shard.genomes.population() if isinstance(shard.genomes, Wiring) else joined([shard.genomes])
    elites = shard.elites
    plan = shard.plan
    children = genomes.part(elites, genomes.size)
    seeds = shard.seeds[:, elites:].copy()
    if plan.reshapes:
        genomes = joined([genomes.part(0, elites), _reshaped_and_trained(children, rows, plan, seeds)])
    elif plan.schedule.steps:
        train(children, rows, plan.schedule, seeds[0])
    return Developed.of(genomes, mean_errors(genomes, rows, plan.measure, plan.first_tile, plan.tiles), plan)


def _reshaped_and_trained(children: Population, rows: Rows, plan: Plan, seeds: np.ndarray) -> Population:
    """Pruning comes halfway, when new links have shown their worth and the rest can still make up for the loss."""
    schedule, guidance, alleles = plan.schedule, plan.guidance, plan.alleles
    if guidance.grow_share:
        children = grow(children, rows, guidance, alleles, seeds[0])
    train(children, rows, schedule._replace(steps=schedule.steps // 2), seeds[1])
    children = prune(children, rows, guidance, alleles, seeds[2])
    train(children, rows, schedule._replace(steps=schedule.steps - schedule.steps // 2), seeds[3])
    return children
