import signal

import numpy as np
import pytest

from neat_core import Network
from tests.forked import Command, generations_logged, model_of, resume, sets, status_of, summary_of, wait_until

JOB = """
objective: {function: "goal:fitness", inputs: 2, outputs: 1, trials: 3}
evolution: {population: 20, generations: 12}
cluster: {address: inline}
"""
GOAL = """
def fitness(network, random):
    return -abs(network([1, 2])[0] - 3) - random.random() / 100
"""
GETS_STUCK = """
import pathlib, threading
def fitness(network, random):
    if pathlib.Path({folder!r}, "run/metrics.jsonl").read_text().count("\\n") == {done}:
        pathlib.Path({folder!r}, "stuck").touch()
        threading.Event().wait()
    return -abs(network([1, 2])[0] - 3) - random.random() / 100
"""
FAILS_AFTER_A_WHILE = """
calls = []
def fitness(network, random):
    calls.append(1)
    if len(calls) > 60:
        open("absent simulator")
    return -abs(network([1, 2])[0] - 3) - random.random() / 100
"""


def train(folder, source=GOAL, settings=None):
    (folder / "goal.py").write_text(source)
    (folder / "job.yaml").write_text(JOB)
    return Command("train", folder / "job.yaml", "--out", folder / "run", *sets(settings or {}))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objective")
    assert "mean fitness on 3 fresh trials" in train(folder).wait(0).out
    return folder / "run"


def test_the_run_folder_holds_a_callable_network_and_its_fitness(finished):
    miss = abs(Network.load(finished)([1, 2])[0] - 3)
    assert miss < 0.5
    scores = summary_of(finished)["scores"]
    assert scores["test"]["fitness"] == pytest.approx(-miss, abs=0.01)
    assert scores["test"]["fitness"] != scores["validation"]["fitness"]
    status = status_of(finished)
    assert status["scores"] == {"fitness": scores["test"]["fitness"]}
    assert status["champion_fitness"] == scores["validation"]["fitness"]


def stuck_in(folder, generation):
    source = GETS_STUCK.format(folder=str(folder), done=generation - 1)
    command = train(folder, source, {"checkpoint.seconds": 0})
    wait_until(lambda: (folder / "stuck").exists() or not command.is_alive())
    return command


def test_a_stop_does_not_wait_for_the_generation(tmp_path):
    assert "saved up to generation 1." in stuck_in(tmp_path, generation=2).send(signal.SIGINT).wait(75).err


def test_a_killed_run_resumes_to_the_same_network(finished, tmp_path):
    stuck_in(tmp_path, generation=4).kill().wait(-signal.SIGKILL)
    (tmp_path / "goal.py").write_text(GOAL)
    assert "Resuming after generation" in resume(tmp_path / "run").wait(0).err
    assert model_of(tmp_path / "run") == model_of(finished)


def test_an_exception_shows_its_traceback_and_the_mended_function_resumes(finished, tmp_path):
    failed = train(tmp_path, FAILS_AFTER_A_WHILE).wait(1, traceback=True)
    assert 'goal.py", line 6, in fitness' in failed.err
    assert "FileNotFoundError" in failed.err
    done = generations_logged(tmp_path / "run")
    (tmp_path / "goal.py").write_text(GOAL)
    mended = resume(tmp_path / "run").wait(0)
    assert f"Resuming after generation {done}." in mended.err
    assert "goal.py has changed" in mended.err
    assert model_of(tmp_path / "run") == model_of(finished)


def test_a_bad_result_of_the_function_loses_no_generation(tmp_path):
    source = FAILS_AFTER_A_WHILE.replace("> 60", "> 150").replace('open("absent simulator")', 'return 0, float("nan")')
    assert "cannot hold NaN" in train(tmp_path, source, {"checkpoint.seconds": 1e6}).wait(2).err
    assert status_of(tmp_path / "run")["checkpoint_generation"] == generations_logged(tmp_path / "run") > 1


def test_the_networks_shape_cannot_change_on_resuming(finished):
    assert "objective.inputs" in resume(finished, {"objective.inputs": 3}).wait(2).err


def test_its_model_predicts_on_a_table(finished, tmp_path):
    (tmp_path / "rows.csv").write_text("x0,x1\n1,2\n")
    answer = Command("predict", finished, tmp_path / "rows.csv").wait(0).out.split()[-1]
    np.testing.assert_allclose(float(answer), Network.load(finished)([1, 2]), rtol=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objective.function": "goal.py:fitness"}, "write module:function"),
        ({"objective.function": "gaol:fitness"}, "no module gaol"),
        ({"objective.function": "goal:fitnes"}, "The nearest is fitness"),
        ({"data.files": "table.csv"}, "neither data.files"),
        ({"preset": "default"}, "no gradients"),
    ],
)
def test_a_bad_objective_is_refused_and_leaves_no_run(settings, message, tmp_path):
    assert message in train(tmp_path, settings=settings).wait(2).err
    assert not (tmp_path / "run" / "job.yaml").exists()
