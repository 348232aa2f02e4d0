"""Dates and times of day as seconds."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Form = Literal["number", "date", "zoned date", "time of day"]
DAY = 86_400.0
_MOMENT = (
    r"(?i)^(?:(?P<date>\d{1,4}[-/. ](?:\d\d?|\pL{3,9})[-/. ]\d{1,4})[ T,_]+|(?P<days>\d+) days?,? )?"
    r"(?:(?P<hour>\d+):)??(?P<minute>\d\d?):(?P<second>\d\d?)(?:[.,](?P<fraction>\d+)|:(?P<milli>\d{3}))?"
    r" ?(?P<noon>[AP]M)? ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?$"
)
_DATE_ORDERS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%Y", "%d-%b-%y", "%d-%B-%Y")


class Moments(NamedTuple):
    seconds: np.ndarray  # since 1970, or since midnight; NaN for a cell that is neither
    form: Form


def read_moments(cells: pa.Array) -> Moments:
    """From trimmed text, or from one of Arrow's types of time."""
    if pa.types.is_duration(cells.type):
        return Moments(_seconds(cells.cast(pa.duration("us"), safe=False)), "number")
    if pa.types.is_time(cells.type):
        return Moments(_seconds(cells.cast(pa.time64("us"), safe=False)), "time of day")
    is_zoned = getattr(cells.type, "tz", None)
    for zone in ("UTC",) if is_zoned else (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            cells[:8].cast(pa.timestamp("ns", zone))  # a cast that fails is slow
            return Moments(_seconds(cells.cast(pa.timestamp("ns", zone))) / 1000, "zoned date" if zone else "date")
    return _from_parts(pc.extract_regex(cells.cast(pa.string()), _MOMENT))


def as_written(times: np.ndarray, form: Form) -> pa.Array:
    """Times in a clock's own terms again."""
    if form == "number":
        is_count = ((times % 1 == 0) & (times > 1e9) & (times < 2**63)).all()  # as a float, it would print as 1.7e+12
        return pa.array(times.astype(np.int64) if is_count else times, from_pandas=True)
    micros = pa.array(np.rint((times % DAY if form == "time of day" else times) * 1e6), from_pandas=True)
    kind = pa.time64("us") if form == "time of day" else pa.timestamp("us", "UTC" if form == "zoned date" else None)
    return micros.cast(pa.int64()).cast(kind)


def _seconds(micros: pa.Array) -> np.ndarray:
    return micros.cast(pa.int64()).to_numpy(zero_copy_only=False) / 1e6


def _from_parts(parts: pa.StructArray) -> Moments:
    def text(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def holds(name: str, value: str) -> np.ndarray:
        return pc.equal(pc.utf8_upper(text(name)), value).to_numpy(zero_copy_only=False)

    def number(name: str, before: str = "0") -> np.ndarray:
        return pc.binary_join_element_wise(before, text(name), "").cast(pa.float64()).to_numpy()

    hour, minute, second = number("hour"), number("minute"), number("second")
    lacks_seconds = holds("hour", "") & ~holds("date", "")  # 12:30 after a date, but 12:30.5 on a stopwatch
    hour, minute, second = np.where(lacks_seconds, [minute, second, hour], [hour, minute, second])
    hour = np.select([holds("noon", "AM"), holds("noon", "PM")], [hour % 12, hour % 12 + 12], hour)
    zone = np.where(holds("sign", "-"), -60, 60) * (60 * number("zone_hour") + number("zone_minute"))
    seconds = 3600 * hour + 60 * minute + second + number("fraction", "0.") + number("milli") / 1000 - zone
    seconds += DAY * number("days")
    seconds[parts.is_null().to_numpy(zero_copy_only=False)] = np.nan
    if holds("date", "").all():
        return Moments(seconds, "time of day")
    dates = pc.replace_substring_regex(text("date"), "[/. ]", "-").dictionary_encode()
    midnights = _midnights(dates.dictionary.to_pylist())[dates.indices.to_numpy()]
    return Moments(seconds + midnights, "date" if holds("sign", "").all() else "zoned date")


def _midnights(dates: list[str]) -> np.ndarray:
    """Of the orders of day and month, the one that reads the most dates, and puts them closest together."""
    readings = np.full((len(_DATE_ORDERS), len(dates)), np.nan)
    for reading, order in zip(readings, _DATE_ORDERS, strict=True):
        for index, date in enumerate(dates):
            with suppress(ValueError):
                reading[index] = datetime.strptime(date, order).replace(tzinfo=UTC).timestamp()
    return min(readings, key=lambda days: (np.isnan(days).sum(), np.fmax.reduce(days) - np.fmin.reduce(days)))
