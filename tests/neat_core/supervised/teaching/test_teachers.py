import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from neat_core.data.dataset import Column, Features
from neat_core.supervised.teaching import linear
from neat_core.supervised.teaching.blends import Blends, blur
from neat_core.supervised.teaching.dense import DenseTraining, dense_answers
from neat_core.supervised.teaching.forest import forest_answers
from neat_core.supervised.teaching.votes import Truth, voices_of

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.choice(3, 900, p=[0.6, 0.3, 0.1])
WHOLES = np.rint(64 * (RANDOM.normal(size=(5, 5)) @ RANDOM.normal(size=(5, 900)) / 2 + np.eye(5)[:, LABELS] + 1))
CLASSES = Truth(np.eye(3)[LABELS], np.ones(900), has_classes=True)


def test_the_linear_teacher_of_classes_is_discriminant_analysis(monkeypatch):
    monkeypatch.setattr(linear, "PENALTIES", [1e-6])
    [ours] = linear.linear_answers(WHOLES, CLASSES, WHOLES[:, :50])
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(WHOLES.T, LABELS).predict_proba(WHOLES.T[:50])
    np.testing.assert_allclose(ours, theirs, atol=0.04)


def test_the_linear_teachers_are_right_where_they_fit_many_classes_closely():
    random, labels = np.random.default_rng(0), np.arange(1900) % 19
    wholes = np.rint(64 * (random.normal(size=(300, 19))[:, labels] + random.normal(0, 0.2, (300, 1900))))
    truth = Truth(np.eye(19)[labels], 1 + labels / 19, has_classes=True)
    for answers in linear.linear_answers(wholes, truth, wholes):
        np.testing.assert_array_equal(answers.argmax(axis=1), labels)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_the_dense_teacher_learns_what_no_line_divides(noise):
    wholes = np.rint(64 * np.random.default_rng(0).normal(size=(2, 1000)))
    how, known, asked = DenseTraining(300, 0.0, noise), wholes[:, :900], wholes[:, 900:]
    classes, numbers = np.eye(2)[np.int32(wholes[0] * wholes[1] > 0)], np.abs(wholes[:1].T) / 64
    answers = dense_answers(known, Truth(classes[:900], np.ones(900), True), asked, how, seed=0)
    assert (answers * classes[900:]).sum(axis=1).mean() > 0.88
    answers = dense_answers(known, Truth(numbers[:900], np.ones(900), False), asked, how, seed=0)
    assert np.abs(answers - numbers[900:]).mean() < 0.05


def test_the_linear_teacher_of_numbers_is_weighted_ridge_regression():
    targets, weights = (WHOLES[:2] - WHOLES[3:]).T / 64, 1.0 + LABELS
    answers = linear.linear_answers(WHOLES, Truth(targets, weights, has_classes=False), WHOLES[:, :50])
    for penalty, ours in zip(linear.PENALTIES, answers, strict=True):
        ridge = Ridge(penalty * weights.sum()).fit(WHOLES.T / 64, targets, weights)
        np.testing.assert_allclose(ours, ridge.predict(WHOLES.T[:50] / 64), atol=0.02)


def test_the_forest_answers_at_the_weighted_shares_where_the_inputs_tell_nothing():
    balanced = CLASSES._replace(weights=1 / np.bincount(LABELS)[LABELS])
    np.testing.assert_allclose(forest_answers(0 * WHOLES, balanced, WHOLES[:, :2], seed=0), 1 / 3)


@pytest.mark.filterwarnings("error")
def test_the_forest_learns_classes_of_one_row_without_a_warning():
    truth = Truth(np.eye(30), np.ones(30), has_classes=True)
    np.testing.assert_allclose(forest_answers(WHOLES[:, :30], truth, WHOLES[:, :30], seed=0), truth.targets)


def test_votes_go_to_the_teacher_who_is_right_and_soften_one_who_is_too_sure():
    said = np.where(np.arange(900) % 5, LABELS, (LABELS + 1) % 3)
    too_sure, guessing = np.eye(3)[said].clip(1e-4), np.eye(3)[np.roll(LABELS, 1)]
    sure, other = voices_of([too_sure, guessing], CLASSES)
    assert sure.share >= 0.9 and sure.share + other.share == pytest.approx(1)
    assert voices_of([too_sure, guessing], CLASSES, doubt=0.5)[0].share == pytest.approx(sure.share / 2 + 0.25)
    assert sure.calibrated(too_sure).max(axis=1).mean() == pytest.approx(0.8, abs=0.05)


def test_doubt_gives_no_share_to_a_teacher_who_is_far_behind():
    truth = Truth(np.zeros((1, 1)), np.ones(1), has_classes=False)
    voices = voices_of([np.full((1, 1), miss) for miss in (0.1, 0.2, 1.0)], truth, doubt=0.5)
    assert [voice.share for voice in voices] == [0.75, 0.25, 0]


def test_a_glitch_does_not_add_to_the_blur():
    clean = np.float32(WHOLES[:1])
    glitched = clean.copy()
    glitched[0, 0] = 1e7
    for values in clean, glitched:
        blur(Features((Column("x"),), values), np.random.default_rng(0))
    assert (clean - WHOLES[0]).std() == pytest.approx(0.6 / np.sqrt(3) * WHOLES[0].std(), rel=0.1)
    np.testing.assert_allclose(glitched[0, 1:], clean[0, 1:], atol=0.5)


def test_blends_follow_the_weights_and_invent_neither_categories_nor_gaps():
    gappy = np.where(np.arange(900) % 2, WHOLES[1], np.nan)
    columns = Column("x"), Column("gappy"), Column("kind", ("a", "b", "c"))
    features = Features(columns, np.float32([WHOLES[0], gappy, LABELS]))
    blends = Blends.drawn(features, 1 / np.bincount(LABELS)[LABELS], 6000, np.random.default_rng(0))
    x, gappy, kind = blends.of(features).values
    np.testing.assert_allclose(np.bincount(LABELS[blends.origins]), 2000, rtol=0.05)
    assert set(kind) == {0, 1, 2} and np.isnan(gappy).mean() == pytest.approx(0.5, abs=0.05)
    assert np.isfinite(x).all() and len(set(x)) > 4000
