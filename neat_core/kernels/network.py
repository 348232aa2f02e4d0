"""A genome laid out for speed, and its forward and backward pass over one tile."""

from typing import NamedTuple

import numpy as np

from neat_core.genetics.genome import Genome
from neat_core.kernels.activations import IDENTITY
from neat_core.kernels.compiler import compiled, inlined
from neat_core.kernels.lanes import (
    WIDTH,
    activate,
    add_products,
    load,
    multiply_add,
    rows_for,
    slope,
    splat,
    store,
)


class Network(NamedTuple):
    """Parameters are grouped by node: its bias, its weights from inputs, then its weights from nodes."""

    inputs: int
    first_output: int  # a slot
    outputs: int
    used_inputs: np.ndarray  # uint32
    activations: np.ndarray  # uint8 (nodes,)
    starts: np.ndarray  # uint32 (2 × nodes + 1,) where each node's bias and its weights from nodes are
    sources: np.ndarray  # uint32 (parameters,) the slot that each weight reads
    parameters: np.ndarray  # float32, padded to whole rows of lanes
    places: np.ndarray  # uint32 (links,) where each enabled link's weight is
    values: np.ndarray  # a row of lanes for each slot, then a row of zeros
    sums: np.ndarray  # the same, before the activation
    deltas: np.ndarray  # the same: the loss's derivative by each sum


@compiled
def blank(rows: int) -> np.ndarray:
    """Rows of lanes, zeroed and aligned to a cache line."""
    spacious = np.zeros(rows * WIDTH + 16, np.float32)
    skip = -np.int64(spacious.ctypes.data) % 64 // 4
    return spacious[skip : skip + rows * WIDTH]


@compiled
def lay_out(genome: Genome) -> Network:
    links, nodes, inputs, outputs = genome
    slots = inputs + len(nodes)
    ends = np.zeros(2 * len(nodes) + 1, np.uint32)
    used = np.zeros(inputs, np.uint32)
    for link in links:
        if link.enabled:
            ends[2 * (link.target - inputs) + (link.source >= inputs)] += 1
            if link.source < inputs:
                used[link.source] = 1
    count = 0
    for group in range(2 * len(nodes)):
        count += ends[group] + 1 - group % 2
        ends[group] = count
    ends[-1] = count

    sources, places = np.zeros(count, np.uint32), np.zeros(len(links), np.uint32)
    parameters = blank(rows_for(count))
    for index in range(len(links) - 1, -1, -1):
        link = links[index]
        if link.enabled:
            group = 2 * (link.target - inputs) + (link.source >= inputs)
            ends[group] -= 1
            places[index], sources[ends[group]], parameters[ends[group]] = ends[group], link.source, link.weight
    activations = np.zeros(len(nodes), np.uint8)
    for node in range(len(nodes)):
        ends[2 * node] -= 1
        parameters[ends[2 * node]], activations[node] = nodes[node].bias, nodes[node].activation
    count = 0
    for slot in range(inputs):
        if used[slot]:
            used[count] = slot
            count += 1
    values, sums, deltas = blank(slots + 1), blank(slots + 1), blank(slots + 1)
    return Network(
        inputs, slots - outputs, outputs, used[:count], activations, ends, sources, parameters, places,
        values, sums, deltas,
    )  # fmt: skip


@inlined
def write_back(network: Network, genome: Genome) -> None:
    """Copy trained parameters into the genome, for its children to inherit."""
    for index in range(len(genome.links)):
        if genome.links[index].enabled:
            genome.links[index].weight = network.parameters[network.places[index]]
    for node in range(len(genome.nodes)):
        genome.nodes[node].bias = network.parameters[network.starts[2 * node]]


@inlined
def read_inputs(network: Network, tile: np.ndarray) -> None:
    for slot in network.used_inputs:
        store(network.values, slot, load(tile, slot))


@inlined
def forward(network: Network, keep_sums: bool) -> None:
    starts, sources, parameters, values = network.starts, network.sources, network.parameters, network.values
    for node in range(np.uint64(len(network.activations))):
        first, end = np.uint64(starts[node + node]), np.uint64(starts[node + node + np.uint64(2)])
        total = splat(parameters[first])
        for place in range(first + np.uint64(1), end):  # unsigned indices skip the test for negative ones
            total = multiply_add(parameters[place], load(values, sources[place]), total)
        slot = network.inputs + np.int64(node)
        if network.activations[node] != IDENTITY:
            if keep_sums:
                store(network.sums, slot, total)
            total = activate(network.activations[node], total)
        store(values, slot, total)


@inlined
def backward(network: Network, gradient: np.ndarray) -> None:
    """Given the deltas of the outputs, find all deltas and add to the partial sums of the gradient."""
    starts, sources, values, deltas = network.starts, network.sources, network.values, network.deltas
    for slot in range(network.inputs, network.first_output):
        store(deltas, slot, splat(0))
    for node in range(len(network.activations) - 1, -1, -1):
        slot, kind = network.inputs + node, network.activations[np.uint64(node)]
        delta = load(deltas, slot)
        if kind != IDENTITY:
            delta = delta * slope(kind, load(network.sums, slot), load(values, slot))
            store(deltas, slot, delta)
        first, middle = np.uint64(starts[np.uint64(2 * node)]), np.uint64(starts[np.uint64(2 * node + 1)])
        add_products(gradient, first, delta, 1)
        for place in range(first + np.uint64(1), middle):
            add_products(gradient, place, delta, load(values, sources[place]))
        for place in range(middle, np.uint64(starts[np.uint64(2 * node + 2)])):
            source = sources[place]
            add_products(gradient, place, delta, load(values, source))
            store(deltas, source, multiply_add(network.parameters[place], delta, load(deltas, source)))
