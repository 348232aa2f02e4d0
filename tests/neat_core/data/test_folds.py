import numpy as np
import pytest

from neat_core.data.splitting import split
from neat_core.settings.schema import DataSettings
from tests.genomes import dataset_of, rings


def noise(labels, subjects=None):
    return dataset_of(np.random.default_rng(0).normal(size=(3, len(labels))), labels, subjects)


def scored_rows(parts):
    return np.sort(np.concatenate([fold.test for fold in parts.folds]))


@pytest.mark.parametrize(("subjects", "sizes"), [(2, [1, 1]), (3, [1, 1, 1]), (7, [1, 1, 1, 2, 2]), (10, [2] * 5)])
def test_every_subject_is_scored_once_by_a_fold_that_does_not_learn_them(subjects, sizes):
    dataset = rings(subjects=subjects)
    parts = split(dataset, DataSettings(), 0)
    assert (scored_rows(parts) == np.arange(600)).all() and len(parts.train) == 600 and not len(parts.test)
    assert sorted(len(set(dataset.subjects[fold.test])) for fold in parts.folds) == sizes
    for fold in parts.folds:
        assert set(dataset.subjects[fold.test]).isdisjoint(dataset.subjects[fold.learned])
        assert len(fold.validation) and not np.isin(fold.validation, fold.train).any()


def test_test_subjects_stay_outside_all_folds():
    dataset = rings()
    parts = split(dataset, DataSettings(test_subjects=("s1",)), 0)
    assert set(dataset.subjects[parts.test]) == {1} and len(parts.folds) == 5
    assert not any(np.isin(parts.test, np.r_[fold.learned, fold.test]).any() for fold in parts.folds)


@pytest.mark.parametrize("seed", range(8))
def test_the_two_subjects_who_have_a_class_are_in_different_folds(seed):
    subjects = np.arange(1200) % 12
    labels = np.where(np.isin(subjects, [3, 4]) & (np.arange(1200) < 300), 2, np.arange(1200) // 12 % 2)
    parts = split(noise(labels, subjects), DataSettings(folds=2), seed)
    assert len(scored_rows(parts)) == 1200 and not parts.notes


def test_a_class_that_one_subject_has_is_learned_but_not_scored():
    subjects = np.arange(400) % 4
    labels = np.where((subjects == 3) & (np.arange(400) < 100), 2, np.arange(400) // 4 % 2)
    parts = split(noise(labels, subjects), DataSettings(), 0)
    assert (scored_rows(parts) == np.flatnonzero(labels < 2)).all() and len(parts.train) == 400
    assert "leaves out c2, which the model learns. Only one subject has" in parts.notes[0]


def test_without_subjects_each_fold_has_its_share_of_every_class():
    labels = np.repeat([0, 1, 2], [500, 50, 5])
    parts = split(noise(labels), DataSettings(), 0)
    assert [np.bincount(labels[fold.test]).tolist() for fold in parts.folds] == [[100, 10, 1]] * 5


def test_copies_of_a_row_are_in_its_fold():
    dataset = noise(np.arange(300) % 2)
    twice = dataset_of(np.tile(dataset.features.values, 2), np.tile(dataset.targets, 2))
    for fold in split(twice, DataSettings(), 0).folds:
        assert len(fold.test) == 120 and not np.isin(fold.test % 300, fold.learned % 300).any()


def test_neighbours_that_are_much_alike_are_scored_in_stretches_with_a_gap():
    walk = np.random.default_rng(0).normal(size=(3, 4100)).cumsum(axis=1)
    dataset = dataset_of(walk[:, 100:] - walk[:, :-100], np.arange(4000) // 2000)
    parts = split(dataset, DataSettings(), 0)
    assert len(scored_rows(parts)) == 4000
    for fold in parts.folds:
        assert np.abs(fold.test[:, None] - fold.learned).min() > 10


def test_subjects_that_are_the_classes_cannot_be_held_out():
    labels = np.arange(300) % 3
    parts = split(noise(labels, labels), DataSettings(), 0)
    assert len(scored_rows(parts)) == 300 and "too few subjects to hold out" in parts.notes[0]


def test_too_few_rows_get_one_population():
    parts = split(noise(np.arange(6) % 2), DataSettings(), 0)
    assert not parts.folds and "too few rows for folds" in parts.notes[0]


def test_features_that_vary_in_one_subject_alone_get_one_population():
    subjects = np.arange(300) % 3
    values = np.where(subjects == 2, np.random.default_rng(0).normal(size=(2, 300)), [[0], [np.nan]])
    parts = split(dataset_of(values, np.arange(300) % 2, subjects), DataSettings(), 0)
    assert not parts.folds and "constant in some fold" in " ".join(parts.notes)


def test_a_score_of_one_class_is_called_its_recall():
    subjects = np.arange(300) % 3
    parts = split(noise(np.where(subjects == 2, np.arange(300) % 2, 0), subjects), DataSettings(), 0)
    assert "only the recall of c0" in parts.notes[0]
