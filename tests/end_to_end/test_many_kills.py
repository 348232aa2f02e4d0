import random
import signal
import time
from collections import Counter

import pytest

from jobs.storage.folder import RunFolder
from tests.end_to_end.test_evolved_features import write_subjects
from tests.end_to_end.test_evolved_features_with_folds import FOLDED
from tests.forked import generations_logged, model_of, resume, train

KILLS, GENERATIONS = 200, 12
SETTINGS = FOLDED | {"evolution.generations": GENERATIONS, "evolution.effort": 2, "checkpoint.seconds": 1e-6}


def phase_of(folder):
    if folder.summary.exists():
        return "report"
    if generations_logged(folder.path) == GENERATIONS:
        return "teaching" if any(folder.teaching.glob("*.npz")) else "refits"
    return "generations" if generations_logged(folder.path) else "features"


@pytest.mark.system
def test_a_run_with_folds_and_evolved_features_ends_with_the_same_bytes_through_200_kills(tmp_path):
    data = write_subjects(tmp_path / "data")
    train(tmp_path / "warm", SETTINGS, data=data).wait(0)
    began = time.monotonic()
    train(tmp_path / "unbroken", SETTINGS, data=data).wait(0)
    seconds = time.monotonic() - began

    chance, kills, runs = random.Random(0), Counter(), 0
    while kills.total() < KILLS or not (kills["features"] and kills["generations"] and kills["teaching"]):
        runs += 1
        assert kills.total() < 3 * KILLS, f"some phase is never hit: {kills}"
        folder, status, longest = RunFolder(tmp_path / f"run{runs}"), None, seconds / 10
        while status != 0:
            workers = {"cluster.workers": chance.randint(1, 4)}
            is_new = not folder.holds_run
            command = train(folder.path, SETTINGS | workers, data=data) if is_new else resume(folder.path, workers)
            deadline = time.monotonic() + chance.uniform(0, longest)
            while command.is_alive() and time.monotonic() < deadline:
                time.sleep(0.002)
            status = command.kill().wait().status
            assert status in (0, -signal.SIGKILL), command.err
            kills[phase_of(folder)] += status != 0
            longest *= 1.2  # so that every phase is outlasted in the end
        assert model_of(folder.path) == model_of(tmp_path / "unbroken"), f"run {runs}"
        assert folder.report.exists()
    print(f"{runs} runs, killed in: {dict(kills)}")
