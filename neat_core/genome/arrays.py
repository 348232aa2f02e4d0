"""Genomes and populations.

A *slot* is a position in a genome's evaluation order: the inputs, the hidden nodes, then the outputs. A link
always leads to a later slot, so no genome has a cycle. Every hidden node reaches an output, and some input does.

Only a recurrent genome has *delayed* links, which read the last call's value of any slot, and time constants.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neat_core.simd.compiler import compiled, entry

LINK = np.dtype(
    [("innovation", "i4"), ("source", "i4"), ("target", "i4"), ("weight", "f4"), ("enabled", "?"), ("delayed", "?")]
)
# A time constant counts calls. With 0, the node takes its new value at once.
NODE = np.dtype([("id", "i8"), ("bias", "f4"), ("activation", "u1"), ("time_constant", "f4")])
UNNUMBERED = -1  # the innovation of a new link, until its genome has been scored


class Genome(NamedTuple):
    links: np.ndarray  # LINK, sorted by innovation, with the unnumbered ones last
    nodes: np.ndarray  # NODE, in the order of their slots; an input has no node, and its id is its slot
    inputs: int
    outputs: int


class Population(NamedTuple):
    """Genome i owns links[link_starts[i] : link_starts[i + 1]], and nodes likewise."""

    links: np.ndarray
    link_starts: np.ndarray  # int64 (genomes + 1,)
    nodes: np.ndarray
    node_starts: np.ndarray
    inputs: int
    outputs: int

    @property
    def size(self) -> int:
        return len(self.link_starts) - 1

    def genome(self, index: int) -> Genome:
        part = self.part(index, index + 1)
        return Genome(part.links, part.nodes, self.inputs, self.outputs)

    def part(self, first: int, end: int) -> Population:
        """A view of consecutive genomes."""
        links, nodes = self.link_starts[first : end + 1], self.node_starts[first : end + 1]
        return Population(
            self.links[links[0] : links[-1]], links - links[0],
            self.nodes[nodes[0] : nodes[-1]], nodes - nodes[0],
            self.inputs, self.outputs,
        )  # fmt: skip

    def take(self, indices: Sequence[int] | np.ndarray) -> Population:
        """A copy of the chosen genomes."""
        return _take(self, np.array(indices, np.int64))

    def connections(self) -> np.ndarray:
        return _count_all_connections(self)

    @classmethod
    def of(cls, genome: Genome) -> Population:
        links, nodes, inputs, outputs = genome
        return cls(links, np.array([0, len(links)]), nodes, np.array([0, len(nodes)]), inputs, outputs)


def joined(parts: Sequence[Population]) -> Population:
    """A writable copy of all the parts' genomes."""

    def join(arrays: list[np.ndarray], starts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        records = np.concatenate([array.view(np.uint8) for array in arrays])  # NumPy would copy field by field
        return records.view(arrays[0].dtype), np.concatenate([[0], *map(np.diff, starts)]).cumsum()

    links = join([part.links for part in parts], [part.link_starts for part in parts])
    nodes = join([part.nodes for part in parts], [part.node_starts for part in parts])
    return Population(*links, *nodes, parts[0].inputs, parts[0].outputs)


@compiled
def genome_at(population: Population, index: int) -> Genome:
    links, link_starts, nodes, node_starts, inputs, outputs = population
    own_links = links[link_starts[index] : link_starts[index + 1]]
    return Genome(own_links, nodes[node_starts[index] : node_starts[index + 1]], inputs, outputs)


@compiled
def resized(records: np.ndarray, length: int) -> np.ndarray:
    result = np.empty(length, records.dtype)
    for index in range(min(length, len(records))):
        result[index] = records[index]
    return result


@compiled
def copied(genome: Genome) -> Genome:
    links, nodes, inputs, outputs = genome
    return Genome(resized(links, len(links)), resized(nodes, len(nodes)), inputs, outputs)


@compiled
def packed(genomes: list[Genome], inputs: int, outputs: int) -> Population:
    link_starts, node_starts = np.zeros(len(genomes) + 1, np.int64), np.zeros(len(genomes) + 1, np.int64)
    for index in range(len(genomes)):
        link_starts[index + 1] = link_starts[index] + len(genomes[index].links)
        node_starts[index + 1] = node_starts[index] + len(genomes[index].nodes)
    all_links, all_nodes = np.empty(link_starts[-1], LINK), np.empty(node_starts[-1], NODE)
    for index in range(len(genomes)):
        links, nodes, _, _ = genomes[index]
        first_link, first_node = link_starts[index], node_starts[index]
        for link in range(len(links)):
            all_links[first_link + link] = links[link]
        for node in range(len(nodes)):
            all_nodes[first_node + node] = nodes[node]
    return Population(all_links, link_starts, all_nodes, node_starts, inputs, outputs)


@compiled
def count_connections(genome: Genome) -> int:
    count = 0
    for link in genome.links:
        count += link.enabled
    return count


@compiled
def id_at(genome: Genome, slot: int) -> int:
    return slot if slot < genome.inputs else genome.nodes[slot - genome.inputs].id


@entry
def _take(population: Population, indices: np.ndarray) -> Population:
    return packed([genome_at(population, index) for index in indices], population.inputs, population.outputs)


@entry
def _count_all_connections(population: Population) -> np.ndarray:
    counts = np.zeros(len(population.link_starts) - 1, np.int64)
    for index in range(len(counts)):
        counts[index] = count_connections(genome_at(population, index))
    return counts
