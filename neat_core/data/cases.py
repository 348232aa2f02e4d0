"""Windows that are already cut: an array of cases × channels × time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neat_core.data.dataset import Column, Features
from neat_core.data.extremes import Extremes
from neat_core.data.observed import Observed
from neat_core.data.precision import needs_double
from neat_core.data.reading import Recipe
from neat_core.data.recipes import source_columns, window_features
from neat_core.data.sheet import numbers_among
from neat_core.errors import InputError
from neat_core.names import listed

CELLS_AT_ONCE = 2**21


def is_cases(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return len(given) > 0 and np.ndim(np.asarray(given[0], object)) == 2
    return getattr(given, "ndim", None) == 3


def as_cases(given: Any) -> np.ndarray:
    """None, and a masked sample, become NaN."""
    try:
        cases = np.asarray(given)
        if cases.dtype.kind not in "biuf":
            cases = cases.astype(np.float64, casting="unsafe" if cases.dtype == object else "same_kind")
        return np.where(given.mask, np.nan, cases) if np.ma.is_masked(given) else cases
    except (TypeError, ValueError) as error:
        raise InputError(f"Give the windows as numbers, all with the same channels and length: {error}") from error


def end_to_end(cases: np.ndarray, positions: dict[str, int], double: bool | None) -> tuple[Features, np.ndarray]:
    """Some channels as one signal, and where each case starts in it. `double` is as in `Features.from_sheets`."""
    if double is None:
        is_wide = not np.can_cast(cases.dtype, np.float32)
        double = is_wide and any(needs_double(cases[:, at].ravel()) for at in positions.values())
    values = np.empty((len(positions), len(cases), cases.shape[2]), np.float64 if double else np.float32)
    with np.errstate(over="ignore"):
        for own, position in zip(values, positions.values(), strict=True):
            own[:] = cases[:, position]
            if np.isinf(own).any():
                raise InputError(f"Channel {position} has a value that is infinite or beyond 3.4e38. NaN marks a gap.")
    signal = Features(tuple(map(Column, positions)), values.reshape(len(positions), -1))
    return signal, np.arange(len(cases)) * cases.shape[2]


def channels_of(columns: Sequence[Column], recipe: Recipe) -> list[str]:
    """Of a model with these columns, in the order that an array must have them."""
    if any(column.categories is not None for column in columns):
        raise InputError("This model has a column of text, so it needs a table and not an array.")
    if recipe.features:
        return [channel.name for channel in recipe.features.channels]
    return [column.name for column in source_columns(columns, recipe)]


def observe_cases(
    given: Any, columns: Sequence[Column], used: Sequence[Column], recipe: Recipe, for_novelty: bool
) -> Observed:
    """The `used` among a model's columns, for each case."""
    if recipe.windows is None:
        raise InputError("This model was trained on rows, and not on windows.")
    cases, channels, size = as_cases(given), channels_of(columns, recipe), recipe.windows.size
    if cases.shape[1:] != (len(channels), size):
        raise InputError(
            f"The model takes cases × {len(channels)} channels × {size} samples, and not an array of shape "
            f"{cases.shape}. Its channels are {listed(channels)}."
        )
    positions = {column.name: channels.index(column.name) for column in source_columns(used, recipe)}
    parts, extremes = [], []
    for part in np.array_split(cases, cases.size // CELLS_AT_ONCE + 1):
        signal, starts = end_to_end(part, positions, recipe.double)
        signal = without_markers(signal, recipe.missing)
        parts.append(window_features(signal, used, starts, size, recipe.features).values)
        if for_novelty:
            extremes.append(Extremes.of_windows(signal.numbers(), starts, size))
    return Observed(Features(tuple(used), np.hstack(parts)), Extremes.joined(extremes) if for_novelty else None)


def without_markers(signal: Features, markers: Sequence[str]) -> Features:
    """Numbers that mark a gap become NaN, in place."""
    for number in numbers_among(frozenset(markers)):
        signal.values[signal.values == signal.values.dtype.type(number)] = np.nan
    return signal
