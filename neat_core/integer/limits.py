"""A model's novelty checks on int16 samples: a table of limits for sums over the channels' extremes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neat_core.integer.expressions import Whole, variable
from neat_core.integer.functions import INT16, LARGEST, MISSING, magnitude
from neat_core.integer.running import Runner, in_numpy
from neat_core.integer.samples import Conversion
from neat_core.model.novelty import Check, Novelty

MOST_TERMS = 2**11  # so many figures of 16 bits fit `magnitude`
_MOST_SUM = 2**27 - 1
_PIVOT = 2**12  # a ratio's limit is the difference between two magnitudes around this sum

_LOW, _HIGH = variable("low", *INT16), variable("high", *INT16)
FIGURES: dict[str, Whole] = {"level": _LOW + _HIGH >> 1, "range": _HIGH - _LOW, "size": (-_LOW).maximum(_HIGH)}


class Term(NamedTuple):
    channel: int  # among those that are read
    shift: int  # to the unit of the coarsest in the sum


class Limit(NamedTuple):
    """On a sum of levels itself, and else on the sum's magnitude, less that of the sum `over`."""

    figure: str
    terms: tuple[Term, ...]
    over: tuple[Term, ...]
    low: int
    high: int


@dataclass(frozen=True)
class Limits:
    checks: list[Limit]
    most_gaps: int | None  # None for windows, whose samples have no gaps

    @classmethod
    def of(cls, novelty: Novelty, read: Mapping[str, Conversion], has_gaps: bool) -> Limits:
        checks = [_limit(check, novelty.margin, read) for check in novelty.checks if _is_kept(check, read)]
        return cls(checks, novelty.most_gaps if has_gaps else None)

    @property
    def figures(self) -> list[str]:
        return [name for name in FIGURES if any(check.figure == name for check in self.checks)]

    def are_exceeded(self, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
        """For each row. Both are int16 (channels, rows)."""
        extremes = {"low": lows.astype(np.int64), "high": highs.astype(np.int64)}
        figures = dict(zip(FIGURES, Runner(list(FIGURES.values()))(extremes), strict=True))
        is_gap = np.zeros(lows.shape, bool) if self.most_gaps is None else lows == MISSING
        exceeded = is_gap.sum(axis=0) > (self.most_gaps or 0)
        for check in self.checks:
            value, under = (_sum(figures[check.figure], terms) for terms in (check.terms, check.over))
            is_judged = ~is_gap[[term.channel for term in check.terms + check.over]].any(axis=0)
            if check.over:
                is_judged &= (value > 0) | (under > 0)
            if check.figure != "level":
                value = in_numpy(magnitude)(value) - in_numpy(magnitude)(under)
            exceeded |= is_judged & ((value < check.low) | (value > check.high))
        return exceeded


def _sum(figures: np.ndarray, terms: Sequence[Term]) -> np.ndarray:
    return sum((figures[term.channel] >> term.shift for term in terms), np.zeros(figures.shape[1], np.int64))


def _is_kept(check: Check, read: Mapping[str, Conversion]) -> bool:
    """A channel that needs an offset is far from zero, so its level says all that its size would."""
    has_offset = any(read[name].offset for name in check.columns)
    return len(check.columns + check.over) < MOST_TERMS and not (check.figure == "size" and has_offset)


def _limit(check: Check, margin: float, read: Mapping[str, Conversion]) -> Limit:
    terms, scale = _terms(check.columns, read)
    over, scale_under = _terms(check.over, read)
    lowest, highest = check.limits(margin)
    if check.figure == "level":
        offset, reach = sum(read[name].offset for name in check.columns), len(terms) * LARGEST
        low, high = (min(max((limit - offset) * scale, -reach - 1), reach) for limit in (lowest, highest))
        return Limit("level", terms, (), math.floor(low), math.ceil(high))
    if check.over:
        low, high = (_magnitude(each * scale / scale_under * _PIVOT) - _magnitude(_PIVOT) for each in (lowest, highest))
        return Limit(check.figure, terms, over, low if lowest > 0 else -LARGEST, high)
    return Limit(check.figure, terms, (), _magnitude(lowest * scale), _magnitude(highest * scale))


def _terms(names: Sequence[str], read: Mapping[str, Conversion]) -> tuple[tuple[Term, ...], float]:
    """And the scale of their sum."""
    places, scale = list(read), min((read[name].scale for name in names), default=1)
    shifts = [min(math.frexp(read[name].scale / scale)[1] - 1, 16) for name in names]
    return tuple(map(Term, map(places.index, names), shifts, strict=True)), scale


def _magnitude(total: float) -> int:
    """Rounded up, so that a stuck sensor stays below any limit above zero."""
    return int(in_numpy(magnitude)(np.int64(math.ceil(min(max(total, 0), _MOST_SUM)))))
