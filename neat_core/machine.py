"""The cores and memory that this process may use. In a container or a job they are less than the machine has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ROOT = Path("/")
# For cgroup versions 2 and 1: the files of the limit and the usage, and the prefix of the keys in memory.stat.
_MEMORY_FILES = ("memory.max", "memory.current", ""), ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")


def usable_cores(root: Path = _ROOT) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _cgroups("cpu", root):
        match _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us"):
            case [quota, period] if quota.isdecimal():  # no limit reads `max` or -1
                cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def usable_memory(root: Path = _ROOT) -> int:
    """In bytes, whether in use or not."""
    import psutil  # here, since `--help` loads this module

    return min([psutil.virtual_memory().total, *(limit for limit, _ in _memory_limits(root))])


def free_memory(root: Path = _ROOT) -> int:
    import psutil

    return min([psutil.virtual_memory().available, *(max(limit - used, 0) for limit, used in _memory_limits(root))])


def _memory_limits(root: Path) -> Iterator[tuple[int, int]]:
    """Each limit, and how much of it is used. Cached files do not count, since the kernel drops them on demand."""
    for group in _cgroups("memory", root):
        for limit_file, usage_file, prefix in _MEMORY_FILES:
            match _words(group / limit_file) + _words(group / usage_file):
                case [limit, usage] if limit.isdecimal():
                    words = _words(group / "memory.stat")
                    counts = dict(zip(words[::2], words[1::2], strict=False))
                    cached = sum(int(counts.get(prefix + key, 0)) for key in ("active_file", "inactive_file"))
                    yield int(limit), int(usage) - cached


def _cgroups(controller: str, root: Path) -> Iterator[Path]:
    """The folders of this process's group and of those above it, whose limits hold too. A container sees only some."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / each for each in (group, *group.parents))


def _words(file: Path) -> list[str]:
    return _text(file).split()


def _text(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""
