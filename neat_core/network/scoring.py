"""Running genomes over many tiles, without learning."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from neat_core.genome.arrays import NODE, Genome, Population, resized
from neat_core.network.loss import VALUES, row_errors, write_predictions
from neat_core.network.passes import Layout, forward, lay_out, read_inputs
from neat_core.simd.compiler import compiled, entry, inlined, signed
from neat_core.simd.lanes import WIDTH, load, store, sum_lanes

NODES_AT_ONCE = 40  # their values still fit in the fastest cache


class Rows(NamedTuple):
    """Shuffled rows, so that any run of tiles is a random sample. Row weights average 1, padding included."""

    tiles: np.ndarray  # read-only float32 (tiles, inputs + 1 + targets, 64)
    kind: int  # a position in TARGET_KINDS


@compiled
def side_by_side(population: Population, first: int, end: int) -> tuple[Genome, np.ndarray]:
    """Several genomes as one that reads each input once for them all, and the slot of each one's first output.

    One or two nodes of value zero follow each. They stand for its row of zeros and keep its twins as they are,
    so its result does not depend on the company that it is in.
    """
    all_links, link_starts, all_nodes, node_starts, inputs, outputs = population
    links = resized(all_links[link_starts[first] :], link_starts[end] - link_starts[first])
    nodes = np.zeros(node_starts[end] - node_starts[first] + 2 * (end - first), NODE)
    first_outputs = np.zeros(end - first, np.int64)
    count = 0
    for index in range(first, end):
        for link in links[link_starts[index] - link_starts[first] : link_starts[index + 1] - link_starts[first]]:
            if link.source >= inputs:
                link.source += count
            link.target += count
        for node in range(node_starts[index], node_starts[index + 1]):
            nodes[count] = all_nodes[node]
            count += 1
        first_outputs[index - first] = inputs + count - outputs
        count += 2 - count % 2
    return Genome(links, nodes[:count], inputs, outputs), first_outputs


@inlined
def add_errors(
    layout: Layout, first_outputs: np.ndarray, tile: np.ndarray, kind: int, measure: int, totals: np.ndarray
) -> None:
    read_inputs(layout, tile)
    forward(layout, False)
    for index in range(len(first_outputs)):
        errors = row_errors(Layout(first_outputs[index], *layout[1:]), tile, kind, measure)
        totals[index] += sum_lanes(errors * load(tile, layout.inputs))


@entry
def mean_errors(population: Population, rows: Rows, measure: int, first_tile: int, tiles: int) -> np.ndarray:
    """Each genome's weighted mean error on `tiles` tiles, wrapping round at the end. NaN becomes infinity."""
    errors = np.zeros(len(population.link_starts) - 1, np.float64)
    first = signed(0)
    while first < len(errors):
        end = first + 1
        while end < len(errors) and population.node_starts[end + 1] - population.node_starts[first] <= NODES_AT_ONCE:
            end += 1
        genomes, first_outputs = side_by_side(population, first, end)
        layout = lay_out(genomes)
        totals = errors[first:end]
        position = first_tile
        for _ in range(tiles):
            add_errors(layout, first_outputs, rows.tiles[position], rows.kind, measure, totals)
            position = position + 1 if position + 1 < len(rows.tiles) else 0
        first = end
    for index in range(len(errors)):
        errors[index] = np.inf if np.isnan(errors[index]) else errors[index] / (tiles * WIDTH)
    return errors


def errors_on(genomes: Population, rows: Rows, measure: int) -> np.ndarray:
    return mean_errors(genomes, rows, measure, 0, len(rows.tiles))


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
    layout = lay_out(genome)
    for position in range(len(rows.tiles)):
        read_inputs(layout, rows.tiles[position])
        forward(layout, False)
        write_predictions(layout, rows.kind)
        tile = predictions[position]
        for answer in range(len(tile)):
            store(tile, answer, load(tile, answer) + load(layout.deltas, layout.first_output + answer))
