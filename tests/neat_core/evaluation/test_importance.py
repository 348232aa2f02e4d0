import numpy as np
import pytest

from neat_core.data.dataset import Dataset, Features
from neat_core.evaluation.importance import MAX_COLUMNS, input_importance
from tests.awkward import random_model


def labelled_by(model, rows):
    values = np.random.default_rng(0).normal(size=(len(model.encoding.columns), rows)).astype(np.float32)
    features = Features(model.encoding.columns, values)
    return Dataset(features, model.target, model.outputs(features).argmax(axis=1).astype(np.int32))


def deciding_by_last_column(columns):
    model = random_model(inputs=columns, hidden=0, classes=2, connections=columns)
    links, nodes = model.networks[0][:2]
    links["weight"], nodes["bias"] = np.where(links["source"] == columns - 1, 5, 1e-6), 0
    return model


def test_only_the_deciding_column_matters_and_the_data_is_left_alone():
    model = deciding_by_last_column(3)
    dataset = labelled_by(model, 10_000)
    found = input_importance(model, dataset, np.arange(10_000), seed=0)
    assert list(found) == ["x2", "x0", "x1"]
    assert list(found.values()) == pytest.approx([0.5, 0, 0], abs=0.03)
    np.testing.assert_array_equal(dataset.features.values, labelled_by(model, 10_000).features.values)


def test_of_a_wide_model_the_heaviest_columns_are_measured():
    model = deciding_by_last_column(1000)
    found = input_importance(model, labelled_by(model, 100), np.arange(100), seed=0)
    assert len(found) < MAX_COLUMNS
    assert next(iter(found)) == "x999"
