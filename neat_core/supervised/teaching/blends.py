"""Made-up rows on the lines through pairs of real ones. Teachers can label as many as it takes not to overfit."""

from typing import NamedTuple, Self

import numpy as np

from neat_core.data.dataset import Features
from neat_core.data.encoding import Encoding
from neat_core.supervised.glitches import without_glitches
from neat_core.supervised.teaching.linear import whole_inputs

CHOICES = 1, 16, 256, 2048  # a row's partner is the nearest of so many others
AT_ONCE = 256
REACH = 0.5  # of the way to the partner. As many lie beyond their row, away from it, as new subjects will
BLUR = 0.6  # deviations, at most


class Blends(NamedTuple):
    """They name rows and not values, so that tables with different features can make the same blends."""

    origins: np.ndarray
    partners: np.ndarray
    shares: np.ndarray
    seed: int

    @classmethod
    def drawn(cls, features: Features, weights: np.ndarray, count: int, random: np.random.Generator) -> Self:
        """Each row is an origin as often as its weight asks."""
        marks = (np.arange(count) + 0.5) / count * weights.sum(dtype=np.float64)
        origins = random.permutation(weights.cumsum(dtype=np.float64).searchsorted(marks).clip(max=len(weights) - 1))
        points = whole_inputs(Encoding.fit(features, np.arange(len(features)), "robust"), features).astype(np.float64)
        parts = np.array_split(origins, max(count // AT_ONCE, len(CHOICES)))
        choices = np.resize(CHOICES, len(parts))
        partners = [_nearest(points, own, random.choice(origins, n)) for own, n in zip(parts, choices, strict=True)]
        shares = (2 * random.random(count, np.float32) - 1) * np.float32(REACH)
        order = random.permutation(count)
        return cls(origins[order], np.concatenate(partners)[order], shares, int(random.integers(2**63)))

    @np.errstate(over="ignore", invalid="ignore")
    def of(self, features: Features) -> Features:
        """A category or a gap cannot be mixed, so it is the partner's by chance."""
        random = np.random.default_rng(self.seed)
        values = np.empty((len(features.columns), len(self.origins)), features.values.dtype)
        for column, cells, blended in zip(features.columns, features.values, values, strict=True):
            own, other = cells[self.origins], cells[self.partners]
            blended[:] = own + (other - own) * self.shares
            chosen = np.flatnonzero(~np.isfinite(blended) | (column.categories is not None))
            is_other = random.random(len(chosen)) < self.shares[chosen]
            blended[chosen] = np.where(is_other, other[chosen], own[chosen])
        return Features(features.columns, values)


def blur(features: Features, random: np.random.Generator) -> None:
    """Some rows get next to no noise and others much, so that the student is exact as well as robust."""
    reaches = random.random(len(features), np.float32) * np.float32(BLUR * np.sqrt(12))
    for cells in features.numbers().values():
        deviation = np.float32(without_glitches(cells).std(dtype=np.float64))
        cells += (random.random(len(cells), np.float32) - np.float32(0.5)) * reaches * deviation


def _nearest(points: np.ndarray, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.unique(others)
    candidates = points[:, others]
    distances = np.square(candidates).sum(axis=0) - 2 * points[:, rows].T @ candidates
    distances[rows[:, None] == others] = np.inf
    return others[distances.argmin(axis=1)]
