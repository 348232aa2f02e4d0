"""Growth and pruning guided by gradients, each by a random share of the genome. Workers do this, as it needs rows."""

from typing import NamedTuple

import numpy as np

from neat_core.evolution.mutation import Alleles, limited, random_activation
from neat_core.genome.arrays import Genome, Population, copied, count_connections, genome_at, packed, resized
from neat_core.genome.structure import first_output, random_pair, set_link, with_link, with_node, without
from neat_core.network.passes import lay_out
from neat_core.network.scoring import Rows
from neat_core.network.training import add_gradient
from neat_core.simd.compiler import compiled, entry, signed
from neat_core.simd.lanes import PARTS, WIDTH, add_products, blank, load, store, take_sums
from neat_core.simd.random import Stream, below, mix, normals, open_stream, uniform

NO_CAP = 2**31
SURVEY_TILES = 32
TRIALS_A_LINK = 16  # random links tried for each one kept
NEW_NODE_CHANCE = 0.6
MOST_NEW_SOURCES = 8
MOST_NEW_NODES, MOST_WAYS_OUT = 256, 64  # without these limits, time would grow with the square of a large genome
DEEP_NODE_CHANCE = 0.3  # that a new node may read hidden nodes as well as inputs


class Guidance(NamedTuple):
    grow_share: float = 0.0
    prune_share: float = 0.0
    max_connections: int = NO_CAP


class Survey(NamedTuple):
    """For each link, what the loss does around its weight when its target's bias moves to keep the mean."""

    slopes: np.ndarray
    curvatures: np.ndarray  # the diagonal of the empirical Fisher information
    source_means: np.ndarray


@compiled
def survey(genome: Genome, rows: Rows, stream: Stream) -> Survey:
    layout = lay_out(genome)
    links = genome.links
    size = len(layout.parameters) // WIDTH
    gradient, first_moments, second_moments = blank(size * PARTS), blank(size * PARTS), blank(size * PARTS)
    first_tile = below(stream, len(rows.tiles))
    starts = layout.starts
    for position in range(first_tile, first_tile + min(SURVEY_TILES, len(rows.tiles))):
        add_gradient(layout, rows, position, signed(1), gradient)
        for node in range(len(genome.nodes)):
            delta = load(layout.deltas, genome.inputs + node)
            add_products(second_moments, starts[node], delta, delta)
            for place in range(np.uint64(starts[node] + 1), np.uint64(starts[node + 1])):
                product = delta * load(layout.values, layout.sources[place])
                add_products(first_moments, place, product, delta)
                add_products(second_moments, place, product, product)
    for sums in (gradient, first_moments, second_moments):
        for row in range(size):
            store(sums, row, take_sums(sums, row))

    result = Survey(
        np.zeros(len(links), np.float64), np.zeros(len(links), np.float64), np.zeros(len(links), np.float64)
    )
    for index in range(len(links)):
        place, bias = layout.places[index], starts[links[index].target - genome.inputs]
        if links[index].enabled and 0 < second_moments[bias] + second_moments[place] < np.inf:
            mean = first_moments[place] / (second_moments[bias] + 1e-30)
            result.slopes[index] = gradient[place] - mean * gradient[bias]
            result.curvatures[index] = max(second_moments[place] - mean * first_moments[place], 0)
            result.source_means[index] = mean
    return result


@compiled
def lowest(values: np.ndarray, count: int) -> np.ndarray:
    """Mark the `count` lowest values, by bisection on their bits; they must not be negative."""
    bits = values.view(np.int64)
    low = 0
    high = 2**63 - 1
    while low < high:
        middle = low + (high - low) // 2
        at_most = 0
        for value in bits:
            at_most += value <= middle
        low, high = (low, middle) if at_most >= count else (middle + 1, high)
    marked = np.zeros(len(values), np.bool_)
    for limit in (low - 1, low):  # ties go to the first
        for index in range(len(bits)):
            if count > 0 and bits[index] <= limit and not marked[index]:
                marked[index] = True
                count -= 1
    return marked


@compiled
def random_count(genome: Genome, share: float, stream: Stream) -> int:
    """Up to a share of the genome and a few more, so small genomes move too. Small counts are the likeliest."""
    draw = uniform(stream)
    return int((share * len(genome.links) + 4) * draw * draw)


@compiled
def with_trial_node(genome: Genome, alleles: Alleles, stream: Stream) -> Genome:
    """Add a node with a few random weights into it. It affects nothing until a link leads out of it."""
    slot = genome.inputs + below(stream, first_output(genome) - genome.inputs + 1)
    node_id = mix(stream[0], slot)
    genome = with_node(genome, slot, node_id, random_activation(alleles, stream))
    pool = slot if uniform(stream) < DEEP_NODE_CHANCE else genome.inputs
    wanted = min(2 + below(stream, MOST_NEW_SOURCES - 1), pool)
    noise = normals(stream, wanted + 1)
    scale = 1 / np.sqrt(wanted)
    genome.nodes[slot - genome.inputs].bias = limited(0.5 * noise[0], alleles)
    for source in range(pool):
        if below(stream, pool - source) < wanted:
            genome = with_link(genome, source, slot, limited(scale * noise[wanted], alleles))
            wanted -= 1
    return genome


@compiled
def with_ways_out(genome: Genome, is_new: np.ndarray, stream: Stream) -> Genome:
    """Add links of weight zero from the new nodes to the outputs, or each to a random run of them if there are many."""
    ways = min(genome.outputs, MOST_WAYS_OUT)
    length = len(genome.links)
    links = resized(genome.links, length + ways * MOST_NEW_NODES)
    for slot in range(genome.inputs, first_output(genome)):
        if is_new[slot]:
            first = below(stream, genome.outputs) if ways < genome.outputs else 0
            for output in range(first, first + ways):
                set_link(links, length, slot, first_output(genome) + output % genome.outputs, np.float64(0))
                length += 1
    return Genome(links[:length], genome.nodes, genome.inputs, genome.outputs)


@compiled
def with_trial_links(genome: Genome, count: int, stream: Stream) -> Genome:
    """Add up to `count` links of weight zero between nodes that were not joined."""
    width = genome.inputs + len(genome.nodes)
    length = len(genome.links)
    joined = np.zeros(len(genome.nodes) * width, np.bool_)
    links = resized(genome.links, length + count)
    for link in genome.links:
        joined[(link.target - genome.inputs) * width + link.source] = True
    for _ in range(count):
        source, target = random_pair(genome, stream)
        if not joined[(target - genome.inputs) * width + source]:
            joined[(target - genome.inputs) * width + source] = True
            set_link(links, length, source, target, np.float64(0))
            length += 1
    return Genome(links[:length], genome.nodes, genome.inputs, genome.outputs)


@compiled
def grown(genome: Genome, rows: Rows, guidance: Guidance, alleles: Alleles, stream: Stream) -> Genome:
    """Try many new nodes and links, and keep the links whose gradient promises most (slope² / curvature)."""
    wanted = 1 + random_count(genome, guidance.grow_share, stream)
    trial = genome
    if uniform(stream) < NEW_NODE_CHANCE:
        for _ in range(min(1 + wanted // MOST_NEW_SOURCES, MOST_NEW_NODES)):
            trial = with_trial_node(trial, alleles, stream)
    settled = len(trial.links)
    is_new = np.zeros(trial.inputs + len(trial.nodes), np.bool_)
    for link in trial.links[len(genome.links) :]:
        is_new[link.target] = True
    trial = with_trial_links(with_ways_out(trial, is_new, stream), TRIALS_A_LINK * wanted, stream)

    slopes, curvatures, _ = survey(trial, rows, stream)
    promise = np.zeros(len(trial.links), np.float64)
    for index in range(len(promise)):
        promise[index] = np.inf if index < settled else slopes[index] * slopes[index] / (curvatures[index] + 1e-12)
    dropped = lowest(promise, len(promise) - settled - wanted)
    best_way_out = np.zeros(len(is_new), np.int64)  # a new node has yet to learn, so it keeps one link in any case
    for index in range(settled, len(promise)):
        source = trial.links[index].source
        if is_new[source] and (best_way_out[source] == 0 or promise[index] > promise[best_way_out[source]]):
            best_way_out[source] = index
    for way_out in best_way_out:
        dropped[way_out] = False
    return without(trial, dropped, genome)


@compiled
def pruned(genome: Genome, rows: Rows, guidance: Guidance, alleles: Alleles, stream: Stream) -> Genome:
    """Remove the links that matter least (curvature × weight²): a random number, and at least those beyond the cap."""
    connections = count_connections(genome)
    unwanted = random_count(genome, guidance.prune_share, stream) if guidance.prune_share else 0
    unwanted = min(max(unwanted, connections - guidance.max_connections), connections - 1)
    if unwanted <= 0:
        return genome
    _, saliency, source_means = survey(genome, rows, stream)
    for index in range(len(saliency)):
        link = genome.links[index]
        saliency[index] = saliency[index] * link.weight * link.weight + 1e-300 if link.enabled else 0
    dropped = lowest(saliency, unwanted + len(saliency) - connections)
    smaller = copied(genome)
    for index in range(len(dropped)):
        link = smaller.links[index]
        if dropped[index]:
            node = smaller.nodes[link.target - genome.inputs]
            node.bias = limited(node.bias + link.weight * source_means[index], alleles)
    bare = Genome(genome.links[:0], smaller.nodes[-genome.outputs :], genome.inputs, genome.outputs)
    return without(smaller, dropped, with_link(bare, below(stream, bare.inputs), bare.inputs, np.float64(0)))


@entry
def grow(population: Population, rows: Rows, guidance: Guidance, alleles: Alleles, seeds: np.ndarray) -> Population:
    genomes = []
    for index in range(len(seeds)):
        genomes.append(grown(genome_at(population, index), rows, guidance, alleles, open_stream(seeds[index])))
    return packed(genomes, population.inputs, population.outputs)


@entry
def prune(population: Population, rows: Rows, guidance: Guidance, alleles: Alleles, seeds: np.ndarray) -> Population:
    genomes = []
    for index in range(len(seeds)):
        genomes.append(pruned(genome_at(population, index), rows, guidance, alleles, open_stream(seeds[index])))
    return packed(genomes, population.inputs, population.outputs)
