"""Repeat the input of two steps ago: a task for memory. Run it with: python examples/recall.py"""

import numpy as np

from neat_core import evolve


def fitness(network, random):
    """Minus the mean squared error, over 8 episodes side by side."""
    signs = random.choice([-1.0, 1.0], size=(30, 8, 1))  # steps, episodes, inputs
    answers = network.run(signs)  # the same as [network(rows) for rows in signs]
    return -np.square(answers[2:] - signs[:-2]).mean()


def solve(seed=0):
    return evolve(fitness, 1, 1, generations=300, target_fitness=-0.1, seed=seed, settings={"network.recurrent": True})


if __name__ == "__main__":
    result = solve()
    print(f"{result.network} after {len(result.history)} generations has an error of {-result.fitness:.3f}")
