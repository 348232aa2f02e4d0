"""What a worker does with its shard of a generation: grow, train, prune and score each genome."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neat_core.genetics.genome import Population, joined
from neat_core.genetics.guidance import Guidance, reshape
from neat_core.genetics.mutation import Alleles
from neat_core.kernels.scoring import Rows, mean_errors
from neat_core.kernels.training import Lesson, train

STAGES = 4  # each draws from a stream of its own


class Plan(NamedTuple):
    """What is the same for every genome of a generation."""

    lesson: Lesson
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
    genomes, elites, plan = joined([shard.genomes]), shard.elites, shard.plan
    lesson, guidance, alleles = plan.lesson, plan.guidance, Alleles(plan.alleles[0].copy(), *plan.alleles[1:])
    grow_seeds, train_seeds, prune_seeds, retrain_seeds = shard.seeds[:, elites:].copy()
    children = genomes.part(elites, genomes.size)
    prunes = guidance.prune_share > 0 or children.connections().max(initial=0) > guidance.max_connections
    changes = bool(prunes or guidance.grow_share or lesson.steps)

    if guidance.grow_share:
        children = reshape(children, True, rows, guidance, alleles, grow_seeds)
    later_steps = lesson.steps // 2 if guidance.prune_share or guidance.max_connections < NO_CAP else 0
    if lesson.steps:
        train(children, rows, lesson._replace(steps=lesson.steps - later_steps), train_seeds)
    if prunes or guidance.grow_share:
        children = reshape(children, False, rows, guidance, alleles, prune_seeds)
    if later_steps:
        train(children, rows, lesson._replace(steps=later_steps), retrain_seeds)
    if changes:
        genomes = joined([genomes.part(0, elites), children])
    return Developed(
        genomes if changes else None, mean_errors(genomes, rows, plan.measure, plan.first_tile, plan.tiles)
    )


NO_CAP = 2**31


def equal_parts(population: Population, first: int, parts: int) -> list[tuple[int, int]]:
    """Cut the genomes from `first` on into at most `parts` ranges of about equal cost."""
    costs = population.link_starts + 6 * population.node_starts  # an activation costs about six links
    cuts = np.searchsorted(costs, np.linspace(costs[first], costs[-1], parts + 1).round())
    return [(int(start), int(end)) for start, end in pairwise(cuts) if start < end]
