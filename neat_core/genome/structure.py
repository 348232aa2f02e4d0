"""The edits from which every change of topology is made."""

import numpy as np

from neat_core.genome.arrays import UNNUMBERED, Genome, resized
from neat_core.simd.compiler import compiled
from neat_core.simd.random import Stream, below


@compiled
def set_link(links: np.ndarray, index: int, source: int, target: int, weight: float) -> None:
    link = links[index]
    link.innovation = UNNUMBERED
    link.source = source
    link.target = target
    link.weight = weight
    link.enabled = True
    link.delayed = False


@compiled
def with_link(genome: Genome, source: int, target: int, weight: float) -> Genome:
    links = resized(genome.links, len(genome.links) + 1)
    set_link(links, len(genome.links), source, target, weight)
    return Genome(links, genome.nodes, genome.inputs, genome.outputs)


@compiled
def with_node(genome: Genome, slot: int, node_id: int, activation: int) -> Genome:
    """Insert a hidden node, moving the node at `slot` and all later ones along."""
    links, nodes = resized(genome.links, len(genome.links)), resized(genome.nodes, len(genome.nodes) + 1)
    for link in links:
        link.source += link.source >= slot
        link.target += link.target >= slot
    for index in range(len(genome.nodes), slot - genome.inputs, -1):
        nodes[index] = nodes[index - 1]
    node = nodes[slot - genome.inputs]
    node.id = node_id
    node.bias = 0
    node.activation = activation
    node.time_constant = 0
    return Genome(links, nodes, genome.inputs, genome.outputs)


@compiled
def first_output(genome: Genome) -> int:
    return genome.inputs + len(genome.nodes) - genome.outputs


@compiled
def random_pair(genome: Genome, stream: Stream) -> tuple[int, int]:
    """Slots that a link could join: any node, and an input or earlier hidden node."""
    target = genome.inputs + below(stream, len(genome.nodes))
    return below(stream, min(target, first_output(genome))), target


@compiled
def reaching_outputs(genome: Genome, dropped: np.ndarray) -> np.ndarray:
    """For each slot, whether enabled links other than the dropped ones lead from it to an output."""
    reaches = np.zeros(genome.inputs + len(genome.nodes), np.bool_)
    for slot in range(first_output(genome), len(reaches)):
        reaches[slot] = True
    spreading = True
    while spreading:
        spreading = False
        for index in range(len(genome.links)):
            link = genome.links[index]
            if not reaches[link.source] and reaches[link.target] and link.enabled and not dropped[index]:
                reaches[link.source] = True
                spreading |= link.source >= genome.inputs
    return reaches


@compiled
def without(genome: Genome, dropped: np.ndarray, otherwise: Genome) -> Genome:
    """Remove the links marked, and hidden nodes that then lead nowhere. If that cuts every path: `otherwise`."""
    links, nodes, inputs, outputs = genome
    reaches = reaching_outputs(genome, dropped)
    new_slots = np.zeros(len(reaches), np.int64)
    kept_nodes = resized(nodes, len(nodes))
    connected, count = False, 0
    for slot in range(len(reaches)):
        if slot < inputs:
            new_slots[slot] = slot
            connected |= reaches[slot]
        elif reaches[slot]:
            new_slots[slot] = inputs + count
            kept_nodes[count] = nodes[slot - inputs]
            count += 1
        else:
            new_slots[slot] = -1
    if not connected:
        return otherwise
    kept_links = resized(links, len(links))
    kept = 0
    for index in range(len(links)):
        source, target = new_slots[links[index].source], new_slots[links[index].target]
        if not dropped[index] and source >= 0 and target >= 0:
            kept_links[kept] = links[index]
            kept_links[kept].source, kept_links[kept].target = source, target
            kept += 1
    return Genome(kept_links[:kept], kept_nodes[:count], inputs, outputs)
