"""The command line on its embedded Ray. Each start of Ray takes seconds, so each test makes the most of one."""

import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.forked import (
    generations_logged,
    metrics_of,
    model_of,
    resume,
    sets,
    status_of,
    train,
    train_arguments,
    wait_until,
)
from tests.ray_helpers import for_each, is_alive, named

ENDLESS_ON_RAY = {"cluster.address": "local", "evolution.generations": 1_000_000}


def start(*arguments):
    return subprocess.Popen([sys.executable, "-m", "jobs", *arguments], stderr=subprocess.PIPE, text=True)


def wait_for_workers(driver, run, workers):
    """Until that many actors have done three generations."""

    def worked():
        lines = (run / "metrics.jsonl").read_text() if generations_logged(run) else ""
        return lines.count(f'"workers": {workers},') >= 3 or driver.poll() is not None

    wait_until(worked)
    assert driver.poll() is None, driver.communicate()[1]


@pytest.fixture
def drivers():
    started = []
    yield lambda *arguments: started.append(start(*arguments)) or started[-1]
    for driver in started:
        driver.kill()


def test_two_actors_stopped_and_resumed_on_one_give_the_model_of_inline_threads(tmp_path, drivers):
    run = tmp_path / "run"
    driver = drivers(*train_arguments(run, ENDLESS_ON_RAY | {"cluster.workers": 2}))
    wait_for_workers(driver, run, 2)
    ray_processes = psutil.Process(driver.pid).children(recursive=True)
    driver.send_signal(signal.SIGTERM)
    log = driver.communicate()[1]
    assert driver.returncode == 75 and "Traceback" not in log, log
    wait_until(lambda: not any(map(is_alive, ray_processes)))

    limit = {"evolution.generations": generations_logged(run) + 5}
    driver = drivers("resume", str(run), *sets(limit | {"cluster.workers": 1}))
    log = driver.communicate()[1]
    assert driver.returncode == 0, log
    assert metrics_of(run)[-1]["workers"] == 1
    train(tmp_path / "inline", limit).wait(0)
    assert model_of(run) == model_of(tmp_path / "inline")


def test_a_refusal_while_ray_starts_is_one_line_and_leaves_no_run(tmp_path, drivers):
    driver = drivers(*train_arguments(tmp_path / "run", ENDLESS_ON_RAY, target="lable"))
    [line] = driver.communicate()[1].splitlines()
    assert driver.returncode == 2 and "lable" in line
    assert not (tmp_path / "run").exists()


@pytest.mark.system  # each starts a cluster of its own
@pytest.mark.parametrize(
    ("first", "number"), [("gcs_server", signal.SIGINT), ("raylet", signal.SIGUSR1), ("ray::", signal.SIGTERM)]
)
def test_a_signal_while_ray_starts_stops_the_run_and_all_of_ray(tmp_path, drivers, first, number):
    driver = drivers(*train_arguments(tmp_path / "run", ENDLESS_ON_RAY | {"cluster.workers": 1}))
    family = psutil.Process(driver.pid).children
    wait_until(lambda: named(first, family(recursive=True)) or time.sleep(0.05))
    ray_processes = family(recursive=True)
    driver.send_signal(number)
    log = driver.communicate()[1]
    assert driver.returncode == 75 and number.name in log and "Traceback" not in log, log
    wait_until(lambda: not any(map(is_alive, ray_processes)))


@pytest.mark.system  # Ray takes a minute or more to give its head up
def test_a_lost_head_leaves_a_resumable_folder(tmp_path, drivers):
    run = tmp_path / "run"
    driver = drivers(*train_arguments(run, ENDLESS_ON_RAY | {"cluster.workers": 1}))
    wait_for_workers(driver, run, 1)
    for_each(named(("gcs_server", "raylet"), psutil.Process(driver.pid).children()), psutil.Process.kill)
    log = driver.communicate()[1]
    assert driver.returncode == 75 and "neat-cluster resume" in log, log
    assert status_of(run)["checkpoint_generation"] == generations_logged(run)

    limit = {"evolution.generations": generations_logged(run) + 5}
    resume(run, limit | {"cluster.address": "inline"}).wait(0)
    train(tmp_path / "inline", limit).wait(0)
    assert model_of(run) == model_of(tmp_path / "inline")
