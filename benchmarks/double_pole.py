"""The double pole without velocities, beside neat-python, both warm and in this one process.

Usage: python -m benchmarks.double_pole [SEEDS] [FIRST_SEED]

Both get the fitness function of examples/double_pole.py, and stop after the generation in which a network lasts 100,000
actions, or after 100,000 evaluations. neat-cluster has no setting but network.recurrent. neat-python has the best of
the settings that were tried on the seeds from 100. Above all it has no biases, which this task does not need.
"""

import statistics
import time

import neat

from benchmarks.cartpole import peer_config
from benchmarks.running import arguments_of, print_table
from examples.double_pole import ACTIONS, fitness
from neat_core import evolve

EVALUATIONS = 100_000
PEER = {
    "population": 150, "hidden": 0, "start": "full_direct", "num_inputs": 3, "feed_forward": False,
    "activation_default": "tanh", "activation_options": "tanh", "no_fitness_termination": False,
    "fitness_threshold": ACTIONS, "bias_deviation": 0, "bias_mutate_rate": 0, "bias_replace_rate": 0,
    "conn_add_prob": 0.5, "conn_delete_prob": 0.1, "node_add_prob": 0.1, "node_delete_prob": 0.05,
}  # fmt: skip


def with_ours(function, seed):
    limits = {"generations": EVALUATIONS // 150, "target_fitness": ACTIONS}
    evolve(function, 3, 1, trials=0, seed=seed, settings={"network.recurrent": True}, **limits)


def with_peer(function, seed, **changes):
    def score(pairs, _):
        for _, genome in pairs:
            activate = neat.nn.RecurrentNetwork.create(genome, config).activate
            genome.fitness = function(lambda seen, step=activate: step(seen.tolist()), None)  # it is faster on a list

    config = peer_config(**PEER | changes)
    neat.Population(config, seed=seed).run(score, EVALUATIONS // config.pop_size)


def attempt(solve, seed, **changes):
    """Whether it was solved, the evaluations, the actions in them all, and the seconds."""

    def counted(network, random):
        lasted.append(fitness(network, random))
        return lasted[-1]

    lasted = []
    started = time.perf_counter()
    solve(counted, seed, **changes)
    return ACTIONS in lasted, len(lasted), sum(lasted), time.perf_counter() - started


def summary(name, attempts):
    solved, *costs = zip(*attempts, strict=True)
    evaluations, actions, seconds = map(statistics.median, costs)
    return name, f"{sum(solved)} of {len(solved)}", f"{evaluations:,.0f}", f"{actions:,.0f}", f"{seconds:.2f}"


def main(seeds, first):
    attempt(with_ours, 2**32)
    pairs = [(attempt(with_ours, seed), attempt(with_peer, seed)) for seed in range(first, first + seeds)]
    rows = map(summary, ["neat-cluster", "neat-python"], zip(*pairs, strict=True))
    print_table(["", "Solved", "Median evaluations", "Median actions", "Median seconds"], rows)


if __name__ == "__main__":
    main(*arguments_of(__doc__, seeds=20, first_seed=0))
