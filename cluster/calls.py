"""A call on its way to a worker, and the shared values that it reads."""

import itertools
import pickle
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from cluster.errors import ShardFailed
from cluster.worker import pack

_keys = itertools.count()


class Shared:
    """A value in the object store. Workers let go of it once the driver has dropped this handle."""

    def __init__(self, reference: Any) -> None:
        self.reference = reference
        self.key = next(_keys)
        self.recent_seconds: deque[float] = deque(maxlen=64)  # of the shards that read it, which are one run's


class Call:
    """`function(*arguments)`, where a `Shared` argument stands for its value."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any], keeps_result: bool) -> None:
        shared = {position: value for position, value in enumerate(arguments) if isinstance(value, Shared)}
        plain = [None if position in shared else value for position, value in enumerate(arguments)]
        self._content = function, plain, {position: value.key for position, value in shared.items()}
        self.shared = list(shared.values())
        self.keeps_result = keeps_result
        self.failures = 0
        self.future: Future[Any] = Future()

    @property
    def request(self) -> bytes:
        """Packed only when a worker is free, or a long queue would hold a copy of all that its calls have in common."""
        return pack(self._content)

    @property
    def expected_seconds(self) -> float | None:
        """The slowest recent shard of the same run, so that the figure follows genomes as they grow."""
        if self.keeps_result or not self.shared:
            return None
        return max(self.shared[0].recent_seconds.copy(), default=None)

    def record_seconds(self, seconds: float) -> None:
        if self.shared and not self.keeps_result:
            self.shared[0].recent_seconds.append(seconds)

    def succeed(self, result: Any) -> None:
        with suppress(InvalidStateError):  # the caller has stopped waiting
            self.future.set_result(result)

    def fail(self, error: BaseException) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(error)


def unpack(reply: bytes) -> Any:
    """Return a worker's result, or raise its exception with the worker's traceback as a note."""
    result, failure = pickle.loads(reply)
    if failure is None:
        return result
    error, report = failure
    if not isinstance(error, Exception):
        raise ShardFailed(report)
    error.add_note(report)
    raise error
