"""All that a model's answers rest on."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from neat_core.data.dataset import Features
from neat_core.data.extremes import Extremes


class Observed(NamedTuple):
    features: Features
    of_windows: Extremes | None = None
    begins_recording: np.ndarray | None = None  # bool (rows,); None where no row follows on from another

    @property
    def extremes(self) -> Extremes:
        values = self.features.values
        return self.of_windows or Extremes(tuple(column.name for column in self.features.columns), values, values)

    def take(self, rows: np.ndarray | slice) -> Observed:
        return Observed(
            self.features.take(rows),
            self.of_windows.take(rows) if self.of_windows else None,
            None if self.begins_recording is None else self.begins_recording[rows],
        )


class Seen(NamedTuple):
    """A table as it was read for a model."""

    observed: Observed
    places: dict[str, pa.Array]  # see `window_places`
    notes: list[str]
