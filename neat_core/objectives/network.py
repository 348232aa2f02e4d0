"""A genome as a function that Python can call, quickly enough for one row at a time."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from neat_core.data.dataset import Column, Target
from neat_core.data.encoding import Encoding, Input
from neat_core.data.reading import Recipe
from neat_core.data.tiles import TargetScale
from neat_core.errors import InputError
from neat_core.genome.arrays import Genome, Population
from neat_core.model.model import Model
from neat_core.network.passes import blank
from neat_core.simd.compiler import entry
from neat_core.simd.lanes import WIDTH, activate, load, multiply_add, splat, store

UNFINISHED = -1  # in place of the activation, on every term of a node but its last


class Network:
    """`network(row)` gives float32 (outputs,), and `network(rows)` gives (rows, outputs). Outputs are not squashed."""

    def __init__(self, terms: np.ndarray, population: Population, index: int) -> None:
        self.inputs, self.outputs = population.inputs, population.outputs
        self._terms, self._population, self._index = terms, population, index
        self._row_shape = (self.inputs,)

    def __call__(self, rows: Any) -> np.ndarray:
        rows = np.array(rows, np.float32, order="C")
        if rows.shape == self._row_shape:
            answers = np.empty(self.outputs, np.float32)
            _answer(self._terms, rows, answers, 1)
            return answers
        if rows.shape[1:] != self._row_shape:
            raise InputError(f"The network takes rows of {self.inputs} numbers, not an array of shape {rows.shape}.")
        answers = np.empty((len(rows), self.outputs), np.float32)
        if len(rows):
            _answer(self._terms, rows.ravel(), answers.ravel(), len(rows))
        return answers

    def __repr__(self) -> str:
        return f"Network(inputs={self.inputs}, outputs={self.outputs}, connections={self.connections})"

    @property
    def connections(self) -> int:
        return int(self._population.genome(self._index).links["enabled"].sum())

    @property
    def model(self) -> Model:
        """The same function as a regression model from the columns x0, x1, ... to y0, y1, ..."""
        columns = tuple(Column(f"x{index}") for index in range(self.inputs))
        encoding = Encoding(columns, tuple(map(_unscaled, range(self.inputs))))
        target = Target("values", tuple(f"y{index}" for index in range(self.outputs)))
        genome = self._population.take([self._index])
        return Model.of(genome, target, encoding, _unscaled_targets(self.outputs), Recipe())

    def save(self, path: str | Path) -> None:
        self.model.save(path)

    @classmethod
    def load(cls, path: str | Path) -> "Network":
        """Open a model file, or the model of a run folder."""
        return cls.from_model(Model.load(path))

    @classmethod
    def from_model(cls, model: Model) -> "Network":
        encoding = model.encoding
        links, nodes, _, outputs = model.networks[0]
        scales_inputs = any(each != _unscaled(each.column) for each in encoding.inputs)
        if scales_inputs or model.target_scale != _unscaled_targets(outputs) or len(model.networks) > 1:
            raise InputError("This model was trained on a table. Open it with Model.load, and call its predict.")
        inputs = len(encoding.columns)  # the model has dropped those that it does not read
        slots = np.concatenate([[each.column for each in encoding.inputs], inputs + np.arange(len(nodes))])
        links = links.copy()
        links["source"], links["target"] = slots[links["source"]], slots[links["target"]]
        return networks_of(Population.of(Genome(links, nodes, inputs, outputs)))[0]


def networks_of(population: Population) -> list[Network]:
    """Write every genome as terms (source slot, weight, activation), node by node."""
    links, link_starts, nodes, node_starts, inputs, _ = population
    enabled = links["enabled"]
    owners = (np.repeat(node_starts[:-1], np.diff(link_starts)) + links["target"] - inputs)[enabled]
    owners = np.concatenate([np.arange(len(nodes)), owners])
    # Slot 0 holds ones, so that a bias is a term like any other.
    sources = np.concatenate([np.zeros(len(nodes), np.int32), 1 + links["source"][enabled]])
    order = np.argsort(owners, kind="stable")
    terms = np.full((len(order), 3), UNFINISHED, np.float32)
    terms[:, 0], terms[:, 1] = sources[order], np.concatenate([nodes["bias"], links["weight"][enabled]])[order]
    ends = np.bincount(owners).cumsum()
    terms[ends - 1, 2] = nodes["activation"]
    ranges = pairwise(np.concatenate([[0], ends])[node_starts].tolist())
    return [Network(terms[start:end], population, index) for index, (start, end) in enumerate(ranges)]


def _unscaled(column: int) -> Input:
    return Input(column, "number", limit=1e30)


def _unscaled_targets(outputs: int) -> TargetScale:
    return TargetScale((0.0,) * outputs, (1.0,) * outputs)


@entry
def _answer(terms: np.ndarray, rows: np.ndarray, answers: np.ndarray, count: int) -> None:
    """Run `count` rows, which like their answers are flat. Each argument costs time, so the rest is worked out."""
    inputs, outputs = len(rows) // count, len(answers) // count
    slots = 1 + inputs
    for term in range(len(terms)):
        slots += terms[term, 2] != UNFINISHED
    values = blank(slots)
    store(values, 0, splat(1))
    for first in range(0, count, WIDTH):
        lanes = min(WIDTH, count - first)
        for lane in range(lanes):
            for column in range(inputs):
                values[(1 + column) * WIDTH + lane] = rows[(first + lane) * inputs + column]
        slot = 1 + inputs
        total = splat(0)
        for term in range(len(terms)):
            total = multiply_add(terms[term, 1], load(values, np.int64(terms[term, 0])), total)
            if terms[term, 2] != UNFINISHED:
                store(values, slot, activate(np.uint8(terms[term, 2]), total))
                slot = slot + 1
                total = splat(0)
        for lane in range(lanes):
            for output in range(outputs):
                answers[(first + lane) * outputs + output] = values[(slots - outputs + output) * WIDTH + lane]
