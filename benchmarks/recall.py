"""Repeating the input of two steps ago, as examples/recall.py does it.

Usage: python -m benchmarks.recall [SEEDS] [FIRST_SEED]

A seed is solved if the run reaches an error of 0.1 within 300 generations. Its network then meets 100 new trials.
"""

import statistics

import numpy as np

from benchmarks.running import arguments_of
from examples.recall import fitness, solve


def new_error(network, random):
    network.reset()
    return -fitness(network, random)


def main(seeds, first):
    results = [solve(seed) for seed in range(first, first + seeds)]
    generations = [len(result.history) for result in results]
    random = np.random.default_rng(0)
    errors = [statistics.fmean(new_error(result.network, random) for _ in range(100)) for result in results]
    print(f"Solved {sum(result.fitness >= -0.1 for result in results)} of {seeds}.")
    print(f"Generations: median {statistics.median(generations):g}, most {max(generations)}.")
    print(f"Error on new trials: median {statistics.median(errors):.3f}, most {max(errors):.3f}.")


if __name__ == "__main__":
    main(*arguments_of(__doc__, seeds=20, first_seed=0))
