"""Stopping on request: signals set an event, and waiting for the workers ends as soon as it is set."""

import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from cluster.environment import STOP_SIGNALS
from jobs.errors import Stopped
from neat_core.evolution.scheduler import POLL_SECONDS
from neat_core.threads import Threads


class Stop:
    """A request to stop, which any number of runs may share. It takes no lock, so a signal handler can make it."""

    def __init__(self) -> None:
        self.reason: str | None = None

    def request(self, reason: str) -> None:
        self.reason = self.reason or reason

    def check(self) -> None:
        if self.reason:
            raise Stopped(self.reason)

    def wait_for[Result](self, future: Future[Result]) -> Future[Result]:
        while not wait([future], POLL_SECONDS).done:
            self.check()
        return future


@contextmanager
def on_signals(stop: Stop, at_once: bool = False) -> Iterator[Stop]:
    """Turn the signals into a request. `at_once` also raises `Stopped`, for work that leaves nothing to save."""

    def handle(number: int, _: object) -> None:
        stop.request(f"Stopped by {signal.Signals(number).name}.")
        if at_once:
            stop.check()

    def report(unraisable: sys.UnraisableHookArgs) -> None:
        """A finaliser or a C callback may be what the handler interrupts. The next check then raises again."""
        if not isinstance(unraisable.exc_value, Stopped):
            previous_report(unraisable)

    previous_report, sys.unraisablehook = sys.unraisablehook, report
    previous = {number: signal.signal(number, handle) for number in STOP_SIGNALS}
    try:
        if at_once:
            stop.check()
        yield stop
        if at_once:
            stop.check()
    finally:
        sys.unraisablehook = previous_report
        for number, handler in previous.items():
            signal.signal(number, handler)


class StoppableEvaluator:
    """An evaluator whose calls raise `Stopped` on request, since a generation may outlast a scheduler's grace."""

    def __init__(self, evaluator: Any, stop: Stop) -> None:
        self._evaluator = evaluator
        self._stop = stop
        self._threads = Threads()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._evaluator, name)

    def map(self, *arguments: Any) -> Any:
        self._stop.check()
        return self._stop.wait_for(self._threads.submit(self._evaluator.map, *arguments)).result()

    def submit(self, *arguments: Any) -> Any:
        self._stop.check()
        return self._stop.wait_for(self._threads.submit(self._evaluator.submit, *arguments)).result()
