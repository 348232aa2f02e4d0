"""Backpropagation: minibatch Adam or plain gradient descent, from the weights a genome inherited."""

from typing import Any, NamedTuple

import numpy as np

from neat_core.genetics.genome import Population, genome_at
from neat_core.kernels.compiler import compiled, entry
from neat_core.kernels.lanes import PARTS, WIDTH, blank, formula, load, multiply_add, splat, store, take_sums
from neat_core.kernels.loss import write_output_deltas
from neat_core.kernels.network import Network, backward, forward, lay_out, read_inputs, write_back
from neat_core.kernels.random import below, open_stream, uniform
from neat_core.kernels.scoring import Rows

MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99


class Lesson(NamedTuple):
    steps: int
    batch_tiles: int
    adam: bool
    rate: float
    rate_spread: float = 1.0  # each genome's rate is divided by a random number between 1 and this
    anneal: bool = False  # warm up, then decay to zero
    weight_decay: float = 0.0  # times a weight, added to its gradient; biases are spared
    weight_limit: float = 50.0


@formula
def adam_direction(mean: Any, square: Any) -> Any:
    return mean / (square.sqrt() + 1e-8)


@formula
def clamp(x: Any, limit: Any) -> Any:
    return x.maximum(-limit).minimum(limit)


@compiled
def add_gradient(network: Network, rows: Rows, first_tile: int, tiles: int, gradient: np.ndarray) -> None:
    for position in range(first_tile, first_tile + tiles):
        tile = rows.tiles[position % len(rows.tiles)]
        read_inputs(network, tile)
        forward(network, True)
        write_output_deltas(network, tile, rows.kind)
        backward(network, gradient)


@entry
def train(population: Population, rows: Rows, lesson: Lesson, seeds: np.ndarray) -> None:
    """Train each genome in place."""
    batch = min(lesson.batch_tiles, len(rows.tiles))
    for index in range(len(seeds)):
        genome, stream = genome_at(population, index), open_stream(seeds[index])
        network = lay_out(genome)
        parameters, size = network.parameters, len(network.parameters) // WIDTH
        gradient, means, squares, is_weight = blank(size * PARTS), blank(size), blank(size), blank(size)
        for link in range(len(genome.links)):
            is_weight[network.places[link]] = genome.links[link].enabled
        first_tile = below(stream, len(rows.tiles))
        peak_rate = lesson.rate / (1 + (lesson.rate_spread - 1) * uniform(stream) * uniform(stream))
        mean_bias, square_bias = 1.0, 1.0

        for step in range(lesson.steps):
            add_gradient(network, rows, first_tile + step * batch, batch, gradient)
            rate = peak_rate
            if lesson.anneal:
                rate *= min(10 * (step + 1) / lesson.steps, 1 - step / lesson.steps)
            if lesson.adam:
                mean_bias, square_bias = mean_bias * MOMENTUM, square_bias * SQUARE_MOMENTUM
                rate *= np.sqrt(1 - square_bias) / (1 - mean_bias)
            for row in range(size):
                weights = load(parameters, row)
                pull = splat(lesson.weight_decay) * weights * load(is_weight, row)
                direction = multiply_add(take_sums(gradient, row), 1 / (batch * WIDTH), pull)
                if lesson.adam:
                    # The tiny terms keep both averages clear of subnormal numbers, which are slow.
                    mean = multiply_add(MOMENTUM, load(means, row), multiply_add(1 - MOMENTUM, direction, 1e-30))
                    fresh = multiply_add(direction, direction, 1e-30) * splat(1 - SQUARE_MOMENTUM)
                    square = multiply_add(SQUARE_MOMENTUM, load(squares, row), fresh)
                    store(means, row, mean)
                    store(squares, row, square)
                    direction = adam_direction(mean, square)
                store(parameters, row, clamp(multiply_add(-rate, direction, weights), lesson.weight_limit))
        write_back(network, genome)
