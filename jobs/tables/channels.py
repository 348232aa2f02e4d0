"""From the columns of sheets to those that are learned from."""

from collections.abc import Collection, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa

from jobs.data_settings import JobData
from jobs.job import Job
from jobs.tables.columns import choose_columns
from jobs.tables.screening import useless_columns
from jobs.tables.turns import ROWS_JUDGED, refuse_turns
from neat_core.data.clocks import is_clock_name
from neat_core.data.dataset import Features
from neat_core.data.joining import channel_name
from neat_core.data.reading import NO_CLOCK
from neat_core.data.sheet import Sheet
from neat_core.data.timeline import Timeline
from neat_core.data.tracks import clocks_by_header
from neat_core.errors import InputError
from neat_core.names import Names, listed, shown

_NAMING_COLUMNS = ("features", "ignore", "categorical")


def read_channels(
    sheets: Sequence[Sheet], timeline: Timeline | None, job: Job, roles: Sequence[str], subjects: np.ndarray | None
) -> tuple[Features, list[str]]:
    """The features of a table, or the channels of a timeline, and notes. `subjects` are those of the sheets' rows."""
    data = job.data
    clocks = _clocks(sheets, timeline, data, roles)
    notes = [f"Left out as a clock or row counter (data.features can keep it): {listed(clocks)}."] if clocks else []
    roles = [*roles, *clocks, *_fields_with_a_role(sheets, data)]
    if timeline and not data.is_format_1:
        _release(sheets, roles)
    by_sensor = timeline.sheets_by_sensor() if timeline else {"": list(sheets)}
    _check_named(by_sensor, data)
    rows: dict[str, Features] = {}
    for sensor, own in by_sensor.items():
        repeated = list(own[0].fields) if rows else []
        settings = _for_sensor(data, sensor, own[0]) if sensor else data
        if data.features and not settings.features:
            rows[sensor] = Features.from_sheets(own, [], ())
            continue
        own_job = job.model_copy(update={"data": settings})
        rows[sensor], remarks = _read(own, own_job, [*roles, *repeated], _of_sheets(subjects, sheets, own))
        notes += remarks
        if timeline and timeline.recordings and not data.is_format_1:
            sheet, in_order = timeline.longest_stretch(own, ROWS_JUDGED)
            refuse_turns(rows[sensor].take(in_order), sheet.source)
    if not any(features.columns for features in rows.values()):
        raise InputError(" ".join(["No column is left to learn from.", *notes]))
    return timeline.channels(rows) if timeline else rows[""], list(dict.fromkeys(notes))


def compacted(features: Features, left_out: Collection[str] = (), rows: np.ndarray | None = None) -> Features:
    """The features without some columns and rows. This overwrites them, because a copy could double the memory."""
    kept = [index for index, column in enumerate(features.columns) if column.name not in left_out]
    count = len(features) if rows is None else int(rows.sum())
    values = features.values.reshape(-1)[: len(kept) * count].reshape(len(kept), count)
    for position, index in enumerate(kept):
        if rows is not None or position != index:
            values[position] = features.values[index] if rows is None else features.values[index][rows]
    return Features(tuple(features.columns[index] for index in kept), values)


def _read(
    sheets: Sequence[Sheet], job: Job, roles: Sequence[str], subjects: np.ndarray | None
) -> tuple[Features, list[str]]:
    names, text, notes = choose_columns(sheets, job.data, roles)
    features = Features.from_sheets(sheets, names, text, double=False if job.data.is_format_1 else None)
    useless = useless_columns(features, subjects, job)
    notes += [f"Left out as {reason}: {listed(columns)}." for reason, columns in useless.items()]
    return compacted(features, set().union(*useless.values())).narrowed(), notes


def _clocks(sheets: Sequence[Sheet], timeline: Timeline | None, data: JobData, roles: Sequence[str]) -> list[str]:
    """Those that no setting speaks of. In a recording or in a table, a clock tells when, and never what."""
    if data.is_format_1 or data.features:
        return []
    names = {name for sheet in sheets for name in sheet.names}
    keys = list(filter(None, [data.subject]))
    found = clocks_by_header(sheets, keys, [*roles, *(name for name in names if not is_clock_name(name))])
    clocks = [clock.name for _, own in found for clock in own if clock.form == "number"]
    clocks += [source.clock for source in timeline.sources if source.clock] if timeline else []
    clocks += [data.time] if data.time and data.time != NO_CLOCK and not timeline else []
    named = Names((*data.ignore, *data.categorical))
    return [name for name in dict.fromkeys(clocks) if not named.find(name)]


def _release(sheets: Sequence[Sheet], names: Sequence[str]) -> None:
    """A clock and the labels take half as much memory as six channels."""
    for sheet in sheets:
        for name in filter(sheet.find, names):
            sheet.release(name)
    pa.default_memory_pool().release_unused()


def _fields_with_a_role(sheets: Sequence[Sheet], data: JobData) -> list[str]:
    fields = Names(name for sheet in sheets for name in sheet.fields)
    return [name for name in ("recording", data.join) if name and fields.find(name)]


def _for_sensor(data: JobData, sensor: str, sheet: Sheet) -> JobData:
    """A setting may name a channel, such as acc_x, or a column of every sensor, such as x."""
    lookup = Names(channel_name(sensor, name) for name in sheet.names)
    own = {}
    for setting in _NAMING_COLUMNS:
        names = ((lookup.find(name) or "")[len(sensor) + 1 :] or name for name in getattr(data, setting))
        own[setting] = tuple(name for name in names if sheet.find(name))
    return data.model_copy(update=own)


def _check_named(by_sensor: dict[str, list[Sheet]], data: JobData) -> None:
    if "" in by_sensor:
        return  # choosing the columns checks this
    columns = [(sensor, name) for sensor, sheets in by_sensor.items() for name in sheets[0].names]
    channels = [channel_name(*column) for column in columns]
    lookup = Names([*channels, *(name for _, name in columns)])
    for setting in _NAMING_COLUMNS:
        if absent := next((name for name in getattr(data, setting) if not lookup.find(name)), None):
            raise InputError(f"data.{setting}: no sensor has {shown(absent)}. The channels are {listed(channels, 30)}.")


def _of_sheets(cells: np.ndarray | None, sheets: Sequence[Sheet], own: Sequence[Sheet]) -> np.ndarray | None:
    if cells is None or list(own) == list(sheets):
        return cells
    offsets = dict(zip(sheets, accumulate(map(len, sheets), initial=0), strict=False))
    return np.concatenate([cells[offsets[sheet] :][: len(sheet)] for sheet in own])
