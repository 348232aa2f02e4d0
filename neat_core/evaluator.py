"""Where the work runs: the protocol that the generation loop needs, and its implementation on threads."""

import socket
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from neat_core.machine import usable_cores
from neat_core.threads import Threads

Handle = Any  # stands for a value that workers can read: the value itself on threads, a reference on Ray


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
    """Runs shards on threads of this process. The kernels release the interpreter lock."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or usable_cores()
        self._threads = Threads(self.workers)

    def __enter__(self) -> ThreadEvaluator:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.close()

    def share(self, value: Any) -> Handle:
        return value

    def submit(self, function: Callable[..., tuple[Any, Any]], *arguments: Any) -> tuple[Handle, Any]:
        return function(*arguments)

    def fetch(self, handle: Handle) -> Any:
        return handle

    def map[Shard, Result](
        self, function: Callable[[Any, Shard], Result], shared: Handle, shards: Sequence[Shard]
    ) -> list[Done[Result]]:
        futures = []
        try:
            for shard in shards:
                futures.append(self._threads.submit(run_shard, function, shared, shard))
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()
