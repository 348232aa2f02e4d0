"""The command line on real or emulated cores, for the scaling benchmark.

Usage: python -m benchmarks.emulated record TAPE ARGUMENT...
       python -m benchmarks.emulated CORES TAPE ARGUMENT...
"""

import sys
import time
from contextlib import contextmanager
from functools import partial

from cluster import RayEvaluator
from jobs import cli
from jobs.runs import workers
from neat_core.evaluator import ThreadEvaluator


@contextmanager
def recording(tape, *_):
    from benchmarks.stand_ins import Recorder

    with ThreadEvaluator() as threads:
        recorder = Recorder(threads)
        yield recorder
    recorder.save(tape)


@contextmanager
def replaying(tape, cores, *_):
    from benchmarks.stand_ins import emulate

    emulate(tape, cores)
    with RayEvaluator(workers=cores) as evaluator:
        while len(evaluator._pool._ready) < cores:
            time.sleep(0.1)
        yield evaluator


if __name__ == "__main__":
    mode, tape = sys.argv[1:3]
    del sys.argv[1:3]
    workers.open_evaluator = partial(recording, tape) if mode == "record" else partial(replaying, tape, int(mode))
    cli.main()
