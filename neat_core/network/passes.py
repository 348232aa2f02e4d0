"""A genome laid out for speed, and its forward and backward pass over one tile."""

from typing import Any, NamedTuple

import numpy as np

from neat_core.genome.arrays import Genome
from neat_core.simd.compiler import HAS_AVX512, compiled, inlined, signed
from neat_core.simd.lanes import (
    Lanes,
    activate,
    add_products,
    blank,
    high_halves,
    load,
    load_half_twice,
    low_halves,
    multiply_add,
    rows_for,
    slope,
    splat,
    store,
)

# The common sources from which twins work together. Without AVX-512 two deltas do not fit in registers, so
# going backward it pays only for sources too many for the fastest cache.
FEWEST_FORWARD, FEWEST_BACKWARD = (1, 1) if HAS_AVX512 else (6, 256)
ONE = np.uint64(1)  # unsigned indices skip the test for negative ones


class Layout(NamedTuple):
    """Parameters are grouped by node, its bias first.

    Loads limit the speed, so nodes 2k and 2k + 1 are *twins*: the weights from the sources they have in common come
    next in both, in the same order, and each of those sources is loaded once for the two.
    """

    first_output: int  # a slot
    inputs: int
    outputs: int
    used_inputs: np.ndarray  # uint32
    activations: np.ndarray  # uint8 (nodes,)
    parameters: np.ndarray  # float32, padded to whole rows of lanes
    starts: np.ndarray  # uint32 (nodes + 1,) each node's first parameter
    sources: np.ndarray  # uint32 (parameters,) the slot that each weight reads
    common: np.ndarray  # uint32 (nodes,) how many sources a node has in common with its twin
    places: np.ndarray  # uint32 (links,) which parameter each enabled link is
    fan_starts: np.ndarray  # uint32 (slots + 1,) each slot's links, in the next two arrays
    fan_targets: np.ndarray  # uint32 slots
    fan_places: np.ndarray  # uint32 parameters
    values: np.ndarray  # a row of lanes for each slot, then a row of zeros
    deltas: np.ndarray  # the same: the loss's derivative by each node's sum


@compiled
def indices(count: int) -> np.ndarray:
    return np.zeros(count, np.uint32)


@compiled
def by_source(genome: Genome) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort of the enabled links. Return where each slot's links start, and the links' positions."""
    links = genome.links
    starts = indices(genome.inputs + len(genome.nodes) + 1)
    for link in links:
        starts[link.source] += link.enabled
    for slot in range(1, len(starts)):
        starts[slot] += starts[slot - 1]
    order = indices(signed(starts[-1]))
    for index in range(len(links)):
        if links[index].enabled:
            starts[links[index].source] -= 1
            order[starts[links[index].source]] = index
    return starts, order


@compiled
def lay_out(genome: Genome) -> Layout:
    links, nodes, inputs, outputs = genome
    slots = inputs + len(nodes)
    fan_starts, order = by_source(genome)
    starts, common, others = indices(len(nodes) + 1), indices(len(nodes)), indices(len(nodes))
    for index in order:
        starts[links[index].target - inputs + 1] += 1
    parameters = blank(rows_for(len(order) + len(nodes)))
    activations = np.zeros(len(nodes), np.uint8)
    for node in range(len(nodes)):
        starts[node + 1] += starts[node] + 1
        parameters[starts[node]], activations[node] = nodes[node].bias, nodes[node].activation

    sources, places = indices(len(order) + len(nodes)), indices(len(links))
    fan_targets, fan_places = indices(len(order)), indices(len(order))
    used_inputs = indices(inputs)
    used = 0
    read_by = indices(len(nodes) + 1)
    for source in range(slots):
        fans = range(fan_starts[source], fan_starts[source + 1])
        if source < inputs and fan_starts[source] < fan_starts[source + 1]:
            used_inputs[used] = source
            used += 1
        for fan in fans:
            read_by[links[order[fan]].target - inputs] = source + 1
        for fan in fans:
            link = links[order[fan]]
            node = link.target - inputs
            if read_by[node ^ 1] == source + 1:
                common[node] += 1
                place = starts[node] + common[node]
            else:
                others[node] += 1
                place = starts[node + 1] - others[node]
            places[order[fan]] = place
            sources[place] = source
            parameters[place] = link.weight
            fan_targets[fan] = link.target
            fan_places[fan] = place
    return Layout(
        slots - outputs, inputs, outputs, used_inputs[:used], activations, parameters, starts, sources, common, places,
        fan_starts, fan_targets, fan_places, blank(slots + 1), blank(slots + 1),
    )  # fmt: skip


@inlined
def write_back(layout: Layout, genome: Genome) -> None:
    """Copy trained parameters into the genome, for its children to inherit."""
    for index in range(len(genome.links)):
        if genome.links[index].enabled:
            genome.links[index].weight = layout.parameters[layout.places[index]]
    for node in range(len(genome.nodes)):
        genome.nodes[node].bias = layout.parameters[layout.starts[node]]


@inlined
def read_inputs(layout: Layout, tile: np.ndarray) -> None:
    for slot in layout.used_inputs:
        store(layout.values, slot, load(tile, slot))


@inlined
def places_of(layout: Layout, node: Any, fewest_common: int) -> tuple[Any, Any, Any]:
    """Where a node's bias is, where its weights end, and how many of them it works through with its twin.

    Where that would not pay, each node does the same steps in the same order alone.
    """
    common = layout.common[node] if layout.common[node] >= fewest_common else 0
    return np.uint64(layout.starts[node]), np.uint64(layout.starts[node + ONE]), np.uint64(common)


@inlined
def half_sums(layout: Layout, first: Any, second: Any, common: Any, half: int) -> Lanes:
    """Both twins' sums for half of the rows, side by side."""
    parameters = layout.parameters
    totals = low_halves(parameters[first], parameters[second])
    for step in range(ONE, common + ONE):
        weights = low_halves(parameters[first + step], parameters[second + step])
        totals = multiply_add(weights, load_half_twice(layout.values, layout.sources[first + step], half), totals)
    return totals


@inlined
def twin_sums(layout: Layout, first: Any, second: Any, common: Any) -> tuple[Lanes, Lanes]:
    """Over the common sources, for the twins whose biases are at `first` and `second`."""
    if not HAS_AVX512:  # only there do two whole sums fit in registers
        low = half_sums(layout, first, second, common, signed(0))
        high = half_sums(layout, first, second, common, signed(1))
        return low_halves(low, high), high_halves(low, high)
    parameters = layout.parameters
    total, twins_total = splat(parameters[first]), splat(parameters[second])
    for step in range(ONE, common + ONE):
        value = load(layout.values, layout.sources[first + step])
        total = multiply_add(parameters[first + step], value, total)
        twins_total = multiply_add(parameters[second + step], value, twins_total)
    return total, twins_total


@inlined
def forward(layout: Layout, keep_slopes: bool) -> None:
    """Compute each node's value. Its activation's slope is left where `backward` will put its delta."""
    sources, parameters, values = layout.sources, layout.parameters, layout.values
    for node in range(np.uint64(len(layout.activations))):
        bias, end, common = places_of(layout, node, FEWEST_FORWARD)
        slot = layout.inputs + signed(node)
        if not common:
            total = splat(parameters[bias])
        elif node & ONE:
            total = load(values, slot)
        else:
            total, twins_total = twin_sums(layout, bias, end, common)
            store(values, slot + 1, twins_total)
        for place in range(bias + common + ONE, end):
            total = multiply_add(parameters[place], load(values, sources[place]), total)
        kind = layout.activations[node]
        value = activate(kind, total)
        store(values, slot, value)
        if keep_slopes:
            store(layout.deltas, slot, slope(kind, total, value))


@inlined
def backward(layout: Layout, gradient: np.ndarray) -> None:
    """Given what the loss itself adds to each output's delta, find all deltas and add to the gradient."""
    sources, values, deltas = layout.sources, layout.values, layout.deltas
    twins_delta = splat(0)
    for index in range(len(layout.activations) - 1, -1, -1):
        node = np.uint64(index)
        slot = np.uint64(layout.inputs + index)
        total = splat(0)
        for fan in range(np.uint64(layout.fan_starts[slot]), np.uint64(layout.fan_starts[slot + ONE])):
            weight = layout.parameters[layout.fan_places[fan]]
            total = multiply_add(weight, load(deltas, layout.fan_targets[fan]), total)
        is_output = layout.inputs + index >= layout.first_output
        delta = total + load(deltas, slot) if is_output else total * load(deltas, slot)
        store(deltas, slot, delta)

        bias, end, common = places_of(layout, node, FEWEST_BACKWARD)
        add_products(gradient, bias, delta, 1)
        for place in range(bias + common + ONE, end):
            add_products(gradient, place, delta, load(values, sources[place]))
        if not node & ONE:
            for step in range(ONE, common + ONE):
                value = load(values, sources[bias + step])
                add_products(gradient, bias + step, delta, value)
                add_products(gradient, end + step, twins_delta, value)
        twins_delta = delta
