import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from neat_core import Model, NEATClassifier
from neat_core.errors import InputError
from neat_core.estimators import base
from tests.forked import model_of, train
from tests.watch import read_watch

X, y = load_iris(return_X_y=True)


def quick(**parameters):
    settings = {"data.folds": 2, "training.steps": 30, "training.final_steps": 200}
    return NEATClassifier(**{"population": 8, "generations": 3, "random_state": 0, "settings": settings} | parameters)


def mixed_frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"side": random.choice(["left", "right"], 300), "size": random.normal(size=300)})
    labels = np.where(frame["side"] == "left", "port", "starboard")
    frame.loc[::7, "size"] = np.nan
    return frame, labels


def test_it_saves_the_same_file_as_the_command_line(tmp_path):
    run = train(tmp_path / "run", {"data.folds": 5, "seed": 3})
    settings = {"training.steps": 5, "training.final_steps": 20}
    classifier = quick(population=12, generations=8, class_weight="balanced", random_state=3, settings=settings)
    rows, labels, subjects = read_watch()
    classifier.fit(rows, labels, groups=subjects).save(tmp_path / "model.json")
    run.wait(0)
    assert model_of(tmp_path) == model_of(tmp_path / "run")


@pytest.mark.parametrize("labels", [["10", "2", "1"], [30, -1, 2], [2.0, 1.0, 0.0], ["b", "B", "NA"]])
def test_labels_come_back_as_given_and_match_their_probabilities(labels):
    truth = np.array(labels)[y]
    classifier = quick().fit(X, truth)
    assert classifier.classes_.tolist() == sorted(labels)
    assert classifier.predict(X).dtype == truth.dtype
    assert classifier.score(X, truth) > 0.9
    assert classifier.predict_proba(X[:1])[0, sorted(labels).index(labels[0])] > 0.5


@pytest.mark.parametrize("form", [pd.DataFrame, pa.table, lambda frame: frame.astype({"side": "category"})])
def test_text_columns_and_gaps_need_no_preparation(form, tmp_path):
    frame, labels = mixed_frame()
    classifier = quick().fit(form(frame), labels)
    only_right = frame[frame["side"] == "right"].reset_index(drop=True)
    assert set(classifier.predict(form(only_right))) == {"starboard"}
    classifier.save(tmp_path / "model.json")
    np.testing.assert_array_equal(Model.load(tmp_path).predict_proba(frame), classifier.predict_proba(form(frame)))


def test_numbers_that_pandas_read_as_text_stay_numbers_unless_typed_as_categories():
    frame, labels = mixed_frame()
    spelled = frame.assign(size=frame["size"].map(repr).replace("nan", "?"))
    assert quick().fit(spelled, labels).model_.to_json() == quick().fit(frame, labels).model_.to_json()
    assert quick().fit(spelled[["size"]], labels).predict(spelled[["size"]]).shape == (300,)
    coded = frame.assign(side=pd.Categorical(np.where(frame["side"] == "left", "1", "2")))
    assert quick().fit(coded, labels).model_.encoding.columns[0].categories == ("1", "2")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.date_range("2020", periods=1200), "No column is left.* dates or times"),
        ([f"id{number % 1050}" for number in range(1200)], "limit of 1,000 categories"),
        ([f"{number} kg" for number in range(1200)], "'0 kg' is not a number"),
        (["1.5"] * 1199 + ["broken"], "row 1200.*'broken' is not a number"),
    ],
)
def test_a_column_that_would_be_misread_is_refused(column, message):
    with pytest.raises(InputError, match=message):
        quick().fit(pd.DataFrame({"odd": column}), np.arange(1200) % 2)


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_missing_label_is_refused_and_leaves_no_old_model(dtype):
    classifier = quick().fit(X, y)
    with pytest.raises(InputError, match="y has a missing value"):
        classifier.fit(X[:3], pd.Series(["a", "b", None], dtype=dtype))
    with pytest.raises(NotFittedError):
        classifier.predict(X)


def test_weights_cannot_be_taken_for_groups():
    with pytest.raises(TypeError, match="positional"):
        quick().fit(X, y, np.ones(len(y)))


def test_the_spellings_of_a_group_are_one_group():
    groups = np.arange(150) % 10
    spelled = [f"{group:02d}" if row < 70 else f"{group}.0" for row, group in enumerate(groups)]
    assert quick().fit(X, y, groups=spelled).model_.to_json() == quick().fit(X, y, groups=groups).model_.to_json()


@pytest.mark.parametrize("form", [pd.DataFrame, pa.table])
def test_numeric_columns_are_found_by_name(form):
    frame = pd.DataFrame(X, columns=list("abcd"))
    classifier = quick().fit(form(frame), y)
    for other in frame[list("dcba")], frame.rename(columns=str.upper), frame.assign(note="x"):
        np.testing.assert_array_equal(classifier.predict_proba(form(other)), classifier.predict_proba(form(frame)))


def test_a_column_that_names_subjects_serves_as_groups():
    frame = pd.DataFrame(X, columns=list("abcd")).assign(patient_id=np.arange(150) % 10)
    assert quick().fit(frame, y).model_.to_json() == quick().fit(frame, y, groups=frame["patient_id"]).model_.to_json()


def test_a_column_that_names_subjects_is_no_feature():
    frame = pd.DataFrame(X, columns=list("abcd"))
    person = np.arange(150) % 10
    fitted = quick().fit(frame.assign(subject=person), person < 5)
    np.testing.assert_array_equal(fitted.predict_proba(frame.assign(subject=person)), fitted.predict_proba(frame))


def test_an_array_may_hold_text():
    frame, labels = mixed_frame()
    assert quick().fit(frame.to_numpy(), labels).predict([["Left", None], ["right", 1]]).tolist() == [
        "port",
        "starboard",
    ]


def test_settings_say_how_to_read_the_columns():
    frame = pd.DataFrame(X, columns=list("abcd")).assign(code=y * 10, a=np.where(y, X[:, 0], -999))
    settings = {"data.missing": -999, "data.categorical": ["Code"], "data.ignore": ["b", "c", "d"]}
    classifier = quick(settings=settings).fit(frame, y)
    assert classifier.model_.encoding.columns == (("a", None), ("code", ("0", "10", "20")))
    np.testing.assert_array_equal(classifier.predict_proba(frame), classifier.predict_proba(frame.replace(-999, None)))


@pytest.mark.parametrize("routing", [False, True])
def test_cross_validation_holds_out_whole_groups_for_the_champion_too(routing, monkeypatch):
    shared_subjects, split = [], base.split

    def watched_split(dataset, *arguments):
        parts = split(dataset, *arguments)
        shared_subjects.append(set(dataset.subjects[parts.train]) & set(dataset.subjects[parts.validation]))
        return parts

    monkeypatch.setattr(base, "split", watched_split)
    groups, pipeline = np.arange(150) % 10, make_pipeline(StandardScaler(), quick())
    given = (
        {"params": {"groups": groups}} if routing else {"groups": groups, "params": {"neatclassifier__groups": groups}}
    )
    with sklearn.config_context(enable_metadata_routing=routing):
        assert cross_val_score(pipeline, X, y, cv=GroupKFold(2), **given).min() > 0.8
    assert shared_subjects == [set(), set()]


def test_a_grid_may_hold_numpy_numbers():
    grid = {"max_connections": np.array([1, 10]), "random_state": np.arange(1)}
    search = GridSearchCV(quick(), grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_["max_connections"] == 10 >= search.best_estimator_.model_.connections


def test_class_weights_raise_the_recall_of_a_rare_class():
    rows, truth = make_classification(2000, 4, weights=[0.95], class_sep=0.3, flip_y=0, random_state=1)
    plain, balanced, named = (
        quick(class_weight=weights).fit(rows, truth).predict(rows[truth == 1]).mean()
        for weights in (None, "balanced", {1: 19})
    )
    assert min(balanced, named) > plain + 0.2


def test_rows_of_weight_zero_leave_no_trace():
    padded = quick().fit(np.vstack([X * 100, X]), np.concatenate([2 - y, y]), sample_weight=np.repeat([0, 1], 150))
    assert padded.model_.to_json() == quick().fit(X, y).model_.to_json()


def test_many_whole_numbers_are_not_silently_taken_as_classes():
    with pytest.warns(UserWarning, match="NEATRegressor"):
        quick(generations=1).fit(np.tile(X, (2, 1)), np.arange(300) % 60)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"population": 1}, "population cannot be"),
        ({"settings": {"training.step": 1}}, r"training\.steps"),
        ({"settings": {"data.test_share": 0.2}}, "no test part"),
        ({"class_weight": "balance"}, "class_weight must be"),
        ({"class_weight": {"0": 2}}, "class_weight names '0'"),
        ({"class_weight": {0: -1}}, "not negative"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"start_from": "absent.json"}, "Cannot read"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(InputError, match=message):
        quick(**parameters).fit(X, y)


def test_a_cluster_gives_the_same_model_and_survives_cloning_and_pickling(ray_evaluator):
    expected = quick(n_jobs=1).fit(X, y).model_.to_json()
    classifier = clone(quick(evaluator=ray_evaluator)).fit(X, y)
    assert pickle.loads(pickle.dumps(classifier)).model_.to_json() == expected
    assert classifier.evaluator is ray_evaluator
    assert classifier.fit(X, y).model_.to_json() == expected


def test_importing_and_fitting_change_no_global_setting_and_load_no_ray():
    script = """
import logging, os, random, signal, sys, warnings
import numba, numpy, pyarrow.compute, sklearn.base, sklearn.utils.multiclass

def settings():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    streams = random.getstate(), numpy.random.get_state()[1].tolist()
    logs = logging.root.level, logging.root.handlers[:], warnings.filters[:]
    return dict(os.environ), handlers, streams, logs, numpy.geterr(), sklearn.get_config(), sys.path[:]

before = settings()
from cluster import RayEvaluator
from neat_core import Model, NEATClassifier, NEATRegressor, Network, Search, evolve
NEATClassifier(population=4, generations=1, random_state=0).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
assert settings() == before and "ray" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_vanishing_weight_counts_as_zero():
    X, groups = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) // 20
    models = [
        NEATClassifier(population=8, generations=2, class_weight="balanced", random_state=0)
        .fit(X, X[:, 0] > 0, groups=groups, sample_weight=np.where(groups < 5, 1, tiny))
        .model_.to_json()
        for tiny in (0, 1e-42)
    ]
    assert models[0] == models[1]
