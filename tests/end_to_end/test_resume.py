import random
import shutil
import signal
import time

import pytest

from jobs.storage.folder import RunFolder
from tests.forked import (
    WATCH,
    Command,
    generations_logged,
    metrics_of,
    model_of,
    resume,
    status_of,
    summary_of,
    train,
    train_arguments,
    wait_until,
)

GENERATIONS = 120
WHOLE = {"evolution.generations": GENERATIONS}
ENDLESS = {"evolution.generations": 1_000_000}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    run = tmp_path_factory.mktemp("undisturbed")
    train(run, WHOLE).wait(0)
    return run


def history(run):
    return [(line["generation"], line["best_fitness"], line["species"], line["evaluated"]) for line in metrics_of(run)]


def assert_same_run(run, other):
    assert model_of(run) == model_of(other)
    assert history(run) == history(other)


def under_way(run, settings=None):
    command = train(run, ENDLESS | (settings or {}))
    wait_until(lambda: generations_logged(run) >= 3 or not command.is_alive())
    return command


def files_of(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file() and path.name != "driver.lock"}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1], ids=lambda s: s.name)
def test_a_signal_saves_every_generation_and_exits_75(tmp_path, signal_number):
    run = tmp_path / "run"
    stopped = under_way(run).send(signal_number).wait(75)
    assert signal_number.name in stopped.err and f"neat-cluster resume {run}" in stopped.err
    status = status_of(run)
    assert status["state"] == "stopped"
    assert status["checkpoint_generation"] == status["generation"] == generations_logged(run)

    limit = {"evolution.generations": status["generation"] + 5}
    resume(run, limit).wait(0)
    train(tmp_path / "undisturbed", limit).wait(0)
    assert_same_run(run, tmp_path / "undisturbed")


def test_a_driver_killed_at_twenty_random_moments_finishes_the_same_run(undisturbed, tmp_path):
    moments, run, kills = random.Random(0), tmp_path / "0", 0
    while kills < 20:
        folder = RunFolder(run)
        command = resume(run) if folder.holds_run else train(run, WHOLE | {"checkpoint.seconds": 0.01})
        # Some kills land during the start, and the others around a generation or its checkpoint.
        goal = generations_logged(run) + moments.randrange(8)
        wait_until(lambda: folder.lock.exists() and (generations_logged(run) >= goal or not command.is_alive()))  # noqa: B023
        time.sleep(moments.uniform(0, 0.02))
        if command.kill().wait().status == -signal.SIGKILL:
            kills += 1
        else:
            assert_same_run(run, undisturbed)
            run = tmp_path / str(kills + moments.random())
    resume(run).wait(0)
    assert_same_run(run, undisturbed)


def test_a_finished_run_is_extended_as_if_it_had_never_ended(undisturbed, tmp_path):
    train(tmp_path, {"evolution.patience": 1000}).wait(0)
    resume(tmp_path, WHOLE | {"cluster.workers": 1}).wait(0)
    assert_same_run(tmp_path, undisturbed)
    assert summary_of(tmp_path)["generations"] == GENERATIONS
    assert sorted(tmp_path.glob("front/*")) == [tmp_path / point["file"] for point in summary_of(tmp_path)["front"]]


@pytest.mark.parametrize("damaged", [1, 2])
def test_truncated_checkpoints_are_passed_over(undisturbed, tmp_path, damaged):
    train(tmp_path, {"checkpoint.seconds": 0}).wait(0)
    for checkpoint in sorted(tmp_path.glob("checkpoints/*"))[-damaged:]:
        checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
    log = resume(tmp_path, WHOLE).wait(0).err
    assert log.count("is damaged") == damaged
    assert ("Resuming after generation 7." in log) == (damaged == 1)
    assert_same_run(tmp_path, undisturbed)


@pytest.mark.parametrize("max_file_bytes", [3000, 8000])
def test_a_file_that_cannot_grow_stops_the_run_and_leaves_it_resumable(undisturbed, tmp_path, max_file_bytes):
    assert "no room" in Command(*train_arguments(tmp_path, WHOLE), max_file_bytes=max_file_bytes).wait(75).err
    assert status_of(tmp_path)["state"] == "stopped"
    resume(tmp_path).wait(0)
    assert_same_run(tmp_path, undisturbed)


def test_resuming_a_finished_run_only_prints_its_result(undisturbed):
    before = files_of(undisturbed)
    assert "balanced accuracy" in resume(undisturbed, {"cluster.workers": 1}).wait(0).out
    assert files_of(undisturbed) == before


def test_resuming_writes_a_report_that_the_driver_did_not_live_to_write(undisturbed, tmp_path):
    run = shutil.copytree(undisturbed, tmp_path / "run")
    (run / "report.html").unlink()
    resume(run).wait(0)
    assert (run / "report.html").exists()


@pytest.mark.parametrize(
    ("key", "value"),
    [("seed", 1), ("evolution.population", 13), ("data.test_share", 0.3), ("evolution.generations", 5)],
)
def test_a_setting_that_cannot_change_is_refused_by_name(undisturbed, key, value):
    before = files_of(undisturbed)
    assert key in resume(undisturbed, {key: value}).wait(2).err
    assert files_of(undisturbed) == before


def test_an_edited_job_file_is_refused_too(undisturbed, tmp_path):
    run = shutil.copytree(undisturbed, tmp_path / "run")
    (run / "job.yaml").write_text((run / "job.yaml").read_text().replace("seed: 0", "seed: 1"))
    assert "seed (from 0 to 1)" in resume(run).wait(2).err


def test_changed_data_is_refused_by_name(undisturbed, tmp_path):
    data = shutil.copytree(WATCH, tmp_path / "data")
    (data / "p01.csv").write_text((data / "p01.csv").read_text().replace("-1.0132", "-1.0133", 1))
    before = files_of(undisturbed)
    refusal = resume(undisturbed, ENDLESS | {"data.files": data}).wait(2).err
    assert "p01.csv" in refusal and "p02.csv" not in refusal
    assert files_of(undisturbed) == before


def test_data_that_was_moved_and_saved_again_is_the_same_data(undisturbed, tmp_path):
    train(tmp_path / "run").wait(0)
    data = shutil.copytree(WATCH, tmp_path / "data")
    (data / "p01.csv").write_text((data / "p01.csv").read_text(), newline="\r\n")
    resume(tmp_path / "run", WHOLE | {"data.files": data}).wait(0)
    assert_same_run(tmp_path / "run", undisturbed)


def test_a_live_driver_keeps_others_out_and_a_dead_one_does_not(tmp_path):
    driver = under_way(tmp_path)
    try:
        assert f"in use by process {driver.pid}" in resume(tmp_path).wait(2).err
        live = status_of(tmp_path)
        assert live["state"] == "running" and live["seconds_left"] > 0 and live["best_fitness"] < 0
        assert RunFolder(tmp_path).champion().connections > 0
    finally:
        driver.kill().wait()
    assert "dead" in Command("status", tmp_path).wait(0).out
    resume(tmp_path, {"evolution.seconds": 0.01}).wait(0)
    assert status_of(tmp_path)["state"] == "finished"


def test_the_status_of_a_finished_run_has_its_test_score(undisturbed):
    accuracy = summary_of(undisturbed)["scores"]["test"]["balanced_accuracy"]
    assert status_of(undisturbed)["scores"]["balanced_accuracy"] == accuracy
    assert f"{accuracy:.4f}" in Command("status", undisturbed).wait(0).out


def test_an_extension_that_is_stopped_keeps_the_last_result_and_commands_say_so(undisturbed, tmp_path):
    run = shutil.copytree(undisturbed, tmp_path / "run")
    result = {name: (run / name).read_bytes() for name in ("model.json", "summary.json", "report.html")}
    command = resume(run, ENDLESS)
    wait_until(lambda: generations_logged(run) > GENERATIONS + 2 or not command.is_alive())
    command.send(signal.SIGINT).wait(75)
    assert result == {name: (run / name).read_bytes() for name in result}
    assert status_of(run).items() >= {"state": "stopped", "result_generation": GENERATIONS}.items()
    exported = Command("export", run, "--format", "c", "--out", tmp_path / "model.h").wait(0)
    assert f"Using the model from generation {GENERATIONS}." in exported.err

    resume(run, {"evolution.generations": generations_logged(run)}).wait(0)
    assert summary_of(run)["generations"] == generations_logged(run)
    assert {f"front/{path.name}" for path in run.glob("front/*")} == {each["file"] for each in summary_of(run)["front"]}


def test_the_printed_score_has_its_interval_in_train_status_and_evaluate(undisturbed):
    # One after another: while `resume` holds the run, `status` shows it as running, without a score.
    for arguments in ("resume", undisturbed), ("status", undisturbed), ("evaluate", undisturbed, WATCH):
        assert "95% interval over subjects 0." in Command(*arguments).wait(0).out
