"""Finished networks as genomes that can go on evolving."""

from collections.abc import Sequence

import numpy as np

from neat_core.data.encoding import Encoding
from neat_core.genome.arrays import UNNUMBERED, Genome, Population, joined
from neat_core.model.model import Model


def as_population(networks: Sequence[Genome]) -> Population:
    """A model keeps no node ids. Outputs get those they have in every genome, and each hidden node its own."""
    members = joined(list(map(Population.of, networks)))
    members.links["innovation"] = UNNUMBERED
    members.nodes["id"] = members.inputs + members.outputs + np.arange(len(members.nodes))
    for end in members.node_starts[1:]:
        members.nodes["id"][end - members.outputs : end] = members.inputs + np.arange(members.outputs)
    return members


def rewired(model: Model, encoding: Encoding) -> list[Genome]:
    """Its networks on the inputs of another encoding, which may scale them a little differently. None if one lacks."""
    places = {meaning: place for place, meaning in enumerate(_meanings(encoding))}
    needed = _meanings(model.encoding)
    if not places.keys() >= set(needed):
        return []
    networks = []
    for links, nodes, _, outputs in model.networks:
        slots = np.r_[[places[meaning] for meaning in needed], len(places) + np.arange(len(nodes))]
        moved = links.copy()
        moved["source"], moved["target"] = slots[links["source"]], slots[links["target"]]
        networks.append(Genome(moved, nodes, len(places), outputs))
    return [network for network in networks if len(network.links)]


def _meanings(encoding: Encoding) -> list[tuple[str, str | bool]]:
    """Each input's column, with its category or else whether it flags gaps."""
    meanings: list[tuple[str, str | bool]] = []
    for each in encoding.inputs:
        name, categories = encoding.columns[each.column]
        is_category = each.kind == "category"
        meanings.append((name, categories[each.category] if categories and is_category else each.kind == "missing"))
    return meanings
