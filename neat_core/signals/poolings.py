"""Each kind of filter and pooling, declared once. The kernel and each export derive their own form from these.

A feature follows one or two sources through a window, a sample at a time. It keeps two numbers for each filter and two
totals, and only multiplies, adds and compares, but for the root in a length. At the end it may take logarithms.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

FLOOR = 2**-9  # in deviations of a channel. It keeps the logarithm of a still window finite


def filter_step(x: Any, low: Any, band: Any, frequency: Any, damping: Any) -> tuple[Any, Any]:
    """The next `low` and `band` of a state-variable filter (Chamberlin, 1980), which is exact enough in integers."""
    low = low + frequency * band
    return low, band + frequency * (x - low - damping * band)


class Filter(NamedTuple):
    output: Callable[[Any, Any, Any], Any]  # from x, low and band
    keeps_level: bool


FILTERS = {
    "none": Filter(lambda x, low, band: x, keeps_level=True),
    "low": Filter(lambda x, low, band: low, keeps_level=True),
    "band": Filter(lambda x, low, band: band, keeps_level=False),
    "high": Filter(lambda x, low, band: x - low, keeps_level=False),
}


class Sample(NamedTuple):
    """What a pooling sees. A source is measured from its first sample in the window, and then filtered."""

    value: Any
    change: Any  # since the sample before
    partner: Any  # the second source, through the same filter
    delayed_partner: Any  # its `low`, which is a quarter of a cycle behind its `band`
    position: Any  # from -1 at the window's start to 1 at its end


class Pooling(NamedTuple):
    words: str
    popularity: float  # among random features
    filters: tuple[str, ...]  # those after which it makes sense
    terms: Callable[[Sample], tuple[Any, Any]]
    result: Callable[[Any, Any, Any], Any]  # from the two terms' totals, and the level that the filter lets through
    is_extreme: bool = False  # the totals are maxima, and not means
    has_partner: bool = False


def _log(total: Any) -> Any:
    return (total + FLOOR).log()


def _log_of_root(total: Any) -> Any:
    return (total.maximum(0) + FLOOR * FLOOR).log() * 0.5


def _log_ratio(first: Any, second: Any, _level: Any) -> Any:
    return _log(first) - _log(second)


def _square(x: Any) -> Any:
    return x * x


def _sum_and_difference(one: Any, other: Any) -> tuple[Any, Any]:
    return abs(one + other), abs(one - other)


_RAW, _SLOW, _WAVES = ("none",), ("none", "low"), ("band", "high")

# Model files name these, so a meaning never changes.
POOLINGS = {
    "mean": Pooling("mean of", 1.5, _RAW, lambda s: (s.value, 0), lambda a, b, level: a + level),
    "maximum": Pooling("maximum of", 1, _SLOW, lambda s: (s.value, 0), lambda a, b, level: a + level, is_extreme=True),
    "minimum": Pooling("minimum of", 1, _SLOW, lambda s: (-s.value, 0), lambda a, b, level: level - a, is_extreme=True),
    "range": Pooling(
        "range of", 0.7, _SLOW + _WAVES, lambda s: (s.value, -s.value), lambda a, b, _: _log(a + b), is_extreme=True
    ),
    "spread": Pooling(
        "spread of", 1, _SLOW, lambda s: (_square(s.value), s.value), lambda a, b, _: _log_of_root(a - b * b)
    ),
    "energy": Pooling("energy of", 4, _WAVES, lambda s: (abs(s.value), 0), lambda a, b, _: _log(a)),
    "roughness": Pooling("roughness of", 1, _SLOW, lambda s: (abs(s.change), 0), lambda a, b, _: _log(a)),
    "pitch": Pooling("mean frequency of", 1, _WAVES, lambda s: (abs(s.change), abs(s.value)), _log_ratio),
    "peakedness": Pooling(
        "peakedness of",
        0.5,
        _WAVES,
        lambda s: (_square(s.value), abs(s.value)),
        lambda a, b, _: _log_of_root(a) - _log(b),
    ),
    "skew": Pooling(
        "skew of",
        1,
        _WAVES,
        lambda s: (_square(s.value.maximum(0)), _square(s.value.minimum(0))),
        lambda a, b, _: _log_of_root(a) - _log_of_root(b),
    ),
    "trend": Pooling("trend of", 0.5, _RAW, lambda s: (s.value * s.position, 0), lambda a, b, _: a),
    "swell": Pooling(
        "growth in energy of",
        0.3,
        _WAVES,
        lambda s: (abs(s.value) * (s.position + 1), abs(s.value) * (1 - s.position)),
        _log_ratio,
    ),
    "correlation": Pooling(
        "correlation of", 2, _WAVES, lambda s: _sum_and_difference(s.value, s.partner), _log_ratio, has_partner=True
    ),
    "phase": Pooling(
        "phase of",
        1,
        ("band",),
        lambda s: _sum_and_difference(s.value, s.delayed_partner),
        _log_ratio,
        has_partner=True,
    ),
}
FILTER_NAMES, POOLING_NAMES = tuple(FILTERS), tuple(POOLINGS)
