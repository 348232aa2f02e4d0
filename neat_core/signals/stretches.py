"""Finding the stretches in which a sensor sampled steadily, whatever its stamps suffered on the way."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from neat_core.signals.drift import NO_DRIFT, Drift, drift_of
from neat_core.signals.ordering import Rows, ordered_runs, picked, usual_step, without_overtaking

Break = Literal["hole", "reset", "rate change"]
MOST_MISSING = 3  # samples in a row; more are a hole
SAME_RATE = 0.02  # two devices that are set to one rate may differ by this share
NONE_MISSING = np.empty(0, np.int64)
_UNEVEN_HOLE = 20  # usual steps, for a clock so uneven that its long steps mean nothing
_LARGEST_BURST = 64
_LONGEST_PAUSE = 0.6  # seconds between bursts
_CATCHING_UP = 16  # stamps, within which a late clock is back on time
_FEW_STAMPS = 32


class Stretch(NamedTuple):
    """Rows that are samples at equal steps. A few samples between them may be missing."""

    rows: Rows  # in the order of time
    start: float
    step: float  # NaN if nothing tells it
    missing: np.ndarray = NONE_MISSING  # for each missing sample, the place in `rows` of the one after it
    doubt: float = 0.0  # how far off `step` may be, as a share
    after: Break | None = None
    drift: Drift = NO_DRIFT

    @property
    def samples(self) -> int:
        return len(self.rows) + len(self.missing)

    @property
    def end(self) -> float:
        return self.start + (self.samples - 1) * self.step

    def times(self, places: np.ndarray | float) -> np.ndarray:
        """Unlike `start` and `end`, these follow the drift."""
        return self.start + self.drift.steps_until(places) * self.step

    def places(self, times: np.ndarray | float) -> np.ndarray:
        return self.drift.places_after((times - self.start) / self.step)

    def has_rate(self, rate: float) -> bool:
        return not abs(rate * self.step - 1) > SAME_RATE + self.doubt  # so an unknown step fits any rate


def stretches_of(stamps: np.ndarray, per_second: float | None = None) -> list[Stretch]:
    """Every row is in one stretch. Raises Tangled."""
    steps = np.diff(stamps)
    if not len(steps):
        return [Stretch(range(len(stamps)), stamps.sum(), np.nan)]
    least, most = steps.min(), steps.max()
    if least > 0 and most < 1.001 * least:  # a clean clock is worth a short cut
        start, step = stamps[0], (stamps[-1] - stamps[0]) / len(steps)
        can_drift = (most - least) * len(steps) > step
        drift = drift_of(stamps, np.arange(len(stamps)), start, step) if can_drift else NO_DRIFT
        return [Stretch(range(len(stamps)), start, step, drift=drift)]
    if least > most / 2:  # and so is one that only jitters
        stretch = _fitted(range(len(stamps)), stamps, np.arange(len(stamps)))
        if stretch.doubt * len(steps) < 1:
            return [stretch]
    # Bursts further apart than this are short recordings. Whole numbers of an unknown unit are taken for ms here.
    pause = _LONGEST_PAUSE * (per_second or (1 if (stamps[:100] % 1).any() else 1000))
    stamps = without_overtaking(stamps)
    found: list[Stretch] = []
    for rows in ordered_runs(stamps):
        found += _steady(picked(stamps, rows), rows, "reset" if found else None, pause)
    return found


def counted_stretches(rows: range, lost: np.ndarray) -> Iterator[Stretch]:
    """For rows without a clock, in which time is counted in samples. `lost` has the row after each one that is gone."""
    if not len(lost):
        yield Stretch(rows, 0.0, 1.0)
        return
    lost = lost[(lost > rows.start) & (lost < rows.stop)] - rows.start
    places, counts = np.unique(lost, return_counts=True)
    for low, high in pairwise([0, *places[counts > MOST_MISSING], len(rows)]):
        before, until = lost.searchsorted([low + 1, high])
        yield Stretch(rows[low:high], float(low + before), 1.0, lost[before:until] - low, after="hole" if low else None)


def _fitted(rows: Rows, times: np.ndarray, places: np.ndarray) -> Stretch:
    """The line through the centres of both halves of some samples, which jitter hardly moves."""
    half = len(times) // 2
    if not half:
        return Stretch(rows, times[0], np.nan)
    since = times - times[0]
    step = (since[half:].mean() - since[:half].mean()) / (places[half:].mean() - places[:half].mean())
    strays = since - places * step
    start, spread = times[0] + strays.mean(), np.ptp(strays)
    drift = drift_of(times, places, start, step) if spread > step else NO_DRIFT
    return Stretch(rows, start, step, doubt=2 * spread / since[-1], drift=drift)


def _steady(times: np.ndarray, rows: Rows, after: Break | None, pause: float) -> Iterator[Stretch]:
    if times[0] == times[-1]:
        yield Stretch(rows, times[0], np.nan, after=after)
        return
    packets = _Packets(times, pause)
    change = packets.change_of_rate()
    cuts = change if len(change) else packets.holes()
    if not len(cuts):
        yield packets.stretch(rows)._replace(after=after)
        return
    for low, high in pairwise([0, *cuts, len(times)]):
        if times[high - 1] - times[low] < _FEW_STAMPS * packets.tick and high - low < _FEW_STAMPS * packets.size:
            yield Stretch(rows[low:high], times[low], packets.step, doubt=packets.doubt, after=after)
        else:
            yield from _steady(times[low:high], rows[low:high], after, pause)
        after = "rate change" if len(change) else "hole"


class _Packets:
    """Sorted stamps as packets: rows that share a stamp, or that arrived in one burst. Most hold one row."""

    def __init__(self, times: np.ndarray, pause: float) -> None:
        self.firsts = _packet_starts(times, pause)
        self.times = times[self.firsts]
        self.gaps = np.diff(self.times)
        self.counts = np.diff(self.firsts)
        self.tick = float(np.median(self.gaps))
        self.size = float(np.median(self.counts))
        # Lost samples only lengthen gaps, so the short ones measure the jitter.
        jitter = self.tick - float(np.quantile(self.gaps, 0.02))
        is_uneven = np.mean(self.gaps < 0.45 * self.tick) > 0.15
        self.leeway = _UNEVEN_HOLE * self.tick if is_uneven else max(0.5 * self.tick, 1.5 * jitter)
        is_usual = self.gaps <= self.tick + self.leeway
        is_usual[0] &= self.size == 1 or is_usual.sum() == 1  # a coarse clock was started between two ticks
        if (is_usual & ~self._is_short).any():
            is_usual &= ~self._is_short
        self.step = float(self.gaps[is_usual].sum() / self.counts[is_usual].sum())
        self.doubt = 2 * jitter / self.gaps[is_usual].sum()

    @cached_property
    def missing(self) -> np.ndarray:
        """How many samples each gap lacks."""
        excess = self.gaps - np.maximum(self.counts, self.size) * self.step
        long = np.flatnonzero(excess > self.leeway)
        missing = np.zeros(len(excess), np.int64)
        if len(long) >= 10 and np.ptp(self._lateness(self.firsts)) < 2 * self.tick:
            return missing  # rounded stamps, such as whole milliseconds at 750 Hz
        lateness = np.cumsum(excess)
        later = np.minimum(long[:, None] + np.arange(_CATCHING_UP), len(excess) - 1)
        lasting = lateness[later].min(axis=1) - lateness[long] + excess[long]
        missing[long] = np.where(lasting > self.tick / 2, np.rint(np.minimum(lasting / self.step, 2**31)), 0)
        return missing

    @cached_property
    def _is_short(self) -> np.ndarray:
        """Which packets lack rows. A loss only shortens packets, so the long ones measure how much they vary."""
        leeway = MOST_MISSING + 2 * (self.counts.max() - self.size)
        return self.size * np.minimum(self.gaps / self.tick, 1) - self.counts > leeway

    def holes(self) -> np.ndarray:
        """The rows after holes. Nothing tells where in a short packet its hole lies, so that packet stands alone."""
        is_hole = self.missing > MOST_MISSING
        is_beside_hole = is_hole | np.append(True, is_hole[:-1])
        short = np.flatnonzero(self._is_short & ~is_beside_hole)
        is_hole[short - 1] = is_hole[short] = True
        return self.firsts[1:][is_hole]

    def change_of_rate(self) -> np.ndarray:
        """The row, if any, where short gaps give way to long ones or the reverse."""
        bend = int(np.abs(self._lateness(self.firsts)).argmax())
        if _FEW_STAMPS <= bend <= len(self.gaps) - _FEW_STAMPS:
            near = slice(bend - _FEW_STAMPS, bend + _FEW_STAMPS)
            sides = (self.gaps[near] / self.counts[near]).reshape(2, -1)
            low, high = np.quantile(sides, [0.1, 0.9], axis=1)
            if low.max() > (1 + SAME_RATE) * high.min():
                return self.firsts[bend : bend + 1]
        return self.firsts[:0]

    def stretch(self, rows: Rows) -> Stretch:
        places = self.firsts + np.cumsum(np.append(0, self.missing))
        whole = slice(1 if self.size > 1 else 0, None)
        fitted = _fitted(rows, self.times[whole], places[whole])
        return fitted._replace(missing=np.repeat(self.firsts[1:], self.missing))

    def _lateness(self, places: np.ndarray) -> np.ndarray:
        since = self.times - self.times[0]
        return since - places * (since[-1] / places[-1])


def _packet_starts(times: np.ndarray, longest_pause: float) -> np.ndarray:
    steps = np.diff(times, prepend=-np.inf)
    pauses = np.flatnonzero(steps > (MOST_MISSING + 1.5) * usual_step(steps[1:]))
    sizes = np.diff(pauses, append=len(times))
    is_in_bursts = len(pauses) >= 8 and sizes.max() <= _LARGEST_BURST and np.quantile(sizes, 0.2) > 1
    if is_in_bursts:
        length = np.median(times[pauses + sizes - 1] - times[pauses])
        if 3 * length < np.median(steps[pauses[1:]]) < longest_pause:
            return pauses
    return np.flatnonzero(steps > 0)
