"""The hard maze of examples/maze.py, by novelty, by the default blend and by fitness alone.

Usage: python -m benchmarks.maze [SEEDS] [FIRST_SEED]

Each run has 250,000 evaluations. The whole episode is compiled, which gives the example's results in less time.
"""

import statistics

import numba
import numpy as np

from benchmarks.running import arguments_of, print_table
from examples.maze import NEAR, move, sense, solve
from neat_core.network.terms import answer


@numba.njit
def episode(terms):
    robot, seen, action = np.array([36.0, 184, 0, 0, 0]), np.zeros(10, np.float32), np.zeros(2, np.float32)
    sense(robot[0], robot[1], robot[2], seen)
    for _ in range(400):
        answer(terms, seen, action, 1)
        distance = move(robot, action, seen)
        if distance <= NEAR:
            break
    return -distance, robot[:2]


def row(weight, seeds):
    results = [solve(seed, weight, lambda network, _: episode(network._terms)) for seed in seeds]
    costs = [sum(line["evaluated"] for line in each.history) for each in results if each.fitness >= -NEAR]
    figures = [f"{statistics.median(costs):,.0f}", f"{max(costs):,}"] if costs else ["", ""]
    return weight, f"{len(costs)} of {len(seeds)}", *figures


if __name__ == "__main__":
    count, first = arguments_of(__doc__, seeds=20, first_seed=0)
    rows = (row(weight, range(first, first + count)) for weight in (1, "auto", 0))
    print_table(["novelty.weight", "Solved", "Median evaluations of those", "Most"], rows)
