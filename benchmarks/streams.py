"""Balanced accuracy on the test part of each raw stream, trained through the command line.

Usage: python -m benchmarks.streams STREAMS {times,ablation,race,growth} [--seeds 3] [--set KEY=VALUE]...
`race` also needs --aeon, a Python in whose environment aeon, pandas and pyarrow are installed.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from benchmarks.running import argument_parser, command, compile_kernels, output_of, print_table, spread, watch_memory

ABLATIONS = {
    "Statistics": {"data.windows.statistics": ["mean", "std", "min", "max"]},
    "A fixed bank, with selection": {"features.rounds": 0},
    "Evolved": {},
}


class Result(NamedTuple):
    score: float
    features: float
    seconds: float


class Bench:
    def __init__(self, options):
        self.options = options
        lines = map(json.loads, Path(options.streams, "baselines.jsonl").read_text().splitlines())
        self.sets = {line["set"]: line for line in lines if line["set"] in (options.only or [line["set"]])}

    def times(self):
        runs = self._runs({})
        rows = [
            (name, f"{np.median(own[:, 1]):.0f}", f"{own[:, 2].max():.0f}")
            for name, own in zip(self.sets, runs, strict=True)
        ]
        print_table(("Set", "Features", "Longest run, s"), rows)

    def ablation(self):
        def row(name):
            runs = self._runs(ABLATIONS[name])
            return name, *map("{:.3f}".format, runs[..., 0].mean(axis=1)), mean_score(runs)

        print_table(("Features", *self.sets, "Mean"), map(row, self.options.variants or ABLATIONS))

    def race(self):
        def both(name, seed):
            arguments = Path(self.options.streams, name), self.sets[name]["size"], self.sets[name]["stride"], seed
            for python, tool in (self.options.aeon, "minirocket"), (sys.executable, "neat"):
                found = json.loads(output_of([python, "-m", "benchmarks.stream_race", tool, *arguments]))
                yield found["score"], found["fit"], found["predict"]

        def row(name, theirs, ours):
            fit, predict = theirs[1:] / ours[1:]
            times = f"{theirs[1]:.1f} s", f"{ours[1]:.2f} s", f"{fit:.1f}", f"{1000 * theirs[2]:,.0f} ms"
            return name, f"{theirs[0]:.3f}", f"{ours[0]:.3f}", *times, f"{1000 * ours[2]:.0f} ms", f"{predict:.0f}"

        seeds = range(self.options.seeds)
        means = np.array([np.mean([list(both(name, seed)) for seed in seeds], axis=0) for name in self.sets])
        rows = [row(name, *pair) for name, pair in zip([*self.sets, "Mean"], [*means, means.mean(axis=0)], strict=True)]
        header = "MiniRocket", "neat-cluster", "Its fit", "Our fit", "Ratio", "Its predict", "Our predict", "Ratio"
        print_table(("Set", *header), rows)

    def growth(self):
        """Noisy copies of a set's subjects make ten times the windows, and so does a tenth of the stride."""
        name = next(iter(self.sets))
        table = pyarrow.parquet.read_table(Path(self.options.streams, name, "train.parquet"))

        def row(title, copies, stride):
            with tempfile.TemporaryDirectory() as folder:
                file, run = Path(folder, "train.parquet"), Path(folder, "run")
                pyarrow.parquet.write_table(pa.concat_tables(noisy_copy(table, n) for n in range(copies)), file)
                settings = {"data.windows.stride": stride, "evolution.generations": 20, "cluster.address": "inline"}
                began = time.perf_counter()
                memory = watch_memory(self._train(name, file, run, settings), every=0.1)
                windows = json.loads((run / "start.json").read_text())["data"]["rows"]
                return title, f"{windows:,}", f"{time.perf_counter() - began:.1f} s", f"{max(memory):,.0f} MiB"

        stride = self.sets[name]["stride"]
        shapes = (name, 1, stride), ("ten times the samples", 10, stride), ("a tenth of the stride", 1, stride // 10)
        print_table(("Data", "Windows", "Time", "Peak memory"), (row(*shape) for shape in shapes))

    def _runs(self, settings):
        """An array (sets, seeds, Result's fields)."""
        seeds = range(self.options.seeds)
        return np.array([[self._run(name, settings | {"seed": seed}) for seed in seeds] for name in self.sets])

    def _run(self, name, settings):
        train, test = (Path(self.options.streams, name, f"{part}.parquet") for part in ("train", "test"))
        with tempfile.TemporaryDirectory() as folder:
            run, began = Path(folder, "run"), time.perf_counter()
            output_of(self._train(name, train, run, settings))
            seconds = time.perf_counter() - began
            found = json.loads(output_of(command("evaluate", run, test, "--json")))
            features = json.loads((run / "summary.json").read_text())["inputs"]
        return Result(found["balanced_accuracy"], len(features), seconds)

    def _train(self, name, file, run, settings):
        windows = {"size": self.sets[name]["size"], "stride": self.sets[name]["stride"], "recording": "recording"}
        reading = {"data.subject": "subject", "data.windows": windows}
        arguments = command("train", file, "--target", "label", "--out", run, settings=reading | settings)
        return arguments + [f"--set={setting}" for setting in self.options.set]


def noisy_copy(table, number):
    random = np.random.default_rng(number)

    def changed(name, column):
        if name in ("subject", "recording"):
            return pc.binary_join_element_wise(column.cast(pa.string()), f"{number}", "-")
        if name == "label":
            return column
        samples = column.to_numpy().astype(np.float32)
        return samples + random.normal(0, samples.std() / 20, len(samples)).astype(np.float32)

    return pa.table({name: changed(name, table[name]) for name in table.column_names})


def mean_score(runs):
    return spread(runs[..., 0].mean(axis=0))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("streams")
    parser.add_argument("question", choices=["times", "ablation", "race", "growth"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", metavar="SET")
    parser.add_argument("--variants", nargs="+", choices=ABLATIONS)
    parser.add_argument("--aeon", metavar="PYTHON")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    compile_kernels()
    getattr(Bench(options), options.question)()
