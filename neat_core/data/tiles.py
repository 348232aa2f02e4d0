"""Encoded rows in the layout that the kernels read: tiles of 64 rows, input by input."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.encoding import Encoding, shortest, stored_like
from neat_core.network.loss import TARGET_KINDS
from neat_core.network.scoring import Rows
from neat_core.simd.lanes import WIDTH, aligned_zeros


class TargetScale(NamedTuple):
    """A regression target is `center + spread × output`. Both are empty for classes."""

    centers: tuple[float, ...] = ()
    spreads: tuple[float, ...] = ()

    @classmethod
    def fit(cls, dataset: Dataset, rows: np.ndarray) -> TargetScale:
        if dataset.target.kind != "values":
            return cls()
        columns = [column[rows].astype(np.float64) for column in dataset.targets.T]
        centers = tuple(stored_like(dataset.targets, column.mean()) for column in columns)
        return cls(centers, tuple(shortest(column.std()) or 1.0 for column in columns))


def tiles_for(rows: int) -> int:
    return -(-rows // WIDTH)


def tiled(columns: Iterable[np.ndarray], count: int, rows: int) -> np.ndarray:
    """Read-only float32 (tiles, count, 64), padded with zeros."""
    whole, rest = divmod(rows, WIDTH)
    tiles = aligned_zeros(tiles_for(rows), count, WIDTH)
    for index, column in enumerate(columns):
        tiles[:whole, index] = column[: whole * WIDTH].reshape(whole, WIDTH)
        tiles[whole:, index, :rest] = column[whole * WIDTH :]
    tiles.flags.writeable = False  # as arrays from Ray's object store are, so that kernels compile only once
    return tiles


def labelled_rows(
    dataset: Dataset, rows: np.ndarray, weights: np.ndarray, encoding: Encoding, scale: TargetScale
) -> Rows:
    def columns() -> Iterable[np.ndarray]:
        yield from encoding.each_input(dataset.features, rows)
        padded = tiles_for(len(rows)) * WIDTH
        yield weights * np.float32(padded / weights.sum(dtype=np.float64))
        for index, column in enumerate(targets.T):
            yield (column[rows] - scale.centers[index]) / scale.spreads[index] if scale.centers else column[rows]

    targets = dataset.targets.reshape(len(dataset), -1)
    tiles = tiled(columns(), len(encoding.inputs) + 1 + targets.shape[1], len(rows))
    return Rows(tiles, TARGET_KINDS.index(dataset.target.kind))
