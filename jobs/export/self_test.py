"""A few recorded samples or rows with their answers, by which a chip can check itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jobs.export import answers
from neat_core.data.answers import UNKNOWN
from neat_core.data.dataset import Features
from neat_core.data.reading import Recipe, Timing
from neat_core.data.recipes import observe, read_channels, source_columns, windows_for
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.integer.model import IntegerModel
from neat_core.model.decision import smoothed

ROWS, WINDOWS = 8, 3
MOST_VALUES = 8_000  # unless one window has more. An AVR has no arrays of over 32 kB


class SelfTest(NamedTuple):
    values: list[int]  # for each sample or row, the columns that are read
    answers: list[int]  # for each window or row, the answer and then the scores
    cases: int  # windows or rows

    @classmethod
    def from_sheets(cls, model: IntegerModel, sheets: Sequence[Sheet], recipe: Recipe, timing: Timing) -> SelfTest:
        windows, _ = windows_for(sheets, model.used_columns, recipe, timing)
        if windows is None:
            cells = observe(sheets, model.used_columns, recipe, None, model.observe_signal)[0].features
            return cls.of(model, cells, np.arange(len(cells)))
        signal = read_channels(windows.timeline, source_columns(model.used_columns, recipe), recipe.double)
        return cls.of(model, signal, windows.starts)

    @classmethod
    def of(cls, model: IntegerModel, signal: Features, starts: np.ndarray) -> SelfTest:
        """From the windows that begin at `starts`, or from those rows of a table."""
        if len(starts) == 0:
            raise InputError("The file for --self-test has no rows.")
        program, steps = model.program, model.program.windows
        if steps:
            spare = max(MOST_VALUES // len(program.read) - steps.size, 0)
            own = steps.stride * np.arange(min(spare // steps.stride + 1, WINDOWS))
            own = own[np.isin(starts[0] + own, starts).cumprod(dtype=bool)]
            rows = starts[0] + np.arange(own[-1] + steps.size)
        else:
            rows = own = starts[:: -(-len(starts) // ROWS)]
        samples = model.samples(signal.take(rows), np.zeros(1, np.intp))
        scores, choices = program.answers(samples, own)
        choices = smoothed(choices, own == own[0], program.smoothing)
        expected = np.vstack([np.where(choices == UNKNOWN, answers.UNKNOWN, choices), scores])
        return cls(np.ravel(list(samples.values()), "F").tolist(), expected.ravel("F").tolist(), len(own))
