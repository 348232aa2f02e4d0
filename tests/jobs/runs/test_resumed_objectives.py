"""Each kind of search, ended early and resumed from its folder on Ray, gives the bytes of an unbroken run."""

import numpy as np
import pytest

from jobs.job import Job
from jobs.runs import objective
from jobs.runs.display import open_display
from jobs.runs.run import Run
from jobs.runs.stopping import Stop
from jobs.storage import checkpoints
from jobs.storage.folder import RunFolder
from neat_core.evaluator import ThreadEvaluator


def recall(network, random):
    signs = random.choice([-1.0, 1.0], size=(8, 2))
    return -abs(network.run(signs)[1:, 0] - signs[:-1, 0]).mean()


def wander(network, random):
    place = network(np.eye(2))
    return -abs(place - 3).sum() + random.random(), place


def finished(path, function, sections, generations, evaluator):
    shape = {"function": "any:name", "inputs": 2, "outputs": 1, "trials": 2} | sections.get("objective", {})
    job = Job(**sections | {"objective": shape, "evolution": {"population": 20, "generations": generations}})
    folder = RunFolder(path)
    with folder.claimed(), open_display() as display:
        run = Run(folder, job, Stop(), display)
        objective.start.record(run, lambda: {"objective": shape | {"sha256": None}})
        objective.drive(run, job.objective, function, evaluator)
    state = checkpoints.load_newest(folder.checkpoints).state
    del state["progress"]  # it holds the seconds
    return folder.model.read_bytes(), {key: array.tobytes() for key, array in state.items()}


KINDS = {
    "Networks were recurrent": (recall, {"network": {"recurrent": True}, "mutation": {"change_time_constant": 0.5}}),
    "an archive of at most 10": (wander, {"novelty": {"archive": 10}}),
    "layers of 2, 3 and 1 nodes": (
        recall,
        {"objective": {"substrate": {"inputs": [-1, 1], "hidden": [{"grid": [3]}], "outputs": [0]}}},
    ),
}


@pytest.mark.parametrize("reported", KINDS)
def test_it_resumes_on_ray_to_the_same_bytes(reported, ray_evaluator, tmp_path):
    function, sections = KINDS[reported]
    with ThreadEvaluator(1) as thread:
        unbroken = finished(tmp_path / "unbroken", function, sections, 8, thread)
    finished(tmp_path / "resumed", function, sections, 3, ray_evaluator)
    metrics = RunFolder(tmp_path / "resumed").metrics
    first_lines = metrics.read_text()
    assert finished(tmp_path / "resumed", function, sections, 8, ray_evaluator) == unbroken
    assert metrics.read_text().startswith(first_lines)  # a new start would give the same model, but other lines
    assert reported in (tmp_path / "resumed" / "report.html").read_text()
