import json
import shutil

import numpy as np
import pandas as pd
import pytest

from jobs.storage.checkpoints import load_newest
from neat_core import Model
from tests.forked import Command, model_of, resume, summary_of, train
from tests.signals import tones
from tests.studies import rows_of, study

EVOLVED = {"data.windows.size": 64, "data.rate": 100, "features.rounds": 2, "features.candidates": 40}


def features_of(run):
    return load_newest(run / "checkpoints").state["features"].tobytes()


def write_subjects(folder, spoiled=None):
    folder.mkdir(exist_ok=True)
    for subject in range(5):
        X, labels = tones(30, size=192, seed=subject)
        table = pd.DataFrame(X.transpose(0, 2, 1).reshape(-1, 3), columns=["ax", "ay", "az"])
        if f"p{subject}" in (spoiled or ()):
            table = table[::-1].reset_index(drop=True) * 3 + 1
        table.assign(label=np.repeat(labels, 192)).round(3).to_csv(folder / f"p{subject}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_subjects(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    folder.with_suffix(".out").write_text(train(folder, EVOLVED | {"model.max_channels": 1}, data=data).wait(0).out)
    return folder


def test_features_are_evolved_by_default_and_described_in_words(run):
    summary = summary_of(run)
    assert summary["scores"]["test"]["balanced_accuracy"] > 0.9
    assert (summary["channels"], summary["unused_inputs"]) == (["ay"], ["ax", "az"])
    assert any(name.startswith("energy of ay between") and name.endswith("Hz") for name in summary["inputs"])
    assert "It does not need ax, az." in run.with_suffix(".out").read_text()
    assert all(name in (run / "report.html").read_text() for name in summary["inputs"])


def test_evaluate_repeats_the_test_score_from_only_the_needed_channel(run, data, tmp_path):
    [subject] = (scores := summary_of(run)["scores"]["test"])["by_subject"]
    pd.read_csv(data / f"{subject}.csv")[["ay", "label"]].to_csv(tmp_path / "new.csv", index=False)
    found = json.loads(Command("evaluate", run, tmp_path / "new.csv", "--json").wait(0).out)
    assert found["loss"] == pytest.approx(scores["loss"], abs=1e-6)


def test_only_training_windows_choose_the_features(run, tmp_path):
    parts = json.loads((run / "start.json").read_text())["split"]
    data = write_subjects(tmp_path / "data", spoiled=parts["test"]["subjects"] + parts["validation"]["subjects"])
    train(tmp_path / "run", EVOLVED | {"model.max_channels": 1}, data=data).wait(0)
    assert features_of(tmp_path / "run") == features_of(run)
    assert model_of(tmp_path / "run") != model_of(run)


def test_a_resumed_run_keeps_its_features_and_ends_with_the_same_model(run, data, tmp_path):
    train(tmp_path, EVOLVED | {"model.max_channels": 1, "evolution.generations": 3}, data=data).wait(0)
    assert "Evolved" not in resume(tmp_path, {"evolution.generations": 8}).wait(0).err
    assert model_of(tmp_path) == model_of(run)


def test_with_statistics_the_features_are_exactly_those(data, tmp_path):
    train(tmp_path, EVOLVED | {"data.windows.statistics": "[std]"}, data=data).wait(0)
    assert [column.name for column in Model.load(tmp_path).encoding.columns] == ["ax_std", "ay_std", "az_std"]


def test_with_statistics_no_test_window_shapes_the_model(data, tmp_path):
    settings = EVOLVED | {"data.windows.statistics": "[std]", "data.test_subjects": "[p2]"}
    train(tmp_path / "sound", settings, data=data).wait(0)
    train(tmp_path / "spoiled", settings, data=write_subjects(tmp_path / "data", spoiled=["p2"])).wait(0)
    assert Model.load(tmp_path / "sound").recipe.spans
    assert model_of(tmp_path / "sound") == model_of(tmp_path / "spoiled")


def test_an_adapted_model_takes_its_windows_and_features_from_the_saved_one(run, data, tmp_path):
    train(tmp_path, {"start_from": run}, data=data / "p0.csv").wait(0)
    assert Model.load(tmp_path).recipe.features == Model.load(run).recipe.features


def test_other_windows_than_the_saved_ones_are_refused_with_a_setting_that_works(run, data, tmp_path):
    said = train(tmp_path, {"start_from": run, "data.windows.size": 32}, data=data).wait(2).err
    assert "data.windows to be {'size': 64" in said and "statistics" not in said


def test_each_fold_of_a_study_evolves_its_own_features(data, tmp_path):
    study(tmp_path, EVOLVED | {"study.folds": 2}, data=data).wait(0)
    assert len({features_of(path.parent) for path in tmp_path.glob("*/model.json")}) == 2
    assert all(float(row["balanced_accuracy"]) > 0.9 for row in rows_of(tmp_path))


def test_without_a_size_one_is_chosen_and_kept(data, tmp_path):
    settings = {"data.windows": "auto", "features.rounds": 1, "features.candidates": 30}
    said = train(tmp_path / "run", settings, data=data).wait(0).err
    size = Model.load(tmp_path / "run").recipe.windows.size
    assert 32 <= size <= 128 and f"Chose windows of {size} rows" in said
    again = shutil.copytree(tmp_path / "run", tmp_path / "again")
    assert "Chose" not in resume(again, {"evolution.generations": 9}).wait(0).err
    assert "A study needs data.windows.size" in study(tmp_path / "study", settings, data=data).wait(2).err


@pytest.mark.parametrize(
    ("old", "new"), [('"channels":[1]', '"channels":[9]'), ('"pooling":"', '"pooling":"x'), ('["energy', '["x')]
)
def test_a_damaged_feature_in_a_model_file_is_refused(run, data, tmp_path, old, new):
    (tmp_path / "model.json").write_text(model_of(run).decode().replace(old, new, 1))
    assert "not a valid model" in Command("predict", tmp_path / "model.json", data / "p0.csv").wait(2).err


def test_a_text_column_keeps_its_place_among_the_channels_even_if_unused(data, tmp_path):
    for path in data.iterdir():
        table = pd.read_csv(path)
        table.assign(hand=np.where(table.index // 100 % 2, "left", "right")).to_csv(tmp_path / path.name, index=False)
    train(tmp_path / "run", EVOLVED | {"model.max_connections": 3}, data=tmp_path / "*.csv").wait(0)
    assert Model.load(tmp_path / "run").encoding.columns[-1] == ("hand", ("left", "right"))
    assert "hand" in summary_of(tmp_path / "run")["unused_inputs"]
