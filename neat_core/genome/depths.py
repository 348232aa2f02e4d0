"""How deep each node of a network lies."""

import numpy as np

from neat_core.genome.arrays import Genome


def depths(network: Genome) -> np.ndarray:
    """For each slot, the length of the longest path to it, without delays. Inputs have 0, and a node at least 1."""
    depth = [0] * network.inputs + [1] * len(network.nodes)
    links = network.links[~network.links["delayed"]]
    for target, source in sorted(zip(links["target"].tolist(), links["source"].tolist(), strict=True)):
        depth[target] = max(depth[target], depth[source] + 1)
    return np.array(depth)
