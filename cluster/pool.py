"""A pool of actors that follows the cluster's size and hands a lost actor's work to the others.

Each actor has a thread in the driver, which takes calls from one queue in order of arrival. Callers only wait
for futures: any number of them can share the pool, and none is ever stuck inside Ray.
"""

import logging
import queue
import socket
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from typing import Any

import ray
from ray.exceptions import RayError

from cluster.actor import POLL_SECONDS, Actor, ActorLost
from cluster.calls import Call, Shared
from cluster.errors import ClusterLost, ShardFailed
from cluster.worker import installed_version
from neat_core.errors import InputError

ATTEMPTS = 4
SILENT_HEAD_SECONDS = 30  # after 60, Ray ends the driver without a word
STARTING_SECONDS = 30  # an actor that takes longer is probably waiting for a core
CLOSING_SECONDS = 1

log = logging.getLogger(__name__)


class Pool:
    def __init__(self, size: int | None, wait_seconds: float, shortest_deadline: float) -> None:
        self._ready: set[Actor] = set()
        self._starting: dict[Actor, float] = {}
        self._size = size
        self._wait_seconds = wait_seconds
        self._shortest_deadline = shortest_deadline
        self._version = installed_version()
        self._calls: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._error: BaseException | None = None
        self._head_silent_for = 0.0
        self._servers: list[threading.Thread] = []
        self._own_node = _address_of_own_node()
        self._keepers = [self._start_thread(self._follow_cluster), self._start_thread(self._watch)]

    @property
    def workers(self) -> int:
        """Actors about to be ready count too, or the first to start would get a whole generation as one shard."""
        starting = [since for since in self._starting.copy().values() if time.monotonic() - since < STARTING_SECONDS]
        return max(1, len(self._ready) + len(starting))

    def share(self, value: Any) -> Shared:
        self._check()
        return Shared(ray.put(value))

    def fetch(self, shared: Shared) -> Any:
        self._check()
        return ray.get(shared.reference)

    def run(
        self, function: Callable[..., Any], argument_lists: Iterable[Sequence[Any]], keeps_result: bool = False
    ) -> list[Any]:
        self._check()
        futures = []
        try:
            for arguments in argument_lists:
                call = Call(function, arguments, keeps_result)
                futures.append(call.future)
                self._calls.put(call)
            while True:
                done, waiting = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
                results = [future.result() for future in futures if future in done]
                if not waiting:
                    return results
                self._check()
        finally:
            for future in futures:
                future.cancel()

    def _check(self) -> None:
        if self._error:
            raise type(self._error)(*self._error.args)  # a copy, as many threads may be raising it

    def close(self) -> None:
        self._end(ClusterLost("The evaluator is closed."))
        limit = time.monotonic() + CLOSING_SECONDS
        for thread in self._keepers + self._servers:
            thread.join(max(0, limit - time.monotonic()))

    def _end(self, error: BaseException) -> None:
        self._error = self._error or error
        self._closing.set()
        for _ in self._servers:
            self._calls.put(None)

    def _start_thread(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except (InputError, ShardFailed) as error:
                self._end(error)
            except RayError as error:
                self._end(ClusterLost(f"The connection to Ray broke: {error}"))
            except Exception:
                self._end(ShardFailed(traceback.format_exc()))

        thread = threading.Thread(target=guarded, name=f"pool{work.__name__}", daemon=True)
        thread.start()
        return thread

    def _follow_cluster(self) -> None:
        """Keep an actor for each core. Ray announces no new node, so ask."""
        while not self._closing.is_set():
            cores = int(ray.cluster_resources().get("CPU", 0))
            self._head_silent_for = 0
            self._servers = [thread for thread in self._servers if thread.is_alive()]
            while len(self._servers) < (self._size or max(cores, 1)) and not self._closing.is_set():
                self._servers.append(self._start_thread(self._serve))
            self._closing.wait(1)

    def _watch(self) -> None:
        """Give up on a cluster that cannot work. This thread never calls Ray, which blocks when its head is gone."""
        without_workers_for = 0.0
        while not self._closing.wait(POLL_SECONDS):
            self._head_silent_for += POLL_SECONDS
            without_workers_for = 0 if self._ready else without_workers_for + POLL_SECONDS
            if _is_refused(self._own_node):  # once the head notices, Ray ends the driver without a word
                self._end(ClusterLost("The Ray node that the driver runs on has stopped."))
            elif self._head_silent_for > SILENT_HEAD_SECONDS:
                self._end(ClusterLost(f"The Ray head has not answered for {SILENT_HEAD_SECONDS} s."))
            elif without_workers_for > self._wait_seconds:
                self._end(ClusterLost(f"The cluster has had no worker for {self._wait_seconds:g} s."))

    def _serve(self) -> None:
        """The life of one actor."""
        actor = Actor(self._shortest_deadline, self._closing)
        try:
            self._start(actor)
            while not self._closing.is_set():
                self._serve_next_call(actor)
                actor.release_dropped_values()
        except ActorLost as loss:
            self._ready.discard(actor)
            if not self._closing.is_set():
                advice = "" if self._ready else f" Waiting up to {self._wait_seconds:g} s for a new one."
                log.warning("Lost a worker on %s (%s).%s", actor.host, str(loss).splitlines()[0], advice)
        finally:
            actor.kill()

    def _start(self, actor: Actor) -> None:
        self._starting[actor] = time.monotonic()
        try:
            actor.start(self._version)
        finally:
            del self._starting[actor]
        self._ready.add(actor)

    def _serve_next_call(self, actor: Actor) -> None:
        try:
            call = self._calls.get(timeout=1)
        except queue.Empty:
            return
        if call is None or call.future.done():
            return
        try:
            if call.failures:
                actor.ping()  # a lost node leaves many dead actors, which must not use up the call's attempts
        except ActorLost:
            self._calls.put(call)
            raise
        try:
            call.succeed(actor.run(call))
        except ActorLost as loss:
            self._retry(
                call, ShardFailed(f"A shard failed {ATTEMPTS} times. Its last worker was on {actor.host}, and {loss}")
            )
            raise
        except (MemoryError, OSError) as error:  # may be the moment's or the node's fault, unlike other exceptions
            self._retry(call, error)
        except Exception as error:
            call.fail(error)

    def _retry(self, call: Call, last_error: Exception) -> None:
        call.failures += 1
        if call.failures < ATTEMPTS:
            self._calls.put(call)
        else:
            call.fail(last_error)


def _address_of_own_node() -> tuple[str, int]:
    own = next(node for node in ray.nodes() if node["NodeID"] == ray.get_runtime_context().get_node_id())
    return own["NodeManagerAddress"], own["NodeManagerPort"]


def _is_refused(address: tuple[str, int]) -> bool:
    try:
        socket.create_connection(address, timeout=POLL_SECONDS).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False
