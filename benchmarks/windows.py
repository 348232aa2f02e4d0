"""Compare the windows of the raw watch signal with the published table, and time windows and clocks.

Usage: python -m benchmarks.windows DATA    # a folder with watch-raw.parquet and watch/
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.running import seconds_of
from jobs.job import load_job
from jobs.tables import load_dataset
from neat_core.signals.resampling import resampled
from neat_core.signals.stretches import stretches_of
from neat_core.signals.windows import window_statistics


def compare(folder: Path) -> None:
    recipe = [
        "data.subject=subject",
        "data.windows={size: 100, stride: 2, statistics: [mean, std], recording: recording}",
    ]
    ours, _ = load_dataset(load_job([str(folder / "watch-raw.parquet")], ["label"], recipe))
    names = [column.name for column in ours.features.columns]
    files = sorted(map(str, folder.glob("watch/*/p*.csv")), key=lambda file: Path(file).name)
    theirs, _ = load_dataset(load_job(files, ["label"], [f"data.features=[{', '.join(names)}]"]))
    order = np.argsort(ours.subjects, kind="stable")
    print(f"{len(ours):,} windows against {len(theirs):,} rows, which are rounded to 0.0001")
    print(f"same labels: {np.array_equal(ours.targets[order], theirs.targets)}")
    print(f"largest difference: {np.abs(ours.features.values[:, order] - theirs.features.values).max():.6f}")


def time_one_channel() -> None:
    for rows, size in (10**6, 100), (10**7, 100), (10**7, 10_000):
        signal, starts = np.random.default_rng(0).normal(size=rows).astype(np.float32), np.arange(0, rows - size, 2)
        start = time.perf_counter()
        window_statistics(signal, starts, size, ["mean", "std", "min", "max"])
        print(f"{rows:,} rows, size {size:,}, stride 2: {time.perf_counter() - start:.2f} s a channel")


def time_the_clock() -> None:
    random, rows = np.random.default_rng(0), 3_600_000
    clean, signal = np.arange(rows) / 1000, random.normal(size=rows).astype(np.float32)
    work = {
        "a clean clock": partial(stretches_of, clean),
        "a clock that jitters": partial(stretches_of, clean + random.uniform(-4e-4, 4e-4, rows)),
        "shuffled rows": partial(stretches_of, random.permutation(clean)),
        "one channel to 50 Hz": partial(resampled, signal, np.arange(0, rows, 20), 20),
    }
    resampled(signal[:1000], np.arange(0, 1000, 20), 20)  # imports SciPy
    for name, step in work.items():
        print(f"an hour at 1 kHz, {name}: {seconds_of(step):.2f} s")


if __name__ == "__main__":
    compare(Path(sys.argv[1]))
    time_one_channel()
    time_the_clock()
