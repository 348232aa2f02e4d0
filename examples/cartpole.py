"""Gymnasium's CartPole. It needs the extra `gymnasium`.

python examples/cartpole.py                                       # in this process
neat-cluster train examples/cartpole.yaml --out runs/cartpole     # on Ray, with a run folder
"""

import gymnasium
import numpy as np

from neat_core import evolve

TRIALS = 30  # episodes that a champion must last; fewer let through networks that now and then drop the pole
environment = gymnasium.make("CartPole-v1")  # each worker gets a copy of its own


def fitness(network, random):
    """The steps for which the pole stays up, at most 500."""
    observation, _ = environment.reset(seed=int(random.integers(2**32)))
    total, ended, cut_off = 0.0, False, False
    while not (ended or cut_off):
        observation, reward, ended, cut_off, _ = environment.step(int(network(observation)[0] > 0))
        total += reward
    return total


if __name__ == "__main__":
    result = evolve(fitness, inputs=4, outputs=1, target_fitness=500, trials=TRIALS)
    random = np.random.default_rng(1)
    print(f"{result.network} after {len(result.history)} generations.")
    print(f"Mean of 100 new episodes: {np.mean([fitness(result.network, random) for _ in range(100)]):.1f} steps.")
