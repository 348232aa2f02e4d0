"""Events: unbroken runs of windows with one answer."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from neat_core.data.answers import UNKNOWN, Answers
from neat_core.signals.windows import changes

_OF_LAST_WINDOW = "last_row", "end"
_OF_FIRST_WINDOW = "first_row", "start", "file", "subject", "recording"


def runs_of(choices: np.ndarray, begins_recording: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last window of each."""
    firsts = np.flatnonzero(changes(choices) | begins_recording)
    return firsts, np.append(firsts, len(choices))[1:] - 1


def event_table(
    classes: tuple[str, ...],
    positive: str | None,
    answers: Answers,
    begins_recording: np.ndarray,
    places: Mapping[str, pa.Array],
) -> pa.Table:
    """A row for each event of the class `positive`, or without one, of any. `places` are as for `answer_table`."""
    firsts, lasts = runs_of(answers.choices, begins_recording)
    choices = answers.choices[firsts]
    peaks = np.maximum.reduceat(answers.outputs[np.arange(len(answers.choices)), answers.choices], firsts)
    is_kept = choices != UNKNOWN if positive is None else choices == classes.index(positive)
    firsts, lasts = firsts[is_kept], lasts[is_kept]
    columns = {"event": pa.array(classes).take(choices[is_kept])}
    for name, column in places.items():
        if name in _OF_FIRST_WINDOW + _OF_LAST_WINDOW:
            columns[name] = column.take(lasts if name in _OF_LAST_WINDOW else firsts)
    return pa.table(columns | {"windows": lasts - firsts + 1, "peak_probability": peaks[is_kept]})
