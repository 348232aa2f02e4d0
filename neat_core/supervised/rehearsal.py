"""Keeping what a saved model knows while it adapts, without the rows that it learned from.

Random inputs, labelled by the saved model, are mixed in with the new rows (pseudo-rehearsal: Robins, 1995).
"""

import numpy as np

from neat_core.data.tiles import tiled
from neat_core.model.model import Model
from neat_core.network.loss import LABEL, PROBABILITIES, VALUES
from neat_core.network.scoring import Rows, summed_answers
from neat_core.simd.lanes import WIDTH

UNSCALED_LIMIT = 1e30  # an input's, under `data.scaling: none`
REHEARSED_ROWS = 8192
MEMORY_A_CLASS = 100  # the saved model counts as this many new rows of each class
ABSENT_CLASS = 5  # and for a class that the new rows lack, as this many of those that they have
HEAVIEST_ROW = 3  # among few rows, balancing must not make a class of one row count as dozens


def rehearsed(new: Rows, count: int, worth: int, saved: Model, random: np.random.Generator) -> Rows:
    """The first `count` rows of `new`, weighted as `worth` rows, shuffled together with rehearsed ones."""
    inputs = len(saved.encoding.inputs)
    real = _untiled(new.tiles)[:, :count]
    made_up = _random_inputs(real[:inputs], saved, random)
    answers = _untiled(summed_answers(saved.networks, Rows(tiled(made_up, inputs, REHEARSED_ROWS), new.kind)))
    answers /= np.float32(len(saved.networks))
    truth = real[inputs + 1 :]
    if new.kind == LABEL:
        truth = (truth == np.arange(len(answers))[:, None]).astype(np.float32)
    weights = real[inputs] * np.float32(worth / real[inputs].sum(dtype=np.float64))
    weights = weights.clip(max=max(HEAVIEST_ROW, worth / MEMORY_A_CLASS))
    memory = _memory_weights(answers, truth, weights, new.kind)

    copies = max(REHEARSED_ROWS // count, 1)  # so that every minibatch has rows of both kinds
    real = np.tile(np.vstack([real[:inputs], weights / np.float32(copies), truth]), copies)
    table = np.hstack([real, np.vstack([made_up, memory, answers])])
    table = table[:, random.permutation(table.shape[1])[: table.shape[1] // WIDTH * WIDTH]]
    table[inputs] /= np.float32(table[inputs].mean(dtype=np.float64))
    return Rows(tiled(table, *table.shape), VALUES if new.kind == VALUES else PROBABILITIES)


def _untiled(tiles: np.ndarray) -> np.ndarray:
    return tiles.transpose(1, 0, 2).reshape(tiles.shape[1], -1)


def _random_inputs(real: np.ndarray, saved: Model, random: np.random.Generator) -> np.ndarray:
    """Scaled inputs had mean 0 and deviation 1 in the saved model's rows. Others spread as the new rows do."""
    shape = len(real), REHEARSED_ROWS
    noise = (random.random(shape, np.float32) + random.random(shape, np.float32) - 1) * np.float32(np.sqrt(6))
    is_scaled = np.array([each.limit < UNSCALED_LIMIT for each in saved.encoding.inputs])
    for index in np.flatnonzero(~is_scaled):
        mean = saved.encoding.inputs[index].fill
        noise[index] = mean + noise[index] * np.sqrt(np.square(real[index] - mean).mean(dtype=np.float64))
    # Moved part of the way toward the new rows, where the model changes most.
    nearness = random.random(REHEARSED_ROWS, np.float32) * is_scaled[:, None]
    return noise + nearness * real[:, random.integers(real.shape[1], size=REHEARSED_ROWS)]


def _memory_weights(answers: np.ndarray, truth: np.ndarray, weights: np.ndarray, kind: int) -> np.ndarray:
    if kind == VALUES:
        return np.full(REHEARSED_ROWS, MEMORY_A_CLASS / REHEARSED_ROWS, np.float32)
    shown = np.bincount(truth.argmax(axis=0), weights, len(answers))
    totals = MEMORY_A_CLASS + np.where(shown > 0, 0, ABSENT_CLASS * shown.sum() / np.count_nonzero(shown))
    labels = answers.argmax(axis=0)
    return (totals / np.maximum(np.bincount(labels, minlength=len(answers)), 32)).astype(np.float32)[labels]
