"""The kernels' speed on one core, as a share of a bare loop of fused multiply-adds.

Usage: python -m benchmarks.kernels
"""

import statistics
import time

import numpy as np

from benchmarks.running import arguments_of, print_table
from neat_core.data.tiles import tiled
from neat_core.evolution.ask_tell import Evolution
from neat_core.network.loss import LABEL, LOSS
from neat_core.network.scoring import Rows, mean_errors
from neat_core.network.training import Schedule, train
from neat_core.settings.schema import Settings
from neat_core.simd.activations import ACTIVATION_NAMES
from neat_core.simd.compiler import HAS_AVX512, entry
from neat_core.simd.lanes import WIDTH, formula, load, store

CLASSES, GENOMES, REPEATS = 7, 20, 15
NARROW, WIDE = (14, 28, 51_200), [(2000, 0, 4096), (5000, 0, 2048)]  # inputs, hidden nodes and rows
CHAINED, CHAINS = 8, 3 if HAS_AVX512 else 1


@formula
def chained(x):
    for _ in range(CHAINED):
        x = x.multiply_add(0.5, 1)
    return x


@entry
def bare_loop(values, rounds):
    """As many independent chains as fit in registers hide the instruction's latency."""
    first, second, third = load(values, 0), load(values, 1), load(values, 2)
    for _ in range(rounds):
        first = chained(first)
        if CHAINS == 3:
            second, third = chained(second), chained(third)
    store(values, 0, first + second + third)


def billions_a_second(products, function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return products / (time.perf_counter() - start) / 1e9


def measure(activation, inputs, hidden, count):
    random = np.random.default_rng(0)
    columns = [*random.normal(size=(inputs, count)), np.ones(count), random.integers(CLASSES, size=count)]
    rows = Rows(tiled(columns, len(columns), count), LABEL)
    values = {"start": {"hidden": hidden}, "network": {"activations": [activation]}}
    settings = Settings.model_validate(values | {"evolution": {"population": GENOMES}})
    genomes, tiles = Evolution(inputs, CLASSES, settings).ask().population, len(rows.tiles)
    products, seeds = len(genomes.links) * count, np.arange(GENOMES)
    one_batch = Schedule(steps=1, batch_tiles=tiles, adam=True, rate=1e-4)
    minibatches = one_batch._replace(steps=tiles // 2, batch_tiles=2)
    runs = [
        (
            billions_a_second(10**6 * CHAINS * CHAINED * WIDTH, bare_loop, np.ones(3 * WIDTH, np.float32), 10**6),
            billions_a_second(products, mean_errors, genomes, rows, LOSS, 0, tiles),
            billions_a_second(products, train, genomes, rows, one_batch, seeds),
            billions_a_second(products, train, genomes, rows, minibatches, seeds),
        )
        for _ in range(REPEATS)
    ]
    cells = [
        f"{statistics.median(run[i] for run in runs):.1f} ({statistics.median(run[i] / run[0] for run in runs):.0%})"
        for i in range(4)
    ]
    return f"{inputs}-{hidden}-{CLASSES}, {activation}" if hidden else f"{inputs:,}-{CLASSES}", *cells


if __name__ == "__main__":
    arguments_of(__doc__)
    print("Billions of connection × row products a second, loss included")
    header = "Network", "Bare loop", "Forward", "With backward", "With Adam every 128 rows"
    narrow = [(name, *NARROW) for name in sorted(ACTIVATION_NAMES, key=lambda name: name != "relu")]
    print_table(header, (measure(*each) for each in [*narrow, *(("relu", *shape) for shape in WIDE)]))
