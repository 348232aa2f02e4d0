"""A model that answers as its integer header does, bit for bit."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from neat_core.data.answers import UNKNOWN, Answers
from neat_core.data.cases import is_cases
from neat_core.data.dataset import Column, Features
from neat_core.data.encoding import recoded
from neat_core.data.extremes import Extremes
from neat_core.data.observed import Observed, Seen
from neat_core.data.recipes import Windows, with_categories
from neat_core.errors import InputError
from neat_core.integer.functions import CERTAIN, ONE
from neat_core.integer.program import Program, probabilities
from neat_core.integer.samples import Conversion
from neat_core.model.decision import smoothed
from neat_core.model.model import Model

CELLS_AT_ONCE = 2**20
_HALF = np.float32(0.5)


@dataclass(frozen=True, eq=False)
class IntegerModel(Model):
    """For `predict --integer` and `evaluate --integer`. The features of its windows are the chip's int16s."""

    @classmethod
    def like(cls, model: Model) -> Self:
        twin = cls(**{field.name: getattr(model, field.name) for field in fields(Model)})
        _ = twin.program  # it may be refused, and should be before any file is read
        return twin

    def to_json(self) -> str:
        return Model(**{field.name: getattr(self, field.name) for field in fields(Model)}).to_json()

    @cached_property
    def program(self) -> Program:
        return Program.of(self)

    def samples(self, signal: Features, firsts: np.ndarray) -> dict[int, np.ndarray]:
        """What a chip is given of each column that it reads, by its place. Recordings begin at `firsts`."""
        samples = {}
        for place, conversion in self.program.read.items():
            column = self.program.columns[place]
            values = _values_of(column, signal)
            is_channel = self.program.windows and column.categories is None
            samples[place] = conversion.samples(values, firsts) if is_channel else conversion.cells(values)
        return samples

    def observe_signal(self, signal: Features, windows: Windows) -> Observed:
        program, starts = self.program, windows.starts
        assert program.windows
        samples = self.samples(signal, windows.timeline.bounds)
        by_column = dict(zip(self._input_columns, program.windows.values(samples, starts), strict=True))
        names = [column.name for column in self.used_columns if column.categories is None]
        values = np.reshape([by_column[name] for name in names], (len(names), len(starts)))
        features = with_categories(names, values, signal, starts + windows.settings.size - 1)
        lows, highs = extremes = program.window_extremes(samples, starts).astype(np.float64)
        for row, conversion in enumerate(self._watched.values()):
            extremes[:, row] = extremes[:, row] / conversion.scale + conversion.offset
        features = Features(features.columns, features.values.astype(np.float32))
        return Observed(features, Extremes(tuple(self._watched), lows, highs), windows.begins_recording)

    def observe(self, table: Any, for_novelty: bool = True, with_places: bool = False) -> Seen:
        if is_cases(table):
            raise InputError("Integers take recordings as a table, and not windows that are already cut.")
        return super().observe(table, for_novelty, with_places)

    def scores(self, features: Features) -> np.ndarray:
        """int64 (outputs, rows), as the chip leaves them."""
        if self.program.windows:
            columns = [self.encoding.columns[each.column] for each in self.encoding.inputs]
            inputs = [Conversion().cells(_values_of(column, features)) for column in columns]
        else:
            cells = self.samples(features, np.zeros(0, np.intp))
            inputs = [cells[place] for place in self.program.places]
        batch = max(CELLS_AT_ONCE // self.program.network.slot_count, 1024)
        firsts = range(0, max(len(features), 1), batch)
        return np.hstack([self.program.scores(np.array([own[at : at + batch] for own in inputs])) for at in firsts])

    def outputs(self, features: Features, rows: np.ndarray | None = None) -> np.ndarray:
        picked = features if rows is None else features.take(rows)
        return self._outputs_of(self.scores(picked))

    def answers(self, observed: Observed) -> Answers:
        scores = self.scores(observed.features)
        choices = self.program.choices(scores)
        novelty = self.novelty.of(observed.extremes) if self.novelty else None
        if self.novelty and self.novelty.refuses and novelty is not None:
            is_unknown = self._are_unknown(observed.extremes)
            choices[is_unknown] = UNKNOWN
            # The chip has no such figure. Near a limit, this one follows the chip's verdict.
            novelty = np.where(is_unknown, novelty.clip(np.nextafter(_HALF, 2 * _HALF)), novelty.clip(None, _HALF))
        if observed.begins_recording is not None:
            choices = smoothed(choices, observed.begins_recording, self.program.smoothing)
        return Answers(self._outputs_of(scores), choices, novelty)

    @property
    def _input_columns(self) -> list[str]:
        return [self.encoding.columns[each.column].name for each in self.encoding.inputs]

    @property
    def _watched(self) -> dict[str, Conversion]:
        return {self.program.columns[place].name: self.program.read[place] for place in self.program.watched}

    def _are_unknown(self, extremes: Extremes) -> np.ndarray:
        if self.program.limits is None:
            return np.zeros(extremes.lows.shape[1], bool)

        def as_given(values: np.ndarray) -> np.ndarray:
            convert = Conversion.saturated if self.program.windows else Conversion.cells
            return np.array([convert(own, values[extremes.names.index(name)]) for name, own in self._watched.items()])

        return self.program.limits.are_exceeded(as_given(extremes.lows), as_given(extremes.highs))

    def _outputs_of(self, scores: np.ndarray) -> np.ndarray:
        if self.target.classes:
            return (probabilities(scores).T / CERTAIN).astype(np.float32)
        centers, spreads = self.target_scale
        return (scores.T * (np.array(spreads) / ONE) + centers).astype(self.dtype)


def _values_of(column: Column, given: Features) -> np.ndarray:
    """With the model's codes for its categories."""
    place = [each.name for each in given.columns].index(column.name)
    return recoded(given.values[place], given.columns[place], column)
