import itertools

import numpy as np
import pytest

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.reading import Recipe
from neat_core.data.splitting import split
from neat_core.settings.schema import DataSettings
from neat_core.signals.windows import WindowSettings, window_starts


def windows_of(lengths, size, stride, subjects=1):
    """Recordings of these lengths, of three classes in turn."""
    settings, recording = WindowSettings(size=size, stride=stride), np.repeat(np.arange(len(lengths)), lengths)
    starts = window_starts(np.diff(recording, prepend=-1) != 0, settings)
    return Dataset(
        Features((Column("x_mean"),), np.zeros((1, len(starts)), np.float32)),
        Target("label", ("label",), ("a", "b", "c")),
        recording[starts] % 3,
        recording[starts] // 3 % subjects,
        tuple(map(str, range(subjects))),
        recipe=Recipe(windows=settings),
        window_starts=starts,
    )


@pytest.mark.parametrize("seed", range(30))
def test_no_sample_is_in_two_parts_and_every_class_is_trained_on(seed):
    random = np.random.default_rng(seed)
    size, stride, subjects = (int(random.integers(1, most)) for most in (60, 20, 4))
    dataset = windows_of(random.integers(size, random.choice([100, 2000]), 9), size, stride, subjects)
    parts = split(dataset, DataSettings(folds=1, test_share=0.1), seed)
    samples = [set((dataset.window_starts[rows, None] + np.arange(size)).flat) for rows in parts[:3]]
    assert not any(first & second for first, second in itertools.combinations(samples, 2))
    assert set(dataset.targets[parts.train]) == {0, 1, 2}


def test_few_windows_are_lost_and_the_user_is_told():
    dataset = windows_of([10_000] * 3, size=100, stride=2)
    parts = split(dataset, DataSettings(folds=1, test_share=0.1, validation_share=0.2), 0)
    assert len(parts.test) == pytest.approx(0.1 * len(dataset), rel=0.01)
    assert 0.9 * len(dataset) < sum(map(len, parts[:3])) < len(dataset)
    assert any("overlap the test part" in note for note in parts.notes)
