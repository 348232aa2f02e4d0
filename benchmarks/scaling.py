"""One actor against two and against threads, and from the same runs a prediction for larger clusters.

Usage: python -m benchmarks.scaling DATA [REPEATS]
"""

import math
import statistics
import time

from benchmarks.running import arguments_of, generations_of, part_of, print_table
from cluster import open_evaluator
from neat_core.evolution.ask_tell import Evolution
from neat_core.settings.schema import Settings
from neat_core.supervised.shards import worthwhile_shards

LAYOUTS = {
    "one actor": {"cluster.workers": 1},
    "two actors": {"cluster.workers": 2},
    "two threads": {"cluster.workers": 2, "cluster.address": "inline"},
}
JOBS = {
    "default": ("watch", {"evolution.generations": 50}),
    "workwear": ("watch", {"preset": "workwear", "evolution.generations": 12}),
}
PREDICTED = {
    "vehicle, default": ("vehicle", {"evolution.generations": 60}),
    "watch, default": JOBS["default"],
    "watch, default, population 1000": ("watch", {"evolution.generations": 6, "evolution.population": 1000}),
    "letter, default, population 1000": ("letter", {"evolution.generations": 8, "evolution.population": 1000}),
    "watch, workwear": JOBS["workwear"],
}
CORES = 16, 64, 256
LINK_BYTES_A_SECOND = 1.25e9  # 10 Gbit/s


def means(data, table, settings):
    """Leave out the first generations, in which actors are still starting."""
    lines = generations_of(part_of(data, table), {"data.folds": 1, "data.test_share": 0} | settings)[2:]
    keys = "seconds", "driver_seconds", "busy_seconds", "bytes_moved", "evaluated"
    return {key: statistics.mean(line[key] for line in lines) for key in keys}


def measured(data, name, repeats):
    table, settings = JOBS[name]
    rounds = [[means(data, table, settings | layout)["seconds"] for layout in LAYOUTS.values()] for _ in range(repeats)]
    one, two, threads = map(statistics.median, zip(*rounds, strict=True))
    return (
        name,
        *(f"{each * 1000:.0f} ms" for each in (one, two, threads)),
        f"{one / two:.2f}",
        f"{two / threads - 1:.0%}",
    )


def seconds_a_shard():
    """The driver's CPU time for one more shard, with its call through Ray."""
    genomes = Evolution(14, 7, Settings()).ask().population.take([0])
    with open_evaluator(None, None) as evaluator:
        shared = evaluator.share(None)
        evaluator.map(lambda _, shard: shard, shared, [genomes] * 20)  # the actors have started after this
        start = time.process_time()
        for _ in range(300):
            evaluator.map(lambda _, shard: shard, shared, [genomes])
        return (time.process_time() - start) / 300


def predicted(data, name, a_shard):
    table, settings = PREDICTED[name]
    run = means(data, table, settings | LAYOUTS["one actor"])

    def speed_up(cores):
        shards = min(worthwhile_shards(cores, run["busy_seconds"]), run["evaluated"])
        work = run["busy_seconds"] * math.ceil(run["evaluated"] / shards) / run["evaluated"]
        serial = run["driver_seconds"] + shards * a_shard + run["bytes_moved"] / LINK_BYTES_A_SECOND
        return run["seconds"] / (serial + work)

    enough = next(cores for cores in range(1, 1025) if speed_up(cores) >= 0.9 * speed_up(1024))
    measures = f"{run['driver_seconds'] * 1000:.1f} ms", f"{run['busy_seconds'] * 1000:.0f} ms"
    speed_ups = (f"{speed_up(cores):.1f}" for cores in CORES)
    return name, *measures, f"{run['bytes_moved'] / 1e6:.2f} MB", *speed_ups, enough


if __name__ == "__main__":
    data, repeats = arguments_of(__doc__, "data", repeats=3)
    print_table(("Preset", *LAYOUTS, "Two against one", "Ray's cost"), (measured(data, name, repeats) for name in JOBS))
    a_shard = seconds_a_shard()
    print(f"A shard costs the driver {a_shard * 1000:.2f} ms.")
    header = "Job", "Driver", "Workers", "Moved", *(f"{cores} cores" for cores in CORES), "Cores for 90% of the gain"
    print_table(header, (predicted(data, name, a_shard) for name in PREDICTED))
