"""A network as model.json lists it: node by node."""

from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from neat_core.data.encoding import shortest
from neat_core.genome.arrays import LINK, NODE, UNNUMBERED, Genome
from neat_core.settings.schema import ActivationName
from neat_core.simd.activations import ACTIVATION_NAMES

LARGEST = 3.4028235e38
Float32 = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NodeEntry(Strict):
    """Slots count the inputs, then the network's nodes. The last nodes are the outputs."""

    activation: ActivationName
    bias: Float32
    sources: list[Annotated[int, Field(ge=0)]]
    weights: list[Float32]
    delayed_sources: list[Annotated[int, Field(ge=0)]] = []
    delayed_weights: list[Float32] = []
    time_constant: Annotated[float, Field(ge=0, le=1e6)] = 0  # in calls


def node_entries(network: Genome) -> list[NodeEntry]:
    links = network.links[np.argsort(network.links["target"], kind="stable")]
    cuts = links["target"].searchsorted(network.inputs + np.arange(len(network.nodes) + 1))
    return [_entry(node, links[start:end]) for node, (start, end) in zip(network.nodes, pairwise(cuts), strict=True)]


def _entry(node: np.void, links: np.ndarray) -> NodeEntry:
    prompt, delayed = links[~links["delayed"]], links[links["delayed"]]
    return NodeEntry(
        activation=ACTIVATION_NAMES[node["activation"]],
        bias=shortest(node["bias"]),
        sources=prompt["source"].tolist(),
        weights=list(map(shortest, prompt["weight"])),
        delayed_sources=delayed["source"].tolist(),
        delayed_weights=list(map(shortest, delayed["weight"])),
        time_constant=shortest(node["time_constant"]),
    )


def genome_of(entries: list[NodeEntry], inputs: int, outputs: int) -> Genome:
    nodes, links = [], []
    for slot, entry in enumerate(entries, inputs):
        nodes.append((slot, entry.bias, ACTIVATION_NAMES.index(entry.activation), entry.time_constant))
        for source, weight in zip(entry.sources, entry.weights, strict=True):
            links.append((UNNUMBERED, source, slot, weight, True, False))
        for source, weight in zip(entry.delayed_sources, entry.delayed_weights, strict=True):
            links.append((UNNUMBERED, source, slot, weight, True, True))
    return Genome(np.array(links, LINK), np.array(nodes, NODE), inputs, outputs)
