"""Costs on an emulated Cortex-M0, and scores on the test part of each raw stream.

Usage: python -m benchmarks.chips STREAMS RUNS [--variants NAME...] [--only SET...] [--set KEY=VALUE]...

Runs are kept in the folder RUNS, and trained only if they are not there yet. It needs the packages that .ci/run
installs and, for the variants `forest` and `mlp`, `pip install emlearn`.
"""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet

from benchmarks.emlearn_peer import PEERS, Peer, includes
from benchmarks.running import argument_parser, command, output_of, print_table
from jobs.export import integer
from neat_core.data.dataset import Features
from neat_core.integer.costs import cost_of
from neat_core.integer.model import IntegerModel
from neat_core.model.model import Model
from tests.chips import on_cortex
from tests.integers import as_given

BUDGETS = {
    "default": {},
    "small": {"model.max_flash_bytes": 5000, "model.max_ram_bytes": 2000},
    "tiny": {"model.max_flash_bytes": 2560, "model.max_ram_bytes": 1024},
}
QUICK_SIZE, QUICK_CHANNELS, QUICK_OPERATIONS = 128, 8, 80_000  # `small` has this budget too, where windows are short


class Result(NamedTuple):
    flash: float
    ram: float
    instructions: float
    longest_call: float
    score: float  # of the code on the chip
    float_score: float
    printed: tuple[float, ...] = ()  # as shares of the first three


def costs(header, samples, stride, folder, flags=()):
    """The samples make two windows, and the last stride of them is one window's work."""
    found = on_cortex(header, samples, folder, flags)
    return found.flash, found.ram, found.instructions[-stride:].sum(), found.instructions.max()


def own_result(options, line, variant, folder):
    name, size, stride = line["set"], line["size"], line["stride"]
    train, test = (Path(options.streams, name, f"{part}.parquet") for part in ("train", "test"))
    table = pyarrow.parquet.read_table(test).drop_columns(["subject", "recording", "label"])
    run = Path(options.runs, f"{variant}-{name}")
    if not (run / "summary.json").exists():
        windows = {"size": size, "stride": stride, "recording": "recording"}
        settings = {"data.subject": "subject", "data.windows": windows, "baselines": False} | BUDGETS[variant]
        if variant == "small" and size <= QUICK_SIZE and table.num_columns <= QUICK_CHANNELS:
            settings["model.max_operations"] = QUICK_OPERATIONS
        arguments = command("train", train, "--target", "label", "--out", run, settings=settings)
        output_of(arguments + [f"--set={setting}" for setting in options.set])
    scores = [json.loads(output_of(command("evaluate", run, test, "--json", *how))) for how in (["--integer"], [])]
    twin = IntegerModel.like(Model.load(run))
    samples = as_given(twin, Features.from_table(table.slice(0, size + stride)))
    found = costs(integer.export(twin), samples, stride, folder)
    printed = tuple(np.divide(cost_of(twin.program), found[:3]))
    return Result(*found, *(each["balanced_accuracy"] for each in scores), printed)


def peers_result(options, line, variant, folder):
    peer = Peer(variant, Path(options.streams, line["set"]), line["size"], line["stride"])
    found = costs(peer.header(line["stride"]), peer.samples, line["stride"], folder, ["-w", *includes()])
    return Result(*found, *peer.scores(folder))


def rows(options, variant):
    def row(name, result):
        printed = " / ".join(map("{:.2f}".format, result.printed))
        return name, *map("{:,.0f}".format, result[:4]), *map("{:.3f}".format, result[4:6]), printed

    results = []
    for line in map(json.loads, Path(options.streams, "baselines.jsonl").read_text().splitlines()):
        if line["set"] in (options.only or [line["set"]]):
            with tempfile.TemporaryDirectory() as folder:
                results.append((peers_result if variant in PEERS else own_result)(options, line, variant, Path(folder)))
            yield row(line["set"], results[-1])
    figures = np.array([result[:6] for result in results])
    yield row("Median costs, mean scores", Result(*np.median(figures[:, :4], axis=0), *figures[:, 4:].mean(axis=0)))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("streams")
    parser.add_argument("runs")
    parser.add_argument("--variants", nargs="+", choices=[*BUDGETS, *PEERS], default=[*BUDGETS, *PEERS])
    parser.add_argument("--only", nargs="+", metavar="SET")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    for variant in options.variants:
        header = "Flash", "RAM", "Instructions", "Longest call", "Score", "Before export", "Printed over measured"
        print_table((variant, *header), rows(options, variant))
        print()
