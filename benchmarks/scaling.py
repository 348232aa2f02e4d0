"""One actor against two and against threads, and from the same runs a prediction for larger clusters.

Usage: python -m benchmarks.scaling DATA [REPEATS]
"""

import math
import statistics
import sys

from benchmarks.running import generations_of, part_of, print_table

LAYOUTS = {
    "one actor": {"cluster.workers": 1},
    "two actors": {"cluster.workers": 2},
    "two threads": {"cluster.workers": 2, "cluster.address": "inline"},
}
JOBS = {
    "default": ("watch", {"evolution.generations": 60}),
    "workwear": ("watch", {"preset": "workwear", "evolution.generations": 12}),
}
PREDICTED = {
    "vehicle, default": ("vehicle", {"evolution.generations": 60}),
    "watch, default": JOBS["default"],
    "watch, default, population 1000": ("watch", {"evolution.generations": 6, "evolution.population": 1000}),
    "watch, workwear": JOBS["workwear"],
}
CORES = 16, 64, 256
LINK_BYTES_A_SECOND = 1.25e9  # 10 Gbit/s


def means(data, table, settings):
    """Leave out the first generations, in which actors are still starting."""
    lines = generations_of(part_of(data, table), {"data.test_share": 0} | settings)[2:]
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


def predicted(data, name):
    """The driver pays for each shard what the one shard of a one-actor run cost beyond its work."""
    table, settings = PREDICTED[name]
    run = means(data, table, settings | LAYOUTS["one actor"])
    a_shard = min(run["seconds"] - run["driver_seconds"] - run["busy_seconds"], 0.002)

    def speed_up(cores):
        shards = min(cores, run["evaluated"])
        work = run["busy_seconds"] * math.ceil(run["evaluated"] / shards) / run["evaluated"]
        serial = run["driver_seconds"] + shards * a_shard + run["bytes_moved"] / LINK_BYTES_A_SECOND
        return run["seconds"] / (serial + work)

    measures = f"{run['driver_seconds'] * 1000:.1f} ms", f"{run['busy_seconds'] * 1000:.0f} ms"
    traffic = f"{run['bytes_moved'] / 1e6:.2f} MB", f"{a_shard * 1000:.1f} ms"
    return name, *measures, *traffic, *(f"{speed_up(cores):.1f}" for cores in CORES), max(range(1, 1025), key=speed_up)


if __name__ == "__main__":
    data, repeats = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 3
    print_table(("Preset", *LAYOUTS, "Two against one", "Ray's cost"), (measured(data, name, repeats) for name in JOBS))
    header = "Job", "Driver", "Workers", "Moved", "A shard", *(f"{cores} cores" for cores in CORES), "Best cores"
    print_table(header, (predicted(data, name) for name in PREDICTED))
