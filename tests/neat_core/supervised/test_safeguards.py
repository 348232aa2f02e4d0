import numpy as np
import pytest

from neat_core.data.answers import UNKNOWN
from neat_core.data.observed import Observed
from neat_core.evaluation.held_out import HeldOut
from neat_core.model.adjusting import adjusted, sharpened
from neat_core.model.model import Model
from neat_core.settings.schema import AnswerSettings, Settings
from neat_core.supervised.safeguards import safeguarded
from tests.guarded import guarded, table_of
from tests.recordings import model_of


def crowd(seed, subjects=60, shift=0.7):
    """Each subject has an offset of their own."""
    random = np.random.default_rng(seed)
    owners = np.arange(subjects).repeat(100)
    x, y = random.normal(size=(2, len(owners))) + shift * random.normal(size=(2, subjects))[:, owners]
    return table_of(random.integers(2, size=len(owners)), owners, u=x, v=y)


def unanswered(model, dataset):
    return model.answers(Observed(dataset.features)).is_unknown


def overconfident(seed, factor, rows=8000):
    """The model's logit is x, and the true one is x / factor."""
    random = np.random.default_rng(seed)
    x = random.normal(0, 2 * factor, rows)
    return table_of(random.random(rows) > 1 / (1 + np.exp(-x / factor)), x=x)


@pytest.mark.parametrize(("share", "least", "most"), [("auto", 0, 0.01), (0.1, 0.07, 0.14), (0, 0, 0)])
def test_new_subjects_go_unanswered_at_the_chosen_share(share, least, most):
    assert least <= unanswered(guarded(crowd(0), unknown_share=share), crowd(1, subjects=200)).mean() <= most


def test_subjects_that_differ_more_get_a_wider_margin():
    alike, apart = (guarded(crowd(0, subjects=4, shift=shift)).novelty.margin for shift in (0, 30))
    assert 1.5 <= alike < 1.6 and apart > 2


def test_a_column_in_which_subjects_differ_much_leaves_the_others_limits_tight():
    owners = np.arange(4).repeat(200)
    x, noise = np.random.default_rng(0).normal(size=(2, 800))
    model = guarded(table_of(np.arange(800) % 2, owners, u=x, warmth=noise + np.array([0, 1, 2, -200])[owners]))
    assert unanswered(model, table_of([0, 0], u=[0, 30], warmth=[-400, 0])).tolist() == [False, True]


def test_a_rare_class_far_from_all_other_rows_is_no_fault():
    x = np.random.default_rng(0).normal(size=80_000)
    is_fall = np.arange(len(x)) % 8000 == 0
    dataset = table_of(is_fall, x=x + 50 * is_fall)
    assert unanswered(guarded(dataset), table_of([0, 0], x=[50, -50])).tolist() == [False, True]


def test_a_few_wild_training_rows_do_not_widen_the_limits():
    x = np.random.default_rng(0).normal(size=10_000)
    x[:3] = 1e6
    assert unanswered(guarded(table_of(np.arange(len(x)) % 2, x=x)), table_of([0], x=[20])).all()


def test_zero_is_refused_only_in_a_column_that_was_always_positive():
    spread = np.geomspace(0.001, 10, 200)
    model = guarded(table_of(np.arange(200) % 2, spread=spread, count=np.arange(200) % 5))
    assert unanswered(model, table_of([0, 0], spread=[0, 1], count=[2, 0])).tolist() == [True, False]


def test_one_gap_is_filled_but_a_row_of_gaps_is_refused():
    dataset = table_of([0, 0], u=[np.nan, np.nan], v=[1, np.nan])
    assert unanswered(guarded(crowd(0)), dataset).tolist() == [False, True]


def test_novelty_passes_a_half_at_the_limits():
    model = guarded(table_of(np.arange(100) % 2, x=np.geomspace(1, 50, 100)))
    [check] = model.novelty.checks
    low, high = check.limits(model.novelty.margin)
    x = [low * 0.999, low * 1.001, check.usual, high * 0.999, high * 1.001]
    answers = model.answers(Observed(table_of([0] * 5, x=x).features))
    assert answers.choices.tolist() == [UNKNOWN, 0, 0, 0, UNKNOWN]
    assert answers.novelty == pytest.approx([0.5, 0.5, 0, 0.5, 0.5], abs=0.002)


def test_overconfidence_is_corrected_and_the_answers_stay():
    dataset = overconfident(0, factor=4)
    model = guarded(dataset, unknown_share=0)
    assert model.calibration.sharpness == 0.25
    x = dataset.features.values[0]
    assert model.outputs(dataset.features)[:, 0] == pytest.approx(1 / (1 + np.exp(-x / 4)), abs=1e-5)
    assert (model.answers(Observed(dataset.features)).choices == (x < 0)).all()


def test_a_calibrated_model_keeps_its_probabilities_and_meets_a_rate_set_by_overconfident_ones():
    dataset, rows = overconfident(0, factor=4), np.arange(8000)
    held_out, taught = [HeldOut(model_of(dataset), dataset, rows)], sharpened(model_of(dataset), 0.25)
    settings = Settings(model={"positive": "a", "false_alarm_rate": 0.05})
    model = safeguarded(taught, dataset, rows, held_out, settings, is_calibrated=True)
    assert (model.outputs(dataset.features) == taught.outputs(dataset.features)).all()
    called = model.answers(Observed(dataset.features)).choices == 0
    assert called[dataset.targets == 1].mean() == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(("balance", "shares"), [("weights", (0.5, 0.5)), ("none", (0.1, 0.9))])
def test_the_model_says_which_shares_it_assumes(balance, shares):
    model = guarded(table_of(np.arange(100) >= 10, x=np.arange(100)), balance=balance)
    assert model.calibration.shares == pytest.approx(shares)
    assert model.decision.positive == "a"


@pytest.mark.parametrize(("positive", "rate"), [("a", 0.05), ("B", 0.012)])
def test_a_saved_model_meets_a_false_alarm_rate_on_new_rows(positive, rate):
    saved = Model.from_json(guarded(overconfident(0, factor=2, rows=40_000)).to_json())
    model, new = adjusted(saved, AnswerSettings(positive=positive, false_alarm_rate=rate)), overconfident(1, 2, 40_000)
    position = "ab".index(positive.lower())
    called = model.answers(Observed(new.features)).choices == position
    assert called[new.targets != position].mean() == pytest.approx(rate, rel=0.2)


def test_adapting_keeps_the_old_rows_sound_and_adds_the_new():
    labels, x = np.arange(100) % 2, np.linspace(-1, 1, 100)
    model = guarded(table_of(labels, x=x + 5), start=guarded(table_of(labels, x=x)))
    assert unanswered(model, table_of([0] * 3, x=[-1, 6, 30])).tolist() == [False, False, True]
