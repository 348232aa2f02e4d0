"""The peak memory of all of a run's processes on ten million rows, against the same run on a small table.

Usage: python -m benchmarks.memory
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.running import arguments_of, command, watch_memory

ROWS, FEATURES, SUBJECTS = 10_000_000, 14, 20
WATCH = sorted(Path(__file__).parent.parent.glob("examples/watch-small/*.csv"))


def peak(rows):
    small = pa.concat_tables(map(pyarrow.csv.read_csv, WATCH))
    with tempfile.TemporaryDirectory() as folder:
        for subject in range(SUBJECTS):
            part = small.take(np.random.default_rng(subject).integers(len(small), size=rows // SUBJECTS))
            pyarrow.parquet.write_table(part, f"{folder}/p{subject}.parquet")
        arguments = "train", f"{folder}/p*.parquet", "--target", "label", "--out", f"{folder}/run"
        start = time.perf_counter()
        samples = watch_memory(command(*arguments, settings={"evolution.generations": 20}), every=0.05)
        print(f"{rows:,} rows: peak {max(samples):,.0f} MiB, {time.perf_counter() - start:.0f} s")
    return max(samples)


if __name__ == "__main__":
    arguments_of(__doc__)
    base, table = peak(4000), ROWS * FEATURES * 4 / 2**20
    print(f"Above the small run: {(peak(ROWS) - base) / table:.2f} times the float32 table of {table:.0f} MiB")
