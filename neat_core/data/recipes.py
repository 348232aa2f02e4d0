"""From sheets to features, by the same steps for training and for prediction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neat_core.data.cells import MISSING
from neat_core.data.dataset import Column, Features
from neat_core.data.reading import Recipe
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import Names, listed
from neat_core.signals.windows import WindowSettings, changes, window_starts, window_statistics


class Extracted(NamedTuple):
    features: Features
    window_starts: np.ndarray | None
    notes: list[str]


def find_windows(sheets: Sequence[Sheet], windows: WindowSettings, subject: str | None) -> tuple[np.ndarray, list[str]]:
    """Where windows start, and notes. A recording ends with its sheet, or where its name or its subject changes."""
    begins = [np.arange(len(sheet)) == 0 for sheet in sheets]
    notes = []
    for name in filter(None, (windows.recording, subject)):
        for sheet, begin in zip(sheets, begins, strict=True):
            if sheet.find(name):
                begin |= changes(sheet.text(name).indices.fill_null(-1).to_numpy())
        if without := [sheet.source for sheet in sheets if not sheet.find(name)]:
            notes.append(f"No column {name!r} in {listed(without)}: it is taken to be the same in every row.")
    begins_recording = np.concatenate(begins)
    lengths = np.diff(np.flatnonzero(begins_recording), append=len(begins_recording))
    if len(lengths) and lengths.max() < windows.size:
        raise InputError(
            f"No window fits: data.windows.size is {windows.size:,} rows, and the longest recording has "
            f"{lengths.max():,}. The rows of a recording must follow one another."
        )
    if short := int((lengths < windows.size).sum()):
        notes.append(f"Left out {short:,} of {len(lengths):,} recordings, which are shorter than a window.")
    return window_starts(begins_recording, windows), notes


def window_columns(channels: Sequence[Column], windows: WindowSettings) -> list[Column]:
    """`ax` gives `ax_mean`, `ax_std` and so on. A text column keeps its name."""
    numbers = [channel.name for channel in channels if channel.categories is None]
    columns = [Column(f"{name}_{statistic}") for statistic in dict.fromkeys(windows.statistics) for name in numbers]
    return columns + [channel for channel in channels if channel.categories is not None]


def source_columns(columns: Sequence[Column], recipe: Recipe) -> list[Column]:
    """The columns that a table must have to give these features."""
    if recipe.windows is None:
        return list(columns)
    sources = (Column(column.name.rpartition("_")[0]) if column.categories is None else column for column in columns)
    return list(dict.fromkeys(sources))


def windowed(signal: Features, columns: Sequence[Column], starts: np.ndarray, size: int) -> Features:
    """Compute window columns. A text column gives its value in the window's last row."""
    values = np.empty((len(columns), len(starts)), signal.values.dtype)
    position = {column.name: index for index, column in enumerate(columns)}
    statistics: dict[str, list[str]] = {}
    for column in columns:
        if column.categories is None:
            channel, _, statistic = column.name.rpartition("_")
            statistics.setdefault(channel, []).append(statistic)
    for (name, categories), samples in zip(signal.columns, signal.values, strict=True):
        if categories is None:
            rows = [position[f"{name}_{statistic}"] for statistic in statistics[name]]
            values[rows] = window_statistics(samples, starts, size, statistics[name])
        else:
            values[position[name]] = samples[starts + size - 1]
    found = {channel.name: channel for channel in signal.columns if channel.categories is not None}
    return Features(tuple(found.get(column.name, column) for column in columns), values)


def gap_markers(recipe: Recipe, columns: Sequence[Column]) -> frozenset[str]:
    """What marks a gap in a table for a model. A category that the model knows never does."""
    return MISSING.union(recipe.missing).difference(*(column.categories or () for column in columns))


def extract_features(sheets: Sequence[Sheet], columns: Sequence[Column], recipe: Recipe) -> Extracted:
    """The features that a model with these columns needs."""
    sources = source_columns(columns, recipe)
    windows = recipe.windows
    starts, notes = find_windows(sheets, windows, recipe.subject) if windows else (None, [])
    text = {source.name for source in sources if source.categories is not None}
    features = Features.from_sheets(sheets, [source.name for source in sources], text, recipe.double)
    if windows and starts is not None:
        features = windowed(features, columns, starts, windows.size)
    respelled = []
    for known, found, codes in zip(columns, features.columns, features.values, strict=True):
        if known.categories is not None and found.categories is not None:
            found, unseen = _as_known(found, codes, known.categories)
            if count := int((codes >= len(known.categories)).sum()):
                notes.append(
                    f"{count:,} rows have a category in {known.name!r} that the model never saw: {listed(unseen)}."
                )
        respelled.append(found)
    return Extracted(Features(tuple(respelled), features.values), starts, notes)


def known_positions(found: Sequence[str], known: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The position of each found value in `known` followed by the unseen values, and those unseen values."""
    names = Names(known)
    position = {name: index for index, name in enumerate(known)}
    positions = [position.setdefault(names.find(value) or value, len(position)) for value in found]
    return np.array(positions, np.int32), tuple(position)[len(known) :]


def _as_known(column: Column, codes: np.ndarray, known: tuple[str, ...]) -> tuple[Column, tuple[str, ...]]:
    positions, unseen = known_positions(column.categories or (), known)
    is_filled = ~np.isnan(codes)
    codes[is_filled] = positions[codes[is_filled].astype(np.intp)]
    return Column(column.name, known + unseen), unseen
