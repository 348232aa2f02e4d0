"""A model's answers for the rows of some files, as a table."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa

from jobs.tables.applying import read_for
from jobs.tables.files import short_names
from neat_core.data.answers import answer_table, window_places
from neat_core.data.dataset import Features
from neat_core.data.reading import Reading
from neat_core.data.recipes import features_for, windows_for
from neat_core.model.model import Model


class Predictions:
    def __init__(self, model: Model, sources: Sequence[str | Path], given: Reading) -> None:
        self._model = model
        self._places: dict[str, pa.Array] = {}
        with ThreadPoolExecutor(1) as thread:  # Numba takes about as long to load the kernel as a large file to read
            read = thread.submit(self._read, sources, given)
            model.outputs(Features(model.used_columns, np.zeros((len(model.used_columns), 1), np.float32)))
            self._features, self.notes = read.result()

    def __len__(self) -> int:
        return len(self._features)

    def part(self, rows: slice) -> pa.Table:
        outputs = self._model.outputs(Features(self._features.columns, self._features.values[:, rows]))
        return answer_table(self._model.target, outputs, {name: column[rows] for name, column in self._places.items()})

    def _read(self, sources: Sequence[str | Path], given: Reading) -> tuple[Features, list[str]]:
        model = self._model
        sheets, reading, recipe, notes = read_for(model, sources, given, labelled=False)
        windows, window_notes = windows_for(sheets, model.used_columns, recipe, reading)
        if windows:
            files = short_names([Path(sheet.source) for sheet in sheets])
            self._places = window_places(windows, model.target, recipe, reading, files)
        features, unseen = features_for(sheets, model.used_columns, recipe, windows)
        return features, notes + window_notes + unseen
