"""Stopping on request: signals set an event, and waiting for the workers ends as soon as it is set."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from jobs.errors import Stopped

SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGUSR1
POLL_SECONDS = 0.1


class Stop:
    """A request to stop, which any number of runs may share. It takes no lock, so a signal handler can make it."""

    def __init__(self) -> None:
        self.reason: str | None = None

    def request(self, reason: str) -> None:
        self.reason = self.reason or reason

    def check(self) -> None:
        if self.reason:
            raise Stopped(self.reason)


@contextmanager
def on_signals(stop: Stop, at_once: bool = False) -> Iterator[Stop]:
    """Turn the signals into a request. `at_once` also raises `Stopped`, for work that leaves nothing to save."""

    def handle(number: int, _: object) -> None:
        stop.request(f"Stopped by {signal.Signals(number).name}.")
        if at_once:
            stop.check()

    previous = {number: signal.signal(number, handle) for number in SIGNALS}
    try:
        if at_once:
            stop.check()
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class StoppableEvaluator:
    """An evaluator whose calls raise `Stopped` on request, since a generation may outlast a scheduler's grace."""

    def __init__(self, evaluator: Any, stop: Stop) -> None:
        self._evaluator = evaluator
        self._stop = stop

    def __getattr__(self, name: str) -> Any:
        return getattr(self._evaluator, name)

    def map(self, *arguments: Any) -> Any:
        return self._unless_stopped(self._evaluator.map, *arguments)

    def submit(self, *arguments: Any) -> Any:
        return self._unless_stopped(self._evaluator.submit, *arguments)

    def _unless_stopped(self, function: Callable[..., Any], *arguments: Any) -> Any:
        outcome: Future[Any] = Future()

        def call() -> None:
            try:
                outcome.set_result(function(*arguments))
            except BaseException as error:
                outcome.set_exception(error)

        self._stop.check()
        threading.Thread(target=call, daemon=True).start()  # a pool's threads would hold up the exit
        while not wait([outcome], POLL_SECONDS).done:
            self._stop.check()
        return outcome.result()
