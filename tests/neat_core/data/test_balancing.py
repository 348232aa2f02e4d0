from dataclasses import replace

import numpy as np
import pytest

from neat_core.data.balancing import balance
from neat_core.data.dataset import Target
from neat_core.data.subsampling import imbalance
from neat_core.errors import InputError
from neat_core.settings.schema import DataSettings
from tests.genomes import dataset_of


def table(counts):
    """From a row for each subject, with its number of rows in each class."""
    subjects, labels = (np.repeat(axis.ravel(), np.ravel(counts)) for axis in np.indices(np.shape(counts)))
    return dataset_of(np.zeros((1, len(labels))), labels, subjects)


def balanced(dataset, mode, seed=0, **settings):
    return balance(dataset, np.arange(len(dataset)), DataSettings(balance=mode, **settings), seed)


@pytest.mark.parametrize(
    ("counts", "expected"), [([5, 5, 5], 0), ([100, 100, 10, 10], 90 / 220), ([1, 3, 2], 3 / 6), ([1, 2, 3], 2 / 6)]
)
def test_the_imbalance_matches_worked_examples(counts, expected):
    assert imbalance(np.array(counts, float)) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_subsampling_reaches_the_tolerance_and_takes_no_row_twice(seed):
    dataset = table([[900, 400, 500], [500, 200, 300], [1300, 700, 500]])
    rows, _, report = balanced(dataset, "subsample", seed)
    counts = np.bincount(dataset.targets[rows])
    assert len(set(rows)) == len(rows) == report["after"]["rows"]
    assert report["after"]["imbalance"] == pytest.approx(np.abs(np.diff(counts)).sum() / counts.sum())
    assert report["after"]["imbalance"] <= 0.01 < report["before"]["imbalance"]
    assert np.bincount(dataset.subjects[rows]).min() >= 500
    assert report["before"]["counts"]["s1"] == {"c0": 500, "c1": 200, "c2": 300}


def test_the_first_step_takes_half_the_smallest_subject_from_each():
    dataset = table([[50, 51], [300, 300]])
    assert np.bincount(dataset.subjects[balanced(dataset, "subsample", balance_tolerance=9).rows]).tolist() == [50, 50]


def test_subsampling_stops_and_says_so_when_no_row_can_help():
    dataset = table([[1000, 30], [1000, 30]])
    rows, _, report = balanced(dataset, "subsample", balance_max_rounds=10**9)
    assert report["outcome"] == "no remaining row can help"
    assert np.bincount(dataset.targets[rows])[1] == 60


def test_subsampling_stops_when_the_rounds_run_out():
    assert balanced(table([[1000, 400]]), "subsample", balance_max_rounds=3).report["outcome"] == "the rounds ran out"


def test_subsampling_evens_out_class_probabilities():
    targets = np.random.default_rng(0).dirichlet([0.4, 0.3, 0.25], 3000).astype(np.float32)
    names = ("a", "b", "c")
    dataset = replace(table([[1000], [2000]]), target=Target("probabilities", names, names), targets=targets)
    sums = targets[balanced(dataset, "subsample").rows].sum(axis=0)
    assert np.abs(np.diff(sums)).sum() / sums.sum() <= 0.0101


def test_a_subject_with_one_row_is_named():
    with pytest.raises(InputError, match="'s1'"):
        balanced(table([[5, 5], [1, 0]]), "subsample")


def test_subsampling_evens_out_the_classes_that_a_fold_has():
    dataset = table([[300, 0, 100], [200, 0, 100], [50, 50, 50]])
    rows = balance(dataset, np.flatnonzero(dataset.subjects < 2), DataSettings(balance="subsample"), 0).rows
    first, absent, last = np.bincount(dataset.targets[rows])
    assert absent == 0 and first == pytest.approx(last, rel=0.03)


def test_a_class_left_empty_is_named():
    with pytest.raises(InputError, match="'c1'"):
        balanced(table([[5000, 1], [2, 0]]), "subsample", balance_max_rounds=1)


@pytest.mark.parametrize("counts", [[[900, 30, 70], [10, 20, 5]], [[90, 30, 0], [10, 0, 50], [0, 7, 7]]])
def test_weights_make_subjects_and_classes_count_equally(counts):
    dataset = table(counts)
    rows, weights, _ = balanced(dataset, "weights")
    assert len(rows) == len(dataset) and weights.mean() == pytest.approx(1)
    for groups in dataset.subjects, dataset.targets:
        assert np.bincount(groups, weights) == pytest.approx(len(rows) / (groups.max() + 1), rel=1e-3)


def test_where_both_cannot_be_equal_the_classes_are_and_every_row_still_counts():
    dataset = table([[100, 100], [100, 0], [100, 0]])
    weights = balanced(dataset, "weights").weights
    assert np.bincount(dataset.targets, weights) == pytest.approx([200, 200], rel=1e-4)
    assert weights.min() > 0.01
