"""The boxes of examples/boxes.py: HyperNEAT, its genome on a finer substrate, and plain NEAT.

Usage: python -m benchmarks.boxes [SEEDS] [FIRST_SEED] [GENERATIONS]

Both have 150 networks a generation, and stop early only with no miss at all. Misses are in the pixels of each picture.
"""

import numpy as np

from benchmarks.running import arguments_of, print_table
from examples.boxes import fitness, miss, retina
from neat_core import evolve


def rows(seeds, generations):
    limits = {"generations": generations, "target_fitness": 0, "trials": 0}
    results = [evolve(fitness, substrate=retina(11), seed=seed, **limits) for seed in seeds]
    yield row("HyperNEAT, 11 × 11", [miss(result.network) for result in results])
    yield row("The same genome, 33 × 33", [miss(retina(33).network(result.cppn), zoom=3) for result in results])
    yield row("Plain NEAT, 11 × 11", [miss(evolve(fitness, 121, 121, seed=seed, **limits).network) for seed in seeds])


def row(name, misses):
    return name, f"{np.mean(misses):.2f}", f"{max(misses):.2f}", f"{sum(each <= 1 for each in misses)} of {len(misses)}"


if __name__ == "__main__":
    count, first, generations = arguments_of(__doc__, seeds=20, first_seed=0, generations=50)
    print_table(["", "Mean miss", "Worst seed", "Seeds within 1"], rows(range(first, first + count), generations))
