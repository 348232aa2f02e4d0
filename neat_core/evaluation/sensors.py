"""Which channels a column comes from, and which channels are one sensor. Mostly, only their names can tell."""

import re
from collections import defaultdict
from collections.abc import Sequence

from neat_core.data.dataset import Column, Dataset
from neat_core.data.reading import Recipe
from neat_core.data.recipes import source_columns

Groups = dict[str, list[str]]  # the members of each, by its name

MAX_SHARED_WORDS = 30  # with more than these, or only one, the names are no scheme
_STATISTIC = "mean|avg|median|std|sd|var|min|max|range|rms|mad|iqr|energy|entropy|skew|skewness|kurtosis"
_WITH_STATISTIC = re.compile(rf"(?:{_STATISTIC})[\W_]+(.+)|(.+?)[\W_]+(?:{_STATISTIC})", re.IGNORECASE)
_SEPARATORS = "_-. "


def columns_by_channel(dataset: Dataset) -> Groups:
    """Every channel that was offered, with the columns that read it. An evolved feature may read several."""
    columns, recipe = dataset.features.columns, dataset.recipe
    groups: Groups = {channel.name: [] for channel in recipe.features.channels} if recipe.features else {}
    for column in columns:
        for channel in channels_of(column, recipe):
            groups.setdefault(channel, []).append(column.name)
    return groups


def channels_of(column: Column, recipe: Recipe) -> list[str]:
    if recipe.windows:
        return [source.name for source in source_columns([column], recipe)]
    return [_without_statistic(column.name)]


def sensors_of(channels: Sequence[str], joined: Sequence[str] = ()) -> Groups:
    """The sensors whose files were `joined`, or else the channels whose names differ only in an x, y or z."""
    by_stem = defaultdict(list)
    for channel in channels:
        for stem in _stems(channel):
            by_stem[stem].append(channel)
    sensors = defaultdict(list)
    for channel in channels:
        files = [sensor for sensor in joined if channel.startswith(f"{sensor}_")]
        shared = [stem for stem in _stems(channel) if len(by_stem[stem]) > 1]
        if files:
            sensors[max(files, key=len)].append(channel)
        elif shared:
            stem = max(shared, key=lambda stem: len(by_stem[stem]))
            sensors[_sensor_name(*stem) or ", ".join(by_stem[stem])].append(channel)
        else:
            sensors[channel].append(channel)
    return dict(sensors)


def shared_words(channels: Sequence[str], sensors: Groups) -> Groups:
    """Channels by a word in their names, such as `wrist` or `gyro`, where that makes another group than a sensor."""
    by_word = defaultdict(list)
    for channel in channels:
        for word in dict.fromkeys(re.findall(r"[^\W_]{2,}", channel)):
            by_word[word].append(channel)
    known = [list(channels), *sensors.values()]
    groups = {word: members for word, members in by_word.items() if len(members) > 1 and members not in known}
    return groups if 1 < len(groups) <= MAX_SHARED_WORDS else {}


def _without_statistic(column: str) -> str:
    """A table of windows that were cut elsewhere has columns such as `ax_mean` and `ax_std`."""
    found = _WITH_STATISTIC.fullmatch(column)
    return found[1] or found[2] if found else column


def _stems(channel: str) -> list[tuple[str, str]]:
    """What stands before and after each letter that might name an axis."""
    return [(channel[: axis.start()], channel[axis.end() :]) for axis in re.finditer("[xyzXYZ]", channel)]


def _sensor_name(before: str, after: str) -> str:
    """Empty if too little is left, as of `ax`."""
    name = (before.rstrip(_SEPARATORS) + after).strip(_SEPARATORS)
    return name if len(name) > 1 else ""
