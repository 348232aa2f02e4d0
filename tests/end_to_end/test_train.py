import json
import os
import pty
import shutil
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest
from sklearn.metrics import balanced_accuracy_score

from neat_core import Model
from tests.forked import WATCH, Command, metrics_of, model_of, summary_of, train, train_arguments


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    run = tmp_path_factory.mktemp("train") / "run"
    return run, train(run, {"baselines": "true"}).wait(0)


def subjects_in(run, part):
    return json.loads((run / "start.json").read_text())["split"][part]["subjects"]


def test_a_run_logs_a_line_a_generation(finished):
    lines = metrics_of(finished[0])
    assert [line["generation"] for line in lines] == list(range(1, 9))
    promised = {"seconds", "best_fitness", "species", "mean_connections", "evaluated"}
    assert all(set(line) >= promised | {"driver_seconds", "busy_seconds", "bytes_moved"} for line in lines)
    assert list(summary_of(finished[0])["shards_by_host"]) == [socket.gethostname()]


def test_the_result_goes_to_stdout_with_classes_subjects_and_baselines(finished):
    run, command = finished
    accuracy = summary_of(run)["scores"]["test"]["balanced_accuracy"]
    for expected in (f"{accuracy:.3f}", "TRAP", *subjects_in(run, "test"), "logistic regression", "gradient boosting"):
        assert expected in command.out
    assert summary_of(run)["stop_reason"] in command.out


def test_progress_in_a_log_is_plain_lines_with_the_time_left(finished):
    log = finished[1].err
    assert "generation 1/8" in log and " left\n" in log and "generation 8/8" in log
    assert "\x1b" not in log and "\r" not in log


def test_progress_on_a_terminal_is_redrawn_in_place(tmp_path):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "jobs", *train_arguments(tmp_path / "run")]
    subprocess.run(command, stderr=terminal, check=True, env=os.environ | {"TERM": "xterm"})
    shown = os.read(screen, 1 << 16).decode()
    assert "generation 8/8" in shown and "\x1b[2K" in shown


def test_the_reloaded_model_scores_as_the_summary_says(finished):
    run = finished[0]
    table = pyarrow.concat_tables(pyarrow.csv.read_csv(WATCH / f"{name}.csv") for name in subjects_in(run, "test"))
    model, summary = Model.load(run), summary_of(run)
    accuracy = balanced_accuracy_score(table["label"].to_pylist(), model.predict(table))
    assert accuracy == pytest.approx(summary["scores"]["test"]["balanced_accuracy"])
    assert model.connections == summary["connections"]


def test_each_model_of_the_front_predicts_from_the_inputs_it_lists(finished):
    run = finished[0]
    table, front = pyarrow.csv.read_csv(WATCH / "p01.csv"), summary_of(run)["front"]
    assert front
    for point in front:
        model = Model.load(run / point["file"])
        assert model.connections == point["connections"]
        assert np.array_equal(model.predict(table.select(point["inputs"])), model.predict(table))


@pytest.mark.parametrize("balance", ["weights", "subsample"])
def test_the_test_subjects_have_no_say_in_the_model(tmp_path, balance):
    data = shutil.copytree(WATCH, tmp_path / "data")
    train(tmp_path / "before", {"data.balance": balance}, data=data).wait(0)
    for name in subjects_in(tmp_path / "before", "test"):
        table = pyarrow.csv.read_csv(data / f"{name}.csv")
        distorted = [100 * column.to_numpy()[::-1] + 7 for column in table.columns[:-1]]
        pyarrow.csv.write_csv(pyarrow.table([*distorted, table["label"]], table.column_names), data / f"{name}.csv")
    train(tmp_path / "after", {"data.balance": balance}, data=data).wait(0)
    assert model_of(tmp_path / "after") == model_of(tmp_path / "before")
    assert summary_of(tmp_path / "after")["scores"]["test"] != summary_of(tmp_path / "before")["scores"]["test"]


def test_checkpoints_and_threads_do_not_change_the_model(finished, tmp_path):
    train(tmp_path, {"checkpoint.seconds": 0, "cluster.workers": 3}).wait(0)
    assert model_of(tmp_path) == model_of(finished[0])


def test_the_job_file_of_a_run_repeats_it(finished, tmp_path):
    Command("train", finished[0] / "job.yaml", "--out", tmp_path, "--set", "baselines=false").wait(0)
    assert model_of(tmp_path) == model_of(finished[0])


@pytest.mark.parametrize(("validation_share", "part"), [(0.2, "validation"), (0, "train")])
def test_scores_without_test_rows_are_called_flattering(tmp_path, validation_share, part):
    command = train(tmp_path, {"data.test_share": 0, "data.validation_share": validation_share}).wait(0)
    assert summary_of(tmp_path)["scored_on"] == part
    assert "flatter" in command.out


def test_a_regression_run_reports_r2(tmp_path):
    command = train(tmp_path, {"task": "regression", "evolution.generations": 20}, target="w_norm").wait(0)
    assert summary_of(tmp_path)["scores"]["test"]["r2"] > 0.3
    assert "r2" in command.out


def test_a_run_is_never_overwritten(finished):
    run = finished[0]
    before = model_of(run)
    assert "resume" in train(run, {"seed": 1}).wait(2).err
    assert model_of(run) == before


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "job.yaml").write_text("# mine")
    train(tmp_path).wait(2)
    Command("resume", tmp_path).wait(2)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("job.yaml", "# mine")]


def test_a_folder_that_cannot_be_written_is_refused_before_the_data_is_read(tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot write to" in train(tmp_path / "file" / "run", data=tmp_path / "absent.csv").wait(2).err


def test_a_refused_run_does_not_block_the_corrected_command(tmp_path):
    train(tmp_path / "run", target="lable").wait(2)
    assert not (tmp_path / "run").exists()
    train(tmp_path / "run").wait(0)


@pytest.mark.parametrize("label", ["pure", "majority"])
def test_the_score_on_every_window_stands_beside_that_on_windows_of_one_label(tmp_path, label):
    labels = np.arange(3000) // 150 % 2
    for subject in range(4):
        signal = np.random.default_rng(subject).normal(2 * labels)
        pd.DataFrame({"x": signal, "label": labels}).to_csv(tmp_path / f"p{subject}.csv", index=False)
    run, settings = tmp_path / "run", {"data.windows.size": 100, "data.windows.label": label, "baselines": True}
    printed = train(run, settings, data=tmp_path / "*.csv").wait(0).out
    summary = summary_of(run)
    assert summary["scores"]["test"]["rows"] == summary["baselines"]["gradient_boosting"]["rows"] == 20
    assert summary["every_window"]["rows"] == 30
    evaluated = Command("evaluate", run, tmp_path / "p0.csv").wait(0).out
    for text in printed, evaluated, (run / "report.html").read_text():
        assert "On every window, with the 10 in which the label changes" in text
