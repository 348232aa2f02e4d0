"""Helpers for tests on real Ray processes."""

import functools
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.splitting import split
from neat_core.evaluator import ThreadEvaluator
from neat_core.settings.schema import Settings
from neat_core.supervised.learner import Learner

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
GENERATIONS = 8


def wait_until(condition, seconds=300):
    limit = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < limit, "it never happened"
        time.sleep(0.05)
    return value


def in_own_process(*rig):
    """Run a test, which may take `tmp_path`, in a new interpreter: a process can be on one Ray cluster only."""

    def decorate(test):
        @functools.wraps(test)
        def launch(tmp_path):
            code = (
                "import pathlib, runpy, sys; "
                "runpy.run_path(sys.argv[1])[sys.argv[2]].__wrapped__(pathlib.Path(sys.argv[3]))"
            )
            command = [*rig, sys.executable, "-P", "-c", code, test.__code__.co_filename, test.__name__, tmp_path]
            inherited = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"}
            subprocess.run(command, env=inherited | {"PYTHONPATH": str(ROOT)}, cwd=tmp_path, check=True, timeout=1200)

        return launch

    return decorate


def new_learner(evaluator):
    values = np.random.default_rng(0).normal(size=(6, 2000)).astype(np.float32)
    labels = (values[0] * values[1] > 0).astype(np.int32) + (values[2] > 1)
    features = Features(tuple(Column(f"x{index}") for index in range(len(values))), values)
    dataset = Dataset(features, Target("label", ("y",), ("a", "b", "c")), labels)
    settings = Settings.model_validate(
        {"evolution": {"population": 16, "generations": GENERATIONS}, "training": {"steps": 10, "final_steps": 10}}
    )
    return Learner(dataset, split(dataset, settings.data, settings.seed), settings, evaluator)


def finished_model(learner):
    while learner.stop_reason is None:
        learner.step()
    return learner.finish().model.to_json()


@functools.cache
def undisturbed_model():
    with ThreadEvaluator(1) as evaluator:
        return finished_model(new_learner(evaluator))


def on_each_worker(evaluator, count, function):
    """The results of `function()` on `count` different actors, by process id, once that many are at work."""
    results = {}

    def visit(*_):
        time.sleep(0.02)
        return os.getpid(), function()

    def all_seen():
        results.clear()
        results.update(done.result for done in evaluator.map(visit, None, range(count)))
        return len(results) == count

    wait_until(all_seen)
    return results


def write_job(folder, generations):
    """A job on three of the example's subjects, in a folder of its own."""
    folder.mkdir()
    for name in ("p01.csv", "p02.csv", "p03.csv"):
        shutil.copy(ROOT / "examples/watch-small" / name, folder)
    (folder / "job.yaml").write_text(
        "data: {files: [p*.csv], target: label}\n"
        f"evolution: {{population: 12, generations: {generations}}}\n"
        "training: {steps: 10, final_steps: 10}\n"
    )
    return folder / "job.yaml"


def output_of(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def inline_model(job):
    run = job.parent.with_name("inline")
    output_of(BIN / "neat-cluster", "train", job, "--out", run, "--set", "cluster.address=inline")
    return (run / "model.json").read_bytes()


def for_each(processes, function):
    """The results for those that are still there: some of Ray's processes last only a moment."""
    results = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            results.append(function(process))
    return results


def named(beginning, processes):
    return list(filter(None, for_each(processes, lambda process: process.name().startswith(beginning) and process)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
