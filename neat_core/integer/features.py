"""The features of a window as expressions: what to do for each block of its samples, and at its end."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

from neat_core.errors import InputError
from neat_core.integer.expressions import NARROW, WIDE, Whole, in_order, variable, whole
from neat_core.integer.filters import Track, filtered
from neat_core.integer.fixed import ZERO, Fixed, power_of_two_above
from neat_core.integer.functions import INT16, shortened
from neat_core.integer.samples import Conversion
from neat_core.integer.statistics import STATISTICS
from neat_core.signals.features import Channel, Feature, Source, terms_of
from neat_core.signals.poolings import FILTERS, POOLINGS, Sample
from neat_core.signals.spans import Span

MAX_SIZE = 2**14  # samples in a window. A sum of that many sources fits an int32
SOURCE_WIDTH = math.isqrt(NARROW)  # so the square of a difference of two fits too
AGE = "age"  # the variable that counts a window's blocks from 0


class FeatureSteps(NamedTuple):
    """Variables start a window at 0. For each source there is also an origin: its value at the window's start."""

    channels: dict[int, Conversion]  # by their places in a sample
    sources: dict[Whole, Whole]  # for each variable, its value from the channels' means
    updates: dict[Whole, Whole]  # for each variable of a window, its next value from those and the sources
    value: Fixed  # an int16, from the variables after the last block
    block: int = 1


def check_size(size: int) -> None:
    if size > MAX_SIZE:
        raise InputError(f"Integers work for windows of up to {MAX_SIZE:,} samples, and these have {size:,}.")


def sample_at(place: int) -> Whole:
    return variable(f"sample {place}", *INT16)


def channel_at(place: int, conversion: Conversion) -> Whole:
    """A block's mean of the samples after `functions.above`."""
    return variable(f"channel {place}", 0, (conversion.high - conversion.low) * conversion.fineness)


def origin_of(source: Whole) -> Whole:
    return variable(f"origin of {source.name}", source.low, source.high)


class FeatureBuilder:
    """A feature's formats depend on nothing but itself, so features agree on whatever they have in common."""

    def __init__(self, channels: Sequence[Channel], size: int) -> None:
        self._channels = tuple(channels)
        self._conversions = [Conversion.of(channel.span or Span(0, 0)) for channel in channels]
        self._size = size
        self._sources: dict[Source, Fixed] = {}

    def steps_of(self, feature: Feature) -> FeatureSteps:
        pooling, kind = (POOLINGS | STATISTICS)[feature.pooling], FILTERS[feature.filter]
        length = self._size // feature.block
        sources, tracks, levels = {}, [], []
        for source in feature.sources:
            if source not in self._sources:
                self._sources[source] = self._source(source)
            computed = self._sources[source]
            now = variable(f"source {computed.steps.key} in {feature.block}", 0, computed.steps.high)
            sources[now] = computed.steps
            levels.append(replace(computed, steps=origin_of(now)))
            tracks.append(filtered(Fixed(now - origin_of(now), computed.unit), feature, length))
        updates = {cell: value for track in tracks for cell, value in track.updates.items()}
        totals = []
        for term in pooling.terms(_sample(tracks[0], tracks[-1], length)):
            total, update = _total(term, pooling.is_extreme, length) if isinstance(term, Fixed) else (ZERO, whole(0))
            updates[total.steps] = update
            totals.append(total)
        room = max(total.room for total in totals)
        first, second = (replace(total, room=room) for total in totals)
        value = pooling.result(first, second, levels[0] if kind.keeps_level else ZERO).as_int16()
        value = replace(value, steps=shortened(value.steps))
        channels = {place: self._conversions[place] for place in sorted(feature.channels)}
        return FeatureSteps(channels, sources, _needed(updates, value.steps), value, feature.block)

    def _source(self, source: Source) -> Fixed:
        """From 0 to at most SOURCE_WIDTH steps, whose unit is a power of two."""
        parts = [self._channel(term.channel) * term.weight + term.shift for term in terms_of(source, self._channels)]
        if source.is_length:
            reaches = [max(abs(part.offset), abs(part.offset + part.reach)) for part in parts]
            unit = power_of_two_above(math.sqrt(math.fsum(reach * reach for reach in reaches)) / (SOURCE_WIDTH - 16))
            sides = [part.in_unit(unit).plain() for part in parts]
            return reduce(add, (side * side for side in sides)).sqrt()
        unit = power_of_two_above(math.fsum(part.reach for part in parts) / (SOURCE_WIDTH - 16))
        total = reduce(add, (part.in_unit(unit) for part in parts))
        return total.counted_from(total.steps.low)

    def _channel(self, place: int) -> Fixed:
        channel, conversion = self._channels[place], self._conversions[place]
        least = conversion.offset + conversion.low / conversion.scale
        unit = 1 / (conversion.scale * conversion.fineness)
        return Fixed(channel_at(place, conversion), unit, least - channel.center) * channel.gain


def _sample(own: Track, partner: Track, length: int) -> Sample:
    position = Fixed(variable(AGE, 0, length - 1) * 2 + (1 - length), 1 / length)
    return Sample(own.value, own.value - own.before, partner.value, partner.low, position)


def _total(term: Fixed, is_extreme: bool, length: int) -> tuple[Fixed, Whole]:
    """A maximum or a mean, and its next value. Only squares get 64 bits: other terms lose low bits instead."""
    term = term.plain()
    if is_extreme:
        peak = variable(f"peak of {term.steps.key}", 0, max(term.steps.high, 0))
        return replace(term, steps=peak), peak.maximum(term.steps)
    is_square = term.steps.operation == "multiply" and len(set(term.steps.operands)) == 1
    if not is_square:
        term = term.shifted_into(NARROW // (length + 1))
    bounds = min(term.steps.low, 0) * length, max(term.steps.high, 0) * length
    total = variable(f"sum of {term.steps.key}", *bounds)
    mean = Fixed(total, term.unit / length, room=WIDE if is_square else NARROW)
    return mean, (total + term.steps).within(*bounds)


def _needed(updates: dict[Whole, Whole], result: Whole) -> dict[Whole, Whole]:
    """Those that the result depends on."""
    read: set[Whole] = set()
    pending = [result]
    while pending:
        new = [part for part in in_order(pending) if part in updates and part not in read and not part.is_constant]
        read.update(new)
        pending = [updates[cell] for cell in new]
    return {cell: value for cell, value in updates.items() if cell in read}
