import os

import psutil
import pytest

from neat_core.machine import free_memory, usable_cores, usable_memory

VERSION_2 = {
    "job/cpu.max": "50000 100000",
    "job/memory.max": "9000",
    "job/memory.current": "5000",
    "job/memory.stat": "anon 2000\nactive_file 1000\ninactive_file 2000\n",
    "job/step/cpu.max": "max 100000",
    "job/step/memory.max": "max",
    "job/step/memory.current": "100",
}
VERSION_1_IN_A_CONTAINER = {
    "cpu,cpuacct/cpu.cfs_quota_us": "100000",
    "cpu,cpuacct/cpu.cfs_period_us": "100000",
    "memory/memory.limit_in_bytes": "9000",
    "memory/memory.usage_in_bytes": "5000",
    "memory/memory.stat": "inactive_file 1\ntotal_active_file 1000\ntotal_inactive_file 2000\n",
}


@pytest.mark.parametrize(
    ("groups", "files"),
    [("0::/job/step", VERSION_2), ("4:memory:/docker/a1\n2:cpu,cpuacct:/docker/a1\n0::/", VERSION_1_IN_A_CONTAINER)],
)
def test_cores_and_memory_follow_the_tightest_cgroup(tmp_path, groups, files):
    for name, text in ({f"sys/fs/cgroup/{name}": files[name] for name in files} | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (usable_cores(tmp_path), usable_memory(tmp_path), free_memory(tmp_path)) == (1, 9000, 7000)


def test_without_cgroups_they_are_the_machines(tmp_path):
    assert usable_cores(tmp_path) == len(os.sched_getaffinity(0))
    assert usable_memory(tmp_path) == psutil.virtual_memory().total
