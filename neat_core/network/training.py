"""Backpropagation: minibatch Adam or plain gradient descent, from the weights a genome inherited."""

from typing import Any, NamedTuple

import numpy as np

from neat_core.genome.arrays import Population, genome_at
from neat_core.network.loss import write_output_deltas
from neat_core.network.passes import Layout, backward, forward, lay_out, read_inputs, write_back
from neat_core.network.scoring import Rows
from neat_core.simd.compiler import compiled, entry
from neat_core.simd.lanes import PARTS, WIDTH, blank, formula, load, multiply_add, splat, store, take_sums
from neat_core.simd.random import below, open_stream, uniform

MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99


class Schedule(NamedTuple):
    """How a genome is trained."""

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
def add_gradient(layout: Layout, rows: Rows, first_tile: int, tiles: int, gradient: np.ndarray) -> None:
    for position in range(first_tile, first_tile + tiles):
        tile = rows.tiles[position % len(rows.tiles)]
        read_inputs(layout, tile)
        forward(layout, True)
        write_output_deltas(layout, tile, rows.kind)
        backward(layout, gradient)


@entry
def train(population: Population, rows: Rows, schedule: Schedule, seeds: np.ndarray) -> None:
    """Train each genome in place."""
    batch = min(schedule.batch_tiles, len(rows.tiles))
    for index in range(len(seeds)):
        genome = genome_at(population, index)
        stream = open_stream(seeds[index])
        layout = lay_out(genome)
        parameters = layout.parameters
        size = len(layout.parameters) // WIDTH
        gradient, means, squares, is_weight = blank(size * PARTS), blank(size), blank(size), blank(size)
        for link in range(len(genome.links)):
            is_weight[layout.places[link]] = genome.links[link].enabled
        first_tile = below(stream, len(rows.tiles))
        peak_rate = schedule.rate / (1 + (schedule.rate_spread - 1) * uniform(stream) * uniform(stream))
        mean_bias, square_bias = 1.0, 1.0

        for step in range(schedule.steps):
            add_gradient(layout, rows, first_tile + step * batch, batch, gradient)
            rate = peak_rate
            if schedule.anneal:
                rate *= min(10 * (step + 1) / schedule.steps, 1 - step / schedule.steps)
            if schedule.adam:
                mean_bias, square_bias = mean_bias * MOMENTUM, square_bias * SQUARE_MOMENTUM
                rate *= np.sqrt(1 - square_bias) / (1 - mean_bias)
            for row in range(size):
                weights = load(parameters, row)
                pull = splat(schedule.weight_decay) * weights * load(is_weight, row)
                direction = multiply_add(take_sums(gradient, row), 1 / (batch * WIDTH), pull)
                if schedule.adam:
                    # The tiny terms keep both averages clear of subnormal numbers, which are slow.
                    mean = multiply_add(MOMENTUM, load(means, row), multiply_add(1 - MOMENTUM, direction, 1e-30))
                    fresh = multiply_add(direction, direction, 1e-30) * splat(1 - SQUARE_MOMENTUM)
                    square = multiply_add(SQUARE_MOMENTUM, load(squares, row), fresh)
                    store(means, row, mean)
                    store(squares, row, square)
                    direction = adam_direction(mean, square)
                store(parameters, row, clamp(multiply_add(-rate, direction, weights), schedule.weight_limit))
        write_back(layout, genome)
