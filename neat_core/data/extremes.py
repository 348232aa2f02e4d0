"""Each channel's least and greatest sample in each window. They show a dead sensor or another unit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neat_core.signals.windows import window_statistics


class Extremes(NamedTuple):
    """In a table without windows, a cell is both."""

    names: tuple[str, ...]
    lows: np.ndarray  # (names, rows), with NaN where a window has only gaps
    highs: np.ndarray

    @classmethod
    def of_windows(cls, channels: Mapping[str, np.ndarray], starts: np.ndarray, size: int) -> Extremes:
        pairs = [window_statistics(samples, starts, size, ["min", "max"]) for samples in channels.values()]
        lows, highs = np.reshape(pairs, (len(channels), 2, len(starts))).swapaxes(0, 1)
        return cls(tuple(channels), lows, highs)

    @classmethod
    def joined(cls, parts: Sequence[Extremes]) -> Extremes:
        return cls(parts[0].names, np.hstack([part.lows for part in parts]), np.hstack([part.highs for part in parts]))

    def take(self, rows: np.ndarray | slice) -> Extremes:
        lows = self.lows[:, rows]
        return Extremes(self.names, lows, lows if self.highs is self.lows else self.highs[:, rows])
