import numpy as np
import pytest
from scipy import stats

from neat_core.data.dataset import Dataset, Features, Target
from neat_core.evaluation.intervals import mean_interval, score_interval

NO_FEATURES = Features((), np.zeros((0, 0), np.float32))


def classified(labels, is_right, subjects=None):
    dataset = Dataset(NO_FEATURES, Target("label", ("y",), ("a", "b")), labels, subjects)
    return score_interval(dataset, np.arange(len(labels)), np.eye(2)[np.where(is_right, labels, 1 - labels)])


def regressed(truth, outputs):
    dataset = Dataset(NO_FEATURES, Target("values", ("y",)), np.float32(truth)[:, None])
    return score_interval(dataset, np.arange(len(truth)), np.float32(outputs)[:, None])


def test_a_mean_gets_students_interval():
    values = [0.7, 0.8, 0.95, 0.85]
    assert mean_interval(values) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert mean_interval([0.7]) is None


@pytest.mark.parametrize("right", [80, 100])
def test_rows_of_even_classes_get_wilsons_interval(right):
    found = classified(np.arange(100) % 2, np.arange(100) < right)
    assert (found["low"], found["high"]) == pytest.approx(
        tuple(stats.binomtest(right, 100).proportion_ci(method="wilson"))
    )
    assert found["over"] == "rows"


def test_like_sized_subjects_get_the_interval_of_their_scores():
    accuracies, rows = [0.6, 0.7, 0.9, 0.8, 0.75], np.arange(5000)
    found = classified(rows % 2, rows % 1000 < np.repeat(accuracies, 1000) * 1000, subjects=rows // 1000)
    assert (found["low"], found["high"]) == pytest.approx(mean_interval(accuracies))
    assert found["over"] == "subjects"


def test_one_subject_a_class_gives_no_interval_over_subjects():
    labels = np.arange(100) % 2
    assert classified(labels, np.arange(100) < 80, subjects=labels)["over"] == "rows"


def test_intervals_cover_the_true_score_about_95_times_in_100():
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        subjects = np.repeat(np.arange(8), random.integers(50, 150, 8))
        is_right = random.random(len(subjects)) < random.uniform(0.55, 0.95, 8)[subjects]
        by_subject = classified((random.random(len(subjects)) < 0.3).astype(int), is_right, subjects)
        truth = random.normal(size=300)
        by_row = regressed(truth, truth + random.normal(0, 0.5, 300))
        covered.append([found["low"] < 0.75 < found["high"] for found in (by_subject, by_row)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_one_row_of_a_regression_has_no_interval_and_a_constant_target_no_width():
    assert regressed([1], [2]) is None
    assert regressed([1, 1], [2, 1]) == {"low": 0, "high": 0, "over": "rows"}
