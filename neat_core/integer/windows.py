"""All the features of a model's windows, computed a sample at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neat_core.integer.expressions import Whole
from neat_core.integer.features import AGE, FeatureSteps, channel_at, origin_of, sample_at
from neat_core.integer.functions import above
from neat_core.integer.running import Runner, in_numpy
from neat_core.integer.samples import Conversion

WINDOWS_AT_ONCE = 4096


@dataclass(frozen=True)
class WindowSteps:
    size: int
    stride: int
    channels: dict[int, Conversion]
    sources: dict[Whole, Whole]  # as in FeatureSteps, with each that features share only once
    updates: dict[Whole, Whole]
    results: list[Whole]

    @classmethod
    def of(cls, features: Sequence[FeatureSteps], size: int, stride: int) -> "WindowSteps":
        # Features that share a source or a filter follow one another, so that its value can stay in a register.
        ordered = sorted(features, key=lambda each: [cell.name for cell in (*list(each.sources)[:1], *each.updates)])
        sources = {cell: value for each in ordered for cell, value in each.sources.items()}
        updates = {cell: value for each in ordered for cell, value in each.updates.items()}
        channels = dict(sorted(pair for each in features for pair in each.channels.items()))
        return cls(size, stride, channels, sources, updates, [each.value.steps for each in features])

    @property
    def overlap(self) -> int:
        """The most windows that are open at once."""
        return -(-self.size // self.stride)

    @property
    def window_bytes(self) -> int:
        """Of one open window's variables and origins."""
        sizes = [8 if cell.is_wide else 4 for cell in self.updates]
        alignment = max(sizes, default=4)
        return sum(-(-part // alignment) * alignment for part in (sum(sizes), 2 * len(self.sources)))

    @property
    def ring_length(self) -> int:
        """If not 0, the chip keeps so many samples' sources, and works on only one window, catching up with them.

        That takes less memory than a state for every open window where the stride is very short.
        """
        length = self.size - self.stride + 1
        return length if 0 < 2 * len(self.sources) * length < (self.overlap - 1) * self.window_bytes else 0

    def values(self, samples: Mapping[int, np.ndarray], starts: np.ndarray) -> np.ndarray:
        """int16 (results, windows). `samples` has the channels that are read, by their places."""
        sources, updates = Runner(list(self.sources.values())), Runner(list(self.updates.values()))
        results = Runner(self.results)
        names = {place: channel_at(place, own).name for place, own in self.channels.items()}
        values = np.empty((len(self.results), len(starts)), np.int16)
        for first in range(0, len(starts), WINDOWS_AT_ONCE):
            part = slice(first, first + WINDOWS_AT_ONCE)
            known: dict[str, Any] = {cell.name: np.int64(0) for cell in self.updates}
            for age in range(self.size):
                known[AGE] = np.int64(age)
                rows = starts[part] + age
                for place, own in self.channels.items():
                    known[names[place]] = in_numpy(above)(samples[place][rows].astype(np.int64), own.low, own.high)
                known |= zip((source.name for source in self.sources), sources(known), strict=True)
                if age == 0:
                    known |= {origin_of(source).name: known[source.name] for source in self.sources}
                known |= zip((cell.name for cell in self.updates), updates(known), strict=True)
            last = starts[part] + self.size - 1
            known |= {sample_at(place).name: own[last] for place, own in samples.items()}
            for row, result in zip(values, results(known), strict=True):
                row[part] = result
        return values
