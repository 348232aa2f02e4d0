"""The values that a column or a channel had in training, from which the integer arithmetic takes its scales."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from neat_core.signals.windows import window_statistics

WILD_SHARE = 50  # one in so many of a class's windows may lie outside a channel's span

Bound = Annotated[float, Field(ge=-1e300, le=1e300)]


@dataclass(frozen=True)
class Span:
    low: Bound
    high: Bound
    is_int16: bool = False  # every value was a whole number that fits

    def __post_init__(self) -> None:
        if self.low > self.high or (self.is_int16 and not -(2**15) <= self.low <= self.high < 2**15):
            raise ValueError("a span's numbers are out of order, or beyond an int16")


def span_of(known: np.ndarray) -> Span:
    """Of values without gaps."""
    return Span(_shortest(known.min()), _shortest(known.max()), _are_int16(known))


def channel_span(signal: np.ndarray, starts: np.ndarray, size: int, labels: np.ndarray) -> Span:
    """Of some windows."""
    lows, highs = window_statistics(signal, starts, size, ["min", "max"])
    seen = np.concatenate([lows, highs, signal[starts], signal[starts + size // 2]])
    return span_between(lows, highs, labels, np.isnan(lows).all() or _are_int16(seen[~np.isnan(seen)]))


def span_between(lows: np.ndarray, highs: np.ndarray, labels: np.ndarray, is_int16: bool) -> Span:
    """From each window's extremes. A few wild samples do not widen it, but a rare class does."""
    is_known = ~np.isnan(lows)
    if not is_known.any():
        return Span(0, 0, is_int16=True)
    classes = [is_known & (labels == label) for label in np.unique(labels[is_known])]
    low, high = -max(_usual_peak(-lows[own]) for own in classes), max(_usual_peak(highs[own]) for own in classes)
    if low == high:  # the channel moves only in those few windows
        low, high = lows[is_known].min(), highs[is_known].max()
    return Span(_shortest(low), _shortest(high), bool(is_int16))


def _usual_peak(peaks: np.ndarray) -> np.floating:
    return np.sort(peaks)[-1 - len(peaks) // WILD_SHARE]


def _are_int16(values: np.ndarray) -> bool:
    return bool(values.min() >= -(2**15) and values.max() < 2**15 and (values == np.rint(values)).all())


def _shortest(number: np.floating) -> float:
    """The shortest decimal that stands for it in its own type."""
    return float(str(number)) + 0.0
