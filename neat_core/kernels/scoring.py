"""Running genomes over many tiles, without learning."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from neat_core.genetics.genome import Genome, Population, genome_at
from neat_core.kernels.compiler import entry
from neat_core.kernels.lanes import WIDTH, load, store, sum_lanes
from neat_core.kernels.loss import VALUES, row_errors, write_predictions
from neat_core.kernels.network import forward, lay_out, read_inputs


class Rows(NamedTuple):
    """Shuffled rows, so that any run of tiles is a random sample. Row weights average 1, padding included."""

    tiles: np.ndarray  # read-only float32 (tiles, inputs + 1 + targets, 64)
    kind: int  # a position in TARGET_KINDS


@entry
def mean_errors(population: Population, rows: Rows, measure: int, first_tile: int, tiles: int) -> np.ndarray:
    """Each genome's weighted mean error on `tiles` tiles, wrapping round at the end. NaN becomes infinity."""
    errors = np.zeros(len(population.link_starts) - 1, np.float64)
    for index in range(len(errors)):
        network = lay_out(genome_at(population, index))
        total, position = 0.0, first_tile
        for _ in range(tiles):
            tile = rows.tiles[position]
            position = position + 1 if position + 1 < len(rows.tiles) else 0
            read_inputs(network, tile)
            forward(network, False)
            total += sum_lanes(row_errors(network, tile, rows.kind, measure) * load(tile, network.inputs))
        errors[index] = np.inf if np.isnan(total) else total / (tiles * rows.tiles.shape[2])
    return errors


def summed_answers(genomes: Iterable[Genome], rows: Rows) -> np.ndarray:
    """The sum of the genomes' probabilities or values, as float32 (tiles, answers, 64)."""
    first, *others = genomes
    sums = np.zeros(
        (len(rows.tiles), first.outputs if rows.kind == VALUES else max(first.outputs, 2), WIDTH), np.float32
    )
    for genome in first, *others:
        predict_tiles(genome, rows, sums)
    return sums


@entry
def predict_tiles(genome: Genome, rows: Rows, predictions: np.ndarray) -> None:
    """Add the genome's answers to `predictions`, which is float32 (tiles, answers, 64)."""
    network = lay_out(genome)
    for position in range(len(rows.tiles)):
        read_inputs(network, rows.tiles[position])
        forward(network, False)
        write_predictions(network, rows.kind)
        tile = predictions[position]
        for answer in range(len(tile)):
            store(tile, answer, load(tile, answer) + load(network.deltas, network.first_output + answer))
