"""CartPole and a single call of a network, beside neat-python, both warm and in this one process.

Usage: python -m benchmarks.cartpole [SEEDS] [FIRST_SEED]

Both get the fitness function of examples/cartpole.py: one episode a genome, the same one for a whole generation.
Both stop once a network lasts 500 steps in each of 30 further episodes, which are timed too. For neat-python the
candidate is the generation's best, and its first short episode ends the attempt.
A seed counts as solved if that network then averages Gymnasium's 475 over 100 new episodes.
"""

import statistics
import tempfile
import time
import timeit

import neat
import numpy as np

from benchmarks.running import arguments_of
from examples.cartpole import TRIALS, fitness
from neat_core import Search, evolve

GENERATIONS = 200


def peer_config(population, bias_deviation=1.0, hidden=1, start="partial_direct 0.5", **changes):
    """The values of neat-python's own example for a single pole, with changes to any of its keys."""
    genome = {
        "num_inputs": 4, "num_outputs": 1, "num_hidden": hidden, "initial_connection": start, "feed_forward": True,
        "conn_add_prob": 0.2, "conn_delete_prob": 0.2, "node_add_prob": 0.2, "node_delete_prob": 0.2,
        "compatibility_disjoint_coefficient": 1, "compatibility_weight_coefficient": 0.6,
        "enabled_default": True, "enabled_mutate_rate": 0.01,
    }  # fmt: skip
    for name, choice in ("activation", "sigmoid"), ("aggregation", "sum"):
        genome |= {f"{name}_default": choice, f"{name}_options": choice, f"{name}_mutate_rate": 0}
    keys = "init_mean", "init_stdev", "mutate_rate", "mutate_power", "replace_rate", "min_value", "max_value"
    genes = {"weight": (0, 1, 0.8, 0.5, 0.1), "bias": (0, bias_deviation, 0.7, 0.5, 0.1), "response": (1, 0, 0, 0, 0)}
    for name, values in genes.items():
        genome |= {f"{name}_{key}": value for key, value in zip(keys, (*values, -30, 30), strict=True)}
    sections = {
        "NEAT": {"pop_size": population, "fitness_criterion": "max", "fitness_threshold": 0,
                 "no_fitness_termination": True, "reset_on_extinction": True},
        "DefaultGenome": genome,
        "DefaultSpeciesSet": {"compatibility_threshold": 3},
        "DefaultStagnation": {"species_fitness_func": "max", "max_stagnation": 20},
        "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2},
    }  # fmt: skip
    with tempfile.NamedTemporaryFile("w") as file:
        for section, values in sections.items():
            print(
                f"[{section}]",
                *(f"{key} = {changes.get(key, value)}" for key, value in values.items()),
                sep="\n",
                file=file,
            )
        file.flush()
        parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(*parts, file.name)


class Solved(Exception):
    pass


def with_peer(config, seed):
    def policy(genome):
        activate = neat.nn.FeedForwardNetwork.create(genome, config).activate
        return lambda observation: (activate(observation.tolist())[0] - 0.5,)  # it is faster on a list

    def score(pairs, _):
        episode = int(random.integers(2**63))
        for _, genome in pairs:
            genome.fitness = fitness(policy(genome), np.random.default_rng(episode))
        best = max((genome for _, genome in reversed(pairs)), key=lambda genome: genome.fitness)
        network = policy(best)
        if best.fitness == 500 and all(fitness(network, np.random.default_rng(trial)) == 500 for trial in trials):
            raise Solved(network)

    random = np.random.default_rng(seed)
    trials = random.integers(2**63, size=TRIALS)
    try:
        return policy(neat.Population(config, seed=seed).run(score, GENERATIONS))
    except Solved as solved:
        return solved.args[0]


def with_ours(seed):
    return evolve(fitness, 4, 1, target_fitness=500, trials=TRIALS, generations=GENERATIONS, seed=seed).network


def is_solved(network, seed):
    random = np.random.default_rng([seed, 1])
    return statistics.fmean(fitness(network, random) for _ in range(100)) >= 475


def time_calls():
    config = peer_config(2, hidden=0, start="full_direct")
    theirs = neat.nn.FeedForwardNetwork.create(neat.Population(config, seed=0).population[1], config).activate
    ours = Search(4, 1).ask()[0]
    for kind, row in ("list", [0.1, 0.2, 0.3, 0.4]), ("array", np.float32([0.1, 0.2, 0.3, 0.4])):
        times = [min(timeit.repeat(lambda f=f, row=row: f(row), number=10_000, repeat=9)) * 100 for f in (ours, theirs)]
        print(f"A call on {kind}s, 4 connections: neat-cluster {times[0]:.2f} µs, neat-python {times[1]:.2f} µs")


def main(seeds=20, first=0):
    example, like_ours = peer_config(250), peer_config(150, bias_deviation=0, hidden=0, start="full_direct")
    solvers = {
        "neat-cluster": with_ours,
        "neat-python, its example's settings": lambda seed: with_peer(example, seed),
        "neat-python, our population and start": lambda seed: with_peer(like_ours, seed),
    }
    with_ours(2**32)
    time_calls()
    seconds, solved = {name: [] for name in solvers}, dict.fromkeys(solvers, 0)
    for seed in range(first, first + seeds):
        for name, solve in solvers.items():
            started = time.perf_counter()
            network = solve(seed)
            seconds[name].append(time.perf_counter() - started)
            solved[name] += is_solved(network, seed)
    for name, times in seconds.items():
        print(f"{name}: {solved[name]} of {seeds} solved, median {statistics.median(times):.3f} s")


if __name__ == "__main__":
    main(*arguments_of(__doc__, seeds=20, first_seed=0))
