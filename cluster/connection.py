"""Connects this process to Ray: the cluster it is already on, one at an address, or an embedded one."""

import atexit
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from cluster.environment import (
    DRIVER,
    allocated_cores,
    allocated_memory,
    can_run_ray,
    changed_environment,
    children_deaf_to_stop_signals,
    embedded_environment,
    memory_shares,
    node_folder,
)
from cluster.errors import ClusterLost
from neat_core.errors import InputError

SHUTDOWN_SECONDS = 5

_shutdown_timed_out = threading.Event()
start_abandoned = threading.Event()


@contextmanager
def connect(address: str | None, cores: int | None) -> Iterator[None]:
    """Undo on exit only what was done on entry, so a cluster that was running stays running."""
    if not can_run_ray():
        raise InputError("Ray needs POSIX signals, which this system lacks. Use threads: --set cluster.address=inline")
    address = address or os.environ.get("RAY_ADDRESS")
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
    else:
        with _embedded(cores or allocated_cores()) if address in (None, "", "local") else _joined(address):
            yield


def exit_process(status: int) -> NoReturn:
    """Like `sys.exit`. But with a frozen, lost or half-started cluster, Ray would hang or exit with its own status."""
    if _shutdown_timed_out.is_set() or start_abandoned.is_set():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)


@contextmanager
def _joined(address: Any) -> Iterator[None]:
    if "://" in address:
        raise InputError(
            f"The cluster address {address} is not the HOST:PORT of a Ray head. "
            "Run on a node of the cluster with the address `auto`, or go through `ray job submit`."
        )
    if address != "auto":
        _require_listener(address)
    with ExitStack() as stack:
        with changed_environment(DRIVER):
            from ray.exceptions import AuthenticationError

            try:
                stack.enter_context(_session(address=address))
            except AuthenticationError as error:
                raise InputError(f"The Ray cluster at {address} needs its token in RAY_AUTH_TOKEN: {error}") from error
            except ConnectionError as error:
                raise ClusterLost(f"No Ray head answers at {address}.") from error
        yield


def _require_listener(address: str) -> None:
    """Ray would try a wrong address for many minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise InputError(f"The cluster address {address} is none of HOST:PORT, auto, local and inline.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise ClusterLost(f"No Ray head answers at {address}: {error}.") from error


@contextmanager
def _embedded(cores: int) -> Iterator[None]:
    with ExitStack() as stack:
        folder = stack.enter_context(node_folder())
        memory, object_store = memory_shares(allocated_memory())
        with changed_environment(embedded_environment(folder)), children_deaf_to_stop_signals():
            from ray._private import ray_constants, worker
            from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

            # If Ray was imported earlier, it has read these two already.
            stack.callback(setattr, ray_constants, "ENABLE_RAY_CLUSTER", ray_constants.ENABLE_RAY_CLUSTER)
            ray_constants.ENABLE_RAY_CLUSTER = False
            stack.callback(_forget_token, AuthenticationTokenLoader.instance())
            AuthenticationTokenLoader.instance().reset_cache()

            stack.enter_context(
                _session(
                    address="local",
                    num_cpus=cores,
                    num_gpus=0,
                    include_dashboard=False,
                    object_store_memory=object_store,
                    _memory=memory,
                )
            )
        # On shutdown Ray would give each of these processes a second to obey a signal that it cannot hear.
        node: Any = worker._global_node
        kill_all = node.kill_all_processes
        node.kill_all_processes = lambda **_: kill_all(check_alive=False, allow_graceful=False, wait=True)
        yield


def _forget_token(loader: Any) -> None:
    """Not while a shutdown is under way: its next call would find no token, and Ray would abort the process."""
    if not _shutdown_timed_out.is_set():
        loader.reset_cache()


@contextmanager
def _session(**options: Any) -> Iterator[None]:
    import ray

    logging.getLogger("ray").setLevel(logging.ERROR)  # `init` does so only after a warning about our thread
    try:
        with _sigterm_handler_kept():
            ray.init(logging_level=logging.ERROR, **options)
        yield
    finally:
        # Disconnecting from a lost or frozen cluster takes minutes, here or when the interpreter exits.
        shutdown = threading.Thread(target=ray.shutdown, daemon=True)
        with _sigterm_handler_kept():
            shutdown.start()
            shutdown.join(SHUTDOWN_SECONDS)
        if shutdown.is_alive():
            atexit.unregister(ray.shutdown)
            _shutdown_timed_out.set()


@contextmanager
def _sigterm_handler_kept() -> Iterator[None]:
    """Ray replaces the handler when it starts and when it stops."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
