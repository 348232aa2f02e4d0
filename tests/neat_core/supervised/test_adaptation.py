from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import balanced_accuracy_score, log_loss

from neat_core import Model, NEATClassifier, NEATRegressor
from neat_core.errors import InputError
from tests.forked import WATCH, model_of, resume, summary_of, train
from tests.watch import read_watch

X, y, subjects = read_watch()
NEW = subjects == "p10"
RUINOUS = {"training.rate": 30, "training.steps": 5, "training.final_steps": 5}


def quick(**parameters):
    return NEATClassifier(**{"population": 8, "generations": 3, "random_state": 0} | parameters)


@pytest.fixture(scope="module")
def saved():
    return quick().fit(X[~NEW], y[~NEW]).model_


def test_adapting_lowers_the_loss_on_a_new_subject_and_keeps_the_scaling(saved):
    adapted = quick(start_from=saved).fit(X[NEW][::2], y[NEW][::2]).model_
    before, after = (log_loss(y[NEW][1::2], model.predict_proba(X[NEW][1::2])) for model in (saved, adapted))
    assert after < before
    assert set(adapted.encoding.inputs) <= set(saved.encoding.inputs)


def test_subjects_are_not_called_unseen_after_a_start_from_another_model(saved, tmp_path):
    saved.save(tmp_path / "start.json")
    train(tmp_path / "run", {"start_from": tmp_path / "start.json"}).wait(0)
    assert "unseen" not in (tmp_path / "run/report.html").read_text()


def test_the_first_generation_is_the_saved_network(saved):
    still = {"training.steps": 0, "training.final_steps": 0, "growth.grow_share": 0, "growth.prune_share": 0}
    adapted = quick(start_from=saved, generations=1, settings=still).fit(X[NEW], y[NEW])
    np.testing.assert_allclose(adapted.front_[0].model.predict_proba(X), saved.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("members", [1, 2])
@pytest.mark.parametrize("validation_share", [0, 0.2])
def test_a_run_that_does_worse_hands_back_the_saved_model(saved, members, validation_share):
    start = replace(saved, networks=saved.networks * members)
    adapted = quick(start_from=start, settings=RUINOUS, validation_share=validation_share).fit(X[~NEW], y[~NEW])
    assert adapted.model_.to_json() == start.to_json()


def test_a_cap_below_the_saved_size_is_still_met(saved):
    assert quick(start_from=saved, max_connections=5).fit(X, y).model_.connections <= 5


@pytest.mark.parametrize("labels", [[2, 10, 1], ["a", "longest", "c"]])
def test_classes_that_the_new_rows_lack_are_kept(labels):
    rows, codes = load_iris(return_X_y=True)
    truth = np.array(labels)[codes]
    start = quick().fit(rows, truth).model_
    adapted = quick(start_from=start).fit(rows[codes != 1], truth[codes != 1].tolist())
    assert adapted.classes_.tolist() == sorted(labels)
    assert adapted.score(rows, truth) > 0.9


def test_a_subject_who_shows_two_classes_loses_none_of_the_others(saved):
    shown = NEW & y.isin(["ABD", "PEN"])
    adapted = quick(start_from=saved, generations=20).fit(X[shown], y[shown]).model_
    before, after = (balanced_accuracy_score(y[NEW], model.predict(X[NEW])) for model in (saved, adapted))
    assert after > before - 0.03
    assert adapted.connections == saved.connections


@pytest.mark.parametrize("name", ["wx_std", None])
def test_a_model_of_another_quantity_is_refused(name):
    inputs = X.drop(columns=["a_norm", "wx_std"])
    start = NEATRegressor(population=4, generations=1).fit(inputs, X["a_norm"]).model_
    other = X[name] if name else 1000 * X["a_norm"].to_numpy()
    with pytest.raises(InputError, match="The model to start from predicts"):
        NEATRegressor(start_from=start).fit(inputs, other)


def test_an_array_takes_the_saved_models_column_names(saved):
    assert quick(start_from=saved).fit(X.to_numpy(), y).score(X.to_numpy(), y) > 0.7


def test_data_that_does_not_suit_the_saved_model_is_refused(saved):
    with pytest.raises(InputError, match="but the data has"):
        quick(start_from=saved).fit(X, y.replace("TRAP", "JUMP"))
    with pytest.raises(InputError, match=saved.used_columns[0].name):
        quick(start_from=saved).fit(X.drop(columns=saved.used_columns[0].name), y)
    with pytest.raises(InputError, match="made for classification"):
        NEATRegressor(start_from=saved).fit(X, X["a_norm"])


def test_a_job_adapts_to_a_recording_of_one_class(saved, tmp_path):
    saved.save(tmp_path / "start.json")
    X[NEW & (y == "ABD")].assign(label="ABD").to_csv(tmp_path / "one.csv", index=False)
    train(tmp_path / "run", {"start_from": tmp_path / "start.json"}, data=tmp_path / "one.csv").wait(0)
    assert Model.load(tmp_path / "run").target.classes == saved.target.classes


def test_a_job_starts_from_a_model_and_resumes_only_with_the_same(saved, tmp_path):
    start, run, subject = tmp_path / "start.json", tmp_path / "run", WATCH / "p10.csv"
    saved.save(start)
    whole = train(tmp_path / "whole", {"start_from": start}, data=subject)
    train(run, {"start_from": start, "evolution.generations": 4}, data=subject).wait(0)
    resume(run, {"evolution.generations": 8}).wait(0)
    whole.wait(0)
    assert model_of(run) == model_of(tmp_path / "whole")
    assert set(Model.load(run).encoding.inputs) <= set(saved.encoding.inputs)
    assert summary_of(run)["scores"]["test"]["accuracy"] > 0.6
    assert summary_of(run)["start_from"]["scores"]["rows"] == summary_of(run)["scores"]["test"]["rows"]
    assert "before adapting" in whole.out and "the model that it started from may have" in whole.out

    start.write_bytes(model_of(run))
    assert "the model to start from" in resume(run, {"evolution.generations": 9}).wait(2).err
