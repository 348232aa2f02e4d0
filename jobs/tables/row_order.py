"""The order in which a table's shuffled rows were recorded, so that the split can keep neighbours together."""

from collections.abc import Sequence

import numpy as np

from jobs.tables.screening import is_counter_name
from neat_core.data.clocks import is_clock_name, read_clock
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError


def recorded_places(sheets: Sequence[Sheet]) -> np.ndarray | None:
    """Each row's place by file and clock, or None if no clock is out of order. It needs the unreleased columns."""
    names = [name for name in sheets[0].names if is_clock_name(name) or is_counter_name(name)]
    for name in sorted(names, key=lambda name: not is_clock_name(name)):
        try:
            if not _is_shuffled(read_clock(sheets[0], name).stamps):
                continue
            stamps = np.concatenate([read_clock(sheet, name).stamps for sheet in sheets])
        except InputError:  # text, or absent from a file
            continue
        files = np.repeat(np.arange(len(sheets)), [len(sheet) for sheet in sheets])
        return np.lexsort((stamps, files)).argsort().astype(np.int32)
    return None


def _is_shuffled(stamps: np.ndarray) -> bool:
    steps = np.diff(stamps)
    return bool(min((steps > 0).sum(), (steps < 0).sum()) > len(steps) / 4)
