"""A genome as a function that Python can call."""

from contextlib import suppress
from dataclasses import replace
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
from neat_core.names import counted, shown
from neat_core.network.terms import advance, answer, lowered_terms_of, terms_of

_NO_EPISODES = np.zeros((0, 0), np.float32)


class Network:
    """`network(row)` gives float32 (outputs,), and `network(rows)` gives (rows, outputs). Outputs are not squashed."""

    recurrent = False

    def __init__(self, terms: np.ndarray, population: Population, index: int) -> None:
        self.inputs, self.outputs = population.inputs, population.outputs
        self._terms, self._population, self._index = terms, population, index
        self._row_shape = (self.inputs,)

    def __call__(self, rows: Any) -> np.ndarray:
        rows = np.array(rows, np.float32, order="C")
        if rows.shape == self._row_shape:
            answers = np.empty(self.outputs, np.float32)
            answer(self._terms, rows, answers, 1)
            return answers
        return self._call_on_batch(rows)

    def run(self, sequence: Any) -> np.ndarray:
        """A call for each step of (steps, inputs), or of (steps, episodes, inputs). The answers are stacked."""
        sequence = np.array(sequence, np.float32, order="C")
        if sequence.ndim not in (2, 3) or sequence.shape[-1] != self.inputs:
            raise InputError(
                f"run takes an array of shape (steps, {self.inputs}) or (steps, episodes, {self.inputs}), "
                f"not {sequence.shape}."
            )
        answers = np.empty((*sequence.shape[:-1], self.outputs), np.float32)
        if sequence.size:
            self._run(sequence.ravel(), answers.ravel(), len(sequence), sequence[0].size // self.inputs)
        return answers

    def reset(self, episodes: Any = None) -> None:
        """Forget all earlier calls, or only those of some episodes, given by their positions or by a mask."""

    def _call_on_batch(self, rows: np.ndarray) -> np.ndarray:
        if rows.shape[1:] != self._row_shape:
            raise InputError(f"The network takes rows of {self.inputs} numbers, not an array of shape {rows.shape}.")
        answers = np.empty((len(rows), self.outputs), np.float32)
        if len(rows):
            self._run(rows.ravel(), answers.ravel(), 1, len(rows))
        return answers

    def _run(self, rows: np.ndarray, answers: np.ndarray, steps: int, episodes: int) -> None:
        answer(self._terms, rows, answers, steps * episodes)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """A copy gets arrays of its own, since those that Ray hands over are read-only."""
        for name, value in attributes.items():
            setattr(self, name, value.copy() if isinstance(value, np.ndarray) else value)

    def __repr__(self) -> str:
        memory = ", recurrent=True" if self.recurrent else ""
        return f"Network(inputs={self.inputs}, outputs={self.outputs}, connections={self.connections}{memory})"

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
        model = Model.of(genome, target, encoding, _unscaled_targets(self.outputs), Recipe())
        return replace(model, recurrent=self.recurrent)

    def save(self, path: str | Path) -> None:
        self.model.save(path)

    @classmethod
    def load(cls, path: str | Path) -> Network:
        """Open a model file, or the model of a run folder."""
        return cls.from_model(Model.load(path))

    @classmethod
    def from_model(cls, model: Model) -> Network:
        encoding = model.encoding
        links, nodes, _, outputs = model.networks[0]
        scales_inputs = any(each != _unscaled(each.column) for each in encoding.inputs)
        if scales_inputs or model.target_scale != _unscaled_targets(outputs) or len(model.networks) > 1:
            raise InputError("This model was trained on a table. Open it with Model.load, and call its predict.")
        inputs = len(encoding.columns)  # the model has dropped those that it does not read
        slots = np.concatenate([[each.column for each in encoding.inputs], inputs + np.arange(len(nodes))])
        links = links.copy()
        links["source"], links["target"] = slots[links["source"]], slots[links["target"]]
        return networks_of(Population.of(Genome(links, nodes, inputs, outputs)), model.recurrent)[0]


class RecurrentNetwork(Network):
    """It keeps a state between calls. The rows of a batch are episodes side by side, each with a state of its own."""

    recurrent = True

    def __init__(self, terms: np.ndarray, remembered: np.ndarray, population: Population, index: int) -> None:
        super().__init__(terms, population, index)
        self._remembered = remembered
        self._state = _NO_EPISODES  # float32 (episodes, remembered), once the first call has told how many
        self._row, self._answers = np.empty(self.inputs, np.float32), np.empty(self.outputs, np.float32)

    def __call__(self, rows: Any) -> np.ndarray:
        rows = np.asarray(rows)
        if rows.shape != self._row_shape:
            return self._call_on_batch(np.array(rows, np.float32, order="C"))
        if len(self._state) != 1:
            self._begin(1)
        self._row[...] = rows  # a simulator calls this at every step, and new arrays cost more than the network
        advance(self._terms, self._remembered, self._state, self._row, self._answers, 1)
        return self._answers.copy()

    def reset(self, episodes: Any = None) -> None:
        if episodes is None or not len(self._state):
            self._state = _NO_EPISODES
        elif np.size(episodes):
            self._state[self._positions(episodes)] = 0

    def _positions(self, episodes: Any) -> np.ndarray:
        with suppress(IndexError):
            positions = np.arange(len(self._state))[np.ravel(episodes)]
            if len(set(positions.tolist())) == len(positions):  # a mask of 0 and 1 would be read as positions
                return positions
        running = counted(len(self._state), "episode")
        raise InputError(f"reset takes different positions or a mask of bools for {running}, not {shown(episodes)}.")

    def _run(self, rows: np.ndarray, answers: np.ndarray, steps: int, episodes: int) -> None:
        if len(self._state) != episodes:
            self._begin(episodes)
        advance(self._terms, self._remembered, self._state, rows, answers, steps)

    def _begin(self, episodes: int) -> None:
        if len(self._state):
            raise InputError(
                f"The network holds the state of {counted(len(self._state), 'episode')}, and was given "
                f"{counted(episodes, 'row')}. Each row of a batch is an episode: keep their number, or call reset() "
                "first. For the steps of one episode, use network.run(rows)."
            )
        self._state = np.zeros((episodes, len(self._remembered)), np.float32)


def networks_of(population: Population, recurrent: bool = False) -> list[Network]:
    if recurrent:
        return [RecurrentNetwork(*form, population, index) for index, form in enumerate(lowered_terms_of(population))]
    return [Network(terms, population, index) for index, terms in enumerate(terms_of(population))]


def _unscaled(column: int) -> Input:
    return Input(column, "number", limit=1e30)


def _unscaled_targets(outputs: int) -> TargetScale:
    return TargetScale((0.0,) * outputs, (1.0,) * outputs)
