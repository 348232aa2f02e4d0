"""Telling which columns are clocks, by their names and by how they run, and reading them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from neat_core.data.cells import holds_numbers
from neat_core.data.dates import DAY, Form, Moments, read_moments
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.signals.ordering import Rows, picked, rises_on_the_whole, unwrapped, usual_step
from neat_core.signals.units import PER_SECOND, per_second

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zµμ]+")
_TIME_WORD = re.compile(r"\w*time|(time)?stamps?|ts|date|epoch|elapsed|clock|ticks?|unix|utc|zeit(stempel)?|tiempo")
_COUNTER = re.compile(r"(sample|packet|frame|seq|sequence)(counter|count|index|idx|number|num|no|nr|id)?|counter")
_EPOCH = 9.4e8, 2.6e9  # the seconds from 1970 to the years 2000 and 2050
_DAYS_TO_1970 = 25_569
_FEWEST_ROWS = 10
_PROBE_ROWS = 50_000
_COARSEST = 60  # seconds. Rows that share a coarser stamp have the date of their recording, and no clock


class Clock(NamedTuple):
    name: str
    stamps: np.ndarray  # float64, for each row
    per_second: float | None  # if the file itself tells
    form: Form = "number"

    @property
    def is_counter(self) -> bool:
        return self.form == "number" and _counts_samples(self.name)


@lru_cache(maxsize=4096)
def is_clock_name(name: str) -> bool:
    words = _words(name)
    others = [word for word in words if not per_second(word)]
    is_only_a_unit = not others and len(name) > 1 and (_unit_in(name) or 0) >= 1 and name.isalpha()
    is_t = others == ["t"] and not re.search(r"\d", name)
    return is_only_a_unit or is_t or any(map(_TIME_WORD.fullmatch, words)) or _counts_samples(name)


def possible_clocks(sheet: Sheet, left_out: Sequence[str]) -> list[str]:
    taken = {*map(sheet.find, left_out), *sheet.fields}
    names = []
    for name in sheet.names:
        with suppress(InputError):  # raised again later, if the column is used
            if name not in taken and (is_clock_name(name) or _holds_moments(sheet, name)):
                names.append(name)
    return names


def find_clocks(sheet: Sheet, names: Sequence[str], rows: Rows) -> list[Clock]:
    """Those of some columns that run as clocks in these rows of one recording, the best first."""
    clocks = []
    for name in names:
        with suppress(InputError):
            clocks.append(read_clock(sheet, name))
    clocks = [clock._replace(stamps=_probe(clock.stamps, rows)) for clock in clocks]
    return sorted(filter(_runs_as_a_clock, clocks), key=_rank)


def is_shuffled_clock(sheet: Sheet, name: str) -> bool:
    """Whether a column is called the time and nothing else, and goes back about as often as forth."""
    if [word for word in _words(name) if not per_second(word)] not in (["time"], ["timestamp"]):
        return False
    with suppress(InputError):
        return _is_shuffled(read_clock(sheet, name).stamps)
    return False


def read_clock(sheet: Sheet, name: str) -> Clock:
    """A row without a stamp that can be read shares that of the row before, as in a packet."""
    stamps, form = read_times(sheet, name)
    stamps = _filled(stamps)
    if form != "number" or pa.types.is_duration(sheet.column(name).type):
        return Clock(name, unwrapped(stamps, DAY) if form == "time of day" else stamps, 1.0, form)
    stamps = unwrapped(stamps)
    stated = per_second(sheet.units.get(sheet.spelling(name), "")) or _unit_in(name)
    return Clock(name, stamps, stated or _unit_since_1970(stamps) or _unit_of_spreadsheets(stamps))


def read_times(sheet: Sheet, name: str) -> Moments:
    """Numbers as they are, and dates and times as seconds."""
    column = sheet.column(name)
    if pa.types.is_temporal(column.type):
        return read_moments(column.combine_chunks())
    if _holds_moments(sheet, name):
        return read_moments(sheet.trimmed(name))
    return Moments(sheet.numbers(name).astype(np.float64, copy=False), "number")


def _probe(stamps: np.ndarray, rows: Rows) -> np.ndarray:
    """The first rows tell enough, unless they are shuffled. So few that they tell nothing give way to the sheet."""
    stamps = picked(stamps, rows) if len(rows) >= _FEWEST_ROWS else stamps
    return stamps if _is_shuffled(stamps) else stamps[:_PROBE_ROWS].copy()


def _is_shuffled(stamps: np.ndarray) -> bool:
    return len(stamps) > 2 * _FEWEST_ROWS and bool(0.2 < np.mean(np.diff(stamps[:_PROBE_ROWS]) < 0) < 0.8)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


@lru_cache(maxsize=4096)
def _counts_samples(name: str) -> bool:
    return bool(_COUNTER.fullmatch("".join(_words(name))))


@lru_cache(maxsize=4096)
def _unit_in(name: str) -> float | None:
    return next(filter(None, map(per_second, reversed(_words(name)))), None)


def _unit_since_1970(stamps: np.ndarray) -> float | None:
    """A count since the device started may be as large, but its steps would then be far too long."""
    for count in PER_SECOND.values():
        if len(stamps) and _EPOCH[0] < stamps[0] / count < _EPOCH[1]:
            steps = np.abs(np.diff(stamps[:10_000]))
            return count if steps.min(where=steps > 0, initial=np.inf) <= _COARSEST * count else None
    return None


def _unit_of_spreadsheets(stamps: np.ndarray) -> float | None:
    """They count days since 1900."""
    is_a_date = len(stamps) > 1 and _EPOCH[0] < (stamps[0] - _DAYS_TO_1970) * DAY < _EPOCH[1]
    return 1 / DAY if is_a_date and usual_step(np.diff(stamps[:1000])) < 2 / DAY else None


def _holds_moments(sheet: Sheet, name: str) -> bool:
    column = sheet.column(name)
    if holds_numbers(column.type) or pa.types.is_temporal(column.type):
        return pa.types.is_temporal(column.type)
    try:
        cells = [cell.strip() for cell in column[:100].cast(pa.string()).to_pylist() if cell]
    except pa.ArrowInvalid:
        return False
    first = next((cell for cell in cells if cell and cell not in sheet.missing), "")
    return bool(re.search(r"\d:\d\d|^\d{4}-\d\d-\d\d$", first))


def _filled(stamps: np.ndarray) -> np.ndarray:
    is_gap = np.isnan(stamps)
    if not is_gap.any():
        return stamps
    if is_gap.all():
        return np.zeros(len(stamps))
    return stamps[np.maximum.accumulate(np.where(is_gap, is_gap.argmin(), np.arange(len(stamps))))]


def _runs_as_a_clock(clock: Clock) -> bool:
    steps = np.diff(clock.stamps)
    fewer, more = sorted((np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)))
    if len(clock.stamps) < _FEWEST_ROWS or more < 3:
        return False
    if clock.is_counter and np.mean(np.abs(steps) == 1) > 0.5:
        return bool(more > 8 * fewer)
    sorted_steps = np.diff(np.sort(clock.stamps))
    tick = usual_step(sorted_steps)
    if 2 * (fewer + more) < len(steps) and tick > _COARSEST * (clock.per_second or np.inf):
        return False
    is_one_way = more > 8 * fewer or rises_on_the_whole(clock.stamps)
    if not clock.is_counter and (is_one_way or clock.form != "number" or _unit_since_1970(clock.stamps)):
        return True
    # Shuffled rows: a measurement that is called a time would not sort into equal steps.
    return bool(len(steps) >= 2 * _FEWEST_ROWS and np.mean(np.abs(sorted_steps / tick - 1) < 0.75) > 0.85)


def _rank(clock: Clock) -> tuple[bool, bool, int, float, bool, bool]:
    """A known unit, few falls, fine steps, a start that other files share, and numbers, which are quick to read."""
    steps = np.diff(clock.stamps)
    falls = int(min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)))
    ties = round(float(np.mean(steps == 0)), 1)
    is_relative = clock.form == "number" and not _unit_since_1970(clock.stamps)
    return not clock.per_second, clock.is_counter, falls, ties, is_relative, clock.form != "number"
