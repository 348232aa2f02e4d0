"""A feature is a small program on a window: a source made of channels, a filter and a pooling."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from neat_core.settings.schema import Section
from neat_core.signals.poolings import FILTERS, POOLINGS
from neat_core.signals.spans import Span

TERMS = 3  # the most channels in a source
BLOCKS = 1, 2, 4, 8
FEWEST_BLOCKS = 12  # in a window
WEIGHT_UNIT = 8
COEFFICIENT_UNIT = 4096
COEFFICIENT_BITS = 8  # significant ones in the integer arithmetic; more would leave a filter's state too few
LARGEST_SAMPLE = 1e5  # after a channel's scaling; squares of more could overflow

Coefficient = Annotated[int, Field(ge=0, le=2 * COEFFICIENT_UNIT)]


@dataclass(frozen=True)
class Channel:
    """Features see `(sample − center) × gain`. A gap repeats the sample before it, or at a window's start is 0."""

    name: str
    center: Annotated[float, Field(ge=-1e300, le=1e300)]
    gain: Annotated[float, Field(ge=1e-37, le=1e37)]
    span: Span | None = None


@dataclass(frozen=True)
class Source:
    """A weighted sum of scaled channels or, without weights, the length of the vector of their samples."""

    channels: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1, max_length=TERMS)]
    weights: tuple[Annotated[int, Field(ge=-WEIGHT_UNIT, le=WEIGHT_UNIT)], ...] = ()

    @property
    def is_length(self) -> bool:
        return not self.weights


@dataclass(frozen=True)
class Feature:
    """Equal features compute the same, so one is its own id. All its numbers are whole, in the units above."""

    pooling: str
    source: Source
    partner: Source | None = None
    filter: str = "none"
    frequency: Coefficient = 0
    damping: Coefficient = 0
    block: int = 1  # it sees the means of so many samples, and leaves out a last few that fill no block

    @property
    def sources(self) -> tuple[Source, ...]:
        return (self.source, self.partner) if self.partner else (self.source,)

    @property
    def channels(self) -> set[int]:
        return {channel for source in self.sources for channel in source.channels}

    @property
    def coefficients(self) -> tuple[float, float]:
        """The filter's frequency and damping."""
        return self.frequency / COEFFICIENT_UNIT, self.damping / COEFFICIENT_UNIT


@dataclass(frozen=True)
class Term:
    """A source is the sum of `weight × scaled sample`, or for a length the root of the sum of `(that + shift)²`."""

    channel: int
    weight: float
    shift: float = 0.0


class FeatureSet(Section):
    channels: tuple[Channel, ...]  # all that the features were offered, in the training table's order
    by_name: dict[str, Feature]

    @model_validator(mode="after")
    def _be_computable(self) -> Self:
        """The kernel checks no bounds."""
        if len({channel.name for channel in self.channels}) < len(self.channels):
            raise ValueError("a channel is listed twice")
        for feature in self.by_name.values():
            if feature.pooling not in POOLINGS or feature.filter not in FILTERS:
                raise ValueError("a feature has an unknown pooling or filter")
            if feature.block not in BLOCKS:
                raise ValueError(f"a feature's block is none of {BLOCKS}")
            if POOLINGS[feature.pooling].has_partner != (feature.partner is not None):
                raise ValueError("a feature's sources do not fit its pooling")
            if max(feature.channels) >= len(self.channels):
                raise ValueError("a feature reads a channel that is not listed")
            if any(len(source.weights) not in (0, len(source.channels)) for source in feature.sources):
                raise ValueError("a source needs one weight for each channel, or none")
            if feature.damping > most_damping(feature.frequency):
                raise ValueError("a feature's filter is unstable")
        return self

    @property
    def used_channels(self) -> list[int]:
        return sorted(set().union(*(feature.channels for feature in self.by_name.values())))

    @property
    def unused_names(self) -> list[str]:
        used = set(self.used_channels)
        return [channel.name for index, channel in enumerate(self.channels) if index not in used]

    def only(self, names: list[str]) -> FeatureSet:
        return self.model_copy(update={"by_name": {name: self.by_name[name] for name in names if name in self.by_name}})


def terms_of(source: Source, channels: tuple[Channel, ...]) -> list[Term]:
    if not source.is_length:
        return [Term(at, weight / WEIGHT_UNIT) for at, weight in zip(source.channels, source.weights, strict=True)]
    # A length is that of the samples as they were recorded, at the scale of the widest channel.
    gain = min(channels[at].gain for at in source.channels)
    shifts = (max(min(channels[at].center * gain, LARGEST_SAMPLE), -LARGEST_SAMPLE) for at in source.channels)
    return [Term(at, gain / channels[at].gain, shift) for at, shift in zip(source.channels, shifts, strict=True)]


def blocks_for(size: int) -> list[int]:
    """Those that evolution tries on such windows."""
    return [block for block in BLOCKS if block == 1 or size // block >= FEWEST_BLOCKS]


def most_damping(frequency: int) -> int:
    """The filter is stable while f² + 2fd < 4. This keeps a margin."""
    if frequency == 0:
        return 0
    return min((15 * COEFFICIENT_UNIT**2 // 4 - frequency**2) // (2 * frequency), 2 * COEFFICIENT_UNIT)
