"""A recurrent genome as a feed-forward one with a state, which is the form that the kernel and the exports run."""

from typing import NamedTuple

import numpy as np

from neat_core.genome.arrays import LINK, NODE, Genome
from neat_core.genome.structure import set_link
from neat_core.simd.activations import IDENTITY
from neat_core.simd.compiler import compiled, entry, signed
from neat_core.simd.lanes import WIDTH, exp, splat, sum_lanes

STATE_LIMIT = 1e6  # an unsquashed loop would otherwise grow to infinity, and then to NaN


class Lowered(NamedTuple):
    """After a call, state i takes the value of slot `remembered[i]`, clamped to ±STATE_LIMIT. It starts at 0."""

    network: Genome  # its inputs are the genome's, then the state; it has no delay and no time constant
    remembered: np.ndarray  # int64


@compiled
def _remembered_slots(genome: Genome) -> np.ndarray:
    """At least one, so that a recurrent network always has the same interface."""
    is_read = np.zeros(genome.inputs + len(genome.nodes), np.bool_)
    for link in genome.links:
        is_read[link.source] |= link.enabled and link.delayed
    for index in range(len(genome.nodes)):
        is_read[genome.inputs + index] |= genome.nodes[index].time_constant > 0
    slots = [slot for slot in range(len(is_read)) if is_read[slot]]
    return np.array(slots if len(slots) else [signed(0)])


@entry
def lowered(genome: Genome) -> Lowered:
    """A continuous-time node, y ← d·y + (1 − d)·z, is a sum of its own last value and of z.

    With an activation, z becomes a node just before it. Without, its links are scaled, so the outputs stay last.
    """
    links, nodes, inputs, outputs = genome
    remembered = _remembered_slots(genome)
    state_slots = np.zeros(inputs + len(nodes), np.int64)
    for index in range(len(remembered)):
        state_slots[remembered[index]] = inputs + index
    first_node = inputs + len(remembered)

    new_links, new_nodes = np.empty(len(links) + 2 * len(nodes), LINK), np.zeros(2 * len(nodes), NODE)
    value_slots = np.arange(inputs + len(nodes))
    sum_slots = np.zeros(len(nodes), np.int64)
    scales = np.ones(len(nodes))
    slot, count = first_node, signed(0)
    for index in range(len(nodes)):
        node = nodes[index]
        sum_slots[index] = slot
        if node.time_constant > 0:
            decay = np.float64(sum_lanes(exp(splat(-1 / node.time_constant)))) / WIDTH
            if node.activation == IDENTITY:
                scales[index] = 1 - decay
            else:
                slot += 1
                set_link(new_links, count, slot - 1, slot, 1 - decay)
                count += 1
            set_link(new_links, count, state_slots[inputs + index], slot, decay)
            count += 1
        new_nodes[sum_slots[index] - first_node].bias = node.bias * scales[index]
        new_nodes[sum_slots[index] - first_node].activation = node.activation
        value_slots[inputs + index] = slot
        slot += 1

    for delayed in (False, True):  # the order of the model file, so that a saved network adds up the same
        for link in links:
            if link.enabled and link.delayed == delayed:
                source = state_slots[link.source] if delayed else value_slots[link.source]
                index = link.target - inputs
                set_link(new_links, count, source, sum_slots[index], link.weight * scales[index])
                count += 1
    for index in range(len(remembered)):
        remembered[index] = value_slots[remembered[index]]
    return Lowered(Genome(new_links[:count], new_nodes[: slot - first_node], first_node, outputs), remembered)
