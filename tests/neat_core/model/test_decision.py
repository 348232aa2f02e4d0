import json
from collections import Counter

import numpy as np
import pytest

from neat_core.data.answers import UNKNOWN
from neat_core.errors import InputError
from neat_core.model.adjusting import adjusted
from neat_core.model.decision import Decision, smoothed
from neat_core.model.model import Model
from neat_core.model.shares import ByShare
from neat_core.settings.schema import AnswerSettings
from tests.guarded import guarded, table_of
from tests.models import hand_model


@pytest.mark.parametrize("windows", [2, 3, 6])
def test_smoothing_is_a_vote_of_the_past_within_a_recording(windows):
    random = np.random.default_rng(windows)
    choices, begins = random.integers(UNKNOWN, 3, 300), random.random(300) < 0.1
    expected, history = [], []
    for choice, is_new in zip(choices, begins, strict=True):
        history = [choice] if is_new else [choice, *history][:windows]
        votes = Counter(vote for vote in history if vote != UNKNOWN)
        expected.append(UNKNOWN if choice == UNKNOWN else votes.most_common(1)[0][0])
    assert smoothed(choices, begins, windows).tolist() == expected


def test_below_the_threshold_the_likeliest_other_class_wins():
    decision = Decision(positive="b", false_alarm_rate=0.1, odds_by_class={"b": ByShare.of(np.full(9, 3.0))})
    outputs = np.float32([[0.1, 0.7, 0.2], [0.1, 0.6, 0.3], [0, 1, 0]])
    assert decision.choices(outputs, ("a", "b", "c")).tolist() == [1, 2, 1]
    assert decision.threshold == 0.75


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"positive": "maybe"}, "the classes are no, yes"),
        ({"false_alarm_rate": 0.1}, "Train it again"),
        ({"unknown_share": 0.1}, "has no limits"),
        ({"smoothing": 3}, "needs a model with data.windows"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        adjusted(Model.from_json(json.dumps(hand_model())), AnswerSettings(**given))


def test_a_false_alarm_rate_among_three_classes_needs_the_class():
    with pytest.raises(InputError, match=r"needs model\.positive"):
        guarded(table_of([0, 1, 2], classes=("a", "b", "c"), x=[1, 2, 3]), false_alarm_rate=0.1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored["novelty"]["columns"].append("absent"),
        lambda stored: stored["novelty"]["checks"][0].update(columns=["absent"]),
        lambda stored: stored["novelty"]["checks"][0].update(high=-5),
        lambda stored: stored["novelty"]["margins"].pop(),
        lambda stored: stored["decision"].update(positive="absent"),
        lambda stored: stored["decision"].update(false_alarm_rate=0.1, odds_by_class={}),
        lambda stored: stored["calibration"]["shares"].pop(),
    ],
)
def test_damaged_limits_and_thresholds_are_refused(damage):
    stored = json.loads(guarded(table_of([0, 1, 0, 1], x=[1, 2, 3, 4])).to_json())
    damage(stored)
    with pytest.raises(InputError, match="not a valid model"):
        Model.from_json(json.dumps(stored))
