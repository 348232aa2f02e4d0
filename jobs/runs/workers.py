"""Getting the workers ready while the driver reads: Ray starts on a thread, and kernels compile in a process."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

import pyarrow as pa

from cluster.connection import connect, start_abandoned
from cluster.environment import allocated_cores
from cluster.evaluator import means_threads, open_evaluator
from jobs.job import Job
from jobs.runs.display import Display
from jobs.runs.stopping import Stop, on_signals
from neat_core.evaluator import Evaluator
from neat_core.supervised.warm_up import is_cold, warm_up
from neat_core.threads import in_background

COMPILING = "Compiling the kernels for this CPU. That takes up to a minute, and happens only once."


class Workers:
    """Leaving before they are ready does not wait for them, so a refusal or a stop is quick."""

    def __init__(self, job: Job, stop: Stop, display: Display) -> None:
        self._job = job
        self._stop = stop
        self._display = display
        self._compiler: subprocess.Popen[bytes] | None = None
        self._kept: Future[None] | None = None
        self._opened: Future[Evaluator] = Future()
        self._unwanted = threading.Event()

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        is_open = self._opened.done()
        self._unwanted.set()
        if self._compiler:
            self._compiler.kill()
        if self._kept and is_open:
            self._kept.result()
        elif self._kept:
            start_abandoned.set()

    def start(self) -> None:
        """Until they are ready, the process has the environment that Ray's are to inherit, with another HOME."""
        if self._kept is None:
            # Now, or Arrow would size its pool by that environment. It knows nothing of cgroups either.
            pa.set_cpu_count(min(pa.cpu_count(), allocated_cores()))
            self._compiler = _start_compiling() if is_cold() else None
            self._kept = in_background(self._keep)

    def ready(self) -> Evaluator:
        self.start()
        with on_signals(self._stop, at_once=True):
            if self._compiler:
                self._display.note(COMPILING)
                self._compiler.wait()
            warm_up()
            return self._stop.wait_for(self._opened).result()

    def _keep(self) -> None:
        """On one thread from start to end, since Ray's processes die with the thread that started them."""
        with ExitStack() as stack:
            try:
                self._opened.set_result(stack.enter_context(self._open()))
            except BaseException as error:
                self._opened.set_exception(error)
            else:
                self._unwanted.wait()

    @contextmanager
    def _open(self) -> Iterator[Evaluator]:
        cluster = self._job.cluster
        workers = cluster.workers
        with ExitStack() as stack:
            if not means_threads(cluster.address):
                stack.enter_context(connect(cluster.address, workers))
                if self._compiler:
                    self._compiler.wait()  # before there are actors, or each would compile for itself
            elif self._job.objective:
                workers = workers or 1  # a fitness function gains nothing from two threads, and may not be safe on them
            yield stack.enter_context(open_evaluator(cluster.address, workers, cluster.wait_seconds))


def _start_compiling() -> subprocess.Popen[bytes]:
    """It fills the cache. If it fails, the driver compiles the rest, and meets the error itself."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {warm_up.__module__} import warm_up; warm_up()"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
