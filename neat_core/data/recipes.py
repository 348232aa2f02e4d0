"""From sheets to features, by the same steps for training and for prediction."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from neat_core.data.cells import MISSING
from neat_core.data.dataset import Column, Features
from neat_core.data.joining import split_channel
from neat_core.data.observed import Observed
from neat_core.data.reading import NO_CLOCK, Recipe, Timing
from neat_core.data.sheet import Sheet
from neat_core.data.timeline import Timeline
from neat_core.data.timeline_notes import changes_made
from neat_core.data.timing import Layout, timeline_of
from neat_core.errors import InputError
from neat_core.names import Names, listed, shown
from neat_core.signals.features import FeatureSet
from neat_core.signals.windows import WindowSettings, window_starts, window_statistics

_NOTHING_GIVEN = Timing()


class Windows(NamedTuple):
    timeline: Timeline
    starts: np.ndarray  # the first sample of each
    settings: WindowSettings

    @property
    def begins_recording(self) -> np.ndarray:
        return np.isin(self.starts, self.timeline.bounds)


def find_windows(timeline: Timeline, settings: WindowSettings) -> tuple[Windows, list[str]]:
    lengths = np.diff(timeline.bounds)
    if any(len(source.sheet) for source in timeline.sources) and (longest := lengths.max(initial=0)) < settings.size:
        advice = f"If {shown(timeline.sources[0].clock)} is no clock, set data.time to {NO_CLOCK}."
        advice = advice if timeline.sources[0].clock else "The rows of a recording must follow one another."
        problem = f"data.windows.size is {settings.size:,} rows, and the longest recording has {longest:,}."
        raise InputError(" ".join(["No window fits:", problem, *changes_made(timeline), advice]))
    short = np.count_nonzero((lengths < settings.size) & (lengths > 0))
    notes = [f"Left out {short:,} of {len(lengths):,} recordings, which are shorter than a window."] if short else []
    begins_recording = np.zeros(timeline.bounds[-1], bool)
    begins_recording[timeline.bounds[:-1][lengths > 0]] = True
    return Windows(timeline, window_starts(begins_recording, settings), settings), notes


def window_columns(channels: Sequence[Column], windows: WindowSettings) -> list[Column]:
    """`ax` gives `ax_mean`, `ax_std` and so on. A text column keeps its name."""
    numbers = [channel.name for channel in channels if channel.categories is None]
    columns = [Column(f"{name}_{statistic}") for statistic in dict.fromkeys(windows.statistics) for name in numbers]
    return columns + [channel for channel in channels if channel.categories is not None]


def source_columns(columns: Sequence[Column], recipe: Recipe) -> list[Column]:
    """The columns that a table must have to give these features."""
    if recipe.windows is None:
        return list(columns)
    if recipe.features:
        needed = recipe.features.only([column.name for column in columns])
        channels = [Column(needed.channels[channel].name) for channel in needed.used_channels]
        return channels + [column for column in columns if column.categories is not None]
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


def window_features(
    signal: Features, columns: Sequence[Column], starts: np.ndarray, size: int, evolved: FeatureSet | None
) -> Features:
    """These columns for each window, whether they are statistics or evolved."""
    if evolved is None:
        return windowed(signal, columns, starts, size)
    from neat_core.signals.kernel import feature_values  # Numba is slow to import, and reading does not need it

    needed = evolved.only([column.name for column in columns])
    values = feature_values(list(needed.by_name.values()), needed.channels, signal.numbers(), starts, size)
    return with_categories(list(needed.by_name), values, signal, starts + size - 1)


def with_categories(names: Sequence[str], values: np.ndarray, signal: Features, last_samples: np.ndarray) -> Features:
    """Evolved features, followed by the signal's text columns."""
    text = [index for index, column in enumerate(signal.columns) if column.categories is not None]
    columns = *map(Column, names), *(signal.columns[index] for index in text)
    return Features(columns, np.vstack([values, signal.values[np.ix_(np.array(text, np.intp), last_samples)]]))


def gap_markers(recipe: Recipe, columns: Sequence[Column]) -> frozenset[str]:
    """What marks a gap in a table for a model. A category that the model knows never does."""
    categories = (column.categories or () for column in columns)
    return MISSING.union(recipe.missing).difference(recipe.reading.not_missing, *categories)


def windows_for(
    sheets: Sequence[Sheet], columns: Sequence[Column], recipe: Recipe, timing: Timing = _NOTHING_GIVEN
) -> tuple[Windows | None, list[str]]:
    """A model's windows. A recording ends with its sheet, at a break, or where its name or its subject changes."""
    if recipe.windows is None:
        return None, []
    if recipe.sampling is None and not timing.time:
        timing = timing.model_copy(update={"time": NO_CLOCK})  # such a model was trained on rows as they stood
    channels = tuple(column.name for column in source_columns(columns, recipe))
    named = tuple(filter(None, (recipe.windows.recording, recipe.subject)))
    # Where training had a file for each subject or recording, one table may hold them all.
    usual = [name for name in ("recording", "subject") if recipe.sampling and not Names(channels).find(name)]
    keys = (*named, *usual)
    is_joined = timing.join and any(sheet.find(timing.join) in sheet.fields for sheet in sheets)
    sensors = recipe.sampling.sensors if recipe.sampling and is_joined else ()
    timeline, notes = timeline_of(sheets, Layout(timing, keys, channels, sensors, recipe.windows.size, recipe))
    for name in named:
        without = [sheet.source for sheet in sheets if not sheet.find(name)]
        if without and not any(f"{{{name}}}" in pattern for pattern in recipe.patterns):
            notes.append(f"No column {name!r} in {listed(without)}: it is taken to be the same in every row.")
    windows, window_notes = find_windows(timeline, recipe.windows)
    return windows, notes + window_notes


def observe(
    sheets: Sequence[Sheet],
    columns: Sequence[Column],
    recipe: Recipe,
    windows: Windows | None,
    observe_signal: Callable[[Features, Windows], Observed],
) -> tuple[Observed, list[str]]:
    """What a model sees of every row or window, and notes. The columns that they need leave the sheets."""
    sources = source_columns(columns, recipe)
    if windows:
        observed = observe_signal(read_channels(windows.timeline, sources, recipe.double), windows)
    else:
        observed = Observed(_read(sheets, sources, recipe.double))
    features = observed.features
    notes = []
    respelled = []
    for known, found, codes in zip(columns, features.columns, features.values, strict=True):
        if known.categories is not None and found.categories is not None:
            found, unseen = _as_known(found, codes, known.categories)
            if count := int((codes >= len(known.categories)).sum()):
                notes.append(
                    f"{count:,} rows have a category in {known.name!r} that the model never saw: {listed(unseen)}."
                )
        respelled.append(found)
    return observed._replace(features=Features(tuple(respelled), features.values)), notes


def known_positions(found: Sequence[str], known: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The position of each found value in `known` followed by the unseen values, and those unseen values."""
    names = Names(known)
    position = {name: index for index, name in enumerate(known)}
    positions = [position.setdefault(names.find(value) or value, len(position)) for value in found]
    return np.array(positions, np.int32), tuple(position)[len(known) :]


def _read(sheets: Sequence[Sheet], sources: Sequence[Column], double: bool) -> Features:
    text = {source.name for source in sources if source.categories is not None}
    return Features.from_sheets(sheets, [source.name for source in sources], text, double)


def read_channels(timeline: Timeline, sources: Sequence[Column], double: bool) -> Features:
    by_sensor = timeline.sheets_by_sensor()
    if list(by_sensor) == [""]:
        return timeline.channels({"": _read(by_sensor[""], sources, double)})
    wanted: dict[str, list[Column]] = {sensor: [] for sensor in by_sensor}
    for source in sources:
        sensor, name = split_channel(source.name, by_sensor)
        wanted[sensor].append(source._replace(name=name))
    return timeline.channels({sensor: _read(by_sensor[sensor], own, double) for sensor, own in wanted.items()})


def _as_known(column: Column, codes: np.ndarray, known: tuple[str, ...]) -> tuple[Column, tuple[str, ...]]:
    positions, unseen = known_positions(column.categories or (), known)
    is_filled = ~np.isnan(codes)
    codes[is_filled] = positions[codes[is_filled].astype(np.intp)]
    return Column(column.name, known + unseen), unseen
