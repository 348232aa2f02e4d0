"""The evaluator protocol on Ray."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from cluster.connection import connect
from cluster.environment import allocated_cores, can_run_ray
from neat_core.errors import InputError
from neat_core.evaluator import Done, Evaluator, Handle, ThreadEvaluator, run_shard

WAIT_SECONDS = 300.0


class RayEvaluator:
    """Runs shards on Ray actors, one a core. Any number of threads may use one evaluator at once.

    It uses the cluster that this process is connected to, else the one at `address` or RAY_ADDRESS, else an
    embedded one. Closing it ends its actors, and the cluster only if it is embedded.

    Args:
        workers: how many actors to keep. By default one for each core of the cluster, as nodes come and go.
        wait_seconds: how long to go without any worker before raising `ClusterLost`.
        shortest_deadline: the seconds that even the quickest shard gets before its actor is suspected.
    """

    def __init__(
        self,
        address: str | None = None,
        workers: int | None = None,
        *,
        wait_seconds: float = WAIT_SECONDS,
        shortest_deadline: float = 10.0,
    ) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers must be at least 1, not {workers}.")
        with ExitStack() as stack:
            stack.enter_context(connect(address, workers))
            from cluster.pool import Pool  # imports Ray, which `connect` must do first

            self._pool = Pool(workers, wait_seconds, shortest_deadline)
            stack.callback(self._pool.close)
            self._cleanup = stack.pop_all()

    def __enter__(self) -> RayEvaluator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Calls that are waiting in other threads raise `ClusterLost`."""
        self._cleanup.close()

    @property
    def workers(self) -> int:
        return self._pool.workers

    def share(self, value: Any) -> Handle:
        return self._pool.share(value)

    def submit(self, function: Callable[..., tuple[Any, Any]], *arguments: Any) -> tuple[Handle, Any]:
        # On the pool's actors: they hold every core, and have the package loaded.
        return self._pool.run(function, [arguments], keeps_result=True)[0]

    def fetch(self, handle: Handle) -> Any:
        return self._pool.fetch(handle)

    def map[Shard, Result](
        self, function: Callable[[Any, Shard], Result], shared: Handle, shards: Sequence[Shard]
    ) -> list[Done[Result]]:
        return self._pool.run(run_shard, [(function, shared, shard) for shard in shards])


def means_threads(address: str | None) -> bool:
    """They are the default where Ray cannot run."""
    return address == "inline" or not (address or os.environ.get("RAY_ADDRESS") or can_run_ray())


def open_evaluator(
    address: str | None, workers: int | None, wait_seconds: float = WAIT_SECONDS
) -> AbstractContextManager[Evaluator]:
    """The evaluator for a job's `cluster` settings. The address `inline` means threads, without Ray."""
    if means_threads(address):
        return ThreadEvaluator(workers or allocated_cores())
    return RayEvaluator(address, workers, wait_seconds=wait_seconds)
