"""Blind mutations. Each may change the genome it is given, and returns the result."""

from typing import NamedTuple

import numpy as np

from neat_core.genome.arrays import Genome, id_at
from neat_core.genome.structure import first_output, random_pair, with_link, with_node, without
from neat_core.simd.compiler import compiled, inlined, signed
from neat_core.simd.lanes import WIDTH, exp, log, splat, sum_lanes
from neat_core.simd.random import Stream, below, mix, normals, uniform

ATTEMPTS = 20  # draws to find a suitable link or a free pair of nodes


class Alleles(NamedTuple):
    """What a new gene may hold."""

    activations: np.ndarray  # uint8
    weight_range: float  # new weights are uniform within ± this; 0 for the standard Gaussian
    weight_limit: float


class MutationRates(NamedTuple):
    perturb_weight: float  # this and the next are for each gene; the others are for each child
    perturb_bias: float
    perturb_deviation: float
    perturb_spread: float
    reset_weight: float
    reset_all_weights: float
    add_connection: float
    add_node: float
    remove_connection: float
    remove_node: float


@inlined
def limited(weight: float, alleles: Alleles) -> float:
    return min(max(weight, -alleles.weight_limit), alleles.weight_limit)


@compiled
def random_weights(count: int, alleles: Alleles, stream: Stream) -> np.ndarray:
    weights = normals(stream, count)
    for index in range(count):
        drawn = alleles.weight_range * (2 * uniform(stream) - 1) if alleles.weight_range else weights[index]
        weights[index] = limited(drawn, alleles)
    return weights


@compiled
def random_weight(alleles: Alleles, stream: Stream) -> float:
    return np.float64(random_weights(signed(1), alleles, stream)[0])


@inlined
def random_activation(alleles: Alleles, stream: Stream) -> int:
    return signed(alleles.activations[below(stream, len(alleles.activations))])


@compiled
def random_factor(largest: float, stream: Stream) -> float:
    """From 1 to `largest`, evenly on a logarithmic scale."""
    return np.float64(sum_lanes(exp(log(splat(largest)) * splat(uniform(stream))))) / WIDTH


@compiled
def perturb_weights(genome: Genome, rates: MutationRates, alleles: Alleles, stream: Stream) -> Genome:
    links, nodes = genome.links, genome.nodes
    chosen = np.empty(len(links) + len(nodes), np.int64)
    count = 0
    for gene in range(len(chosen)):
        chosen[count] = gene
        count += uniform(stream) < (rates.perturb_weight if gene < len(links) else rates.perturb_bias)
    noise = normals(stream, count)
    deviation = rates.perturb_deviation
    if rates.perturb_spread > 1:
        deviation /= random_factor(rates.perturb_spread, stream)
    for index in range(count):
        gene = chosen[index]
        change = deviation * noise[index]
        if gene < len(links):
            links[gene].weight = limited(links[gene].weight + change, alleles)
        else:
            nodes[gene - len(links)].bias = limited(nodes[gene - len(links)].bias + change, alleles)
    return genome


@compiled
def reset_weight(genome: Genome, alleles: Alleles, stream: Stream) -> Genome:
    genome.links[below(stream, len(genome.links))].weight = random_weight(alleles, stream)
    return genome


@compiled
def reset_all_weights(genome: Genome, alleles: Alleles, stream: Stream) -> Genome:
    weights = random_weights(len(genome.links), alleles, stream)
    for index in range(len(genome.links)):
        genome.links[index].weight = weights[index]
    for node in genome.nodes:
        node.bias = 0
    return genome


@compiled
def any_pair(genome: Genome, stream: Stream) -> tuple[int, int]:
    """Slots that a delayed link could join: any slot, and any node."""
    source = below(stream, genome.inputs + len(genome.nodes))
    return source, genome.inputs + below(stream, len(genome.nodes))


@compiled
def add_connection(genome: Genome, delayed: bool, alleles: Alleles, stream: Stream) -> Genome:
    """Join two nodes that are not joined. If a disabled link lies between them, it is enabled."""
    for _ in range(ATTEMPTS):
        source, target = any_pair(genome, stream) if delayed else random_pair(genome, stream)
        for link in genome.links:
            if link.source == source and link.target == target and link.delayed == delayed:
                if link.enabled:
                    break
                link.enabled = True
                link.weight = random_weight(alleles, stream)
                return genome
        else:
            grown = with_link(genome, source, target, random_weight(alleles, stream))
            grown.links[-1].delayed = delayed
            return grown
    return genome


@compiled
def split_id(genome: Genome, source: int, target: int) -> int:
    """The same id in every genome that splits this link, or the next in line if the genome has that node."""
    node_id = mix(id_at(genome, source), id_at(genome, target))
    taken = True
    while taken:
        node_id = mix(node_id, node_id)
        taken = False
        for node in genome.nodes:
            taken |= node.id == node_id
    return node_id


@compiled
def add_node(genome: Genome, alleles: Alleles, stream: Stream) -> Genome:
    """Disable a link, and put a node with two links in its place."""
    for _ in range(ATTEMPTS):
        link = genome.links[below(stream, len(genome.links))]
        source, target = signed(link.source), signed(link.target)
        if link.enabled and source < first_output(genome) and not link.delayed:
            link.enabled = False
            earliest = max(source + 1, genome.inputs)
            slot = earliest + below(stream, min(target, first_output(genome)) + 1 - earliest)
            grown = with_node(genome, slot, split_id(genome, source, target), random_activation(alleles, stream))
            grown = with_link(grown, source, slot, limited(1.0, alleles))
            return with_link(grown, slot, target + 1, np.float64(link.weight))
    return genome


@compiled
def remove_connection(genome: Genome, stream: Stream) -> Genome:
    dropped = np.zeros(len(genome.links), np.bool_)
    dropped[below(stream, len(dropped))] = True
    return without(genome, dropped, genome)


@compiled
def remove_node(genome: Genome, stream: Stream) -> Genome:
    hidden = len(genome.nodes) - genome.outputs
    if hidden == 0:
        return genome
    slot = genome.inputs + below(stream, hidden)
    dropped = np.zeros(len(genome.links), np.bool_)
    for index in range(len(dropped)):
        dropped[index] = genome.links[index].source == slot
    return without(genome, dropped, genome)


@compiled
def mutate(genome: Genome, rates: MutationRates, alleles: Alleles, stream: Stream) -> Genome:
    if rates.perturb_weight > 0 or rates.perturb_bias > 0:
        genome = perturb_weights(genome, rates, alleles, stream)
    if uniform(stream) < rates.reset_weight:
        genome = reset_weight(genome, alleles, stream)
    if uniform(stream) < rates.reset_all_weights:
        genome = reset_all_weights(genome, alleles, stream)
    if uniform(stream) < rates.remove_connection:
        genome = remove_connection(genome, stream)
    if uniform(stream) < rates.remove_node:
        genome = remove_node(genome, stream)
    if uniform(stream) < rates.add_node:
        genome = add_node(genome, alleles, stream)
    if uniform(stream) < rates.add_connection:
        genome = add_connection(genome, False, alleles, stream)
    return genome
