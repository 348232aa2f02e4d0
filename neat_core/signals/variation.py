"""Random features, and mutations of features. Only exactly rounded operations are used."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt
from random import Random

from neat_core.signals.features import (
    COEFFICIENT_BITS,
    COEFFICIENT_UNIT,
    TERMS,
    WEIGHT_UNIT,
    Feature,
    Source,
    blocks_for,
    most_damping,
)
from neat_core.signals.poolings import POOLINGS

AXES = 3  # neighbouring channels tend to be the axes of one sensor
LENGTH_CHANCE, MIX_CHANCE = 0.12, 0.3
HIGHEST_FREQUENCY = 1.9
BLOCK_CHANCE = 0.15
_POPULARITY = [pooling.popularity for pooling in POOLINGS.values()]


class Variation:
    def __init__(self, channels: Sequence[int], size: int, random: Random, with_blocks: bool = False) -> None:
        """`channels` are those that a feature may read, and `size` is the window's."""
        self._channels = channels
        self._size = size
        self._random = random
        self._blocks = blocks_for(size) if with_blocks else []

    def random_feature(self, block: int | None = None) -> Feature:
        random = self._random
        block = block or (random.choice(self._blocks) if self._blocks else 1)
        length = self._size // block
        [pooling] = random.choices(list(POOLINGS), _POPULARITY)
        source = self._source()
        partner = Source((self._near(source.channels[0]),), (WEIGHT_UNIT,))
        if POOLINGS[pooling].has_partner and partner == source:
            return self.random_feature(block)
        if random.random() < 0.6:
            frequency = self._log_uniform(_lowest_frequency(length), HIGHEST_FREQUENCY)
        else:
            frequency = random.uniform(_lowest_frequency(length), HIGHEST_FREQUENCY)
        damping = self._log_uniform(min(max(4 / (frequency * length), 0.03), 1), 1.5)
        kind = random.choice(POOLINGS[pooling].filters)
        return self._tuned(Feature(pooling, source, partner, kind, block=block), frequency, damping)

    def mutated(self, parent: Feature) -> Feature:
        frequency, damping = parent.coefficients
        if self._blocks and self._random.random() < BLOCK_CHANCE:
            block = self._random.choice([2 * parent.block, 2 * parent.block, parent.block // 2])
            if block in self._blocks:
                return self._tuned(replace(parent, block=block), frequency * block / parent.block, damping)
        draw = self._random.random()
        if draw < 0.4 and parent.filter != "none":
            return self._tuned(parent, frequency * self._factor(min(damping, 1)), damping * self._factor(1))
        other = self.random_feature(parent.block)
        if draw < 0.6:
            child = replace(other, source=parent.source, partner=parent.partner or other.partner)
            if parent.filter == "none" or parent.filter not in POOLINGS[other.pooling].filters:
                return self._tuned(child, *other.coefficients)
            return self._tuned(replace(child, filter=parent.filter), frequency, damping)
        if draw < 0.8 or parent.source.is_length:
            return replace(parent, source=other.source)
        return replace(parent, source=self._remixed(parent.source))

    def thrifty(self, living: Sequence[Feature]) -> Feature:
        """A feature that costs a chip little beside these, since it is simpler than one or shares its parts."""
        random = self._random
        parent, other = random.choice(living), random.choice(living)
        draw = random.random()
        if draw < 0.15:
            return replace(parent, source=Source((random.choice(parent.source.channels),), (WEIGHT_UNIT,)))
        if draw < 0.25:
            return replace(parent, source=other.source)
        if draw < 0.5:  # coefficients of one bit need no product
            base = random.choice([parent, self.random_feature(parent.block)])
            frequency, damping = (each * random.uniform(1, 2) for each in base.coefficients)
            return self._tuned(base, frequency, damping, bits=1)
        pooling = random.choice(list(POOLINGS))
        kind = random.choice(POOLINGS[pooling].filters)
        tuning = parent.coefficients, parent.block
        alike = [source for each in living if (each.coefficients, each.block) == tuning for source in each.sources]
        source, partner = random.choice(parent.sources), random.choice([random.choice(alike), other.source])
        if (kind != "none" and parent.filter == "none") or (POOLINGS[pooling].has_partner and partner == source):
            return self.thrifty(living)
        return self._tuned(Feature(pooling, source, partner, kind, block=parent.block), *parent.coefficients)

    def _source(self) -> Source:
        draw = self._random.random()
        first = self._random.choice(self._channels)
        if draw < LENGTH_CHANCE and len(axes := self._axes_with(first)) > 1:
            return Source(tuple(axes))
        weights = {first: WEIGHT_UNIT}
        if draw > 1 - MIX_CHANCE:
            for _ in range(self._random.choice([1, 1, 2])):
                weights.setdefault(self._near(first), self._random.choice([-8, -4, 4, 8]))
        return _mix(weights)

    def _remixed(self, source: Source) -> Source:
        weights = dict(zip(source.channels, source.weights, strict=True))
        channel = self._random.choice(source.channels)
        if len(weights) < TERMS:
            channel = self._near(channel)
        weight = weights.get(channel, 0) + self._random.choice([-4, -2, 2, 4])
        weights[channel] = max(min(weight, WEIGHT_UNIT), -WEIGHT_UNIT)
        return _mix(weights) if any(weights.values()) else source

    def _near(self, channel: int) -> int:
        return self._random.choice(self._axes_with(channel) if self._random.random() < 0.5 else self._channels)

    def _axes_with(self, channel: int) -> list[int]:
        return [other for other in self._channels if other // AXES == channel // AXES]

    def _tuned(self, feature: Feature, frequency: float, damping: float, bits: int = COEFFICIENT_BITS) -> Feature:
        """With this filter or the nearest that is allowed, and without what its kind does not use."""
        partner = feature.partner if POOLINGS[feature.pooling].has_partner else None
        if feature.filter == "none":
            return Feature(feature.pooling, feature.source, partner, block=feature.block)
        length = self._size // feature.block
        frequency = min(max(frequency, 0.7 * _lowest_frequency(length)), HIGHEST_FREQUENCY)
        # A band narrower than the window can resolve would only ring.
        least_damping = max(3 / (frequency * length), 0.01) if feature.filter == "band" else 1
        whole_frequency = _leading(max(round(frequency * COEFFICIENT_UNIT), 1), bits)
        whole_damping = round(max(damping, least_damping) * COEFFICIENT_UNIT)
        whole_damping = _leading(min(whole_damping, most_damping(whole_frequency)), bits)
        return replace(feature, partner=partner, frequency=whole_frequency, damping=whole_damping)

    def _factor(self, spread: float) -> float:
        step = 1 + spread * self._random.random() * self._random.uniform(0.5, 1.5)
        return step if self._random.random() < 0.5 else 1 / step

    def _log_uniform(self, low: float, high: float) -> float:
        """Halving the range at its geometric middle needs only square roots."""
        for _ in range(8):
            middle = sqrt(low * high)
            low, high = (low, middle) if self._random.random() < 0.5 else (middle, high)
        return low


def _lowest_frequency(length: int) -> float:
    """A cycle a window."""
    return min(6 / length, 1)


def _leading(number: int, bits: int) -> int:
    """With only so many significant bits, so that a chip has the very same filter."""
    dropped = max(number.bit_length() - bits, 0)
    return number >> dropped << dropped


def _mix(weights: dict[int, int]) -> Source:
    channels = tuple(sorted(channel for channel, weight in weights.items() if weight))
    if len(channels) == 1:
        return Source(channels, (WEIGHT_UNIT,))
    return Source(channels, tuple(weights[channel] for channel in channels))
