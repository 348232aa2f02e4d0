"""The environment of the Ray processes that we start ourselves, embedded or under SLURM."""

import os
import secrets
import shutil
import signal
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from neat_core.machine import usable_cores, usable_memory

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR1") if hasattr(signal, name)]
LONGEST_TMPDIR = 25  # Ray's socket paths add some 70 bytes to our folder's, and may have 107
SMALLEST_STORE = 80 << 20  # Ray refuses a smaller object store,
LARGEST_STORE_ON_DISK = 10**10  # and a larger one that does not fit into /dev/shm

# Read by Ray's Python code when it is imported, in the driver of any cluster.
DRIVER = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would build the workers a new environment
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it would take SIGTERM for a crash
}

# Defaults, which the user's own variables override.
TUNING = {
    "RAY_max_direct_call_object_size": str(4 << 20),  # shards travel in the call, not through the object store
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_event_stats": "0",
    "RAY_worker_niceness": "0",  # at Ray's 15, any other program on the machine starves the workers
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),  # these two let workers reuse a shard's memory instead of faulting it in
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def new_token() -> str:
    return secrets.token_hex(32)


def _place_for_sockets() -> str:
    usual = tempfile.gettempdir()
    return usual if len(os.fsencode(usual)) <= LONGEST_TMPDIR else "/tmp"


@contextmanager
def node_folder() -> Iterator[Path]:
    """A private folder that serves a Ray node as its home and for its sockets and logs, and ends with it."""
    folder = Path(tempfile.mkdtemp(prefix="nc", dir=_place_for_sockets()))
    with children_deaf_to_stop_signals():
        command = [sys.executable, "-P", str(Path(__file__).with_name("janitor.py")), str(folder)]
        janitor = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        # Without this file in its home, a head asks the cloud metadata addresses which cloud it is on.
        (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
        yield folder
    finally:
        janitor.send_signal(signal.SIGCONT)  # it may have been frozen with the node
        janitor.communicate(b"\n")


@contextmanager
def children_deaf_to_stop_signals() -> Iterator[None]:
    """Schedulers signal all of a job's processes, and a node that stops takes the driver down before its checkpoint."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # processes inherit the mask
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def node_environment(folder: Path, token: str) -> dict[str, str]:
    """What to add to the environment so that a node contacts nobody and leaves the user's home alone."""
    return {
        **{name: os.environ.get(name, value) for name, value in TUNING.items()},
        **DRIVER,
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",  # `ray start --head` reports once even with reports off
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": token,
        "RAY_TMPDIR": str(folder),
        "SPT_NOENV": "1",  # else a process that changes its title wipes its environment, and the janitor misses it
        "HOME": str(folder),
        "NEAT_CLUSTER_HOME": str(Path.home()),  # workers move back, to find the kernel cache and the user's files
        "PYTHONUSERBASE": site.getuserbase(),
    }


def embedded_environment(folder: Path) -> dict[str, str]:
    """As for any node, but on loopback only, which would keep other nodes from joining."""
    return {**node_environment(folder, new_token()), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def can_run_ray() -> bool:
    """Our nodes need signal masks, which only POSIX systems have."""
    return hasattr(signal, "pthread_sigmask")


def allocated_cores() -> int:
    """Not every SLURM site confines a job to its cores."""
    cores = usable_cores()
    return min(cores, _from_slurm("CPUS_ON_NODE") or cores)


def allocated_memory() -> int:
    """The bytes that SLURM or a cgroup gives us on this node. Ray would assume that it has the whole machine."""
    megabytes = _from_slurm("MEM_PER_NODE"), _from_slurm("MEM_PER_CPU") * _from_slurm("CPUS_ON_NODE")
    return min([usable_memory(), *(each << 20 for each in megabytes if each)])


def _from_slurm(name: str) -> int:
    return int(os.environ.get(f"SLURM_{name}") or 0)


def memory_shares(total: int) -> tuple[int, int]:
    """Bytes for the workers and for the object store, in Ray's own proportions and within its limits."""
    if sys.platform == "linux":
        room = max(shutil.disk_usage("/dev/shm").free * 9 // 10, LARGEST_STORE_ON_DISK)
    else:
        room = 2 << 30  # Ray's limit on macOS
    return total * 6 // 10, max(min(total * 3 // 10, room), SMALLEST_STORE)


@contextmanager
def changed_environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name, None)
        os.environ.update(before)
