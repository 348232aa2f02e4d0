"""Refusing files in which the rows of several sensors take turns. Read as one signal, they would be neither's."""

import re

import numpy as np

from neat_core.data.dataset import Column, Features
from neat_core.errors import InputError
from neat_core.names import shown

ROWS_JUDGED = 2000
_FEWEST_ROWS = 50
_MOST_SENSORS = 32
# Shares of the rows. A sensor may send a packet at a time, but a valve's state may also change that often.
_FEWEST_TURNS_IF_NAMED, _FEWEST_TURNS = 0.02, 0.25
_JUMP = 3  # times a channel's usual step
_SENSOR_CODE = re.compile(r"sensor|device|node|type|source|channel|(\b|_)id$", re.IGNORECASE)


def refuse_turns(rows: Features, source: str) -> None:
    """The rows are of one recording, in the order of time."""
    columns = list(zip(rows.columns, rows.values, strict=True))
    signals = [values for column, values in columns if column.categories is None]
    for column, codes in columns:
        if _takes_turns(column, codes) and any(_jumps(signal, codes) for signal in signals):
            raise InputError(
                f"{source}: the rows seem to be of several sensors in turn, which {shown(column.name)} tells apart. "
                "Save a file for each sensor, and put them side by side with data.join. If they are of different "
                "subjects, name that column in data.subject. If they are one signal, list it in data.ignore."
            )


def _takes_turns(column: Column, codes: np.ndarray) -> bool:
    is_named = _SENSOR_CODE.search(column.name)
    if len(codes) < _FEWEST_ROWS or not (is_named or column.categories) or len(np.unique(codes)) > _MOST_SENSORS:
        return False
    turns = np.abs(np.diff(codes)) > 0
    return bool(turns.mean() > (_FEWEST_TURNS_IF_NAMED if is_named else _FEWEST_TURNS))


def _jumps(signal: np.ndarray, codes: np.ndarray) -> bool:
    """Whether a row that begins a turn lies far nearer to the last row with its code than to the row before it."""
    is_known = ~np.isnan(signal + codes)
    signal, codes = signal[is_known], codes[is_known]
    order = np.argsort(codes, kind="stable")
    earlier, later = order[:-1], order[1:]
    resumes = (codes[earlier] == codes[later]) & (later > earlier + 1)
    if not resumes.any():
        return False
    earlier, later = earlier[resumes], later[resumes]
    within, across = (np.median(np.abs(signal[later] - signal[other])) for other in (earlier, later - 1))
    return bool(0 < _JUMP * within < across)
