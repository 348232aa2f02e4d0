"""The state-variable filter in whole numbers, with as many fraction bits as no input can make overflow."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from neat_core.integer.expressions import WIDE, Whole, in_order, variable
from neat_core.integer.fixed import ZERO, Fixed, as_fraction
from neat_core.signals.features import COEFFICIENT_BITS, Feature
from neat_core.signals.poolings import FILTERS, filter_step

MOST_FRACTION_BITS = 6


class Track(NamedTuple):
    """A source after its filter."""

    value: Fixed
    before: Fixed  # one sample earlier
    low: Fixed
    updates: dict[Whole, Whole]


class _Coefficient(NamedTuple):
    factor: int
    shift: int

    @property
    def value(self) -> float:
        return self.factor / 2**self.shift

    def __mul__(self, x: Fixed) -> Fixed:  # type: ignore[override]
        """In the unit of x, rounded down."""
        return replace(x, steps=x.steps * self.factor >> self.shift)


def filtered(x: Fixed, feature: Feature, size: int) -> Track:
    """x is a source less its origin."""
    earlier = variable(f"earlier {x.steps.key}", x.steps.low, x.steps.high)
    x_before = replace(x, steps=earlier)
    if feature.filter == "none":
        return Track(x, x_before, ZERO, {earlier: x.steps})
    fine, (low, band), (new_low, new_band) = _step(x, feature.coefficients, size)
    output = FILTERS[feature.filter].output
    updates = {low.steps: new_low.steps, band.steps: new_band.steps, earlier: x.steps}
    return Track(output(fine, new_low, new_band), output(x_before.in_unit(fine.unit), low, band), new_low, updates)


@lru_cache(1024)
def _step(x: Fixed, coefficients: tuple[float, float], size: int) -> tuple[Fixed, list[Fixed], list[Fixed]]:
    """x in the finest unit in which every intermediate fits an int32, and the state before and after it."""
    frequency, damping = (_Coefficient(*as_fraction(each, COEFFICIENT_BITS)) for each in coefficients)
    gains = _gains(frequency.value, damping.value, size)
    unit = x.unit / 2**MOST_FRACTION_BITS
    while True:
        fine = x.in_unit(unit)
        # The filter is linear but for its three roundings, each of which is one more input of less than a step.
        into_band = frequency.value * (fine.steps.reach + 2) + 1
        reaches = [math.ceil(by_low + into_band * by_band) + 1 for by_low, by_band in zip(*gains, strict=True)]
        cells = [
            variable(f"{name} of {fine.steps.key} {frequency} {damping}", -reach, reach)
            for name, reach in zip(("low", "band"), reaches, strict=True)
        ]
        low, band = (Fixed(cell, unit, room=WIDE) for cell in cells)  # so that an overflow shows, and costs no bits
        nexts = [each.steps for each in filter_step(fine, low, band, frequency, damping)]
        if not any(part.is_wide for part in in_order(nexts)):
            after = [Fixed(each.within(cell.low, cell.high), unit) for each, cell in zip(nexts, cells, strict=True)]
            return fine, [Fixed(cell, unit) for cell in cells], after
        unit *= 2


@lru_cache(4096)
def _gains(frequency: float, damping: float, size: int) -> list[tuple[float, float]]:
    """After a step of 1 in `low`, and in `band`: the sums of the magnitudes of both, over a window."""
    gains = []
    for low, band in (1.0, 0.0), (0.0, 1.0):
        lows = bands = 0.0
        for _ in range(size):
            lows += abs(low)
            bands += abs(band)
            low, band = filter_step(0.0, low, band, frequency, damping)
        gains.append((lows, bands))
    return gains
