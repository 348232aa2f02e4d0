"""A model's answers for the rows of some files, as a table."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa

from jobs.tables.applying import read_for
from jobs.tables.files import short_names
from neat_core.data.dataset import Features
from neat_core.data.reading import Reading
from neat_core.data.sheet import Sheet
from neat_core.model.model import Model


class Predictions:
    def __init__(self, model: Model, paths: Sequence[Path], reading: Reading) -> None:
        self._model = model
        with ThreadPoolExecutor(1) as thread:  # Numba takes about as long to load the kernel as a large file to read
            read = thread.submit(read_for, model, paths, reading, labelled=False)
            model.outputs(Features(model.used_columns, np.zeros((len(model.used_columns), 1), np.float32)))
            sheets, (self._features, starts, self.notes) = read.result()
        windows = model.recipe.windows
        self._places = _window_places(sheets, starts, windows.size) if windows and starts is not None else {}

    def __len__(self) -> int:
        return len(self._features)

    def part(self, rows: slice) -> pa.Table:
        target = self._model.target
        outputs = self._model.outputs(Features(self._features.columns, self._features.values[:, rows]))
        if target.classes:
            columns = {"prediction": pa.array(target.classes).take(outputs.argmax(axis=1))}
            names = [f"p_{name}" for name in target.classes]
        else:
            columns = {}
            names = [f"prediction_{name}" for name in target.columns] if len(target.columns) > 1 else ["prediction"]
        columns |= dict(zip(names, outputs.T, strict=True))
        return pa.table(columns | {name: column[rows] for name, column in self._places.items()})


def _window_places(sheets: Sequence[Sheet], starts: np.ndarray, size: int) -> dict[str, pa.Array]:
    """Each window's first and last data row within its file, from 1, and that file if there are several."""
    numbers = np.concatenate([sheet.row_numbers(np.arange(len(sheet))) for sheet in sheets])
    places = {"first_row": pa.array(numbers[starts]), "last_row": pa.array(numbers[starts + size - 1])}
    if len(sheets) > 1:
        owners = np.cumsum([len(sheet) for sheet in sheets]).searchsorted(starts, side="right")
        places["file"] = pa.array(short_names([Path(sheet.source) for sheet in sheets])).take(owners)
    return places
