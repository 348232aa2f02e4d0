"""The statistics of `data.windows.statistics`, as poolings."""

import math

from neat_core.integer.fixed import Fixed
from neat_core.signals.poolings import POOLINGS

FAR = 8  # times a channel's width, from zero


def _variance(squares: Fixed, mean: Fixed) -> Fixed:
    return squares - mean * mean


def _rms(squares: Fixed, mean: Fixed, level: Fixed) -> Fixed:
    """A root has 15 bits, of which a large offset would leave the signal none. There, its tangent is closer."""
    full_mean = mean + level
    if abs(level.offset) < FAR * level.reach:
        return (_variance(squares, mean) + full_mean * full_mean).sqrt()
    middle = level.offset + level.reach / 2
    return full_mean * math.copysign(1, middle) + _variance(squares, mean) * (0.5 / abs(middle))


# Evolved features have a `range` too, which is a logarithm.
STATISTICS = {
    "window mean": POOLINGS["mean"],
    "window min": POOLINGS["minimum"],
    "window max": POOLINGS["maximum"],
    "window range": POOLINGS["range"]._replace(result=lambda above, below, _: above + below),
    "window std": POOLINGS["spread"]._replace(result=lambda squares, mean, _: _variance(squares, mean).sqrt()),
    "window rms": POOLINGS["spread"]._replace(result=_rms),
}
