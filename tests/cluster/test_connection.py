import ipaddress
import os
import shutil
import signal
import site
import socket
import sys
import tempfile
from itertools import chain
from pathlib import Path
from unittest import mock

import psutil
import pytest

from cluster import RayEvaluator, open_evaluator
from cluster.environment import allocated_memory, embedded_environment, memory_shares, node_environment, node_folder
from cluster.errors import ClusterLost
from cluster.storage import require_lasting
from jobs.job import load_job
from jobs.tables import load_dataset
from neat_core.data.splitting import split
from neat_core.errors import InputError
from neat_core.machine import usable_memory
from neat_core.supervised.learner import Learner
from tests.ray_helpers import finished_model, for_each, in_own_process, is_alive, on_each_worker, wait_until, write_job


def test_the_embedded_environment_protects_by_itself():
    with mock.patch.dict(os.environ, clear=True), node_folder() as folder:
        environment = embedded_environment(folder)
        assert Path(environment["HOME"], "ray_bootstrap_config.yaml").read_text().strip() == "{}"
        assert environment["RAY_AUTH_TOKEN"] != embedded_environment(folder)["RAY_AUTH_TOKEN"]
    assert environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    assert environment["RAY_USAGE_STATS_ENABLED"] == "0"
    assert environment["RAY_USAGE_STATS_REPORT_URL"].startswith("http://127.0.0.1:")
    assert environment["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] == "0"
    assert environment["PYTHONUSERBASE"] == site.getuserbase()


def test_a_node_of_a_real_cluster_is_not_held_to_loopback(tmp_path):
    assert "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER" not in node_environment(tmp_path, "token")


@pytest.mark.parametrize(
    ("variables", "megabytes"),
    [
        ({"SLURM_MEM_PER_NODE": "400"}, 400),
        ({"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "3"}, 300),
        ({"SLURM_MEM_PER_NODE": "400", "SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "3"}, 300),
        ({"SLURM_MEM_PER_NODE": "0"}, None),
        ({"SLURM_MEM_PER_NODE": str(2**40)}, None),
    ],
)
def test_memory_is_the_allocations(variables, megabytes):
    with mock.patch.dict(os.environ, variables, clear=True):
        assert allocated_memory() == (megabytes * 2**20 if megabytes else usable_memory())


def test_the_object_store_has_a_size_that_ray_accepts():
    assert memory_shares(10**9) == (6 * 10**8, 3 * 10**8)
    assert memory_shares(10**8)[1] >= 75 * 2**20
    assert memory_shares(10**15)[1] <= max(shutil.disk_usage("/dev/shm").total, 10**10)


def test_output_in_rays_upload_cache_is_refused(tmp_path, monkeypatch):
    cache = tmp_path / "session_2027-01-02_1/runtime_resources/working_dir_files/_ray_pkg_1"
    cache.mkdir(parents=True)
    monkeypatch.chdir(cache)
    require_lasting(tmp_path / "run")
    with pytest.raises(InputError, match="Ray deletes"):
        require_lasting(Path("runs/first"))


@in_own_process()
def test_inline_runs_and_refused_addresses_never_import_ray(tmp_path):
    with open_evaluator("inline", 2) as evaluator:
        assert evaluator.workers == 2
    with pytest.raises(InputError, match="HOST:PORT"):
        RayEvaluator("ray://127.0.0.1:10001")
    with pytest.raises(InputError, match="auto, local and inline"):
        RayEvaluator("inlin")
    with socket.socket() as deaf, pytest.raises(ClusterLost, match="No Ray head answers"):
        deaf.bind(("127.0.0.1", 0))
        RayEvaluator(f"127.0.0.1:{deaf.getsockname()[1]}")
    assert "ray" not in sys.modules


@in_own_process()
def test_embedded_ray_copes_with_the_users_surroundings_and_leaves_no_trace(tmp_path):
    for name in ("jobs.py", "cluster.py"):
        Path(name).write_text("raise SystemExit('the user\\'s own module')")
    long_folder = tmp_path / ("long" * 20)
    long_folder.mkdir()
    os.environ["TMPDIR"] = tempfile.tempdir = str(long_folder)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    signal.signal(signal.SIGTERM, handler := lambda *_: None)
    job = load_job([str(write_job(tmp_path / "job", 1))], None, [])
    dataset, _ = load_dataset(job)
    environment = dict(os.environ)

    with RayEvaluator() as evaluator:
        [(worker, seen)] = on_each_worker(evaluator, 1, lambda: dict(os.environ)).items()
        assert finished_model(Learner(dataset, split(dataset, job.data, job.seed), job, evaluator))
        assert sys.modules["ray"].cluster_resources()["CPU"] == 1
        assert seen["HOME"] == str(Path.home())
        assert signal.getsignal(signal.SIGTERM) is handler
        processes = psutil.Process().children(recursive=True)
        sockets = chain(*for_each([psutil.Process(), *processes], psutil.Process.net_connections))
        addresses = {
            address.ip.removeprefix("::ffff:") for each in sockets for address in (each.laddr, each.raddr) if address
        }
        assert addresses and all(ipaddress.ip_address(address).is_loopback for address in addresses)
        os.kill(worker, signal.SIGSTOP)

    wait_until(lambda: not any(map(is_alive, processes)))
    assert not Path(seen["RAY_TMPDIR"]).exists()
    assert environment.items() <= os.environ.items()
    assert not {"RAY_AUTH_TOKEN", "RAY_TMPDIR"} & (os.environ.keys() - environment.keys())
