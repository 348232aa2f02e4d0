"""Laying the files of several sensors side by side."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf, isnan
from pathlib import Path

from neat_core.data.sheet import Sheet
from neat_core.data.tracks import Track
from neat_core.errors import InputError
from neat_core.names import Names, counted, listed, meaning, shown

_UNEQUAL_ROWS = 0.01  # files without a clock may differ in length by this share, or by a few rows


def sensor_of(sheet: Sheet, join: str) -> str:
    name = sheet.find(join)
    if not name or name not in sheet.fields:
        raise InputError(
            f"data.join is {shown(join)}, but the path of {sheet.source} has no such field. In data.files, write "
            f"{{{join}}} where the names tell the sensor."
        )
    return sheet.fields[name]


def channel_name(sensor: str, column: str) -> str:
    return f"{sensor}_{column}" if sensor else column


def split_channel(channel: str, sheets: Mapping[str, Sequence[Sheet]]) -> tuple[str, str]:
    """The sensor and the column of a `channel_name`. Both may hold underscores, so the sheets have to tell."""
    splits = [(sensor, channel.removeprefix(f"{sensor}_")) for sensor in sheets if channel.startswith(f"{sensor}_")]
    splits = splits or [(next(iter(sheets)), channel)]
    return next(((sensor, name) for sensor, name in splits if sheets[sensor][0].find(name)), splits[0])


def partners(
    tracks: Mapping[Sheet, Sequence[Track]], join: str, sensors: Sequence[str]
) -> tuple[list[list[Sheet]], list[str]]:
    """For each recording its sheets, in the order of `sensors`, and notes on the files that are left out."""
    lookup = Names(sensors)
    by_fields: dict[frozenset[tuple[str, str | float]], list[tuple[str, Sheet]]] = {}
    unused = []
    for sheet in tracks:
        fields = frozenset((name, meaning(value)) for name, value in sheet.fields.items() if name != sheet.find(join))
        if sensor := lookup.find(sensor_of(sheet, join)):
            by_fields.setdefault(fields, []).append((sensor, sheet))
        else:
            unused.append(Path(sheet.source).name)
    found = [own for alike in by_fields.values() for own in _at_one_time(alike, tracks)]
    whole = [[own[sensor] for sensor in sensors] for own in found if len(own) == len(sensors)]
    lonely = [
        f"{next(iter(own.values())).source} has no partner for {listed(each for each in sensors if each not in own)}"
        for own in found
        if len(own) < len(sensors)
    ]
    if len(whole) < max(len(lonely), 1):
        cause = listed(lonely, most=3, width=400) or f"no file is of the sensors {listed(sensors)}"
        raise InputError(f"data.join: {cause}. Partners have equal fields, apart from {{{join}}}.")
    notes = [f"Warning: left out {counted(len(lonely), 'recording')}: {listed(lonely, width=400)}."] if lonely else []
    return whole, notes + ([f"Left out, as the model has no such sensor: {listed(unused, most=3)}."] if unused else [])


def _at_one_time(alike: list[tuple[str, Sheet]], tracks: Mapping[Sheet, Sequence[Track]]) -> list[dict[str, Sheet]]:
    """Of several files of one sensor with equal fields, only the clock can tell the partners."""
    if len(dict(alike)) == len(alike):
        return [dict(alike)]
    starts = {sheet: min(track.stretch.start for track in tracks[sheet]) for _, sheet in alike}
    found: list[dict[str, Sheet]] = []
    end = -inf
    for sensor, sheet in sorted(alike, key=lambda pair: starts[pair[1]]):
        if starts[sheet] > end:
            found.append({})
        end = max(end, starts[sheet], *(track.stretch.end for track in tracks[sheet]))
        if (other := found[-1].setdefault(sensor, sheet)) is not sheet:
            raise InputError(
                f"{other.source} and {sheet.source} have the same fields and times, so their partners cannot be told. "
                "In data.files, make the part in which they differ a field, such as {recording}."
            )
    return found


def overlaps(sensors: Sequence[Sequence[Track]], keys: Sequence[str]) -> Iterator[tuple[Track, ...]]:
    """From the tracks of each partner, every choice of one each that have some time in common."""
    _check_comparable(sensors)
    by_run = [_by_run(tracks, keys) for tracks in sensors]
    for run in by_run[0]:
        queues = [list(reversed(own.get(run, []))) for own in by_run]
        while all(queues):
            tracks = tuple(queue[-1] for queue in queues)
            ending = min(queues, key=lambda queue: queue[-1].stretch.end).pop()
            if max(track.stretch.start for track in tracks) <= ending.stretch.end:
                yield tracks


def _by_run(tracks: Sequence[Track], keys: Sequence[str]) -> dict[tuple[object, ...], list[Track]]:
    """By subject and recording, and by how often the clock has started afresh in those."""
    sheet = tracks[0].source.sheet
    columns = [sheet.text(name) for name in map(sheet.find, keys) if name and name not in sheet.fields]
    resets: dict[tuple[object, ...], int] = {}
    runs: dict[tuple[object, ...], list[Track]] = {}
    for track in tracks:
        group = tuple(meaning(column[track.group_row].as_py() or "") for column in columns if len(column))
        if track.stretch.after in (None, "reset"):
            resets[group] = resets.get(group, -1) + 1
        if not isnan(track.stretch.step):
            runs.setdefault((*group, resets[group]), []).append(track)
    return runs


def _check_comparable(sensors: Sequence[Sequence[Track]]) -> None:
    first, *others = sensors
    for other in others:
        one, two = first[0].source, other[0].source
        files = f"data.join: {one.sheet.source} and {two.sheet.source}"
        if bool(one.clock) != bool(two.clock):
            raise InputError(f"{files} cannot be aligned, as only one has a clock. Name it in data.time.")
        if not one.clock:
            short, long = sorted(own[-1].stretch.end for own in (first, other))
            if long - short > max(_UNEQUAL_ROWS * long, 3 * first[0].stretch.step):
                raise InputError(
                    f"{files} have {len(one.sheet):,} and {len(two.sheet):,} rows. Without a clock, they cannot be "
                    "aligned: name it in data.time."
                )
        if len({sum(track.stretch.after == "reset" for track in own) for own in (first, other)}) > 1:
            raise InputError(f"{files} cannot be aligned, as their clocks were not reset together. Split them.")
