"""The tasks that balance, encode and tile a dataset. The tiles stay with the workers."""

from typing import NamedTuple

import numpy as np

from neat_core.data.balancing import BalanceReport, balance, even_weights
from neat_core.data.dataset import Dataset
from neat_core.data.encoding import Encoding
from neat_core.data.labels import places_in_class
from neat_core.data.splitting import Split
from neat_core.data.tiles import TargetScale, labelled_rows
from neat_core.errors import InputError
from neat_core.model.model import Model
from neat_core.network.scoring import Rows
from neat_core.settings.schema import DataSettings
from neat_core.simd.lanes import WIDTH
from neat_core.simd.random import Purpose, generator
from neat_core.supervised.rehearsal import rehearsed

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


class Preparation(NamedTuple):
    """How to turn a split dataset into tiles."""

    split: Split
    settings: DataSettings
    seed: int
    scales: Scales | None = None  # learned from the training rows, unless given
    rehearse: Model | None = None  # a saved model whose knowledge is to be kept


def prepare(dataset: Dataset, how: Preparation) -> tuple[Rows, Prepared]:
    split, settings = how.split, how.settings
    scales = how.scales or Scales(
        Encoding.fit(dataset.features, split.train, settings.scaling), TargetScale.fit(dataset, split.train)
    )
    if (inputs := len(scales.encoding.inputs)) > MAX_INPUTS:
        raise InputError(f"The columns and their categories make {inputs:,} inputs. At most {MAX_INPUTS:,} work.")
    how = how._replace(scales=scales)
    rows, weights, report = balance(dataset, split.train, settings, how.seed)
    validation = None
    if len(split.validation):
        even = validation_weights(dataset, split.validation, settings)
        validation = _tiles(dataset, split.validation, even, how, DRIVER_ROWS)
    training = _tiles(dataset, rows, weights, how)
    count = len(training.tiles) * WIDTH if how.rehearse else len(rows)
    return training, Prepared(scales, report, count, _tiles(dataset, rows, weights, how, DRIVER_ROWS), validation)


def prepare_refit(dataset: Dataset, how: Preparation) -> tuple[Rows, None]:
    """The training and validation rows together."""
    split, settings = how.split, how.settings
    added = _of_sizeable_subjects(dataset, split) if settings.balance == "subsample" else split.validation
    rows, weights, _ = balance(dataset, np.concatenate([split.train, added]), settings, how.seed)
    return _tiles(dataset, rows, weights, how, REFIT_ROWS), None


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


def sample_to_learn(
    dataset: Dataset, rows: np.ndarray, most: int, settings: DataSettings, random: np.random.Generator
) -> np.ndarray:
    """Where classes count alike, each has an equal quota, and what a rare one cannot fill goes to the others."""
    if len(rows) <= most:
        return rows
    rows = random.permutation(rows)
    if settings.balance != "none":
        rows = rows[np.argsort(places_in_class(dataset.labels(rows)), kind="stable")]
    return np.sort(rows[:most])


def _tiles(dataset: Dataset, rows: np.ndarray, weights: np.ndarray, how: Preparation, most: int | None = None) -> Rows:
    """Shuffled, and a sample if there are more than `most`."""
    assert how.scales
    count = min(most or len(rows), len(rows))
    order = generator(how.seed, Purpose.SHUFFLE).choice(len(rows), count, replace=False)
    tiles = labelled_rows(dataset, rows[order], weights[order], *how.scales)
    if how.rehearse is None:
        return tiles
    random = generator(how.seed, Purpose.REHEARSE, len(rows))
    return rehearsed(tiles, count, len(how.split.train), how.rehearse, random)
