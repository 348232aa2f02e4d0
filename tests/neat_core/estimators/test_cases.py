import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from neat_core import Model, NEATClassifier, NEATRegressor
from neat_core.errors import InputError
from neat_core.supervised import feature_search
from tests.signals import tones

X, y = tones()
NEW, NEW_LABELS = tones(seed=1)
QUICK = {
    "data.folds": 1,
    "features.rounds": 3,
    "features.candidates": 40,
    "training.steps": 40,
    "training.final_steps": 200,
}


def quick(kind=NEATClassifier, **parameters):
    return kind(**{"population": 8, "generations": 4, "random_state": 0, "settings": QUICK} | parameters)


@pytest.fixture(scope="module")
def fitted():
    return quick().fit(X, y)


def test_evolved_features_hear_a_pitch(fitted):
    assert fitted.score(NEW, NEW_LABELS) > 0.95
    assert cross_val_score(quick(), X, y, cv=2).min() > 0.9


def test_a_saved_model_gives_the_same_for_an_array_and_for_a_table(fitted, tmp_path):
    fitted.save(tmp_path / "model.json")
    model, table = Model.load(tmp_path / "model.json"), {f"x{at}": NEW[:, at].ravel() for at in range(3)}
    assert len(model.encoding.inputs) == len(model.recipe.features.by_name)
    for given in NEW, NEW.tolist(), table:
        np.testing.assert_array_equal(model.predict_proba(given), fitted.predict_proba(NEW))


def test_the_model_does_not_depend_on_the_number_of_workers():
    many, labels = tones(1500, size=16)
    assert len({quick(n_jobs=count).fit(many, labels).model_.to_json() for count in (1, 3)}) == 1


def test_the_caps_hold_and_keep_the_channel_that_matters():
    capped = quick(max_features=3, max_channels=1).fit(X, y)
    evolved = capped.model_.recipe.features
    assert len(evolved.by_name) <= 3 and evolved.unused_names == ["x0", "x2"]
    assert capped.score(NEW, NEW_LABELS) > 0.9


def test_the_caps_are_refused_where_no_features_are_evolved():
    with pytest.raises(InputError, match="limit the features that are evolved"):
        quick(max_features=3).fit(X[:, 0], y)


def test_no_feature_is_computed_twice_for_a_window(monkeypatch):
    computed, compute = [], feature_search.compute

    def watched(dataset, batch):
        computed.extend((feature, start) for feature in batch.features for start in batch.starts.tolist())
        return compute(dataset, batch)

    monkeypatch.setattr(feature_search, "compute", watched)
    quick().fit(X, y)
    assert len(set(computed)) == len(computed) > 0


def test_gaps_and_constant_channels_give_no_nan():
    spoiled = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
    spoiled[:, 0], spoiled[:, 2], spoiled[0] = 7, np.nan, np.nan
    estimator = quick().fit(spoiled, y)
    assert np.isfinite(estimator.predict_proba(spoiled)).all() and estimator.score(spoiled, y) > 0.9
    assert estimator.model_.recipe.features.unused_names == ["x0", "x2"]


@pytest.mark.parametrize("at_rest", [0, np.nan])
def test_a_channel_that_moves_in_only_a_few_windows_is_not_taken_for_constant(at_rest):
    knocks, is_knock = np.full((1024, 1, 1024), at_rest, np.float32), np.arange(1024) % 128 == 1
    knocks[is_knock, 0, 500:502] = 3, -3
    estimator = quick(validation_share=0, class_weight="balanced").fit(knocks, is_knock)
    assert estimator.score(knocks, is_knock) == 1


def test_a_small_signal_on_a_large_offset_survives():
    assert quick().fit(8.4e6 + 0.01 * np.float64(X), y).score(8.4e6 + 0.01 * np.float64(NEW), NEW_LABELS) > 0.95


def test_32_bit_counts_on_a_large_offset_survive():
    counts, new_counts = (2**30 + np.int32(10 * cases) for cases in (X, NEW))
    assert quick().fit(counts, y).score(new_counts, NEW_LABELS) > 0.95


def test_masked_samples_and_none_are_gaps(fitted):
    is_gap = np.random.default_rng(0).random(NEW.shape) < 0.1
    expected = fitted.predict_proba(np.where(is_gap, np.nan, NEW))
    for given in np.ma.masked_equal(np.where(is_gap, -999, NEW), -999), np.where(is_gap, None, NEW).tolist():
        np.testing.assert_array_equal(fitted.predict_proba(given), expected)


def test_regression_ensembles_and_weights_work_on_windows():
    assert quick(NEATRegressor).fit(X, 2.5 * y).score(NEW, 2.5 * NEW_LABELS) > 0.8
    ensemble = quick(ensemble=2).fit(X, y, sample_weight=np.arange(len(y)) % 5)
    assert len(ensemble.model_.networks) == 2 and ensemble.score(NEW, NEW_LABELS) > 0.95


def test_adapting_keeps_the_saved_features(fitted):
    adapted = quick(start_from=fitted.model_).fit(NEW, NEW_LABELS)
    assert adapted.model_.recipe.features == fitted.model_.recipe.features
    assert adapted.score(X, y) > 0.95


@pytest.mark.parametrize("cap", ["max_features", "max_channels"])
def test_adapting_refuses_a_cap_that_the_saved_features_exceed(fitted, cap):
    with pytest.raises(InputError, match=f"model.{cap} is 1, but the model to start from has"):
        quick(start_from=fitted.model_, **{cap: 1}).fit(X, y)
    assert quick(start_from=fitted.model_, **{cap: 64}).fit(X, y).score(NEW, NEW_LABELS) > 0.95


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        (X.transpose(0, 2, 1), "takes cases × 3 channels × 64 samples"),
        (X[:, 0], "fitted on windows"),
        (X * np.inf, "infinite"),
        ([X[0].tolist(), X[1, :, 1:].tolist()], "same channels and length"),
    ],
)
def test_windows_that_do_not_fit_are_refused(fitted, given, problem):
    with pytest.raises(InputError, match=problem):
        fitted.predict(given)


def test_many_classes_of_few_windows_are_not_underfitted():
    random = np.random.default_rng(0)
    labels = np.arange(1200) % 200
    levels = random.normal(size=(200, 6, 1))[labels] + 0.1 * random.normal(size=(1200, 6, 4))
    labels = labels.astype(str)
    settings = QUICK | {"training.steps": 300, "training.final_steps": 600, "features.rounds": 0}
    assert quick(generations=1, population=2, settings=settings).fit(levels, labels).score(levels, labels) > 0.9
