import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from neat_core.data.answers import UNKNOWN, Answers
from neat_core.evaluation.detection import MAX_POINTS, detection
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.intervals import score_interval
from neat_core.evaluation.operation import in_operation
from neat_core.evaluation.reliability import reliability
from neat_core.evaluation.scores import scores
from neat_core.evaluation.tallies import tally_from
from tests.guarded import table_of
from tests.recordings import model_of, save
from tests.tables import read


def test_detection_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    labels = (random.random(3000) < 0.2).astype(int)
    p = (0.3 * labels + 0.7 * random.random(3000)).round(3).astype(np.float32)
    answers = Answers.likeliest(np.stack([1 - p, p], axis=1))
    found = detection(("no", "yes"), "yes", labels, answers)
    expected = {
        "roc_auc": metrics.roc_auc_score(labels, p),
        "average_precision": metrics.average_precision_score(labels, p),
        "precision": metrics.precision_score(labels, answers.choices),
        "f1": metrics.f1_score(labels, answers.choices),
        "sensitivity": metrics.recall_score(labels, answers.choices),
        "specificity": metrics.recall_score(labels, answers.choices, pos_label=0),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    curves = pd.DataFrame(found["curves"])
    assert 100 < len(curves) <= MAX_POINTS
    for point in curves.itertuples():
        called = p >= point.threshold - 1e-5
        assert (point.sensitivity, point.precision) == (called[labels == 1].mean(), labels[called].mean())


def test_an_unanswered_row_is_wrong_in_every_score_but_no_false_alarm():
    labels = np.tile([0, 0, 1, 1], 50)
    dataset, rows = table_of(labels, x=labels), np.arange(200)
    answers = Answers(np.eye(2)[labels], np.tile([0, UNKNOWN, 1, 1], 50), np.zeros(200))
    found = scores(dataset, rows, answers)
    assert (found["balanced_accuracy"], found["accuracy"], found["unanswered_share"]) == (0.75, 0.75, 0.25)
    assert (found["confusion"], found["unanswered_by_class"]) == ([[50, 0], [0, 100]], [50, 0])
    assert (found["precision_by_class"]["a"], found["f1_by_class"]["a"]) == (1, 2 / 3)
    assert tally_from([[found]]).score == 0.75
    assert score_interval(dataset, rows, answers)["high"] < 0.9
    alarms = detection(("a", "b"), "b", labels, answers)
    assert (alarms["specificity"], alarms["false_alarm_rate"]) == (0.5, 0)


def test_probabilities_are_judged_at_the_shares_that_they_assume():
    labels = np.repeat([0, 1, 0, 1], [810, 1, 90, 9])
    p = np.repeat([0.1, 0.9], [811, 99])
    found = reliability(("no", "yes"), "yes", (0.5, 0.5), labels, np.stack([1 - p, p], axis=1))
    assert found["error"] == pytest.approx(0)
    assert (found["bins"][-1]["right"], found["bins"][-1]["right_unweighted"]) == pytest.approx((0.9, 9 / 99))


def test_probabilities_as_targets_are_what_comes_true():
    truth = np.array([[0.25, 0.75], [0.65, 0.35]])
    assert reliability(("no", "yes"), "yes", None, truth, truth)["error"] == 0


def test_events_are_found_late_or_missed_and_a_run_of_false_windows_is_one_alarm(tmp_path):
    truth = "....FFFFFF......F.............FF....F"
    called = "......####............####..........."
    frame = pd.DataFrame({"x": [1 if cell == "#" else -1 for cell in called]})
    frame["label"] = ["freeze" if cell == "F" else "walk" for cell in truth]
    windows = "data.windows={size: 2, stride: 2, statistics: [mean]}"
    dataset, _ = read(save(frame, tmp_path / "a.csv"), windows, "data.rate=2")
    model, rows = model_of(dataset), np.arange(len(dataset))
    whole = in_operation(model, [HeldOut(model, dataset, rows)])
    assert whole["events"]["by_class"]["freeze"] == {
        "episodes": 4,
        "found": 1,
        "found_share": 1 / 4,
        "median_delay": 2.0,
        "false_alarms": 1,
        "false_alarms_an_hour": pytest.approx(3600 / 18),
        "false_time_share": 2 / 13,
    }
    assert in_operation(model, [HeldOut(model, dataset, part) for part in np.split(rows, [6])]) == whole
