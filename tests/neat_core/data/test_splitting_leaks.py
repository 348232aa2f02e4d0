"""What resembles a held-out row too much is not trained on, and each part has every class that it can."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from neat_core.data.copies import distinct_share
from neat_core.data.dataset import Target
from neat_core.data.splitting import split
from neat_core.settings.schema import DataSettings
from tests.genomes import dataset_of

SETTINGS = DataSettings(folds=1, test_share=0.1)


def noise(columns, rows, seed=0):
    return np.random.default_rng(seed).normal(size=(columns, rows))


def drifting(rows):
    """Each row is the mean of 20 samples, and shares 19 with the next."""
    return np.array([np.convolve(column, np.ones(20) / 20, "valid") for column in noise(4, rows + 19)])


def assert_no_row_is_in_two_parts(dataset, parts):
    found = [{row.tobytes() for row in dataset.features.values.T[rows]} for rows in parts[:3]]
    assert all(found)
    assert not any(one & other for one, other in itertools.combinations(found, 2))


def assert_as_in_format_1(dataset):
    for new, old in zip(split(dataset, SETTINGS, 0)[:3], split(dataset, SETTINGS.as_format_1(), 0)[:3], strict=True):
        np.testing.assert_array_equal(new, old)


@pytest.mark.parametrize("subjects", [None, np.arange(800) // 80])
def test_equal_rows_stay_on_one_side(subjects):
    picks = np.random.default_rng(0).permutation(800) % 80
    dataset = dataset_of(noise(8, 80)[:, picks], picks % 2, subjects)
    assert_no_row_is_in_two_parts(dataset, split(dataset, SETTINGS, 0))
    assert distinct_share(dataset, np.arange(800)) == pytest.approx(0.1)


def test_a_subjects_shuffled_copy_is_not_trained_on_when_they_are_tested():
    picks = np.r_[:200, np.random.default_rng(0).permutation(40)]
    dataset = dataset_of(noise(8, 200)[:, picks], picks % 2, np.arange(240) // 40)
    parts = split(dataset, DataSettings(folds=1, test_subjects=("S05",)), 0)
    assert parts.test.tolist() == list(range(200, 240))
    assert min(parts.train[0], parts.validation[0]) >= 40


@pytest.mark.parametrize(("columns", "levels"), [(2, 2), (3, 4), (6, 2)])
def test_rows_that_repeat_by_nature_are_split_as_any_others(columns, levels):
    values = np.random.default_rng(0).integers(levels, size=(columns, 600))
    assert_as_in_format_1(dataset_of(values, values.sum(axis=0) % 2))


def test_common_answers_to_a_questionnaire_are_no_copies():
    random = np.random.default_rng(0)
    mood = random.integers(5, size=3000)
    answers = mood + (random.random((10, 3000)) < 0.1)
    assert_as_in_format_1(dataset_of(answers, mood % 2, np.arange(3000) // 300))


def test_copies_of_rows_of_few_levels_stay_on_one_side():
    picks = np.random.default_rng(0).permutation(800) % 80
    dataset = dataset_of(noise(30, 80)[:, picks] > 0, picks % 2)
    assert_no_row_is_in_two_parts(dataset, split(dataset, SETTINGS, 0))


def test_a_sensor_at_rest_is_in_every_part():
    labels = np.arange(600) % 3
    assert_as_in_format_1(dataset_of(noise(6, 600) * (labels > 0), labels, np.arange(600) // 60))


@pytest.mark.parametrize("kind", ["label", "alternating", "probabilities", "values"])
def test_neighbours_that_are_much_alike_are_kept_apart_by_a_gap(kind):
    labels = np.arange(3000) // (3 if kind == "alternating" else 500) % 2
    dataset = dataset_of(drifting(3000), labels)
    if kind in ("probabilities", "values"):
        target = Target(kind, ("a", "b"), ("a", "b") if kind == "probabilities" else ())
        dataset = replace(dataset, target=target, targets=np.float32([labels, 1 - labels]).T)
    parts = split(dataset, SETTINGS, 0)
    for one, other in itertools.combinations(parts[:3], 2):
        assert np.abs(one[:, None] - other).min() > 10
    assert len(parts.train) > 1800


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("order", ["none", "class", "column"])
def test_independent_rows_are_split_one_by_one_however_they_are_sorted(order, seed):
    values = noise(1, 900, seed) + 0.2 * noise(30, 900, seed + 9)
    labels = (values[1] > 0).astype(int)
    rows = np.argsort({"none": np.arange(900), "class": labels, "column": values[0]}[order], kind="stable")
    assert_as_in_format_1(dataset_of(values[:, rows], labels[rows]))


def classes_by_part(labels, subjects, seed):
    dataset = dataset_of(noise(3, len(labels)), labels, subjects)
    return [set(dataset.targets[rows]) for rows in split(dataset, SETTINGS, seed)[:3]]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("positives", [(0, 1, 40), (0, 0, 0, 0, 0, 0, 0, 0, 30, 30)])
def test_every_part_gets_a_class_that_few_subjects_have(positives, seed):
    labels = np.concatenate([np.arange(100) < count for count in positives]).astype(int)
    assert classes_by_part(labels, np.arange(len(labels)) // 100, seed) == [{0, 1}] * 3


def test_more_subjects_are_held_out_where_each_has_one_of_many_classes():
    subjects = np.arange(240) // 10
    assert classes_by_part(subjects % 8, subjects, 0) == [set(range(8))] * 3


def test_a_rare_class_has_a_row_in_each_part():
    assert classes_by_part([1] * 3 + [0] * 300, None, 0) == [{0, 1}] * 3


@pytest.mark.parametrize(
    ("subjects", "sums"), [(None, [125127, 34951, 19622]), (np.arange(600) // 50, [118525, 32450, 28725])]
)
def test_a_run_of_format_1_gets_the_split_that_it_stored(subjects, sums):
    dataset = dataset_of(np.tile(drifting(300), 2), np.arange(600) // 100 % 3, subjects)
    assert [int(rows.sum()) for rows in split(dataset, SETTINGS.as_format_1(), 3)[:3]] == sums
