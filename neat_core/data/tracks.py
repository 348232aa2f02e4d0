"""Cutting each sheet into tracks: one sensor's rows from one break to the next, with their times."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neat_core.data.clocks import Clock, find_clocks, is_shuffled_clock, possible_clocks, read_clock
from neat_core.data.dates import Form
from neat_core.data.reading import NO_CLOCK, Recipe, Timing
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import shown
from neat_core.signals.ordering import Rows, Tangled, picked, rows_at, usual_step
from neat_core.signals.resampling import resampled
from neat_core.signals.stretches import Stretch, counted_stretches, stretches_of
from neat_core.signals.units import PER_SECOND
from neat_core.signals.windows import changes


class Timed(NamedTuple):
    """A sheet's stretches, in the units of its clock. Without one, the unit is a sample."""

    sheet: Sheet
    stretches: list[tuple[int, Stretch]]  # each with a row of the subject or recording to which it belongs
    clock: str | None = None
    per_second: float | None = None
    form: Form = "number"
    counts_samples: bool = True

    @property
    def step(self) -> float:
        return max((stretch for _, stretch in self.stretches), key=lambda stretch: stretch.samples).step


class Track(NamedTuple):
    """A stretch, in seconds, and the places on it at which a recording takes its samples."""

    source: Timed
    stretch: Stretch
    group_row: int
    first: float = 0
    pace: float = 1
    leader: Track | None = None  # where joined sensors drift, the one whose times the others follow

    @property
    def is_resampled(self) -> bool:
        return self.pace != 1 or self.first % 1 != 0 or self.leader is not None

    def places(self, samples: np.ndarray) -> np.ndarray:
        return self.stretch.places(self.leader.times(samples)) if self.leader else self.first + self.pace * samples

    def rows(self, samples: np.ndarray) -> np.ndarray:
        """The sheet's row nearest to each of the recording's samples. A missing one has the row before."""
        places = np.rint(self.places(samples)).astype(np.int64).clip(0, self.stretch.samples - 1)
        missing = self.stretch.missing + np.arange(len(self.stretch.missing))
        return rows_at(self.stretch.rows, np.maximum(places - missing.searchsorted(places, side="right"), 0))

    def times(self, samples: np.ndarray) -> np.ndarray:
        return self.stretch.times(self.places(samples))

    def signal(self, column: np.ndarray, count: int) -> np.ndarray:
        signal = picked(column, self.stretch.rows)
        if len(self.stretch.missing):
            signal = np.insert(signal, self.stretch.missing, np.nan)
        if self.is_resampled:
            return resampled(signal, self.places(np.arange(count)), self.pace)
        return signal[int(self.first) :][:count]


def runs_of(sheet: Sheet, keys: Sequence[str]) -> list[range]:
    """The runs of rows in which these columns do not change."""
    changed = [np.flatnonzero(changes(codes)) for codes in _codes(sheet, keys)]
    firsts = np.unique(np.concatenate(changed)).tolist() if changed else []
    return [range(low, high) for low, high in pairwise([0, *firsts, len(sheet)])]


def groups_of(sheet: Sheet, keys: Sequence[str]) -> Sequence[Rows]:
    """The rows that are equal in these columns, wherever they stand."""
    runs = runs_of(sheet, keys)
    if len(runs) == 1:
        return runs
    firsts = [run.start for run in runs]
    distinct, groups = np.unique([codes[firsts] for codes in _codes(sheet, keys)], axis=1, return_inverse=True)
    if distinct.shape[1] == len(runs):
        return runs
    groups = np.repeat(groups.ravel(), np.diff(firsts, append=len(sheet)))
    order = np.argsort(groups, kind="stable")
    return sorted(np.split(order, np.flatnonzero(changes(groups[order]))), key=lambda rows: rows[0])


def _codes(sheet: Sheet, keys: Sequence[str]) -> Iterator[np.ndarray]:
    for name in map(sheet.find, keys):
        if name and name not in sheet.fields:
            yield sheet.text(name).indices.fill_null(-1).to_numpy()


def clocks_by_header(
    sheets: Sequence[Sheet], keys: Sequence[str], left_out: Sequence[str]
) -> Iterator[tuple[Sheet, list[Clock]]]:
    """The longest of the sheets with each header, and the clocks of its longest recording."""
    for sheet in {tuple(sheet.names): sheet for sheet in sorted(sheets, key=len)}.values():
        if names := possible_clocks(sheet, [*keys, *left_out]):
            yield sheet, find_clocks(sheet, names, max(groups_of(sheet, keys), key=len))


def clock_names(
    sheets: Sequence[Sheet], timing: Timing, keys: Sequence[str], left_out: Sequence[str], known: Recipe | None
) -> list[str | None]:
    """Each sheet's clock: the one given, or that which a `known` model was trained by, or the best that it has."""
    wanted = timing.time or (known and known.reading.time)
    if wanted == NO_CLOCK or timing.is_format_1:
        return [None] * len(sheets)
    named = [sheet.find(wanted) if wanted else None for sheet in sheets]
    if timing.time and not any(named):
        raise InputError(f"data.time: {sheets[0].absence(timing.time)}")
    others = [sheet for sheet, name in zip(sheets, named, strict=True) if not name]
    best = {}
    for sheet, clocks in clocks_by_header(others, keys, left_out):
        for name in () if clocks else possible_clocks(sheet, [*keys, *left_out]):
            if is_shuffled_clock(sheet, name):
                raise _unsortable(sheet, name)
        best[tuple(sheet.names)] = _best(sheet, clocks)
    return [name or best.get(tuple(sheet.names)) for sheet, name in zip(sheets, named, strict=True)]


def timed(sheet: Sheet, name: str | None, timing: Timing, keys: Sequence[str]) -> Timed:
    if name is None or not len(sheet):
        runs = runs_of(sheet, keys)
        return Timed(sheet, [(run.start, each) for run in runs for each in counted_stretches(run, sheet.lost_samples)])
    clock = read_clock(sheet, name)
    unit = _unit_of(clock, timing)
    is_repeat = _repeats(sheet, clock.stamps)
    groups = groups_of(sheet, keys)
    if is_repeat is not None:
        groups = [np.asarray(rows)[~picked(is_repeat, rows)] for rows in groups]
    try:
        stretches = [
            (rows[0], stretch._replace(rows=_within(rows, stretch.rows)))
            for rows in groups
            for stretch in stretches_of(picked(clock.stamps, rows), unit)
        ]
    except Tangled:
        raise _unsortable(sheet, name) from None
    return Timed(sheet, stretches, name, unit, clock.form, clock.is_counter)


def _unsortable(sheet: Sheet, name: str) -> InputError:
    return InputError(
        f"{sheet.source}: the rows are out of order, and the stamps in {shown(name)} repeat or are uneven, so they "
        "cannot be sorted. Name the columns that tell recordings apart in data.subject and data.windows.recording, or "
        f"set data.time to a clock that orders the rows, or to {NO_CLOCK} to take them as they stand."
    )


def _unit_of(clock: Clock, timing: Timing) -> float | None:
    return PER_SECOND[timing.time_unit] if timing.time_unit and clock.form == "number" else clock.per_second


def _repeats(sheet: Sheet, stamps: np.ndarray) -> np.ndarray | None:
    """Which rows a logger wrote twice. If any row with a repeated stamp has other values, the clock is just coarse."""
    tied = np.flatnonzero(stamps[1:] == stamps[:-1]) + 1
    if not len(tied) or stamps[0] == stamps[-1]:
        return None
    for rows in tied[:100], tied:
        for name in sheet.names:
            with suppress(InputError):  # such a column cannot be a channel
                column = sheet.column(name)
                if not column.take(rows).equals(column.take(rows - 1)):
                    return None
    return np.bincount(tied, minlength=len(stamps)) > 0


def _best(sheet: Sheet, clocks: list[Clock]) -> str | None:
    """Several clocks are no cause for doubt as long as they run alike."""
    rivals = [clock for clock in clocks if clock.per_second and np.diff(np.sort(clock.stamps)).all()]
    steps = [usual_step(np.diff(np.sort(clock.stamps))) / (clock.per_second or 1) for clock in rivals]
    if rivals and max(steps) > 1.5 * min(steps):
        names = " and ".join(shown(clock.name) for clock in rivals)
        raise InputError(f"{sheet.source}: the clocks {names} run at different speeds. Set data.time to the right one.")
    return clocks[0].name if clocks else None


def _within(group: Rows, places: Rows) -> Rows:
    return group[places.start : places.stop] if isinstance(places, range) else rows_at(group, places)
