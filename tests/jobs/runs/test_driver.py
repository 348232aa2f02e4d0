import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster.errors import ClusterLost, ShardFailed
from jobs.errors import Stopped
from jobs.job import load_job, with_overrides
from jobs.runs import start, summary
from jobs.runs.driver import drive
from jobs.runs.run import Run, RunData, Table
from jobs.runs.status import read_status
from jobs.storage import checkpoints
from jobs.storage.folder import RunFolder
from jobs.tables import load_dataset
from neat_core.evaluator import ThreadEvaluator
from tests.forked import QUICK, WATCH, model_of

JOB = load_job([str(WATCH)], ["label"], [f"{key}={value}" for key, value in QUICK.items()])


@pytest.fixture(scope="module")
def dataset():
    return load_dataset(JOB)[0]


def run(path, job, dataset, evaluator):
    own, data = Run(RunFolder(path), job), RunData.of(Table(dataset, []), job)
    with own.folder.claimed():
        start.begin(own, data)
        return drive(own, data, evaluator)


def test_runs_on_threads_that_share_an_evaluator_equal_runs_alone(tmp_path, dataset):
    jobs = [with_overrides(JOB, [f"seed={seed}"]) for seed in range(3)]
    with ThreadEvaluator(2) as evaluator, ThreadPoolExecutor(3) as drivers:
        list(drivers.map(lambda job: run(tmp_path / f"together-{job.seed}", job, dataset, evaluator), jobs))
        for job in jobs:
            run(tmp_path / f"alone-{job.seed}", job, dataset, evaluator)
            assert model_of(tmp_path / f"alone-{job.seed}") == model_of(tmp_path / f"together-{job.seed}")


@pytest.mark.parametrize("fault", [ClusterLost, ShardFailed])
def test_a_fault_of_the_workers_costs_no_finished_generation(tmp_path, dataset, fault):
    folder = RunFolder(tmp_path)

    class FailingInTheFifthGeneration(ThreadEvaluator):
        def map(self, *arguments):
            if folder.metrics.read_text().count("\n") == 4:
                raise fault("The reason.\nIts details.")
            return super().map(*arguments)

    with FailingInTheFifthGeneration() as evaluator, pytest.raises(fault):
        run(tmp_path, JOB, dataset, evaluator)
    assert checkpoints.load_newest(folder.checkpoints).generation == 4
    assert read_status(folder).items() >= {"state": "stopped", "reason": "The reason."}.items()


def test_failing_baselines_do_not_keep_a_run_from_finishing(tmp_path, dataset, monkeypatch):
    monkeypatch.setattr(summary, "score_baselines", lambda *_: 1 / 0)
    with ThreadEvaluator() as evaluator:
        found = run(tmp_path, with_overrides(JOB, ["baselines=true"]), dataset, evaluator)
    assert (found["baselines"], found["baselines_failure"]) == ({}, "division by zero")
    assert RunFolder(tmp_path).is_finished


def test_a_stop_does_not_wait_for_the_baselines(tmp_path, dataset):
    own, released = Run(RunFolder(tmp_path), with_overrides(JOB, ["baselines=true"])), threading.Event()
    data = RunData.of(Table(dataset, []), own.job)

    def endless_baselines(*_):
        time.sleep(0.5)
        own.stop.request("Stopped by SIGINT.")
        released.wait()

    with own.folder.claimed(), ThreadEvaluator() as evaluator, pytest.raises(Stopped):
        start.begin(own, data)
        drive(own, data, evaluator, endless_baselines)
    released.set()
    assert not own.folder.model.exists()
