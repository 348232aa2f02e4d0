"""From an array of cases × channels × time to a dataset whose features are still to be evolved."""

from dataclasses import replace
from typing import Any

from neat_core.data.cases import as_cases, channels_of, end_to_end, without_markers
from neat_core.data.dataset import Dataset, Features
from neat_core.data.extremes import Extremes
from neat_core.data.recipes import window_columns, windowed
from neat_core.errors import InputError
from neat_core.model.model import Model
from neat_core.signals.windows import WindowSettings


class Cases:
    def __init__(self, X: Any, missing: tuple[str, ...], start: Model | None, double: bool | None) -> None:
        cases = as_cases(X)
        count, channels, size = cases.shape
        if count < 2 or not channels or not size:
            raise InputError(f"X has the shape {cases.shape}. Training needs two cases, a channel and a sample.")
        self.names = [f"x{index}" for index in range(channels)]
        self._windows = WindowSettings(size=size, stride=size)
        self._start = start
        if start and start.recipe.windows:
            self.names = channels_of(start.encoding.columns, start.recipe)
            self._windows = start.recipe.windows
            if (channels, size) != (len(self.names), self._windows.size):
                raise InputError(
                    f"The model to start from takes cases × {len(self.names)} channels × {self._windows.size} samples."
                )
        signal, self._starts = end_to_end(cases, {name: index for index, name in enumerate(self.names)}, double)
        self._signal = without_markers(signal, missing)

    def statistics(self) -> Features:
        """The split looks at these for copies and close neighbours."""
        columns = window_columns(self._signal.columns, self._windows)
        return windowed(self._signal, columns, self._starts, self._windows.size)

    def added_to(self, dataset: Dataset) -> Dataset:
        recipe = self._start.recipe if self._start else dataset.recipe
        changes = {"windows": self._windows, "features": None, "double": self._signal.is_double}
        recipe = recipe.model_copy(update=changes)
        extremes = Extremes.of_windows(self._signal.numbers(), self._starts, self._windows.size)
        return replace(dataset, recipe=recipe, window_starts=self._starts, signal=self._signal, extremes=extremes)
