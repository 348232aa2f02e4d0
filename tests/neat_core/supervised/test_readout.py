import numpy as np
import pytest
from sklearn.linear_model import Ridge

from neat_core.supervised.readout import PENALTY, Readout, centred_wholes, standardised

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(8, 2000))
TARGETS = np.stack([FEATURES[1] - FEATURES[5], 0.5 * FEATURES[2] + RANDOM.normal(size=2000)])
WEIGHTS = np.ones(2000)


def readout():
    return Readout(standardised(FEATURES, WEIGHTS), centred_wholes(TARGETS, WEIGHTS))


def ridge_loss(kept):
    rows = (FEATURES[kept] / FEATURES[kept].std(axis=1, keepdims=True)).T
    ridge = Ridge(PENALTY * 2000).fit(rows, TARGETS.T)
    loss = np.square(ridge.predict(rows) - TARGETS.T).sum() / 2000 + PENALTY * np.square(ridge.coef_).sum()
    return loss / TARGETS.var(axis=1).sum()


def test_a_features_worth_is_what_a_ridge_regression_loses_without_it():
    found, everything = readout(), list(range(8))
    assert found.worths()[5] == pytest.approx(ridge_loss([0, 1, 2, 3, 4, 6, 7]) - ridge_loss(everything), abs=1e-3)
    assert found.worth_of(np.array([1, 2])) == pytest.approx(
        ridge_loss([0, *range(3, 8)]) - ridge_loss(everything), 0.01
    )


@pytest.mark.parametrize(("most", "price", "kept"), [(2, 0, [1, 5]), (8, 0.01, [1, 2, 5]), (8, 0, list(range(8)))])
def test_thinning_keeps_the_best_that_fit_the_cap_and_pay_their_price(most, price, kept):
    found = readout()
    found.thin(most, price)
    assert np.flatnonzero(found.kept).tolist() == kept
