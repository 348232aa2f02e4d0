"""Where the work runs: the protocol that the generation loop needs, and its implementation on threads."""

import queue
import socket
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from functools import partial
from typing import Any, NamedTuple, Protocol

from neat_core.machine import usable_cores

Handle = Any  # stands for a value that workers can read: the value itself on threads, a reference on Ray
_Calls = queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]  # None ends the threads


class Done[Result](NamedTuple):
    """The result of one shard, with where it was computed and how long that took."""

    result: Result
    host: str
    seconds: float


class Evaluator(Protocol):
    """Runs pure functions, so a shard gives the same result wherever and however often it runs."""

    @property
    def workers(self) -> int:
        """How many shards can run at once right now; at least 1."""

    def share(self, value: Any) -> Handle:
        """Store a value once for all workers."""

    def submit(self, function: Callable[..., tuple[Any, Any]], *arguments: Any) -> tuple[Handle, Any]:
        """Run a task that returns (large, small): the large part stays with the workers. Handles are resolved."""

    def fetch(self, handle: Handle) -> Any:
        """Return the value behind a handle, whose arrays may be read-only."""

    def map[Shard, Result](
        self, function: Callable[[Any, Shard], Result], shared: Handle, shards: Sequence[Shard]
    ) -> list[Done[Result]]:
        """Return `function(shared value, shard)` for each shard, in order."""


def run_shard[Shard, Result](function: Callable[[Any, Shard], Result], shared: Any, shard: Shard) -> Done[Result]:
    start = time.perf_counter()
    result = function(shared, shard)
    return Done(result, socket.gethostname(), time.perf_counter() - start)


class ThreadEvaluator:
    """Runs shards on threads of this process. The kernels release the interpreter lock.

    A kernel cannot be interrupted, so nothing waits for a shard that is no longer wanted: neither closing, nor the
    interpreter's exit, as it would with the standard library's pool.
    """

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or usable_cores()
        self._calls: _Calls = queue.SimpleQueue()
        self._threads = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._end_threads = weakref.finalize(self, self._calls.put, None)

    def __enter__(self) -> ThreadEvaluator:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed.set()
            self._end_threads()

    def share(self, value: Any) -> Handle:
        return value

    def submit(self, function: Callable[..., tuple[Any, Any]], *arguments: Any) -> tuple[Handle, Any]:
        return function(*arguments)

    def fetch(self, handle: Handle) -> Any:
        return handle

    def map[Shard, Result](
        self, function: Callable[[Any, Shard], Result], shared: Handle, shards: Sequence[Shard]
    ) -> list[Done[Result]]:
        futures: list[Future[Done[Result]]] = [Future() for _ in shards]
        try:
            for future, shard in zip(futures, shards, strict=True):
                self._put(future, partial(run_shard, function, shared, shard))
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def _put(self, future: Future[Any], call: Callable[[], Any]) -> None:
        with self._lock:
            if self._closed.is_set():
                raise CancelledError("The evaluator is closed.")
            self._calls.put((future, call))
            if self._threads < self.workers:
                threading.Thread(target=_serve, args=(self._calls, self._closed), daemon=True).start()
                self._threads += 1


def _serve(calls: _Calls, closed: threading.Event) -> None:
    for future, call in iter(calls.get, None):
        if closed.is_set():
            future.cancel()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
        del future, call  # or an idle thread would hold on to a run's rows
    calls.put(None)  # for the next thread
