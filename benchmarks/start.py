"""How long a user waits before any work: `--help`, a warm run's first generation, and a cold compile.

Usage: python -m benchmarks.start DATA
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.running import command, part_of

COMPILE = "from neat_core.warm_up import warm_up; warm_up()"


def has_node(driver):
    """Ray's node process appears before `ray.init` returns, so times counted from it err on the long side."""
    with suppress(psutil.NoSuchProcess):
        return any(child.name() == "raylet" for child in psutil.Process(driver).children(recursive=True))
    return False


def seconds_of(arguments, **options):
    start = time.perf_counter()
    subprocess.run(arguments, check=True, capture_output=True, **options)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(f"--help: {statistics.median(seconds_of(command('--help')) for _ in range(9)):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        cold = seconds_of([sys.executable, "-c", COMPILE], env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"})
        print(f"A cold compile: {cold:.0f} s")
        arguments = "train", *part_of(sys.argv[1], "watch"), "--target", "label", "--out", f"{folder}/run"
        train = command(*arguments, settings={"evolution.generations": 1})
        began, ready = time.time(), None
        with subprocess.Popen(train, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            metrics = Path(folder, "run", "metrics.jsonl")
            while process.poll() is None and not (metrics.exists() and metrics.stat().st_size):
                ready = ready or (has_node(process.pid) and time.time())
                time.sleep(0.05)
            first = time.time()
    print(f"Ray's node is up after {ready - began:.1f} s, and the first generation is done {first - ready:.1f} s later")
