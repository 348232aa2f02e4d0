import numpy as np
import pytest
from sklearn.linear_model import Ridge

from neat_core.supervised.readout import PENALTY, Disagreement, Readout, centred_wholes, standardised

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


def test_a_feature_that_holds_across_subjects_beats_a_slightly_better_one_that_does_not():
    labels, subjects = np.arange(2000) % 2, np.arange(2000) // 500
    steady = labels + 0.6 * RANDOM.normal(size=2000)
    personal = labels + np.array([-0.5, 0.5, -0.5, 0.5])[subjects]
    wholes = standardised(np.stack([steady, personal]), WEIGHTS)
    kept = []
    for features in wholes, Disagreement(subjects, labels, WEIGHTS).appended_to(wholes):
        found = Readout(features, centred_wholes(4.0 * labels[None], WEIGHTS))
        found.thin(1, 0)
        kept += np.flatnonzero(found.kept).tolist()
    assert kept == [1, 0]


def test_glitches_do_not_flatten_a_feature_but_a_rare_class_is_no_glitch():
    clean = np.random.default_rng(0).normal(size=(1, 600))
    spiked, even = clean.copy(), np.ones(600)
    spiked[0, :3] = 1e4
    np.testing.assert_allclose(standardised(spiked, even)[0, 3:], standardised(clean, even)[0, 3:], atol=5)
    by_class = np.where(np.arange(600) < 3, 100, 0.5)
    wholes = standardised(spiked, by_class)[0] / np.sqrt(by_class)
    assert wholes[:3].min() - wholes[3:].max() > 5 * 64
