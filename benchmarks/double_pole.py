"""The double pole without velocities, beside neat-python, both warm and in this one process.

Usage: python -m benchmarks.double_pole [SEEDS] [FIRST_SEED]

Both get the fitness function of examples/double_pole.py, and stop after the generation in which a network lasts 100,000
actions, or after 30,000 evaluations. Each runs twice: with general settings, and with the best that were found for this
task on the seeds from 100. Those have no biases, which the task does not need, and hardly change the structure.
"""

import statistics
import time

import neat

from benchmarks.cartpole import peer_config
from benchmarks.running import arguments_of, print_table
from examples.double_pole import ACTIONS, fitness
from neat_core import evolve

EVALUATIONS = 30_000
TUNED = {
    "population": 60, "species.target": 4, "mutation": {
        "perturb_bias": 0, "add_node": 0.01, "add_connection": 0.02, "remove_connection": 0, "remove_node": 0,
        "add_delay_line": 0, "add_delayed_connection": 0, "change_time_constant": 0,
    },
}  # fmt: skip
# Its own example for a single pole, with a population and a start like ours, and tanh for a force of either sign.
PEER = {
    "population": 150, "hidden": 0, "start": "full_direct", "num_inputs": 3, "feed_forward": False,
    "activation_default": "tanh", "activation_options": "tanh", "no_fitness_termination": False,
    "fitness_threshold": ACTIONS,
}  # fmt: skip
PEER_TUNED = {
    "population": 100, "bias_deviation": 0, "bias_mutate_rate": 0, "bias_replace_rate": 0, "conn_add_prob": 0.1,
    "conn_delete_prob": 0.02, "node_add_prob": 0.02, "node_delete_prob": 0.05, "survival_threshold": 0.1,
}  # fmt: skip


def with_ours(function, seed, population=150, **settings):
    limits = {"population": population, "generations": EVALUATIONS // population, "target_fitness": ACTIONS}
    evolve(function, 3, 1, trials=0, seed=seed, settings={"network.recurrent": True} | settings, **limits)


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
    entrants = {
        "neat-cluster, only `network.recurrent`": (with_ours, {}),
        "neat-python, its example's settings": (with_peer, {}),
        "neat-cluster, tuned": (with_ours, TUNED),
        "neat-python, tuned": (with_peer, PEER_TUNED),
    }
    rounds = [
        [attempt(solve, seed, **changes) for solve, changes in entrants.values()]
        for seed in range(first, first + seeds)
    ]
    rows = map(summary, entrants, zip(*rounds, strict=True), strict=True)
    print_table(["", "Solved", "Median evaluations", "Median actions", "Median seconds"], rows)


if __name__ == "__main__":
    main(*arguments_of(__doc__, seeds=20, first_seed=0))
