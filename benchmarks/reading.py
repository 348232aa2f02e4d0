"""Time and memory of reading a clean table, against pyarrow alone, and of `predict` against reading plus writing.

Usage: python -m benchmarks.reading read [--rows 1000000]
       python -m benchmarks.reading memory [--rows 10000000] [--format parquet]
       python -m benchmarks.reading predict MODEL [--rows 1000000]

The table is examples/watch-small repeated, and MODEL a run on it. Times are medians of alternating runs.
"""

import statistics
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.running import argument_parser, python, seconds_of
from jobs.job import load_job
from jobs.tables import load_dataset

EXAMPLE = Path(__file__).parent.parent / "examples" / "watch-small"
FEATURES = 14

# The kernel's own figures: getrusage would count the parent's memory from before the fork.
MEMORY = """
import re, sys
from jobs.job import load_job
from jobs.tables import load_dataset
dataset, _ = load_dataset(load_job([sys.argv[1]], ["label"], []))
print(*re.findall(r"Vm(?:HWM|RSS):\\s+(\\d+)", open("/proc/self/status").read()))
"""
READ_AND_WRITE = """
import sys, pyarrow.csv, pyarrow.feather
pyarrow.csv.read_csv(sys.argv[1])
pyarrow.csv.write_csv(pyarrow.feather.read_table(sys.argv[2]), sys.argv[3])
"""


def write_table(path: Path, rows: int) -> None:
    small = pa.concat_tables(pyarrow.csv.read_csv(file) for file in sorted(EXAMPLE.glob("*.csv"))).combine_chunks()
    table = pa.concat_tables([small] * (rows // len(small) + 1))[:rows]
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


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("what", choices=["read", "memory", "predict"])
    parser.add_argument("model", nargs="?")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv", help="for memory")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    rows = options.rows or (10**7 if options.what == "memory" else 10**6)
    with tempfile.TemporaryDirectory() as folder:
        path, out, result = (Path(folder, name) for name in (f"table.{options.format}", "out.csv", "result.arrow"))
        write_table(path, rows)
        if options.what == "read":
            job = load_job([str(path)], ["label"], [])
            compare(options.repeats, ours=lambda: load_dataset(job), pyarrow=lambda: pyarrow.csv.read_csv(path))
        elif options.what == "memory":
            table = rows * FEATURES * 4
            for name, kilobytes in zip(("peak", "afterwards"), python("-c", MEMORY, path).split(), strict=True):
                size = int(kilobytes) * 1024
                print(f"{name}: {size / 1e6:,.0f} MB, {size / table:.2f} times the float32 table")
        else:
            predict = ("-m", "jobs", "predict", options.model, path, "--out")
            python(*predict, result)
            compare(
                options.repeats,
                predict=lambda: python(*predict, out),
                read_and_write=lambda: python("-c", READ_AND_WRITE, path, result, out),
            )


if __name__ == "__main__":
    main()
