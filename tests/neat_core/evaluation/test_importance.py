from dataclasses import replace

import numpy as np
import pytest

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.reading import Recipe
from neat_core.data.tiles import TargetScale
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.importance import importances
from neat_core.signals.features import Channel, Feature, FeatureSet, Source
from neat_core.signals.windows import WindowSettings
from tests.awkward import random_model
from tests.recordings import model_of


def labelled_by(model, rows):
    values = np.random.default_rng(0).normal(size=(len(model.encoding.columns), rows)).astype(np.float32)
    features = Features(model.encoding.columns, values)
    return Dataset(features, model.target, model.outputs(features).argmax(axis=1).astype(np.int32))


def deciding_by_last_column(columns):
    model = random_model(inputs=columns, hidden=0, classes=2, connections=columns)
    links, nodes = model.networks[0][:2]
    links["weight"], nodes["bias"] = np.where(links["source"] == columns - 1, 5, 1e-6), 0
    return model


def all_rows(model, dataset):
    return HeldOut(model, dataset, np.arange(len(dataset)))


def copies_of_the_label(names, recipe=None, rows=2000):
    """The first half of the rows are of one class. Each column alone tells which."""
    labels = np.int32(np.arange(rows) >= rows // 2)
    features = Features(tuple(map(Column, names)), np.tile(np.float32(1 - 2 * labels), (len(names), 1)))
    return Dataset(features, Target("label", ("y",), ("a", "b")), labels, recipe=recipe or Recipe())


def evolved_from(**channels_by_feature):
    channels = tuple(Channel(name, 0, 1) for name in ("acc_x", "acc_y", "gyro_x", "gyro_y"))
    by_name = {name: Feature("mean", Source(read)) for name, read in channels_by_feature.items()}
    recipe = Recipe(windows=WindowSettings(size=4), features=FeatureSet(channels=channels, by_name=by_name))
    return copies_of_the_label(by_name, recipe)


def test_only_the_deciding_column_matters_and_the_data_is_left_alone():
    model = deciding_by_last_column(3)
    dataset = labelled_by(model, 10_000)
    found = importances([all_rows(model, dataset)], model, seed=0)
    assert found == {"importance": pytest.approx({"x2": 0.5, "x0": 0, "x1": 0}, abs=0.03)}
    assert next(iter(found["importance"])) == "x2"
    np.testing.assert_array_equal(dataset.features.values, labelled_by(model, 10_000).features.values)


def test_every_column_of_a_wide_model_is_measured():
    model = deciding_by_last_column(300)
    found = importances([all_rows(model, labelled_by(model, 100))], model, seed=0)["importance"]
    assert len(found) == 300
    assert [name for name, fall in found.items() if fall] == ["x299"]


def test_columns_that_stand_in_for_each_other_matter_as_a_sensor():
    dataset = copies_of_the_label(
        [f"acc_{axis}_{statistic}" for axis in "xyz" for statistic in ("mean", "std")] + ["t"]
    )
    model = model_of(dataset)
    found = importances([all_rows(model, dataset)], model, seed=0)
    assert set(found["importance"].values()) == {0}
    assert found["importance_by_channel"] == {"acc_x": 0, "acc_y": 0, "acc_z": 0, "t": 0}
    assert found["importance_by_sensor"] == {
        "acc": {"fall": pytest.approx(0.5, abs=0.04), "channels": ["acc_x", "acc_y", "acc_z"]},
        "t": {"fall": 0, "channels": ["t"]},
    }


def test_folds_with_features_of_their_own_and_one_class_each_pool_by_channel():
    one, other = evolved_from(f=(0, 2)), evolved_from(f=(0,))
    folds = [HeldOut(model_of(one), one, np.arange(1000)), HeldOut(model_of(other), other, np.arange(1000, 2000))]
    found = importances(folds, model_of(one), seed=0)
    assert found["importance"] == {}
    expected = {"acc_x": 0.5, "gyro_x": 0.25, "acc_y": 0, "gyro_y": 0}
    assert found["importance_by_channel"] == pytest.approx(expected, abs=0.04)
    assert list(found["importance_by_sensor"]) == ["acc", "gyro"]


def test_for_a_numeric_target_it_is_the_fall_in_r2():
    labelled = copies_of_the_label(["x"])
    dataset = replace(labelled, target=Target("values", ("y",)), targets=3 * labelled.features.values.T + 10)
    model = replace(model_of(labelled), target=dataset.target, target_scale=TargetScale((10,), (3,)))
    assert importances([all_rows(model, dataset)], model, 0)["importance"] == {"x": pytest.approx(2, abs=0.15)}
