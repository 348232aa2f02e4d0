import numpy as np
import pandas as pd
import pytest

from neat_core import Model, NEATRegressor

X = np.random.default_rng(0).normal(size=(500, 3))
Y = pd.DataFrame({"far": 1e4 + 100 * np.abs(X[:, 0]), "near": 1e-3 * (X[:, 1] - X[:, 2])})


@pytest.fixture(scope="module")
def regressor():
    return NEATRegressor(population=16, generations=10, random_state=0).fit(X, Y)


def test_targets_of_any_scale_are_learned_together(regressor):
    assert regressor.score(X, Y) > 0.95


def test_a_constant_target_is_learned():
    assert NEATRegressor(generations=1, random_state=0).fit(X, np.full(500, 0.1)).predict(X) == pytest.approx(
        0.1, abs=0.01
    )


def test_the_saved_model_predicts_the_same_under_the_targets_names(regressor, tmp_path):
    regressor.save(tmp_path / "model.json")
    model = Model.load(tmp_path)
    assert model.target.columns == ("far", "near")
    np.testing.assert_array_equal(model.predict(pd.DataFrame(X).add_prefix("x")), regressor.predict(X))


@pytest.mark.parametrize("targets", [Y[["near", "far"]], Y.to_numpy()])
def test_a_saved_model_is_matched_to_the_targets_by_name_or_else_by_order(regressor, targets):
    adapted = NEATRegressor(population=4, generations=1, start_from=regressor.model_, random_state=0).fit(X, targets)
    assert adapted.model_.target_scale == regressor.model_.target_scale
    assert adapted.score(X, targets) > 0.95
