"""Time and memory of reading a clean table, against pyarrow alone, and of `predict` against reading plus writing.

Usage: python -m benchmarks.reading read [--rows 1000000]
       python -m benchmarks.reading files [--files 10000] [--rows 125]
       python -m benchmarks.reading hours [--rows 3600000] [--format parquet]
       python -m benchmarks.reading memory [--rows 10000000] [--format parquet]
       python -m benchmarks.reading predict MODEL [--rows 1000000]

The table is examples/watch-small repeated, and MODEL a run on it. `files` reads many small recordings, whose
paths name the subject and label. `hours` loads 6 channels at 1 kHz, with a clock and labels, for each of 20 people.
Times are medians of alternating runs.
"""

import statistics
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.running import argument_parser, python, seconds_of
from jobs.job import load_job
from jobs.tables import load_dataset

EXAMPLE = Path(__file__).parent.parent / "examples" / "watch-small"
FEATURES = 14
CHANNELS = 6
PEOPLE = 20

# The kernel's own figures: getrusage would count the parent's memory from before the fork.
MEMORY = """
import re, sys
from jobs.job import load_job
from jobs.tables import load_dataset
dataset, _ = load_dataset(load_job([sys.argv[1]], ["label"], sys.argv[2:]))
print(*re.findall(r"Vm(?:HWM|RSS):\\s+(\\d+)", open("/proc/self/status").read()))
"""
READ_AND_WRITE = """
import sys, pyarrow.csv, pyarrow.feather
pyarrow.csv.read_csv(sys.argv[1])
pyarrow.csv.write_csv(pyarrow.feather.read_table(sys.argv[2]), sys.argv[3])
"""


def write_table(path: Path, rows: int) -> None:
    small = pa.concat_tables(pyarrow.csv.read_csv(file) for file in sorted(EXAMPLE.glob("*.csv"))).combine_chunks()
    save(pa.concat_tables([small] * (rows // len(small) + 1))[:rows], path)


def recording(rows: int, seed: int) -> pa.Table:
    signal = np.random.default_rng(seed).normal(size=(CHANNELS, rows)).round(4)
    return pa.table({"time": np.arange(rows) / 1000} | {f"c{at}": values for at, values in enumerate(signal)})


def save(table: pa.Table, path: Path) -> None:
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    else:
        pyarrow.parquet.write_table(table, path)


def compare(repeats: int, **contenders) -> None:
    seconds = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, contender in contenders.items():
            seconds[name].append(seconds_of(contender))
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    ours, theirs = medians.values()
    print(*(f"{name}: {median:.2f} s" for name, median in medians.items()), f"ratio: {ours / theirs:.2f}", sep="\n")


def print_memory(path: Path, cells: int, *overrides: str) -> None:
    for name, kilobytes in zip(("peak", "afterwards"), python("-c", MEMORY, path, *overrides).split(), strict=True):
        size = int(kilobytes) * 1024
        print(f"{name}: {size / 1e6:,.0f} MB, {size / (4 * cells):.2f} times the float32 table")


def read(folder: Path, options: Namespace) -> None:
    write_table(path := folder / "table.csv", options.rows or 10**6)
    job = load_job([str(path)], ["label"], [])
    compare(options.repeats, ours=lambda: load_dataset(job), pyarrow=lambda: pyarrow.csv.read_csv(path))


def files(folder: Path, options: Namespace) -> None:
    paths = [folder / f"p{at % PEOPLE}-{'abc'[at % 3]}-{at}.csv" for at in range(options.files)]
    for seed, path in enumerate(paths):
        save(recording(options.rows or 125, seed), path)
    job = load_job([str(folder / "{subject}-{label}-*.csv")], ["label"], ["data.windows.size=50"])
    compare(options.repeats, ours=lambda: load_dataset(job), pyarrow=lambda: list(map(pyarrow.csv.read_csv, paths)))


def hours(folder: Path, options: Namespace) -> None:
    rows = options.rows or 3_600_000
    labels = pa.array(["sit", "walk", "run"]).take(np.arange(rows) // 30_000 % 3)
    for person in range(PEOPLE):
        save(recording(rows, person).append_column("label", labels), folder / f"p{person}.{options.format}")
    print_memory(folder, PEOPLE * rows * CHANNELS, "data.windows.size=2000")


def memory(folder: Path, options: Namespace) -> None:
    rows = options.rows or 10**7
    write_table(path := folder / f"table.{options.format}", rows)
    print_memory(path, rows * FEATURES)


def predict(folder: Path, options: Namespace) -> None:
    path, out, result = (folder / name for name in ("table.csv", "out.csv", "result.arrow"))
    write_table(path, options.rows or 10**6)
    command = ("-m", "jobs", "predict", options.model, path, "--force", "--out")
    python(*command, result)
    compare(
        options.repeats,
        predict=lambda: python(*command, out),
        read_and_write=lambda: python("-c", READ_AND_WRITE, path, result, out),
    )


def main() -> None:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (read, files, hours, memory, predict)}
    parser = argument_parser(__doc__)
    parser.add_argument("what", choices=benchmarks)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv", help="for hours and memory")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[options.what](Path(folder), options)


if __name__ == "__main__":
    main()
