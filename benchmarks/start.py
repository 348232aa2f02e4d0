"""How long a user waits before any work: `--help`, a warm run's first generation, and a cold compile.

Usage: python -m benchmarks.start DATA
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.running import arguments_of, command, compile_kernels, output_of, part_of, python, seconds_of

# The command line, which also prints the moment at which its connection to Ray stands.
WATCHED = """
import time
from jobs import cli
from jobs.runs import workers

def opened(*arguments, original=workers.open_evaluator):
    evaluator = original(*arguments)
    print(time.time(), flush=True)
    return evaluator

workers.open_evaluator = opened
cli.main()
"""


if __name__ == "__main__":
    [data] = arguments_of(__doc__, "data")
    print(f"--help: {statistics.median(seconds_of(output_of, command('--help')) for _ in range(9)):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        cold = seconds_of(compile_kernels, env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"})
        print(f"A cold compile: {cold:.0f} s")
        arguments = "train", *part_of(data, "watch"), "--target", "label", "--out", f"{folder}/run"
        train = command(*arguments, settings={"data.folds": 1, "evolution.generations": 1})
        began, metrics = time.time(), Path(folder, "run", "metrics.jsonl")
        output = python("-c", WATCHED, *train[3:])
        ready, first = float(output.split()[0]), metrics.stat().st_mtime
    print(f"Ray is ready after {ready - began:.1f} s, and the first generation is done {first - ready:.1f} s later")
