"""Which parts of a network are drawn, and in what order from left to right and from top to bottom."""

from collections import defaultdict

import numpy as np

from neat_core.genome.arrays import Genome
from neat_core.genome.depths import depths

MAX_ENDS = 100  # inputs, and outputs
TALLEST_LAYER = 36  # a taller one is folded, to keep the picture on one screen


def first_output(network: Genome) -> int:
    return network.inputs + len(network.nodes) - network.outputs


def strongest_links(network: Genome, most_links: int, most_hidden: int) -> np.ndarray:
    """As many as the limits allow, and none weaker than one left out. Weakest first, the order to paint them in."""
    links = network.links[np.argsort(-np.abs(network.links["weight"]), kind="stable")[:most_links]]
    slots, first_seen = np.unique(np.c_[links["source"], links["target"]], return_index=True)
    kinds = np.digitize(slots, [network.inputs, first_output(network)])
    count = len(links)
    for kind, most in enumerate((MAX_ENDS, most_hidden, MAX_ENDS)):
        first_links = np.sort(first_seen[kinds == kind]) // 2
        if len(first_links) > most:
            count = min(count, first_links[most])
    return links[:count][::-1]


def layers(network: Genome, links: np.ndarray) -> list[list[int]]:
    """The slots of the inputs, of the hidden nodes by depth, and of the outputs."""
    first = first_output(network)
    drawn = set(links["source"].tolist()) | set(links["target"].tolist())
    if network.outputs <= MAX_ENDS:
        drawn |= set(range(first, first + network.outputs))
    depth = depths(network)
    by_depth = defaultdict(list)
    for slot in sorted(drawn):
        by_depth[depth[slot] if slot < first else np.inf].append(slot)
    inputs, outputs = by_depth.pop(0, []), by_depth.pop(np.inf, [])
    hidden = []
    for _, slots in sorted(by_depth.items()):
        parts = -(-len(slots) // TALLEST_LAYER)
        hidden += [slots[part::parts] for part in range(parts)]
    return [inputs, *hidden, outputs]


def settle(y: np.ndarray, hidden_layers: list[list[int]], links: np.ndarray, gap: float) -> None:
    """Move hidden nodes near the weighted middle of their neighbours, which shortens the strong links.

    `y` holds each slot's height, from 0 to 1.
    """
    sizes = np.abs(links["weight"]) + 1e-9
    ends = np.r_[links["source"], links["target"]]
    others = np.r_[links["target"], links["source"]]
    pull = np.r_[sizes, sizes] ** 2
    hidden = [slot for layer in hidden_layers for slot in layer]
    for _ in range(8):
        middle = np.bincount(ends, y[others] * pull, len(y))[hidden] / np.bincount(ends, pull, len(y))[hidden]
        y[hidden] = (middle.argsort().argsort() + 0.5) / max(len(hidden), 1)  # ranks keep them from bunching
    for layer in hidden_layers:
        y[layer] = _spread(y[layer], gap)


def _spread(y: np.ndarray, gap: float) -> np.ndarray:
    """Move heights between 0 and 1 apart until they are `gap` from each other, keeping their order."""
    steps = y.argsort().argsort() * gap
    floors = np.maximum.accumulate((y - steps)[y.argsort()])[y.argsort().argsort()]
    return np.minimum(floors, 1 - gap * len(y)) + steps
