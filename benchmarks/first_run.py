"""Thirty generations of one population on watch with each balancing mode, trained and scored through the command line.

Usage: python -m benchmarks.first_run DATA
"""

import json
import statistics

from benchmarks.running import arguments_of, command, output_of, part_of, print_table, trained


def score(data, mode, seed):
    settings = {"seed": seed, "data.balance": mode, "evolution.generations": 30}
    settings |= {"data.folds": 1, "data.test_share": 0}
    with trained(part_of(data, "watch"), settings) as run:
        scores = output_of(command("evaluate", run, *part_of(data, "watch", "test"), "--json"))
    return json.loads(scores)["balanced_accuracy"]


def row(data, mode):
    scores = [score(data, mode, seed) for seed in range(3)]
    return mode, *(f"{each:.3f}" for each in (*scores, statistics.mean(scores)))


if __name__ == "__main__":
    [data] = arguments_of(__doc__, "data")
    header = "Balancing", "Seed 0", "Seed 1", "Seed 2", "Mean"
    print_table(header, (row(data, mode) for mode in ("weights", "subsample")))
