"""All the features of a model's windows, computed a sample at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from neat_core.integer.expressions import Whole
from neat_core.integer.features import AGE, FeatureSteps, channel_at, origin_of, sample_at
from neat_core.integer.functions import above
from neat_core.integer.running import Runner, in_numpy
from neat_core.integer.samples import Conversion

WINDOWS_AT_ONCE = 4096
RING_WORTH = 1024  # bytes of RAM that a ring must save where the stride is long. It takes more code and more work
_SHORT_STRIDE = 10


def expects_ring(size: int, stride: int) -> bool:
    """Whether a ring of the samples takes less RAM than a state for each open window, even with few features."""
    return stride < _SHORT_STRIDE and size > 2 * stride


class Stage(NamedTuple):
    """What runs whenever a window has another block of this size. What features share is there only once."""

    block: int
    sources: dict[Whole, Whole]  # as in FeatureSteps
    updates: dict[Whole, Whole]

    @classmethod
    def of(cls, features: Sequence[FeatureSteps], block: int) -> Self:
        own = [each for each in features if each.block == block]
        # Features that share a source or a filter follow one another, so that its value can stay in a register.
        own.sort(key=lambda each: [cell.name for cell in (*list(each.sources)[:1], *each.updates)])
        sources = {cell: value for each in own for cell, value in each.sources.items()}
        return cls(block, sources, {cell: value for each in own for cell, value in each.updates.items()})


@dataclass(frozen=True)
class WindowSteps:
    size: int
    stride: int
    channels: dict[int, Conversion]
    stages: list[Stage]  # for blocks of 1, 2, 4 and so on, each made of two of the stage before. Some may be empty
    results: list[Whole]

    @classmethod
    def of(cls, features: Sequence[FeatureSteps], size: int, stride: int) -> WindowSteps:
        levels = max(each.block for each in features).bit_length()
        stages = [Stage.of(features, 2**level) for level in range(levels)]
        channels = dict(sorted(pair for each in features for pair in each.channels.items()))
        return cls(size, stride, channels, stages, [each.value.steps for each in features])

    @property
    def sources(self) -> list[Whole]:
        return [source for stage in self.stages for source in stage.sources]

    @property
    def cells(self) -> list[Whole]:
        """A window's variables."""
        return [cell for stage in self.stages for cell in stage.updates]

    @property
    def overlap(self) -> int:
        """The most windows that are open at once."""
        return -(-self.size // self.stride)

    @property
    def window_bytes(self) -> int:
        """Of one open window's variables, origins and means."""
        sizes = [8 if cell.is_wide else 4 for cell in self.cells]
        shorts = len(self.sources) + len(self.channels) * (len(self.stages) - 1)
        alignment = max(sizes, default=4)
        return sum(-(-part // alignment) * alignment for part in (sum(sizes), 2 * shorts))

    @property
    def ring_length(self) -> int:
        """If not 0, the chip keeps so many samples, and works on only one window, catching up with them.

        That takes less memory than a state for every open window where channels are few or the stride is short.
        """
        length = self.size - self.stride + 1
        saved = (self.overlap - 1) * self.window_bytes - 2 * len(self.channels) * length
        worth = 0 if expects_ring(self.size, self.stride) else RING_WORTH
        return length if self.channels and self.overlap > 1 and saved > worth else 0

    def values(self, samples: Mapping[int, np.ndarray], starts: np.ndarray) -> np.ndarray:
        """int16 (results, windows). `samples` has the channels that are read, by their places."""
        results = Runner(self.results)
        values = np.empty((len(self.results), len(starts)), np.int16)
        for first in range(0, len(starts), WINDOWS_AT_ONCE):
            part = slice(first, first + WINDOWS_AT_ONCE)
            known = {sample_at(place).name: own[starts[part] + self.size - 1] for place, own in samples.items()}
            for stage in self.stages:
                known |= self._variables_after(stage, samples, starts[part]) if stage.sources else {}
            for row, result in zip(values, results(known), strict=True):
                row[part] = result
        return values

    def _variables_after(self, stage: Stage, samples: Mapping[int, np.ndarray], starts: np.ndarray) -> dict[str, Any]:
        sources, updates = Runner(list(stage.sources.values())), Runner(list(stage.updates.values()))
        names = {place: channel_at(place, own).name for place, own in self.channels.items()}
        known: dict[str, Any] = {cell.name: np.int64(0) for cell in stage.updates}
        for age in range(self.size // stage.block):
            known[AGE] = np.int64(age)
            rows = starts + age * stage.block + np.arange(stage.block)[:, None]
            known |= {names[place]: _mean(samples[place][rows], own) for place, own in self.channels.items()}
            known |= zip((source.name for source in stage.sources), sources(known), strict=True)
            if age == 0:
                known |= {origin_of(source).name: known[source.name] for source in stage.sources}
            known |= zip((cell.name for cell in stage.updates), updates(known), strict=True)
        return known


def _mean(block: np.ndarray, conversion: Conversion) -> np.ndarray:
    """Of int16 (block, windows), pair by pair and rounded down."""
    means = in_numpy(above)(block.astype(np.int64), conversion.low, conversion.high, conversion.fineness)
    while len(means) > 1:
        means = means[::2] + means[1::2] >> 1
    return means[0]
