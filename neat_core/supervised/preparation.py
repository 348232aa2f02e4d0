"""The tasks that balance, encode and tile a dataset. The tiles stay with the workers."""

from typing import NamedTuple

import numpy as np

from neat_core.data.balancing import BalanceReport, balance, even_weights
from neat_core.data.dataset import Dataset
from neat_core.data.encoding import Encoding
from neat_core.data.splitting import Split
from neat_core.data.tiles import TargetScale, labelled_rows
from neat_core.errors import InputError
from neat_core.network.scoring import Rows
from neat_core.settings.schema import DataSettings
from neat_core.simd.random import Purpose, generator

DRIVER_ROWS = 16_384  # the most rows on which the driver itself scores a genome
REFIT_ROWS = 262_144
MAX_INPUTS = 50_000


class Scales(NamedTuple):
    """How cells become a network's inputs, and numeric targets its outputs."""

    encoding: Encoding
    target: TargetScale


class Prepared(NamedTuple):
    """What the driver needs to know about the tiles."""

    scales: Scales
    balance_report: BalanceReport
    training_rows: int
    training_sample: Rows
    validation: Rows | None
    validation_rows: int


def prepare(
    dataset: Dataset, split: Split, settings: DataSettings, seed: int, scales: Scales | None = None
) -> tuple[Rows, Prepared]:
    if scales is None:
        encoding = Encoding.fit(dataset.features, split.train, settings.scaling)
        scales = Scales(encoding, TargetScale.fit(dataset, split.train))
    if (inputs := len(scales.encoding.inputs)) > MAX_INPUTS:
        raise InputError(f"The columns and their categories make {inputs:,} inputs. At most {MAX_INPUTS:,} work.")

    def shuffled(rows: np.ndarray, weights: np.ndarray, most: int | None = None) -> Rows:
        return labelled_rows(dataset, *_shuffled(rows, weights, most, seed), *scales)

    rows, weights, report = balance(dataset, split.train, settings, seed)
    validation = None
    if len(split.validation):
        validation = shuffled(split.validation, validation_weights(dataset, split.validation, settings), DRIVER_ROWS)
    sample = shuffled(rows, weights, DRIVER_ROWS)
    prepared = Prepared(scales, report, len(rows), sample, validation, len(split.validation))
    return shuffled(rows, weights), prepared


def prepare_refit(
    dataset: Dataset, split: Split, settings: DataSettings, seed: int, scales: Scales
) -> tuple[Rows, None]:
    """The training and validation rows together."""
    added = _of_sizeable_subjects(dataset, split) if settings.balance == "subsample" else split.validation
    rows, weights, _ = balance(dataset, np.concatenate([split.train, added]), settings, seed)
    return labelled_rows(dataset, *_shuffled(rows, weights, REFIT_ROWS, seed), *scales), None


def _of_sizeable_subjects(dataset: Dataset, split: Split) -> np.ndarray:
    """The smallest subject sets the size of a subsample, so a tiny one among the validation rows would starve it."""
    if dataset.subjects is None:
        return split.validation
    sizes = np.bincount(dataset.subjects[np.concatenate([split.train, split.validation])])
    smallest = sizes[dataset.subjects[split.train]].min()
    return split.validation[2 * sizes[dataset.subjects[split.validation]] > smallest]


def validation_weights(dataset: Dataset, rows: np.ndarray, settings: DataSettings) -> np.ndarray:
    """Validation drops no rows, but values them as the balanced training does."""
    if settings.balance != "none":
        return even_weights(dataset, rows)
    return np.ones(len(rows), np.float32) if dataset.weights is None else dataset.weights[rows]


def _shuffled(rows: np.ndarray, weights: np.ndarray, most: int | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    order = generator(seed, Purpose.SHUFFLE).choice(len(rows), min(most or len(rows), len(rows)), replace=False)
    return rows[order], weights[order]
