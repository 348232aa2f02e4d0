import json
import random
import re
import shutil
import signal
import time

import pytest

from jobs.storage.folder import RunFolder
from jobs.text import duration
from neat_core import Model
from tests.forked import (
    Command,
    generations_logged,
    metrics_of,
    model_of,
    resume,
    status_of,
    summary_of,
    train,
    wait_until,
)
from tests.studies import THREE_SUBJECTS, rows_of, study

FOLDS = {"data.folds": 3, "evolution.generations": 12, "training.distillation_rounds": 1}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("folds")
    said = train(folder, FOLDS | {"baselines": "true"}, data=THREE_SUBJECTS).wait(0).out
    folder.with_suffix(".out").write_text(said)
    return folder


def test_the_printed_score_is_over_all_subjects_beside_the_baselines(run):
    summary, said = summary_of(run), run.with_suffix(".out").read_text()
    scores = summary["scores"][summary["scored_on"]]
    assert list(scores["by_subject"]) == sorted(subject for fold in summary["folds"] for subject in fold["subjects"])
    assert scores["rows"] == json.loads((run / "start.json").read_text())["data"]["rows"]
    assert f"Balanced accuracy {scores['balanced_accuracy']:.3f}, 95% interval over subjects" in said
    assert "It estimates the score on new subjects" in said
    assert f"Teaching and scoring took {duration(summary['timings']['finish_seconds'])} more" in said
    assert 0 < status_of(run)["teaching_usage"]["busy_share"] == summary["timings"]["finish_busy_share"]
    for name, baseline in summary["baselines"].items():
        lead = summary["differences"][name]
        assert baseline["rows"] == scores["rows"] and lead["low"] < lead["mean"] < lead["high"]
        assert lead["mean"] == pytest.approx(scores["balanced_accuracy"] - baseline["balanced_accuracy"])
        assert f"{lead['mean']:+.3f}" in said
    assert len(summary["baselines"]) == 2 and [line["generation"] for line in metrics_of(run)] == list(range(1, 13))


def test_with_test_subjects_the_final_model_is_scored_on_them(tmp_path):
    train(tmp_path, FOLDS | {"data.test_subjects": "[p02]"}, data=THREE_SUBJECTS).wait(0)
    summary = summary_of(tmp_path)
    evaluated = json.loads(Command("evaluate", tmp_path, THREE_SUBJECTS.with_name("p02.csv"), "--json").wait(0).out)
    assert summary["scored_on"] == "test" and list(summary["scores"]["folds"]["by_subject"]) == ["p01", "p03"]
    assert summary["scores"]["test"]["balanced_accuracy"] == evaluated["balanced_accuracy"]


def test_the_final_model_keeps_its_teachers_probabilities_and_takes_its_threshold_from_the_folds(tmp_path):
    alarms = {"model.positive": "ROW", "model.false_alarm_rate": 0.05}
    said = train(tmp_path, FOLDS | alarms, data=THREE_SUBJECTS).wait(0).out
    model = Model.load(tmp_path)
    assert model.calibration.sharpness == 1
    assert f"the final model's threshold at {model.decision.threshold:.4g}" in said
    assert "Each has its own threshold" in (tmp_path / "report.html").read_text()


def test_a_run_killed_at_random_moments_ends_with_the_same_bytes(run, tmp_path):
    moments, folder, kills = random.Random(0), RunFolder(tmp_path), 0
    for goal in 0, 1, 3, 6, 9, 12, 12:
        settings = FOLDS | {"checkpoint.seconds": 0.01}
        command = resume(tmp_path) if folder.holds_run else train(tmp_path, settings, data=THREE_SUBJECTS)
        wait_until(lambda: folder.lock.exists() and (generations_logged(tmp_path) >= goal or not command.is_alive()))  # noqa: B023
        time.sleep(moments.uniform(0, 0.02 if goal < 12 else 0.5))
        kills += command.kill().wait().status == -signal.SIGKILL
    resume(tmp_path).wait(0)
    assert kills and model_of(tmp_path) == model_of(run)
    assert [line["best_fitness"] for line in metrics_of(tmp_path)] == [line["best_fitness"] for line in metrics_of(run)]


def test_teaching_is_saved_and_resumed_unless_the_run_is_extended(run, tmp_path):
    folder, extended = RunFolder(tmp_path / "run"), tmp_path / "extended"
    settings = FOLDS | {"evolution.generations": 4, "checkpoint.seconds": 1e-6}
    train(folder.path, settings, data=THREE_SUBJECTS).wait(0)
    unbroken = model_of(folder.path)
    folder.summary.unlink()
    folder.model.unlink()
    folder.model.mkdir()  # so that it fails just after the teaching
    resume(folder.path).wait(1)
    folder.model.rmdir()
    assert status_of(folder.path)["teaching_steps"] == 3 + 4
    assert 0 < status_of(folder.path)["teaching_usage"]["busy_share"] <= 1
    assert re.search(r"saved up to step 7; workers: \d+, busy \d+% of", Command("status", folder.path).wait(0).out)
    shutil.copytree(folder.path, extended)
    shutil.copytree(folder.path, endless := tmp_path / "endless")
    assert "Resuming the teaching" in resume(folder.path).wait(0).err
    assert model_of(folder.path) == unbroken and not folder.teaching.exists()
    assert "Resuming the teaching" not in resume(extended, {"evolution.generations": 12}).wait(0).err
    assert model_of(extended) == model_of(run)
    command = resume(endless, {"evolution.generations": 10**6, "evolution.patience": 10**6})
    wait_until(lambda: generations_logged(endless) > 4)
    command.kill().wait()
    assert status_of(endless)["teaching_steps"] == 0


def test_a_finished_run_is_extended_as_if_it_had_never_ended(run, tmp_path):
    train(tmp_path, FOLDS | {"evolution.generations": 4}, data=THREE_SUBJECTS).wait(0)
    resume(tmp_path, {"evolution.generations": 12}).wait(0)
    assert model_of(tmp_path) == model_of(run)


def test_a_study_scores_the_final_models_of_runs_with_folds(tmp_path):
    study(tmp_path, FOLDS | {"study.folds": "null", "evolution.generations": 2}).wait(0)
    [row] = rows_of(tmp_path)
    assert row["scored_on"] == "test" and row["held_out"] and float(row["validation_balanced_accuracy"]) > 0


def test_adapting_refuses_folds(run, tmp_path):
    assert "data.folds must be 1" in train(tmp_path, FOLDS | {"start_from": run}).wait(2).err


def test_an_unfinished_run_is_said_to_have_no_model_yet(run, tmp_path):
    shutil.copytree(run, tmp_path / "run", ignore=shutil.ignore_patterns("model.json", "summary.json"))
    assert "has not finished" in Command("predict", tmp_path / "run", THREE_SUBJECTS).wait(2).err
