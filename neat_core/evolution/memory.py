"""The genes that only recurrent genomes have: delayed links and time constants.

They mutate in a pass of their own after breeding, which feed-forward runs neither compile nor make.
"""

from typing import NamedTuple

import numpy as np

from neat_core.evolution.mutation import (
    Alleles,
    add_connection,
    limited,
    random_factor,
    random_weight,
    split_id,
)
from neat_core.genome.arrays import Genome, Population, genome_at, packed, resized
from neat_core.genome.structure import first_output, set_link, with_link, with_node
from neat_core.simd.compiler import compiled, entry, signed
from neat_core.simd.random import Stream, below, open_stream, uniform

SHORTEST_TIME, LONGEST_TIME = 0.01, 10.0  # of a time constant, in the unit of the time step


class MemoryRates(NamedTuple):
    add_delayed_connection: float
    add_delay_line: float
    change_time_constant: float
    time_step: float


@compiled
def with_loops(genome: Genome, alleles: Alleles, stream: Stream) -> Genome:
    """Let each output read its last value through a hidden node, which has the first of the activations.

    A loop that saturates is far easier to tune than a linear one, and outputs have no activation of their own.
    """
    inputs, outputs = genome.inputs, genome.outputs
    first, count = first_output(genome), len(genome.links)
    links, nodes = resized(genome.links, count + 2 * outputs), resized(genome.nodes, len(genome.nodes) + outputs)
    for link in links[:count]:
        if link.target >= first:
            link.target += outputs
    for slot in range(first, first + outputs):
        nodes[slot + outputs - inputs] = nodes[slot - inputs]
        nodes[slot - inputs].id = split_id(genome, slot, slot)
        nodes[slot - inputs].activation = alleles.activations[0]
        set_link(links, count, slot + outputs, slot, limited(1.0, alleles))
        links[count].delayed = True
        set_link(links, count + 1, slot, slot + outputs, random_weight(alleles, stream))
        count += 2
    return Genome(links, nodes, inputs, outputs)


@compiled
def with_delay_beside(genome: Genome, index: int, weight: float, alleles: Alleles, stream: Stream) -> Genome:
    """Beside a link, put a node that passes the same signal on a call later. Its outgoing link comes last."""
    link = genome.links[index]
    source, target = signed(link.source), signed(link.target)
    earliest = genome.inputs if link.delayed else max(source + 1, genome.inputs)
    slot = earliest + below(stream, first_output(genome) + 1 - earliest)
    grown = with_node(genome, slot, split_id(genome, source, target), signed(alleles.activations[0]))
    grown = with_link(grown, source + 1 if source >= slot else source, slot, limited(1.0, alleles))
    grown.links[-1].delayed = link.delayed
    grown = with_link(grown, slot, target + 1 if target >= slot else target, weight)
    grown.links[-1].delayed = True
    return grown


@compiled
def add_delay_line(genome: Genome, alleles: Alleles, stream: Stream) -> Genome:
    """A chain of one or more such nodes. A part of it is useless alone, so selection could not build it in steps."""
    weight = random_weight(alleles, stream) / random_factor(10.0, stream)
    genome = with_delay_beside(genome, below(stream, len(genome.links)), weight, alleles, stream)
    while uniform(stream) < 0.5:
        genome.links[-1].enabled = False
        genome = with_delay_beside(genome, len(genome.links) - 1, weight, alleles, stream)
    return genome


@compiled
def change_time_constant(genome: Genome, time_step: float, stream: Stream) -> Genome:
    """Make a node continuous in time. If it is, scale its time constant by up to 2 either way, or take it away."""
    node = genome.nodes[below(stream, len(genome.nodes))]
    shortest, longest = SHORTEST_TIME / time_step, LONGEST_TIME / time_step
    if node.time_constant == 0:
        node.time_constant = min(shortest * random_factor(longest / shortest, stream), longest)
    elif uniform(stream) < 0.25:
        node.time_constant = 0
    else:
        node.time_constant = min(max(node.time_constant * random_factor(4.0, stream) / 2, shortest), longest)
    return genome


@entry
def first_memory(population: Population, alleles: Alleles, seeds: np.ndarray) -> Population:
    genomes = [
        with_loops(genome_at(population, index), alleles, open_stream(seeds[index])) for index in range(len(seeds))
    ]
    return packed(genomes, population.inputs, population.outputs)


@entry
def mutate_memory(
    children: Population, elites: int, rates: MemoryRates, alleles: Alleles, seeds: np.ndarray
) -> Population:
    """It may change the population that it is given. The elites at its head stay as they are."""
    genomes = [genome_at(children, index) for index in range(len(seeds))]
    for index in range(elites, len(seeds)):
        stream = open_stream(seeds[index])
        if uniform(stream) < rates.add_delay_line:
            genomes[index] = add_delay_line(genomes[index], alleles, stream)
        if uniform(stream) < rates.add_delayed_connection:
            genomes[index] = add_connection(genomes[index], True, alleles, stream)
        if uniform(stream) < rates.change_time_constant:
            genomes[index] = change_time_constant(genomes[index], rates.time_step, stream)
    return packed(genomes, children.inputs, children.outputs)
