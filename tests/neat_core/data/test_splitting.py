import numpy as np
import pytest

from neat_core.data.splitting import split
from neat_core.errors import InputError
from neat_core.settings.schema import DataSettings
from tests.genomes import dataset_of, rings


def subjects_of(dataset, parts):
    return [set(dataset.subjects[rows]) for rows in parts[:3]]


@pytest.mark.parametrize("seed", range(5))
def test_whole_subjects_are_held_out_in_the_shares_asked_for(seed):
    dataset = rings(subjects=20)
    parts = split(dataset, DataSettings(folds=1, test_share=0.1, validation_share=0.2), seed)
    assert [len(part) for part in subjects_of(dataset, parts)] == [14, 4, 2]
    assert sorted(np.concatenate(parts[:3])) == list(range(600))
    assert not parts.notes


@pytest.mark.parametrize("seed", range(10))
def test_the_only_subject_with_a_class_stays_in_training(seed):
    dataset = dataset_of(np.zeros((1, 8)), [0, 1, 0, 1, 0, 1, 0, 2], [0, 0, 1, 1, 2, 2, 3, 3])
    assert 3 in subjects_of(dataset, split(dataset, DataSettings(folds=1, test_share=0.1), seed))[0]


@pytest.mark.parametrize("subjects", [None, [0] * 1000])
def test_without_enough_subjects_rows_are_split_by_class_and_it_says_so(subjects):
    dataset = dataset_of(np.zeros((1, 1000)), [0] * 900 + [1] * 100, subjects)
    parts = split(dataset, DataSettings(folds=1, test_share=0.1), 0)
    assert np.bincount(dataset.targets[parts.test]).tolist() == [90, 10]
    assert "split by class" in parts.notes[0]


def test_a_share_of_zero_holds_nothing_out():
    assert len(split(rings(), DataSettings(folds=1, test_share=0, validation_share=0), 0).train) == 600


def test_test_subjects_can_be_named():
    assert subjects_of(rings(), split(rings(), DataSettings(folds=1, test_subjects=("s1", "s4")), 0))[2] == {1, 4}
    with pytest.raises(InputError, match="'s9'"):
        split(rings(), DataSettings(folds=1, test_subjects=("s9",)), 0)


@pytest.mark.parametrize("seed", range(10))
def test_where_each_subject_has_one_class_the_held_out_ones_cover_the_classes(seed):
    dataset = dataset_of(np.zeros((1, 20)), [0] * 15 + [1] * 5, range(20))
    parts = split(dataset, DataSettings(folds=1, test_share=0.1), seed)
    assert [(len(rows), set(dataset.targets[rows])) for rows in parts[:3]] == [(14, {0, 1}), (4, {0, 1}), (2, {0, 1})]


def test_a_part_that_lacks_a_class_is_pointed_out():
    dataset = dataset_of(np.zeros((1, 6)), [0, 1, 0, 1, 0, 2], [0, 0, 1, 1, 2, 2])
    assert split(dataset, DataSettings(folds=1, test_subjects=("s2",), validation_share=0), 0).notes == (
        "Warning: the training part has no row labelled c2, which the model cannot learn.",
        "Warning: the test part has no row labelled c1, which its score leaves out.",
    )
