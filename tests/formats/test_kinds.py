"""Stored runs keep their rows, although new ones would read and split the same files otherwise. See make_kinds.py."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.forked import Command, metrics_of, resume, sets, status_of, summary_of
from tests.formats.make_kinds import JOBS, KINDS, TINY

runs = pytest.mark.parametrize("name", ["windows", "table"])


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(KINDS, tmp_path / "stored"))


def go_on(name, stored, way):
    """One generation further, by `resume` or by the command that began it."""
    further = {"evolution.generations": 3}
    if way == "resume":
        return resume(stored / name, further)
    verb, data, setting = JOBS[name]
    settings = dict(each.split("=") for each in (*TINY, setting)) | further
    options = ["--resume"] if verb == "train" else []
    return Command(verb, stored / data, "--target", "label", "--out", stored / name, *options, *sets(settings))


@runs
def test_a_stored_run_predicts_what_it_did_and_is_shown(name, stored):
    before = pd.read_csv(stored / f"{name}-predictions.csv")
    now = pd.read_csv(io.StringIO(Command("predict", stored / name, stored / JOBS[name][1]).wait(0).out))
    pd.testing.assert_frame_equal(now[before.columns], before, atol=1e-6)
    assert status_of(stored / name)["state"] == "finished"
    Command("report", stored / name).wait(0)
    assert "</html>" in (stored / name / "report.html").read_text()


@runs
@pytest.mark.parametrize("way", ["resume", "the same command"])
def test_a_stored_run_goes_on_with_the_same_rows(name, way, stored):
    assert "Resuming after generation 2." in go_on(name, stored, way).wait(0).err
    assert [line["generation"] for line in metrics_of(stored / name)] == [1, 2, 3]


@pytest.mark.parametrize("way", ["resume", "the same command"])
def test_a_stored_study_gives_its_remaining_runs_the_same_subjects(way, stored):
    Command("report", stored / "study").wait(0)
    go_on("study", stored, way).wait(0)
    folders = list((stored / "study").glob("*seed0"))
    assert [summary_of(folder)["generations"] for folder in folders] == [3, 3]
    for folder in folders:
        subjects = json.loads((folder / "start.json").read_text())["data"]["subjects"]
        assert subjects == ["p1_left", "p1_right", "p2_left", "p2_right"]
