"""A generation here against one in neat-python, on the same work, as medians of alternating runs.

Usage: python -m benchmarks.peer DATA [REPEATS]
"""

import statistics
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.running import arguments_of, generations_of, median_of, part_of, print_table, python

POPULATION, GENERATIONS = 1000, 9
SHAPES = [
    ("watch", 25_600, 14), ("letter", 15_000, 16), ("spambase", 3447, 57), ("sylva", 9814, 20),
    ("magic", 14_265, 10), ("watch", 400, 14),
]  # fmt: skip
LAYOUTS = {}, {"cluster.address": "inline"}
SAME_WORK = {
    "preset": "classic",
    "data.test_share": 0,
    "evolution": {"population": POPULATION, "generations": GENERATIONS, "target_accuracy": None},
    "network.activations": ["tanh"],
    "mutation": {
        "add_node": 0.1, "add_connection": 0.3, "remove_node": 0, "remove_connection": 0, "crossover": 1,
        "perturb_weight": 0.8, "perturb_deviation": 0.5,
    },
}  # fmt: skip


def compare(data, name, rows, inputs, repeats):
    table = pa.concat_tables(map(pyarrow.csv.read_csv, part_of(data, name)))
    table = table.take(np.random.default_rng(0).permutation(len(table))[:rows])
    varying = [name for name in table.column_names if name != "label" and len(table[name].unique()) > 1]
    table = table.select([*varying[:inputs], "label"])
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        pyarrow.csv.write_csv(table, file.name)
        peer = ["-m", "benchmarks.neat_python_peer", file.name, POPULATION, GENERATIONS]
        rounds = [
            [float(python(*peer)), *(median_of(generations_of([file.name], SAME_WORK | each)) for each in LAYOUTS)]
            for _ in range(repeats)
        ]
    theirs, *ours = map(statistics.median, zip(*rounds, strict=True))
    cells = [cell for own in ours for cell in (f"{own * 1000:.1f} ms", f"{theirs / own:.1f}")]
    shape = f"{len(table):,} × {table.num_columns - 1}", len(table["label"].unique())
    return name, *shape, f"{theirs * 1000:,.0f} ms", *cells


if __name__ == "__main__":
    data, repeats = arguments_of(__doc__, "data", repeats=3)
    header = "Table", "Rows × inputs", "Classes", "neat-python", "Through Ray", "Ratio", "On threads", "Ratio"
    print_table(header, (compare(data, *shape, repeats) for shape in SHAPES))
