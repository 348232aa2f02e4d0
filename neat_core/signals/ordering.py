"""Putting rows in the order of their clock, which may wrap, start afresh or run backwards."""

import numpy as np

Rows = range | np.ndarray
_COUNTER_PERIODS = (2.0**8, 2.0**10, 2.0**12, 2.0**16, 2.0**24, 2.0**31, 2.0**32)
_BURST = 64  # rows, over which stamps that come in bursts even out
_OVERTAKING = 16  # rows, within which a late stamp is overtaken
_SHUFFLED = 8  # rows are shuffled if their usual step is this many times that of the sorted rows


class Tangled(Exception):
    """The rows are shuffled and their stamps repeat, so no order can be told."""


def picked(values: np.ndarray, rows: Rows) -> np.ndarray:
    """Without a copy, for a range."""
    return values[rows.start : rows.stop] if isinstance(rows, range) else values[rows]


def rows_at(rows: Rows, places: np.ndarray) -> np.ndarray:
    return places + rows.start if isinstance(rows, range) else rows[places]


def usual_step(steps: np.ndarray) -> float:
    """The median size of those steps that move the clock, or NaN."""
    sizes = np.abs(steps[steps != 0])
    return float(np.median(sizes)) if len(sizes) else np.nan


def unwrapped(stamps: np.ndarray, day: float | None = None) -> np.ndarray:
    """The stamps without the overflows of a binary counter, or without the midnights of a time of `day`."""
    steps = np.diff(stamps)
    falls = np.flatnonzero(steps < 0)
    if not 0 < 16 * len(falls) <= len(steps):
        return stamps
    tick = usual_step(steps)
    period = day or next((period for period in _COUNTER_PERIODS if stamps.max() < period), 0)
    overshoots = steps[falls] + period
    wraps = falls[(overshoots > 0) & (overshoots < min(5 * tick, period / 16))]
    return stamps + period * wraps.searchsorted(np.arange(len(stamps))) if len(wraps) else stamps


def rises_on_the_whole(stamps: np.ndarray) -> bool:
    strides = np.diff(stamps[::_OVERTAKING])
    return len(strides) >= 10 and bool((strides > 0).all())


def without_overtaking(stamps: np.ndarray) -> np.ndarray:
    """Where jitter exceeds a step, the stamps are out of order and the rows are not: no sorting gives equal steps."""
    if 100 * np.count_nonzero(np.diff(stamps) < 0) < len(stamps) or not rises_on_the_whole(stamps):
        return stamps
    in_order = np.sort(stamps)
    steps = np.diff(in_order)
    is_even = np.mean(np.abs(steps / usual_step(steps) - 1) < 0.25) > 0.5
    return stamps if is_even else in_order


def ordered_runs(stamps: np.ndarray) -> list[Rows]:
    """The rows from each reset of the clock to the next, in the order of their stamps."""
    steps = np.diff(stamps)
    falls = np.count_nonzero(steps < 0)
    if not falls:
        return [range(len(stamps))]
    is_newest_first = falls > 3 * np.count_nonzero(steps > 0)
    rows = np.arange(len(stamps))[::-1] if is_newest_first else np.arange(len(stamps))
    return [run[np.argsort(stamps[run], kind="stable")] for run in np.split(rows, _resets(stamps[rows]))]


def _resets(stamps: np.ndarray) -> np.ndarray:
    """After a reset the clock passes times that it has passed before, so sorting would interleave two signals."""
    steps = np.diff(stamps)
    in_order = np.sort(stamps)
    sorted_steps = np.diff(in_order)
    tick = usual_step(steps)
    falls = np.flatnonzero(steps < -1.5 * tick) + 1
    if 5 * np.count_nonzero(steps < 0) > len(steps) and tick > _SHUFFLED * usual_step(sorted_steps):
        if 50 * np.count_nonzero(sorted_steps == 0) > len(steps):
            raise Tangled
        return falls[:0]
    if 5 * np.count_nonzero(steps < 0) > len(steps) and sorted_steps.all():
        return falls[:0]  # shuffled in short parts
    lags = [1, _BURST] if len(stamps) > 4 * _BURST * len(falls) > 0 else [1]
    return falls if any(_crowding(stamps, in_order, lag) > lag * len(falls) for lag in lags) else falls[:0]


def _crowding(stamps: np.ndarray, in_order: np.ndarray, lag: int) -> int:
    """How many more rows are unusually near to the row `lag` before, once they are sorted."""
    spans, sorted_spans = np.abs(stamps[lag:] - stamps[:-lag]), in_order[lag:] - in_order[:-lag]
    near = 0.65 * usual_step(spans)
    return int(np.count_nonzero(sorted_spans < near) - np.count_nonzero(spans < near))
