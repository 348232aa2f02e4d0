"""How a channel or a column becomes the int16 that a chip is given."""

from typing import NamedTuple

import numpy as np

from neat_core.integer.expressions import Whole
from neat_core.integer.fixed import Fixed, power_of_two_above
from neat_core.integer.functions import LARGEST, MISSING
from neat_core.signals.features import BLOCKS
from neat_core.signals.spans import Span

HEADROOM = 2  # beyond saturation, so that a chip can still tell that a sample is far too large


class Conversion(NamedTuple):
    """The chip takes `round((value − offset) × scale)`. The model tells apart the int16s from `low` to `high`."""

    offset: float = 0.0
    scale: float = 1.0
    low: int = MISSING
    high: int = LARGEST

    @classmethod
    def of(cls, span: Span) -> Conversion:
        """New subjects may go beyond the span by half its width on either side, before they saturate."""
        middle, width = (span.low + span.high) / 2, max(span.high - span.low, 1e-30)
        low, high = middle - width, middle + width
        if span.is_int16:
            return cls(low=int(max(np.floor(low), MISSING)), high=int(min(np.ceil(high), LARGEST)))
        # A power of two and, where that costs little, no offset: then every language converts alike.
        has_offset = abs(middle) > width
        scale = 1 / power_of_two_above((width if has_offset else max(-low, high)) * HEADROOM / LARGEST)
        offset = round(middle * scale) / scale if has_offset else 0.0
        return cls(offset, scale, round((low - offset) * scale), round((high - offset) * scale))

    @property
    def is_identity(self) -> bool:
        return self.offset == 0 and self.scale == 1

    @property
    def fineness(self) -> int:
        """Steps to a count. They keep the fractions in the mean of a block, where a uint16 has the room."""
        return min(2 ** (16 - (self.high - self.low).bit_length()), BLOCKS[-1])

    def value_of(self, sample: Whole) -> Fixed:
        return Fixed(sample, 1 / self.scale, self.offset)

    def cells(self, values: np.ndarray) -> np.ndarray:
        """Of a table, in which the least int16 marks a gap."""
        return np.nan_to_num(self.saturated(values).clip(-LARGEST), nan=MISSING).astype(np.int16)

    def samples(self, values: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """Of recordings that begin at `firsts`. A gap repeats the sample before it, or else is the span's middle."""
        samples = self.saturated(values)
        if np.isnan(samples).any():
            firsts = firsts[firsts < len(samples)]
            samples[firsts] = np.nan_to_num(samples[firsts], nan=self.middle)
            samples = samples[np.maximum.accumulate(np.where(np.isnan(samples), 0, np.arange(len(samples))))]
        return samples.astype(np.int16)

    @property
    def middle(self) -> int:
        return (self.low + self.high) // 2

    def saturated(self, values: np.ndarray) -> np.ndarray:
        """Whole, but with gaps still NaN."""
        with np.errstate(over="ignore"):
            return np.rint((values.astype(np.float64) - self.offset) * self.scale).clip(MISSING, LARGEST)
