"""A dense network as a teacher. It is far too large to deliver, and so finds what a priced one passes by."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neat_core.data.tiles import tiled, tiles_for
from neat_core.genome.arrays import LINK, NODE, Genome, Population
from neat_core.network.loss import PROBABILITIES, VALUES
from neat_core.network.scoring import Rows, summed_answers
from neat_core.network.training import Schedule, train
from neat_core.simd.activations import ACTIVATION_NAMES
from neat_core.simd.lanes import WIDTH
from neat_core.supervised.teaching.linear import UNIT
from neat_core.supervised.teaching.votes import Truth

HIDDEN = 64, 32
RATE = 0.01
STEPS_TIMES_LINKS = 50_000_000  # keeps the time bounded for a wide table
NOISY_ROWS = 40_000


class DenseTraining(NamedTuple):
    steps: int
    weight_decay: float
    noise: float  # added to the inputs, in deviations


def dense_answers(known: np.ndarray, truth: Truth, asked: np.ndarray, how: DenseTraining, seed: int) -> np.ndarray:
    """As `linear_answers`."""
    random = np.random.default_rng(seed)
    answers = truth.targets.shape[1]
    network = _random_network((len(known), *HIDDEN, answers), random)
    steps = min(how.steps, STEPS_TIMES_LINKS // len(network.links))
    schedule = Schedule(steps, batch_tiles=2, adam=True, rate=RATE, anneal=True, weight_decay=how.weight_decay)
    rows = _training_rows(known, truth, how.noise, min(NOISY_ROWS, 2 * WIDTH * steps), random)
    train(Population.of(network), rows, schedule, random.integers(2**63, size=1))
    count = asked.shape[1]
    tiles = summed_answers([network], Rows(tiled((row / UNIT for row in asked), len(asked) + 1, count), rows.kind))
    return tiles.transpose(0, 2, 1).reshape(-1, answers)[:count].astype(np.float64)


def _random_network(layers: tuple[int, ...], random: np.random.Generator) -> Genome:
    inputs, outputs = layers[0], layers[-1]
    slots = np.split(np.arange(sum(layers)), np.cumsum(layers)[:-1])
    parts = []
    for sources, targets in pairwise(slots):
        part = np.zeros((len(targets), len(sources)), LINK)
        part["source"], part["target"], part["enabled"] = sources, targets[:, None], True
        part["weight"] = (2 * random.random(part.shape) - 1) * np.sqrt(3 / len(sources))
        parts.append(part.ravel())
    nodes = np.zeros(sum(layers) - inputs, NODE)
    hidden = nodes[:-outputs]
    hidden["activation"] = ACTIVATION_NAMES.index("relu")
    hidden["bias"] = random.random(len(hidden)) - 0.5
    return Genome(np.concatenate(parts), nodes, inputs, outputs)


def _training_rows(known: np.ndarray, truth: Truth, noise: float, noisy_rows: int, random: np.random.Generator) -> Rows:
    """With noise, each row comes several times."""
    count = known.shape[1]
    copies = max(noisy_rows // count, 1) if noise else 1
    order = np.resize(random.permutation(count), tiles_for(copies * count) * WIDTH)
    reach = np.float32(noise * np.sqrt(12))
    inputs = (row[order] / UNIT + (random.random(len(order), np.float32) - np.float32(0.5)) * reach for row in known)
    weights = truth.weights[order] / truth.weights[order].mean()
    columns = [*inputs, weights, *truth.targets[order].T]
    return Rows(tiled(columns, len(columns), len(order)), PROBABILITIES if truth.has_classes else VALUES)
