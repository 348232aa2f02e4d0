"""A genome as a list of terms, and the kernels that run those for Python, quickly enough for one row at a time.

Terms are float32 rows of (source, weight, activation), node by node. Source 0 holds ones, so that a bias is a term like
any other, and the genome's slots follow it.
"""

import numpy as np

from neat_core.genome.arrays import Genome, Population, count_connections, genome_at
from neat_core.genome.lowering import STATE_LIMIT, lowered
from neat_core.simd.compiler import compiled, entry, inlined, signed
from neat_core.simd.lanes import WIDTH, activate, blank, load, multiply_add, splat, store

UNFINISHED = -1  # in place of the activation, on every term of a node but its last


@compiled
def _terms(genome: Genome) -> np.ndarray:
    links, nodes, inputs, _ = genome
    places = np.zeros(len(nodes) + 1, np.int64)
    for link in links:
        if link.enabled:
            places[link.target - inputs + 1] += 1
    terms = np.empty((len(nodes) + count_connections(genome), 3), np.float32)
    for node in range(len(nodes)):
        first = places[node]
        places[node + 1] += first + 1
        terms[first, 0], terms[first, 1], terms[first, 2] = 0, nodes[node].bias, UNFINISHED
    for link in links:
        if link.enabled:
            places[link.target - inputs] += 1
            place = places[link.target - inputs]
            terms[place, 0], terms[place, 1], terms[place, 2] = 1 + link.source, link.weight, UNFINISHED
    for node in range(len(nodes)):
        terms[places[node], 2] = nodes[node].activation
    return terms


@entry
def terms_of(population: Population) -> list[np.ndarray]:
    return [_terms(genome_at(population, index)) for index in range(len(population.link_starts) - 1)]


@entry
def lowered_terms_of(population: Population) -> list[tuple[np.ndarray, np.ndarray]]:
    """For recurrent genomes: the terms, and the remembered slots."""
    forms = [lowered(genome_at(population, index)) for index in range(len(population.link_starts) - 1)]
    return [(_terms(form.network), form.remembered) for form in forms]


@inlined
def _count_nodes(terms: np.ndarray) -> int:
    count = 0
    for term in range(len(terms)):
        if terms[term, 2] != UNFINISHED:
            count += 1
    return count


@inlined
def _read(values: np.ndarray, source: int, rows: np.ndarray, columns: int, first: int, lanes: int) -> None:
    """Put some of the flat rows into the lanes of `source` and those after it."""
    for lane in range(lanes):
        for column in range(columns):
            values[(source + column) * WIDTH + lane] = rows[(first + lane) * columns + column]


@inlined
def _write(values: np.ndarray, source: int, rows: np.ndarray, columns: int, first: int, lanes: int) -> None:
    for lane in range(lanes):
        for column in range(columns):
            rows[(first + lane) * columns + column] = values[(source + column) * WIDTH + lane]


@inlined
def _forward(terms: np.ndarray, values: np.ndarray, first_node: int) -> None:
    store(values, 0, splat(1))
    node = first_node
    total = splat(0)
    for term in range(len(terms)):
        total = multiply_add(terms[term, 1], load(values, np.int64(terms[term, 0])), total)
        if terms[term, 2] != UNFINISHED:
            store(values, node, activate(np.uint8(terms[term, 2]), total))
            node = node + 1
            total = splat(0)


@entry
def answer(terms: np.ndarray, rows: np.ndarray, answers: np.ndarray, count: int) -> None:
    """Run `count` rows, which like their answers are flat. Each argument costs time, so the rest is worked out."""
    inputs, outputs = len(rows) // count, len(answers) // count
    end = 1 + inputs + _count_nodes(terms)
    values = blank(end)
    for first in range(0, count, WIDTH):
        lanes = min(WIDTH, count - first)
        _read(values, signed(1), rows, inputs, first, lanes)
        _forward(terms, values, 1 + inputs)
        _write(values, end - outputs, answers, outputs, first, lanes)


@entry
def advance(
    terms: np.ndarray, remembered: np.ndarray, state: np.ndarray, rows: np.ndarray, answers: np.ndarray, steps: int
) -> None:
    """Take episodes some steps on. `state` has a row for each; rows and answers are (steps, episodes, _), but flat."""
    episodes, states = state.shape
    inputs, outputs = len(rows) // (steps * episodes), len(answers) // (steps * episodes)
    end = 1 + inputs + states + _count_nodes(terms)
    values = blank(end)
    for step in range(steps):
        for first in range(0, episodes, WIDTH):
            lanes = min(WIDTH, episodes - first)
            _read(values, signed(1), rows, inputs, step * episodes + first, lanes)
            _read(values, 1 + inputs, state.ravel(), states, first, lanes)
            _forward(terms, values, 1 + inputs + states)
            _write(values, end - outputs, answers, outputs, step * episodes + first, lanes)
            for lane in range(lanes):
                for index in range(states):
                    value = values[(1 + remembered[index]) * WIDTH + lane]
                    state[first + lane, index] = min(max(value, -STATE_LIMIT), STATE_LIMIT)
