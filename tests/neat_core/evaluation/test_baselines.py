import numpy as np
import pytest

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.splitting import Split
from neat_core.evaluation import baselines
from neat_core.evaluation.baselines import score_baselines
from tests.genomes import dataset_of

X = np.random.default_rng(0).normal(size=(2, 600)).astype(np.float32)
FEATURES = Features((Column("a"), Column("b")), X)
SPLIT = Split(*np.split(np.arange(600), [400, 500]))


def baseline_scores(dataset, split, seed):
    return {name: baseline.scores for name, baseline in score_baselines(dataset, split, seed).items()}


def labelled(labels, classes=("no", "yes")):
    return Dataset(FEATURES, Target("label", ("y",), classes), labels.astype(np.int32))


def test_boosting_solves_what_a_line_cannot():
    found = baseline_scores(labelled(X[0] * X[1] > 0), SPLIT, 0)
    assert found["logistic_regression"]["balanced_accuracy"] < 0.7
    assert found["gradient_boosting"]["balanced_accuracy"] > 0.9


def test_the_scored_rows_are_not_learned():
    labels = X[0] > 0
    labels[SPLIT.test] ^= True
    for found in baseline_scores(labelled(labels), SPLIT, 0).values():
        assert (found["fitted_rows"], found["rows"]) == (500, 100)
        assert found["accuracy"] < 0.1


def test_without_test_rows_the_validation_rows_are_scored_and_not_learned():
    found = baseline_scores(labelled(X[0] > 0), SPLIT._replace(test=SPLIT.test[:0]), 0)["logistic_regression"]
    assert (found["fitted_rows"], found["rows"]) == (400, 100)


def test_a_large_table_is_sampled_without_losing_a_rare_class(monkeypatch):
    monkeypatch.setattr(baselines, "MAX_FIT_ROWS", 100)
    monkeypatch.setattr(baselines, "MAX_SCORED_ROWS", 50)
    rare = np.isin(np.arange(600), [1, 2, 3])
    found = baseline_scores(labelled(rare), SPLIT, 0)["logistic_regression"]
    assert (found["fitted_rows"], found["rows"]) == (50 + 3, 50)


def test_a_class_without_training_rows_does_not_shift_the_others():
    found = baseline_scores(labelled(2 * (X[0] > 0), ("low", "never", "high")), SPLIT, 0)
    assert found["logistic_regression"]["accuracy"] > 0.95


@pytest.mark.parametrize("targets", [1, 2])
def test_regression_is_compared_with_a_linear_fit(targets):
    dataset = Dataset(FEATURES, Target("values", ("u", "v")[:targets]), 3 * X.T[:, :targets] + 1)
    found = baseline_scores(dataset, SPLIT, 0)
    assert found["linear_regression"]["r2"] > 0.999
    assert found["gradient_boosting"]["r2"] > 0.9


def test_boosting_does_not_diverge_on_many_classes():
    random = np.random.default_rng(0)
    labels = random.integers(60, size=600)
    rows = random.normal(size=(10, 60))[:, labels] + 0.2 * random.normal(size=(10, 600))
    assert baseline_scores(dataset_of(rows, labels), SPLIT, 0)["gradient_boosting"]["accuracy"] > 0.75


def test_boosting_finds_the_deciding_column_of_a_wide_table():
    rows = np.random.default_rng(0).normal(size=(1500, 600))
    assert baseline_scores(dataset_of(rows, (rows[999] > 0) * 1), SPLIT, 0)["gradient_boosting"]["accuracy"] > 0.95
