"""Cutting a generation into shards, and putting the workers' results together."""

import math

import numpy as np

from neat_core.genome.arrays import Population, joined
from neat_core.genome.wiring import Parameters, Wiring, fits_wiring
from neat_core.simd.lanes import WIDTH
from neat_core.supervised.shards import STAGES, Developed, Plan, Shard

DRIVER_SECONDS_A_SHARD = 0.0005
PRODUCTS_A_SECOND = 4e10  # of connections and rows, roughly
MOST_WAVES, SECONDS_A_WAVE = 8, 0.25
DRIVERS_SHARE_OF_A_WAVE = 0.4  # at most, or it would fall behind the workers


def worthwhile_shards(workers: int, busy_seconds: float) -> int:
    """Each shard costs the driver some time, so beyond this number more of them would slow a generation down.

    A long generation has several for each worker, so that a slow node or a costly genome keeps nobody waiting.
    """
    shortest_wave = max(SECONDS_A_WAVE, workers * DRIVER_SECONDS_A_SHARD / DRIVERS_SHARE_OF_A_WAVE)
    waves = busy_seconds / workers / shortest_wave
    if workers > 1 and waves >= 2:
        return workers * min(int(waves), MOST_WAVES)
    return min(workers, usable_workers(busy_seconds))


def usable_workers(busy_seconds: float) -> int:
    return max(int(math.sqrt(busy_seconds / DRIVER_SECONDS_A_SHARD)), 2)


def estimated_seconds(genomes: Population, plan: Plan) -> float:
    return float(_costs(genomes, 0, plan).sum()) * WIDTH / PRODUCTS_A_SECOND


def shards_of(genomes: Population, first: int, elites: int, seeds: np.ndarray, plan: Plan, parts: int) -> list[Shard]:
    """Share out the genomes from `first` on. `seeds` has STAGES numbers for each genome."""
    seeds = seeds.reshape(STAGES, genomes.size)
    is_wired = not plan.reshapes and fits_wiring(genomes)

    def shard(start: int, end: int) -> Shard:
        own = genomes.part(start, end)
        return Shard(
            Wiring.of(own) if is_wired else own, min(max(elites - start, 0), own.size), seeds[:, start:end], plan
        )

    return [shard(*own) for own in (first + equal_parts(_costs(genomes, elites, plan)[first:], parts)).tolist()]


def gathered(genomes: Population, first: int, developed: list[Developed]) -> tuple[Population, np.ndarray]:
    """The genomes as the workers left them, and the errors of those from `first` on, which were sent."""
    errors = np.concatenate([each.errors for each in developed])
    if reshaped := [each.changes for each in developed if isinstance(each.changes, Population)]:
        return joined([genomes.part(0, first), *reshaped]), errors
    if trained := [each.changes for each in developed if isinstance(each.changes, Parameters)]:
        return Parameters.joined([Parameters.of(genomes.part(0, first)), *trained]).given_to(genomes), errors
    return genomes, errors


def _costs(genomes: Population, elites: int, plan: Plan) -> np.ndarray:
    """In links × tiles."""
    sizes = np.diff(genomes.link_starts) + 6 * np.diff(genomes.node_starts)  # a node costs about six links
    training_tiles = 3 * plan.schedule.steps * plan.schedule.batch_tiles  # the backward pass costs two forward ones
    costs = sizes * plan.tiles
    costs[elites:] += sizes[elites:] * training_tiles
    return costs


def equal_parts(costs: np.ndarray, parts: int) -> np.ndarray:
    """The starts and ends of at most `parts` ranges of about equal cost."""
    middles = costs.cumsum() - costs / 2
    cuts = np.unique(middles.searchsorted(np.linspace(0, costs.sum(), parts + 1)))
    return np.stack([cuts[:-1], cuts[1:]], axis=1)
