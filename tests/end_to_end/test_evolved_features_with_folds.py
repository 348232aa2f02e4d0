import pytest

from neat_core import Model
from tests.end_to_end.test_evolved_features import EVOLVED, write_subjects
from tests.forked import model_of, resume, summary_of, train

FOLDED = EVOLVED | {"data.folds": 2, "model.max_channels": 1, "model.max_features": 3, "evolution.generations": 3}
FOLDED |= {"data.windows.stride": 192}  # the teachers label 64 blends a window


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_subjects(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    folder.with_suffix(".out").write_text(train(folder, FOLDED, data=data).wait(0).out)
    return folder


def test_the_final_features_keep_the_caps(run):
    summary = summary_of(run)
    assert summary["scores"]["folds"]["balanced_accuracy"] > 0.9
    assert (summary["channels"], summary["unused_inputs"]) == (["ay"], ["ax", "az"])
    assert len(summary["inputs"]) <= 3


def test_a_resumed_run_ends_with_the_same_model(run, data, tmp_path):
    train(tmp_path, FOLDED | {"evolution.generations": 1}, data=data).wait(0)
    resume(tmp_path, {"evolution.generations": 3}).wait(0)
    assert model_of(tmp_path) == model_of(run)


def test_an_adapted_model_keeps_the_final_features(run, data, tmp_path):
    train(tmp_path, {"start_from": run}, data=data / "p0.csv").wait(0)
    assert Model.load(tmp_path).recipe.features == Model.load(run).recipe.features


def test_the_final_features_are_ranked_and_printed_though_no_fold_has_them(run):
    summary = summary_of(run)
    assert summary["importance"] == {}
    assert sorted(summary["reliance"]) == sorted(summary["inputs"])
    assert max(summary["reliance"].values()) > 0.05
    assert all(name in run.with_suffix(".out").read_text() for name in summary["inputs"])
