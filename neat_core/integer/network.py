"""A model's networks as three tables of whole numbers: inputs, nodes and links. Every slot is an int16."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neat_core.data.encoding import Input
from neat_core.integer.fixed import Fixed, power_of_two_above
from neat_core.integer.functions import ACTIVATIONS, LARGEST, MISSING, ONE, SCALE_FREE, node_sum, scaled, squashed
from neat_core.integer.running import Runner, in_numpy
from neat_core.model.model import Model
from neat_core.model.nodes import NodeEntry, node_entries

LARGEST_BIAS = 2**30 - 1
MOST_SHIFT = 30
SMALL_SLOT_BITS = 7  # with so few slots a link has 16 bits, of which the weight has at least 9


class InputRow(NamedTuple):
    kind: str
    gain: int = 0
    bias: int = 0  # for a category, its code
    shift: int = 0


class NodeRow(NamedTuple):
    activation: str
    bias: int
    shift: int
    sources: tuple[int, ...]
    weights: tuple[int, ...]


class Slot(NamedTuple):
    """What the networks see is `content × unit + offset`."""

    unit: float
    offset: float
    reach: float  # about the most that the first term is in training


@dataclass(frozen=True)
class Network:
    """Slots count the inputs and then the nodes. The last nodes are each member's logits, or the values, in Q8."""

    inputs: list[InputRow]
    nodes: list[NodeRow]

    @classmethod
    def of(cls, model: Model, features: Sequence[Fixed]) -> Network:
        """`features` has, for each input, the int16 that it is made from."""
        inputs, slots = map(list, zip(*map(_input, model.encoding.inputs, features, strict=True), strict=True))
        entries, outputs = _merged(model)
        largest_weight = 2 ** (link_bits(len(inputs) + len(entries))[1] - 1) - 1
        nodes = []
        for left, entry in zip(range(len(entries), 0, -1), entries, strict=True):
            node, slot = _node(entry, slots, largest_weight, is_output=left <= outputs)
            nodes.append(node)
            slots.append(slot)
        return cls(inputs, nodes)

    @property
    def slot_count(self) -> int:
        return len(self.inputs) + len(self.nodes)

    @property
    def activations(self) -> list[str]:
        return [name for name in ACTIVATIONS if any(node.activation == name for node in self.nodes)]

    def slots(self, features: np.ndarray) -> np.ndarray:
        """int64 (slots, rows), from int16 (inputs, rows)."""
        slots = np.empty((self.slot_count, features.shape[1]), np.int64)
        for slot, (row, x) in enumerate(zip(self.inputs, features, strict=True)):
            slots[slot] = _encoded(row, x.astype(np.int64))
        activations = {name: Runner([ACTIVATIONS[name]]) for name in self.activations}
        for slot, node in enumerate(self.nodes, len(self.inputs)):
            products = np.array(node.weights, np.int64) @ slots[list(node.sources)]
            [slots[slot]] = activations[node.activation]({"x": in_numpy(node_sum)(products, node.shift, node.bias)})
        return slots


def link_bits(slots: int) -> tuple[int, int]:
    """Of a link's source, and of its weight."""
    bits = (slots - 1).bit_length()
    return (bits, 16 - bits) if bits <= SMALL_SLOT_BITS else (max(bits, 16), 32 - max(bits, 16))


def _encoded(row: InputRow, x: np.ndarray) -> np.ndarray:
    if row.kind in ("category", "missing"):
        return np.where(x == row.bias, ONE, 0)
    value = np.where(x == MISSING, 0, in_numpy(scaled)(x, row.gain, row.bias, row.shift))
    return in_numpy(squashed)(value) if row.kind == "squashed" else value.clip(-LARGEST, LARGEST)


def _input(each: Input, feature: Fixed) -> tuple[InputRow, Slot]:
    """A number is measured from what fills its gaps. The nodes' weights and biases make up for what is left out."""
    if each.kind in ("category", "missing"):
        row = InputRow("category", bias=MISSING if each.kind == "missing" else each.category)
        return row, Slot(each.gain / ONE, -each.offset * each.gain, abs(each.gain))
    assert each.span
    reach = min(max(each.span.high - each.fill, each.fill - each.span.low) * abs(each.scale), each.limit)
    if each.kind == "squashed":
        unit, reach, offset = 1 / ONE, reach / math.sqrt(1 + reach), -each.offset
    else:
        unit, offset = _unit_for(reach), (each.fill - each.center) * each.scale - each.offset
    gain, bias = feature.unit * each.scale / unit, (feature.offset - each.fill) * each.scale / unit + 0.5
    factor, shift = _largest_factor(max(abs(gain) / LARGEST, abs(bias) / LARGEST_BIAS))
    row = InputRow(each.kind, round(gain * factor), round(bias * factor), shift)
    return row, Slot(unit * each.gain, offset * each.gain, reach * abs(each.gain))


def _node(entry: NodeEntry, slots: list[Slot], largest_weight: int, is_output: bool) -> tuple[NodeRow, Slot]:
    links = [(weight, slots[source]) for weight, source in zip(entry.weights, entry.sources, strict=True)]
    bias = entry.bias + math.fsum(weight * slot.offset for weight, slot in links)
    # Sources are seldom all at their peaks together.
    peaks = [weight * slot.reach for weight, slot in links]
    reach = abs(bias) + math.sqrt(math.fsum(peak * peak for peak in peaks))
    unit = _unit_for(reach) if entry.activation in SCALE_FREE and not is_output else 1 / ONE
    weights = [weight * slot.unit / unit for weight, slot in links]
    sizes = [abs(weight) for weight in weights]
    factor, shift = _largest_factor(
        max(max(sizes, default=0) / largest_weight, math.fsum(sizes) / max(LARGEST - len(sizes), 1))
    )
    whole_bias = round(max(min(bias / unit * min(factor, 1), LARGEST_BIAS), -LARGEST_BIAS))
    row = NodeRow(entry.activation, whole_bias, shift, tuple(entry.sources), tuple(round(w * factor) for w in weights))
    return row, Slot(unit, 0.0, min(reach, LARGEST * unit) if entry.activation in (*SCALE_FREE, "elu") else 1.0)


def _unit_for(reach: float) -> float:
    """Q8, unless that leaves the values too few steps, or less than twice their reach."""
    return 1 / ONE if reach == 0 or 1 <= reach <= 64 else power_of_two_above(2 * reach / LARGEST)


def _largest_factor(fullness: float) -> tuple[float, int]:
    """For numbers that take this share of their room: the power of two that fills it, and the shift that undoes that.

    Numbers beyond their room shrink for good. They would saturate anyway, and keep their signs and proportions.
    """
    factor = 1 / power_of_two_above(max(fullness, 2.0 ** -(MOST_SHIFT + 1)))
    return factor, max(math.frexp(factor)[1] - 1, 0)


def _merged(model: Model) -> tuple[list[NodeEntry], int]:
    """One network with every member's hidden nodes and then their outputs, and how many of its nodes are in Q8."""
    inputs, outputs = len(model.encoding.inputs), model.target.outputs
    members = [node_entries(network) for network in model.networks]
    if len(model.target.classes) == 2:  # the one output is the logit of the first class against the second
        members = [[*nodes, NodeEntry(activation="identity", bias=0, sources=[], weights=[])] for nodes in members]
        outputs = 2
    order = [(member, node) for member, nodes in enumerate(members) for node in range(len(nodes))]
    order.sort(key=lambda at: at[1] >= len(members[at[0]]) - outputs)
    slot_of = {(member, inputs + node): slot for slot, (member, node) in enumerate(order, inputs)}
    entries = []
    for member, node in order:
        entry = members[member][node]
        entries.append(entry.model_copy(update={"sources": [slot_of.get((member, at), at) for at in entry.sources]}))
    in_q8 = outputs * len(members)
    if len(members) > 1 and not model.target.classes:
        end, weights = inputs + len(entries), [1 / len(members)] * len(members)
        for first in range(end - in_q8, end - in_q8 + outputs):
            sources = list(range(first, end, outputs))
            entries.append(NodeEntry(activation="identity", bias=0, sources=sources, weights=weights))
        in_q8 += outputs
    return entries, in_q8
