"""How deep each node of a network lies."""

import numpy as np

from neat_core.genome.arrays import Genome


def depths(network: Genome) -> np.ndarray:
    """For each slot, the number of links on the longest path to it. Inputs have 0, and a node at least 1."""
    depth = [0] * network.inputs + [1] * len(network.nodes)
    for target, source in sorted(zip(network.links["target"].tolist(), network.links["source"].tolist(), strict=True)):
        depth[target] = max(depth[target], depth[source] + 1)
    return np.array(depth)
