"""XOR with `ask` and `tell`, for people who own their loop. Run it with: python examples/xor.py"""

import numpy as np

from neat_core import Search

ROWS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
TRUTH = np.array([0, 1, 1, 0])


def probabilities(network):
    return 0.5 + 0.5 * np.tanh(network(ROWS)[:, 0])


def solve(seed=0, generations=300):
    """The first network that gets all four rows right, and its generation."""
    search = Search(inputs=2, outputs=1, seed=seed)
    for generation in range(1, generations + 1):
        networks = search.ask()
        misses = np.array([probabilities(network) - TRUTH for network in networks])
        for network, worst in zip(networks, np.abs(misses).max(axis=1), strict=True):
            if worst < 0.5:
                return network, generation
        search.tell(-np.square(misses).sum(axis=1))
    raise RuntimeError(f"XOR is unsolved after {generations} generations.")


if __name__ == "__main__":
    network, generation = solve()
    print(f"Solved in generation {generation} with {network.connections} connections.")
    for row, probability in zip(ROWS, probabilities(network), strict=True):
        print(row, f"{probability:.2f}")
