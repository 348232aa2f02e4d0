"""The driver's serial work against neat-python's: speciation, reproduction and packing, for 100 connections a genome.

Usage: python -m benchmarks.driver
"""

import pickle
import runpy
import statistics
import sys
import tempfile
import time
from pathlib import Path

import neat
import numpy as np

from benchmarks.peer import SAME_WORK
from benchmarks.running import arguments_of, print_table
from neat_core.evolution.ask_tell import Evolution
from neat_core.settings.schema import Settings
from neat_core.supervised.sharding import equal_parts

INPUTS, OUTPUTS, SPECIES = 20, 5, 24
SETTLING, TIMED = 3, 5


def ours(size):
    """Yield the seconds and the species of one generation after another."""
    sections = {"evolution": {"population": size}, "species": {"target": SPECIES}, "mutation": SAME_WORK["mutation"]}
    evolution = Evolution(INPUTS, OUTPUTS, Settings.model_validate({"preset": "classic", **sections}))
    random = np.random.default_rng(0)
    while True:
        fitness, start = random.random(size), time.perf_counter()
        ranking = evolution.tell(evolution.ask().population, fitness)
        children = evolution.ask().population
        pickle.dumps([children.part(*cut) for cut in equal_parts(np.diff(children.link_starts), 2)], protocol=5)
        yield time.perf_counter() - start, len(ranking.species_sizes)


def peer_config(size):
    """The configuration that the peer's own script makes for a table of this shape."""
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        print(*range(INPUTS), "label", sep=",", file=file)
        print(*(",".join([str(row)] * (INPUTS + 1)) for row in range(OUTPUTS)), sep="\n", file=file, flush=True)
        sys.argv = ["", file.name, "10", "1"]
        config = runpy.run_path(str(Path(__file__).with_name("neat_python_peer.py")), run_name="__main__")["config"]
    config.pop_size = size
    return config


def theirs(size):
    """neat-python's threshold is fixed, so it is steered here to keep about as many species."""
    config, random = peer_config(size), np.random.default_rng(0)
    config.species_set_config.compatibility_threshold = 1.1
    run = neat.Population(config, seed=0)

    def score(genomes, _):
        for _, genome in genomes:
            genome.fitness = random.random()

    while True:
        surplus = min(len(run.species.species) / SPECIES - 1, 2)
        config.species_set_config.compatibility_threshold *= 1.06 + 0.1 * surplus  # its distances drift upward
        start = time.perf_counter()
        run.run(score, 1)
        yield time.perf_counter() - start, len(run.species.species)


def medians(*runs):
    generations = [[next(run) for run in runs] for _ in range(SETTLING + TIMED)][SETTLING:]
    return [tuple(map(statistics.median, zip(*own, strict=True))) for own in zip(*generations, strict=True)]


if __name__ == "__main__":
    arguments_of(__doc__)
    results = medians(theirs(1000), ours(1000), ours(10_000))
    names = ("neat-python", "1,000"), ("neat-cluster", "1,000"), ("neat-cluster", "10,000")
    rows = [
        (*name, species, f"{seconds * 1000:,.1f} ms") for name, (seconds, species) in zip(names, results, strict=True)
    ]
    print_table(("Tool", "Genomes", "Species", "A generation"), rows)
    print(f"Ratio at 1,000: {results[0][0] / results[1][0]:.0f}")
