import json
import shutil
import signal
import subprocess
import sys

import pandas as pd
import psutil
import pytest

from tests.browser import ask
from tests.forked import QUICK, WATCH, Command, model_of, resume, sets, status_of, summary_of, wait_until
from tests.ray_helpers import named
from tests.studies import finished_at, models_of, outcome_of, rows_of, study, study_arguments

SIX_RUNS = {"study.repeats": 2, "evolution.generations": 40, "study.concurrent": 2}
TRAP = '=HYPERLINK("x")<img src=x>'


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    study(folder, SIX_RUNS).wait(0)
    return folder


@pytest.fixture
def finished(undisturbed, tmp_path):
    return shutil.copytree(undisturbed, tmp_path / "finished")


@pytest.fixture(scope="module")
def two_targets(tmp_path_factory):
    """One table with a subject column, awkward names, and labels that follow from each other."""
    folder, names = tmp_path_factory.mktemp("two"), ["-2+3", "a, b/c", TRAP]
    table = pd.concat(pd.read_csv(WATCH / f"p0{n}.csv").assign(who=name) for n, name in enumerate(names, 1))
    table = table.assign(arms=(table.label < "G").astype(int), back=table.label.str[0].replace("E", TRAP))
    table.to_csv(folder / "table.csv", index=False)
    settings = {"data.subject": "who", "study.targets": "[arms, back]", "study.grid.training.steps": "[2, 9]"}
    ended = study(folder / "study", settings | {"baselines": True, "cluster.workers": 1}, data=folder / "table.csv")
    ended.wait(0)
    return folder / "study"


def test_each_subject_is_tested_by_a_run_that_never_saw_it(undisturbed):
    rows = rows_of(undisturbed)
    assert [(row["held_out"], row["seed"]) for row in rows] == [(p, s) for s in "01" for p in ("p01", "p02", "p03")]
    for row in rows:
        scores = summary_of(undisturbed / row["run"])["scores"]
        assert float(row["balanced_accuracy"]) == scores["test"]["balanced_accuracy"]
        assert [part for part in scores if row["held_out"] in scores[part]["by_subject"]] == ["test"]


def test_train_makes_the_same_model_and_baselines_from_a_runs_job_file(two_targets, tmp_path):
    run = two_targets / rows_of(two_targets)[-1]["run"]
    Command("train", run / "job.yaml", "--out", tmp_path / "alone").wait(0)
    assert model_of(tmp_path / "alone") == model_of(run)
    ours, alone = (summary_of(each)["baselines"]["gradient_boosting"] for each in (run, tmp_path / "alone"))
    assert ours | {"seconds": 0} == alone | {"seconds": 0}


def test_no_target_is_a_feature_of_another(two_targets):
    starts = [json.loads(path.read_text()) for path in two_targets.glob("*/start.json")]
    assert len(starts) == 12
    assert {name for start in starts for name in start["data"]["columns"]}.isdisjoint({"arms", "back", "label"})


def test_names_stay_text_in_the_results_and_the_report(two_targets):
    assert {row["held_out"] for row in rows_of(two_targets)} == {"'-2+3", "a, b/c", "'" + TRAP}
    page = (two_targets / "report.html").read_text()
    assert "&lt;img" in page and "<img" not in page


@pytest.mark.system
@pytest.mark.parametrize("width", [380, 1200])
def test_the_report_fits_the_window_and_links_to_every_run(two_targets, width):
    paths = "[...page.querySelectorAll('#runs a')].map(link => decodeURIComponent(link.pathname))"
    facts = f"[page.documentElement.scrollWidth, {paths}]"
    used, links = ask(two_targets / "report.html", width, facts)
    assert used <= width
    assert sorted(links) == sorted(map(str, two_targets.glob("*/report.html")))


@pytest.mark.parametrize(
    ("number", "exit_status", "state"), [(signal.SIGKILL, -9, "dead"), (signal.SIGUSR1, 75, "stopped")]
)
def test_an_interrupted_study_resumes_to_the_same_results(tmp_path, undisturbed, number, exit_status, state):
    command = study(tmp_path, SIX_RUNS)
    wait_until(lambda: finished_at(tmp_path) or not command.is_alive())
    command.send(number).wait(exit_status)
    before, status = finished_at(tmp_path), status_of(tmp_path)
    assert (status["state"], status["runs_by_state"]["finished"]) == (state, len(before))
    assert len(before) < 6

    resume(tmp_path, {"study.concurrent": 5, "cluster.workers": 1}).wait(0)
    assert before.items() <= finished_at(tmp_path).items()
    assert outcome_of(tmp_path) == outcome_of(undisturbed)
    assert status_of(tmp_path)["state"] == "finished"
    assert 0 < status_of(tmp_path)["usage"]["busy_share"] <= 1


def test_a_live_study_can_be_watched_but_not_started_twice(tmp_path):
    endless = {"evolution.generations": 1_000_000, "study.concurrent": 2}
    command = study(tmp_path, endless)
    wait_until(
        lambda: len({file.parent for file in tmp_path.glob("*/checkpoints/*.npz")}) == 2 or not command.is_alive()
    )
    status = status_of(tmp_path)
    assert (status["state"], status["runs_by_state"]["waiting"]) == ("running", 1)
    assert list(status["generation_by_running_run"]) == ["p01+seed0", "p02+seed0"]
    Command("report", tmp_path).wait(0)
    assert "incomplete" in (tmp_path / "report.html").read_text()
    assert "is in use by" in study(tmp_path, endless).wait(2).err
    assert "neat-cluster resume" in command.send(signal.SIGINT).wait(75).err
    assert [row["state"] for row in rows_of(tmp_path)] == ["paused", "paused", "waiting"]


def test_a_failed_run_is_reported_while_the_others_finish_and_is_tried_again(finished, undisturbed):
    for name in "p01+seed0", "p03+seed1":
        shutil.rmtree(finished / name)
    (finished / "p01+seed0").write_text("in the way")
    assert "1 of 6 runs failed: p01+seed0" in resume(finished).wait(1).err
    assert [row["state"] for row in rows_of(finished)] == ["failed", *["finished"] * 5]
    assert "Cannot write" in rows_of(finished)[0]["failure"]
    assert "p01+seed0 failed" in (finished / "report.html").read_text()
    assert "Failed        p01+seed0" in Command("status", finished).wait(0).out

    (finished / "p01+seed0").unlink()
    resume(finished).wait(0)
    assert outcome_of(finished) == outcome_of(undisturbed)


def test_a_study_can_gain_repeats_and_generations(tmp_path, undisturbed):
    study(tmp_path, {"evolution.generations": 10}).wait(0)
    study(tmp_path, SIX_RUNS).wait(0)
    assert outcome_of(tmp_path) == outcome_of(undisturbed)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"training.steps": 6}, "cannot change training.steps"), ({"study.repeats": 1}, "holds another study")],
)
def test_a_change_that_would_mix_or_lose_results_is_refused(finished, undisturbed, change, message):
    assert message in resume(finished, change).wait(2).err
    assert outcome_of(finished) == outcome_of(undisturbed)
    assert status_of(finished)["state"] == "finished"


def test_new_runs_are_not_made_on_changed_data(finished, tmp_path):
    for name in "p01.csv", "p02.csv", "p03.csv":
        pd.read_csv(WATCH / name)[1:].to_csv(tmp_path / name, index=False)
    changed = study(finished, SIX_RUNS | {"study.repeats": 3}, data=tmp_path / "p*.csv")
    assert "The data has changed" in changed.wait(2).err


def test_a_refused_study_leaves_nothing_and_overwrites_nothing(tmp_path):
    study(tmp_path / "new", {"study.folds": 4}).wait(2)
    (tmp_path / "results.csv").write_text("mine")
    assert "is not empty" in study(tmp_path).wait(2).err
    assert [path.name for path in tmp_path.iterdir()] == ["results.csv"]


def test_regression_is_scored_by_r2(tmp_path):
    out = study(tmp_path, {"task": "regression"}, target="a_norm").wait(0).out
    mean = pd.read_csv(tmp_path / "results.csv").r2.mean()
    assert "a_norm: r2 on test rows" in out and f" {mean:.3f} " in out


def test_targets_may_be_groups_of_probability_columns_and_the_grid_may_change_the_windows(tmp_path):
    for name in "p01.csv", "p02.csv":
        table = pd.read_csv(WATCH / name).sort_values("label")
        bent, raised = 0.2 + 0.6 * (table.label < "G"), 1.0 * (table.label < "Q")
        table = table[["ax_mean", "ay_mean"]].assign(bent=bent, upright=1 - bent, raised=raised, low=1 - raised)
        table.to_csv(tmp_path / name, index=False)
    settings = {"study.targets": "[[bent, upright], [raised, low]]", "study.grid.data.windows.size": "[4, 16]"}
    study(tmp_path / "study", settings, data=tmp_path / "p*.csv", target=None).wait(0)
    rows = pd.read_csv(tmp_path / "study/results.csv").groupby(["target", "data.windows.size"]).rows.sum()
    assert all(rows[target, 4] > 3 * rows[target, 16] for target in ("bent, upright", "raised, low"))
    starts = [json.loads(path.read_text()) for path in tmp_path.glob("study/*/start.json")]
    assert {name[:2] for start in starts for name in start["data"]["columns"]} == {"ax", "ay"}


def test_yahnis_number_of_runs_gives_repeats(tmp_path):
    (tmp_path / "old.properties").write_text(
        f"num.runs=2\ntraining.file={WATCH / 'p01.csv'}\n"
        "training.inputColumns=ax_mean,ay_mean\ntraining.outputColumns=label\n"
    )
    arguments = ["--out", tmp_path / "study", *sets(QUICK)]
    Command("study", tmp_path / "old.properties", *arguments).wait(0)
    assert sorted(models_of(tmp_path / "study")) == ["seed0", "seed1"]


def test_on_ray_a_study_outlives_its_only_worker(tmp_path, undisturbed):
    arguments = study_arguments(tmp_path, SIX_RUNS | {"cluster.address": "local", "cluster.workers": 1})
    with subprocess.Popen([sys.executable, "-m", "jobs", *arguments]) as driver:
        wait_until(lambda: finished_at(tmp_path) or driver.poll() is not None)
        family = psutil.Process(driver.pid).children(recursive=True)
        [worker] = named("ray::Worker", family)
        worker.kill()
        assert len(finished_at(tmp_path)) < 6
    assert driver.returncode == 0
    assert outcome_of(tmp_path) == outcome_of(undisturbed)


def test_a_stopped_extension_keeps_the_last_results(finished, undisturbed):
    command = resume(finished, {"evolution.generations": 10**6})
    logs = list(finished.glob("*/metrics.jsonl"))
    wait_until(lambda: any(log.read_text().count("\n") > 42 for log in logs) or not command.is_alive())
    command.send(signal.SIGINT).wait(75)
    assert outcome_of(finished) == outcome_of(undisturbed)
    assert (finished / "report.html").read_bytes() == (undisturbed / "report.html").read_bytes()
    assert status_of(finished)["runs_by_state"]["finished"] == 0


def test_the_readers_warnings_stand_beside_the_score(tmp_path):
    for name in "p01", "p02", "p03":
        table = pd.read_csv(WATCH / f"{name}.csv")
        table.assign(hint=pd.factorize(table.label, sort=True)[0] * 1.5).to_csv(tmp_path / f"{name}.csv", index=False)
    folder = tmp_path / "study"
    places = [study(folder, {"data.features": "[hint, ax_mean]"}, data=tmp_path / "*.csv").wait(0).out]
    places += [Command("status", folder).wait(0).out, rows_of(folder)[0]["warnings"]]
    places += [path.read_text() for path in folder.rglob("report.html")]
    assert all("gives the label away" in text for text in places)
