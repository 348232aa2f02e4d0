"""A dataset of windows, once its features have been evolved."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Column, Dataset, Features
from neat_core.data.reading import Recipe
from neat_core.data.recipes import window_features, with_categories
from neat_core.errors import InputError
from neat_core.names import listed
from neat_core.signals.features import FeatureSet
from neat_core.signals.spans import channel_span


def with_spans(recipe: Recipe, dataset: Dataset, signal: Features) -> Recipe:
    """Evolved features bring their channels' spans. For statistics the samples are dropped, so take them now."""
    starts, windows = dataset.window_starts, recipe.windows
    if starts is None or windows is None or dataset.signal is not None:
        return recipe
    labels = dataset.labels()
    spans = {name: channel_span(own, starts, windows.size, labels) for name, own in signal.numbers().items()}
    return recipe.model_copy(update={"spans": spans})


def with_features(
    dataset: Dataset, evolved: FeatureSet, values_at: Callable[[np.ndarray], np.ndarray] | None = None
) -> Dataset:
    """The signal gives way to these features. `values_at` computes them for some windows' starts, if not here."""
    signal, starts, windows = dataset.signal, dataset.window_starts, dataset.recipe.windows
    assert signal is not None and starts is not None and windows
    needed = [evolved.channels[channel].name for channel in evolved.used_channels]
    if absent := [name for name in needed if name not in signal.numbers()]:
        raise InputError(f"The model needs the channel {listed(absent)}, which the data does not have.")

    def features_at(starts: np.ndarray) -> Features:
        if values_at:
            return with_categories(list(evolved.by_name), values_at(starts), signal, starts + windows.size - 1)
        return window_features(signal, list(map(Column, evolved.by_name)), starts, windows.size, evolved)

    mixed = dataset.mixed_windows
    return replace(
        dataset,
        features=features_at(starts),
        mixed_windows=mixed._replace(values=features_at(mixed.starts).values) if mixed else None,
        recipe=dataset.recipe.model_copy(update={"features": evolved}),
        signal=None,
    )
