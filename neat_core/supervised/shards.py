"""What a worker does with its shard of a generation: grow, train, prune and score each genome."""

from typing import NamedTuple

import numpy as np

from neat_core.evolution.mutation import Alleles
from neat_core.genome.arrays import Population, joined
from neat_core.network.scoring import Rows, mean_errors
from neat_core.network.training import Schedule, train
from neat_core.supervised.guidance import Guidance, grow, prune

STAGES = 4  # each draws from a stream of its own
DRIVER_SECONDS_A_SHARD = 0.0005


class Plan(NamedTuple):
    """What is the same for every genome of a generation."""

    schedule: Schedule
    guidance: Guidance
    alleles: Alleles
    measure: int
    first_tile: int
    tiles: int


class Shard(NamedTuple):
    genomes: Population
    elites: int  # these come first, and are only scored
    seeds: np.ndarray  # int64 (STAGES, genomes)
    plan: Plan


class Developed(NamedTuple):
    genomes: Population | None  # None if nothing changed
    errors: np.ndarray


def develop(rows: Rows, shard: Shard) -> Developed:
    genomes = joined([shard.genomes])
    elites = shard.elites
    plan = shard.plan
    children = genomes.part(elites, genomes.size)
    seeds = shard.seeds[:, elites:].copy()
    reshapes = plan.guidance != Guidance()
    if reshapes:
        genomes = joined([genomes.part(0, elites), _reshaped_and_trained(children, rows, plan, seeds)])
    elif plan.schedule.steps:
        train(children, rows, plan.schedule, seeds[0])
    errors = mean_errors(genomes, rows, plan.measure, plan.first_tile, plan.tiles)
    return Developed(genomes if reshapes or plan.schedule.steps else None, errors)


def _reshaped_and_trained(children: Population, rows: Rows, plan: Plan, seeds: np.ndarray) -> Population:
    """Pruning comes halfway, when new links have shown their worth and the rest can still make up for the loss."""
    schedule, guidance, alleles = plan.schedule, plan.guidance, plan.alleles
    if guidance.grow_share:
        children = grow(children, rows, guidance, alleles, seeds[0])
    train(children, rows, schedule._replace(steps=schedule.steps // 2), seeds[1])
    children = prune(children, rows, guidance, alleles, seeds[2])
    train(children, rows, schedule._replace(steps=schedule.steps - schedule.steps // 2), seeds[3])
    return children


def worthwhile_shards(workers: int, busy_seconds: float) -> int:
    """Each shard costs the driver some time, so beyond this number more of them would slow a generation down."""
    return int(min(workers, max((busy_seconds / DRIVER_SECONDS_A_SHARD) ** 0.5, 2)))


def shards_of(genomes: Population, first: int, elites: int, seeds: np.ndarray, plan: Plan, workers: int) -> list[Shard]:
    """Share out the genomes from `first` on. `seeds` has STAGES numbers for each genome."""
    seeds = seeds.reshape(STAGES, genomes.size)
    sizes = np.diff(genomes.link_starts) + 6 * np.diff(genomes.node_starts)  # a node costs about six links
    training_tiles = 3 * plan.schedule.steps * plan.schedule.batch_tiles  # the backward pass costs two forward ones
    costs = sizes * plan.tiles
    costs[elites:] += sizes[elites:] * training_tiles
    return [
        Shard(genomes.part(start, end), min(max(elites - start, 0), end - start), seeds[:, start:end], plan)
        for start, end in (first + equal_parts(costs[first:], workers)).tolist()
    ]


def gathered(shards: list[Shard], developed: list[Developed], *before: Population) -> tuple[Population, np.ndarray]:
    """The genomes as the workers left them, after any that were not sent, and the errors of those sent."""
    parts = [each.genomes or shard.genomes for shard, each in zip(shards, developed, strict=True)]
    return joined([*before, *parts]), np.concatenate([each.errors for each in developed])


def equal_parts(costs: np.ndarray, parts: int) -> np.ndarray:
    """The starts and ends of at most `parts` ranges of about equal cost."""
    middles = costs.cumsum() - costs / 2
    cuts = np.unique(middles.searchsorted(np.linspace(0, costs.sum(), parts + 1)))
    return np.stack([cuts[:-1], cuts[1:]], axis=1)
