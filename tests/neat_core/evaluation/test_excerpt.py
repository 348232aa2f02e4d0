from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.mixed_windows import MixedWindows
from neat_core.data.reading import Recipe, Sampling
from neat_core.evaluation.excerpt import MAX_WINDOWS, excerpt
from neat_core.evaluation.held_out import HeldOut
from neat_core.signals.windows import WindowSettings
from tests.recordings import model_of


def windows(labels, said, starts=None, **more):
    """Of ten samples at 10 Hz. `model_of` gives the answers `said`."""
    features = Features((Column("x_mean"),), np.float32([1 - 2 * np.array(said)]))
    recipe = Recipe(windows=WindowSettings(size=10), sampling=Sampling(rate=10))
    starts = 10 * np.arange(len(labels)) if starts is None else np.array(starts)
    target = Target("label", ("y",), ("a", "b"))
    return Dataset(features, target, np.int32(labels), recipe=recipe, window_starts=starts, **more)


def held_out(dataset, rows=None):
    return [HeldOut(model_of(dataset), dataset, np.arange(len(dataset)) if rows is None else np.array(rows))]


def test_the_median_subject_is_shown_with_its_own_signal():
    subjects = {"subjects": np.int32([0, 0, 1, 1, 2, 2]), "subject_names": ("best", "worst", "median")}
    dataset = windows([0, 1] * 3, [0, 1, 1, 0, 0, 0], **subjects)
    signal = Features((Column("x"),), np.float32([[*range(59), np.nan]]))
    found = excerpt(held_out(dataset), signal, ["x"])
    assert (found["subject"], found["truth"], found["answers"]) == ("median", ["a", "b"], ["a", "a"])
    assert (found["times"], found["unit"]) == ([0.5, 1.5], "seconds")
    assert found["traces"][0]["highs"] == [*range(40, 59), None]


def test_of_a_long_recording_the_stretch_with_the_changes_is_shown():
    labels = [0] * 1000 + [1] * 5 + [0] * 1000
    found = excerpt(held_out(windows(labels, labels)), None, ["x"])
    assert (len(found["truth"]), found["truth"].count("b")) == (MAX_WINDOWS, 5)
    assert found["traces"][0]["name"] == "x_mean"


def test_windows_of_two_labels_are_shown_and_learned_ones_are_not():
    mixed = MixedWindows(np.array([10, 30]), np.float32([[-1, -1]]), np.array([0, 0]), np.zeros(2), ("a", "b"), None)
    dataset = windows([0, 1, 0, 1], [0, 1, 0, 1], starts=[0, 20, 40, 50], mixed_windows=mixed)
    found = excerpt(held_out(dataset, [0, 1, 3]), None, [])
    assert (found["truth"], found["answers"]) == (["a", "a", "b"], ["a", "b", "b"])


def test_a_table_has_no_timeline():
    assert excerpt(held_out(replace(windows([0, 1], [0, 1]), recipe=Recipe())), None, []) is None
