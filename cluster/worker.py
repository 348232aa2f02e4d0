"""What runs inside a Ray actor.

This module travels to the workers by value, and imports neat_core only once the versions are known to match.
So neither a user's own `cluster.py` nor a node without the package can keep an actor from reporting back.
"""

import hashlib
import importlib.metadata
import importlib.util
import os
import pickle
import signal
import socket
import traceback
from pathlib import Path
from typing import Any

import ray
from ray import cloudpickle


def installed_version() -> str:
    """The package's version, with a digest of its code to tell two checkouts of one version apart."""
    package = importlib.util.find_spec("neat_core")
    if package is None or package.origin is None:
        return "no neat-cluster"
    sources = sorted(Path(package.origin).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    return f"neat-cluster {importlib.metadata.version('neat-cluster')} (code {digest[:8]})"


def pack(value: Any) -> bytes:
    """Ray passes bytes through untouched, which is faster than its own serialiser and keeps arrays writable."""
    return cloudpickle.dumps(value, protocol=5)


def pack_failure(error: BaseException) -> bytes:
    report = f"On the worker {socket.gethostname()}:\n{''.join(traceback.format_exception(error)).rstrip()}"
    try:
        return pack((None, (pickle.loads(pack(error)), report)))
    except Exception:  # the exception cannot travel, but its text can
        return pack((None, (None, report)))


class Worker:
    """Holds shared values and runs functions on them. Replies are (result, None) or (None, (error, report))."""

    def __init__(self) -> None:
        self.values: dict[int, Any] = {}
        if home := os.environ.get("NEAT_CLUSTER_HOME"):
            os.environ["HOME"] = home

    def introduce(self) -> tuple[str, str, str]:
        return socket.gethostname(), ray.get_runtime_context().get_node_id(), installed_version()

    def warm_up(self) -> None:
        from neat_core.supervised.warm_up import warm_up

        warm_up()

    def ping(self) -> None:
        """Answered on a second thread, so also in the middle of a shard."""

    def hold(self, key: int, value: Any) -> None:
        self.values[key] = value

    def release(self, keys: list[int]) -> None:
        for key in keys:
            del self.values[key]

    def run(self, request: bytes) -> bytes:
        try:
            return pack((self._call(request), None))
        except BaseException as error:
            return pack_failure(error)

    def run_and_keep(self, request: bytes) -> tuple[Any, bytes]:
        """Return the large part as an object of its own, which stays in this node's object store."""
        try:
            large, small = self._call(request)
            return large, pack((small, None))
        except BaseException as error:
            return None, pack_failure(error)

    def _call(self, request: bytes) -> Any:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])  # or processes that users start would ignore it
        function, arguments, keys = pickle.loads(request)
        for position, key in keys.items():
            arguments[position] = self.values[key]
        return function(*arguments)
