"""What becomes of a `train` command, and of its embedded cluster, when processes are killed around it."""

import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.ray_helpers import BIN, for_each, is_alive, named, wait_until, write_job

pytestmark = pytest.mark.system  # each starts a cluster of its own
SOONER_THAN_BY_THEMSELVES = 55  # seconds. Ray's agents outlive their node by a minute


@pytest.fixture
def training(tmp_path):
    """A driver in mid-run, the processes under it, and its metrics file."""
    job, metrics = write_job(tmp_path / "job", 10**6), tmp_path / "run/metrics.jsonl"
    command = [BIN / "neat-cluster", "train", job, "--out", metrics.parent, "--set", "cluster.address=local"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as driver:
        try:
            wait_until(lambda: metrics.exists() and metrics.read_text().count("\n") > 5)
            yield driver, psutil.Process(driver.pid).children(recursive=True), metrics
        finally:
            driver.kill()


def signal_the_whole_job(driver, _):
    os.killpg(driver.pid, signal.SIGTERM)


def kill_the_drivers_node(_, processes):
    raylet(processes).kill()


def freeze_ray_and_signal_the_driver(driver, processes):
    for_each(processes, psutil.Process.suspend)
    driver.terminate()


def raylet(processes):
    return named("raylet", processes)[0]


@pytest.mark.parametrize("fault", [signal_the_whole_job, kill_the_drivers_node, freeze_ray_and_signal_the_driver])
def test_the_driver_saves_its_last_generation_and_exits_as_resumable(training, fault):
    driver, processes, metrics = training
    fault(driver, processes)
    _, log = driver.communicate(timeout=300)
    assert driver.returncode == 75, log
    assert f"saved up to generation {len(metrics.read_text().splitlines())}." in log
    wait_until(lambda: not any(map(is_alive, processes)), SOONER_THAN_BY_THEMSELVES)


def test_a_killed_driver_leaves_no_process_and_no_folder(training):
    driver, processes, _ = training
    folder = Path(raylet(processes).environ()["RAY_TMPDIR"])
    driver.kill()
    wait_until(lambda: not any(map(is_alive, processes)) and not folder.exists(), SOONER_THAN_BY_THEMSELVES)
