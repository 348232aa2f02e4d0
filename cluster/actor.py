"""The driver's side of one actor: blocking calls that end when the actor dies or freezes."""

import threading
import time
import weakref
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import GetTimeoutError, RayError, RayTaskError

from cluster import worker
from cluster.calls import Call, Shared, unpack
from cluster.errors import ShardFailed
from neat_core.errors import InputError

POLL_SECONDS = 0.25
DEADLINE_FACTOR = 10  # times the slowest recent shard
HUNG_DEADLINES = 60  # after so many, a shard is given up even though its actor answers

cloudpickle.register_pickle_by_value(worker)
OPTIONS: Any = {"num_cpus": 1, "max_concurrency": 2, "scheduling_strategy": "SPREAD", "enable_task_events": False}
RemoteWorker: Any = ray.remote(**OPTIONS)(worker.Worker)


class ActorLost(Exception):
    """The actor died or froze. Another can do its work."""


class Overdue(ActorLost):
    """No answer came in time."""


class Actor:
    def __init__(self, shortest_deadline: float, closing: threading.Event) -> None:
        self.host = "a node"
        self._shortest_deadline = shortest_deadline
        self._closing = closing
        self._beside_driver = False
        self._held: dict[int, weakref.ref[Shared]] = {}
        self._remote = RemoteWorker.remote()

    def start(self, version: str) -> None:
        """Wait for a free core, however long that takes, then check the worker's version and load its kernels."""
        self.host, node, installed = self._get(self._remote.introduce.remote(), float("inf"))
        if installed != version:
            raise InputError(f"The worker {self.host} has {installed}, but the driver has {version}.")
        self._beside_driver = node == ray.get_runtime_context().get_node_id()
        self._await(self._remote.warm_up.remote(), 6 * self._shortest_deadline)

    def ping(self) -> None:
        self._get(self._remote.ping.remote(), self._shortest_deadline)

    def run(self, call: Call) -> Any:
        expected = call.expected_seconds
        deadline = max(self._shortest_deadline, DEADLINE_FACTOR * (expected or 0)) * 3**call.failures
        for shared in call.shared:
            if shared.key not in self._held:
                self._await(self._remote.hold.remote(shared.key, shared.reference), deadline)
                self._held[shared.key] = weakref.ref(shared)
        if call.keeps_result:
            large, reply = self._remote.run_and_keep.options(num_returns=2).remote(call.request)
            small = unpack(self._await(reply, deadline))
            # A copy on the driver's node survives the loss of any other.
            return Shared(large if self._beside_driver else ray.put(self._await(large, deadline))), small
        start = time.monotonic()
        reply = self._await(self._remote.run.remote(call.request), deadline, may_hang=expected is not None)
        call.record_seconds(time.monotonic() - start)
        return unpack(reply)

    def release_dropped_values(self) -> None:
        if dropped := [key for key, shared in self._held.items() if shared() is None]:
            self._await(self._remote.release.remote(dropped), self._shortest_deadline)
            for key in dropped:
                del self._held[key]

    def kill(self) -> None:
        if ray.is_initialized():  # or Ray would start a new cluster to do it on
            ray.kill(self._remote)

    def _await(self, reference: Any, deadline: float, may_hang: bool = False) -> Any:
        """Wait past the deadline for as long as the actor shows that it is slow rather than frozen."""
        missed = 0
        while not may_hang or missed < HUNG_DEADLINES:
            try:
                return self._get(reference, deadline)
            except Overdue:
                missed += 1
                self._get(self._remote.ping.remote(), deadline)
        raise ActorLost(f"its shard hung for {missed * deadline:.0f} s")

    def _get(self, reference: Any, seconds: float) -> Any:
        # Polls are counted, not the clock read, so time that the whole job spends suspended is not held against it.
        waited = 0.0
        while waited < seconds and not self._closing.is_set():
            try:
                return ray.get(reference, timeout=POLL_SECONDS)
            except GetTimeoutError:
                waited += POLL_SECONDS
            except RayTaskError as error:
                raise ShardFailed(f"On the worker {self.host}:\n{error}") from None
            except RayError as error:
                raise ActorLost(f"it died\n{error}") from None
        if self._closing.is_set():
            raise ActorLost("the evaluator is closing")
        raise Overdue(f"it did not answer for {seconds:.0f} s")
