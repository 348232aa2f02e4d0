import numpy as np
import pytest
from scipy import stats

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.evaluation.intervals import mean_interval, score_interval
from tests.genomes import dataset_of


def distinct_rows(count):
    return Features((Column("x"),), np.arange(count, dtype=np.float32)[None])


def classified(labels, is_right, subjects=None):
    dataset = Dataset(distinct_rows(len(labels)), Target("label", ("y",), ("a", "b")), labels, subjects)
    return score_interval(dataset, np.arange(len(labels)), np.eye(2)[np.where(is_right, labels, 1 - labels)])


def regressed(truth, outputs):
    dataset = Dataset(distinct_rows(len(truth)), Target("values", ("y",)), np.float32(truth)[:, None])
    return score_interval(dataset, np.arange(len(truth)), np.float32(outputs)[:, None])


def test_a_mean_gets_students_interval():
    values = [0.7, 0.8, 0.95, 0.85]
    assert mean_interval(values) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert mean_interval([0.7]) is None


@pytest.mark.parametrize("right", [80, 100])
def test_independent_rows_of_even_classes_get_clopper_and_pearsons_interval(right):
    found = classified(np.arange(100) % 2, np.arange(100) % 10 < right // 10)
    assert (found["low"], found["high"]) == pytest.approx(tuple(stats.binomtest(right, 100).proportion_ci()))
    assert found["over"] == "rows"


def test_mistakes_that_come_in_one_stretch_count_as_less_evidence():
    labels, rows = np.arange(1000) % 2, np.arange(1000)
    assert classified(labels, rows < 800)["low"] < 0.55 < 0.75 < classified(labels, rows % 10 < 8)["low"]


def test_copies_of_a_row_count_once():
    values = np.tile(np.random.default_rng(0).normal(size=(8, 10)).astype(np.float32), 100)
    labels = np.arange(1000) % 2
    dataset = dataset_of(values, labels)
    assert score_interval(dataset, np.arange(1000), np.eye(2)[labels])["low"] == pytest.approx(0.025**0.1)


def test_one_row_of_a_rare_class_shows_nothing():
    assert classified((np.arange(1000) == 0) * 1, np.ones(1000, bool))["low"] < 0.5


def test_many_like_sized_subjects_get_about_the_interval_of_their_scores():
    accuracies, rows = np.linspace(0.6, 0.9, 30), np.arange(30_000)
    is_right = np.random.default_rng(0).random(len(rows)) < np.repeat(accuracies, 1000)
    found = classified(rows % 2, is_right, subjects=rows // 1000)
    assert (found["low"], found["high"]) == pytest.approx(tuple(mean_interval(accuracies)), abs=0.04)
    assert found["over"] == "subjects"


@pytest.mark.parametrize("mistakes", [0, 1, 20])
def test_two_subjects_of_one_class_each_may_be_right_by_luck(mistakes):
    labels = np.arange(2000) // 1000
    assert classified(labels, np.arange(2000) >= mistakes, subjects=labels)["low"] < 0.5


@pytest.mark.parametrize("people", [1, 2, 8])
def test_intervals_cover_the_true_score_however_few_the_subjects(people):
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        subjects = np.repeat(np.arange(people), random.integers(200, 600, people))
        is_right = random.random(len(subjects)) < random.uniform(0.55, 0.95, people)[subjects]
        found = classified((random.random(len(subjects)) < 0.3).astype(int), is_right, subjects)
        covered.append(found["low"] < 0.75 < found["high"])
    assert np.mean(covered) >= 0.94


def test_intervals_of_a_regression_cover_the_true_score_about_95_times_in_100():
    random = np.random.default_rng(0)
    found = [regressed(truth, truth + random.normal(0, 0.5, 300)) for truth in random.normal(size=(400, 300))]
    assert np.mean([each["low"] < 0.75 < each["high"] for each in found]) == pytest.approx(0.96, abs=0.025)


@pytest.mark.parametrize("people", [2, 4])
def test_intervals_cover_the_true_r2_where_each_of_few_subjects_has_one_value(people):
    random = np.random.default_rng(0)
    subjects = np.arange(100 * people) // 100
    covered = []
    for ages in random.normal(size=(200, people)):
        truth = np.float32(ages[subjects, None])
        dataset = Dataset(distinct_rows(len(truth)), Target("values", ("y",)), truth, subjects)
        found = score_interval(dataset, np.arange(len(truth)), truth + random.normal(0, 0.5, truth.shape))
        covered.append(found["low"] < 0.75 < found["high"])
    assert np.mean(covered) >= 0.92


def test_a_target_that_does_not_vary_has_no_interval():
    assert regressed([1], [2]) is None
    assert regressed([0.1] * 7, [2, 1, 0, 0, 0, 0, 0]) is None
