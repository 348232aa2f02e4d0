"""Settling the units of clocks, and the one rate to which all recordings are brought."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from neat_core.data.reading import NO_CLOCK, Recipe, Timing
from neat_core.data.tracks import Timed
from neat_core.errors import InputError
from neat_core.names import shown
from neat_core.signals.stretches import Stretch
from neat_core.signals.units import PER_SECOND

_LONGEST_STEP_IN_SECONDS = 0.11  # nobody counts in milliseconds and steps by less
_ONE_UNIT = 30  # clocks whose steps differ by a larger factor are probably in different units


def with_units(sources: Sequence[Timed], timing: Timing, known: Recipe | None) -> list[Timed]:
    """Each source gets its `per_second` if any does. What a `known` model was trained on is a last resort."""
    if timing.is_format_1:
        return list(sources)
    sources = [source._replace(per_second=_own_unit(source, timing)) for source in sources]
    rates = [source.per_second / source.step for source in sources if source.per_second and not isnan(source.step)]
    sampling = known.sampling if known else None
    expected = timing.rate or (sampling.rate if sampling and sampling.is_per_second else None)
    expected = expected or (float(np.median(rates)) if rates else None)
    if expected is None:
        _check_one_unit(sources)
        return sources
    return [source._replace(per_second=source.per_second or _unit_for(source, expected, known)) for source in sources]


def unknown_unit(source: Timed) -> InputError:
    if source.counts_samples:
        return InputError(f"{source.sheet.source} has no clock. Set data.rate to its samples a second.")
    rates = ", ".join(f"{unit} for {round(count / source.step, 3):,.12g} Hz" for unit, count in PER_SECOND.items())
    return InputError(
        f"{source.sheet.source}: the clock {shown(source.clock)} goes in steps of {source.step:.4g}, and nothing tells "
        f"its unit. Set data.time_unit: {rates}. If it is no clock, set data.time to {NO_CLOCK}."
    )


def lowest_rate(stretches: Sequence[Stretch]) -> float:
    """The usual rate of the slowest stretches. No faster one could be had from them."""
    slowest = min(stretches, key=lambda stretch: (1 + stretch.doubt) / stretch.step)
    alike = sorted((each for each in stretches if each.has_rate(1 / slowest.step)), key=lambda each: each.step)
    samples = np.cumsum([stretch.samples for stretch in alike])
    return nominal(1 / alike[samples.searchsorted(samples[-1] / 2)].step)


def nominal(rate: float) -> float:
    """50 for 50.003, so that the noise of a clock does not reach the model."""
    roundings = (float(f"{rate:.{digits}g}") for digits in range(2, 6))
    return next(rounded for rounded in roundings if abs(rounded - rate) <= 5e-4 * rate)


def _own_unit(source: Timed, timing: Timing) -> float | None:
    stated = source.sheet.rate or timing.rate
    if source.per_second or source.counts_samples:
        return source.per_second or stated
    if stated and (unit := _unit_giving(source, stated)):
        return unit
    return 1.0 if source.step < _LONGEST_STEP_IN_SECONDS else None


def _unit_giving(source: Timed, rate: float) -> float | None:
    return next((count for count in PER_SECOND.values() if abs(rate * source.step / count - 1) < 0.1), None)


def _unit_for(source: Timed, rate: float, known: Recipe | None) -> float:
    if source.counts_samples or isnan(source.step):
        return rate
    if unit := _unit_giving(source, rate):
        return unit
    if known and known.reading.time_unit and source.sheet.find(known.reading.time or "") == source.clock:
        return PER_SECOND[known.reading.time_unit]
    if abs(source.step - 1) < 1e-6:
        return rate  # it numbers the samples
    raise unknown_unit(source)


def _check_one_unit(sources: Sequence[Timed]) -> None:
    clocks = sorted((each for each in sources if not each.counts_samples and each.step > 0), key=lambda each: each.step)
    if clocks and clocks[-1].step > _ONE_UNIT * clocks[0].step:
        fine, coarse = (f"{each.step:.4g} in {each.sheet.source}" for each in (clocks[0], clocks[-1]))
        raise InputError(
            f"The clock goes in steps of {fine}, and of {coarse}. If the units differ, set data.rate to the samples "
            "a second; if the rates do, set data.time_unit."
        )
