"""A model's answers for the rows of some files, as a table."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa

from jobs.tables.applying import read_for
from jobs.tables.files import short_names
from neat_core.data.answers import Answers, answer_table, window_places
from neat_core.data.dataset import Features
from neat_core.data.observed import Seen
from neat_core.data.reading import Reading
from neat_core.data.recipes import observe, windows_for
from neat_core.model.faults import Faults, fault_notes
from neat_core.model.model import Model


class Predictions:
    def __init__(self, model: Model, sources: Sequence[str | Path], given: Reading) -> None:
        self._model = model
        self._faults: list[Faults] = []
        with ThreadPoolExecutor(1) as thread:  # Numba takes about as long to load the kernel as a large file to read
            read = thread.submit(self._read, sources, given)
            model.outputs(Features(model.used_columns, np.zeros((len(model.used_columns), 1), np.float32)))
            self._observed, self._places, self.notes = read.result()

    def __len__(self) -> int:
        return len(self._observed.features)

    def part(self, rows: slice) -> pa.Table:
        places = {name: column[rows] for name, column in self._places.items()}
        return answer_table(self._model.target, self._answers(rows), places)

    def events(self) -> pa.Table:
        return self._model.events(self._observed, self._answers(slice(None)), self._places)

    def unanswered(self) -> list[str]:
        """Notes on the rows that have been asked for so far."""
        return fault_notes(self._faults, len(self), self._model.recipe)

    def _answers(self, rows: slice) -> Answers:
        start, stop, _ = rows.indices(len(self))
        voters = min(self._model.decision.smoothing - 1, start)
        answers = self._model.answers(self._observed.take(slice(start - voters, stop))).take(slice(voters, None))
        self._faults.extend(self._model.faults(self._observed.take(rows), answers))
        return answers

    def _read(self, sources: Sequence[str | Path], given: Reading) -> Seen:
        model = self._model
        sheets, reading, recipe, notes = read_for(model, sources, given, labelled=False)
        windows, window_notes = windows_for(sheets, model.used_columns, recipe, reading)
        places = {}
        if windows:
            files = short_names([Path(sheet.source) for sheet in sheets])
            places = window_places(windows, model.target, recipe, reading, files)
        observed, unseen = observe(sheets, model.used_columns, recipe, windows, model.observe_signal)
        return Seen(observed, places, notes + window_notes + unseen)
