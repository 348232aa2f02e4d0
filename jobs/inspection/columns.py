"""Guessing from their cells which columns are the clock and the label, and which could name the subjects."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

import numpy as np

from jobs.inspection.fields import LABEL_NAME
from jobs.tables.screening import RECORDING_NAME, runs_one_way
from neat_core.data.clocks import possible_clocks
from neat_core.data.kinds import common_kind
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import joined_text
from neat_core.data.subjects import may_name_subject
from neat_core.errors import InputError
from neat_core.names import folded

LONG_RUN = 20  # rows with one value
_FEW_CLASSES, _MOST_CLASSES = 10, 100
_PROBED_ROWS = 5000


class Discrete(NamedTuple):
    """A column of text or whole numbers, with few values."""

    name: str
    values: tuple[str, ...]
    is_text: bool
    has_long_runs: bool
    changes_within_files: bool


def discrete_columns(sheets: Sequence[Sheet]) -> list[Discrete]:
    found = []
    clocks = possible_clocks(sheets[0], ())
    for name in sheets[0].names:
        if name not in sheets[0].fields and name not in clocks:
            with suppress(InputError):  # raised again later, if the column is used
                found.append(_discrete([sheet for sheet in sheets if sheet.find(name)], name))
    return [column for column in found if column]


def _discrete(sheets: Sequence[Sheet], name: str) -> Discrete | None:
    is_text = common_kind(sheets[:1], name, probe_all=False) == "text"
    if not is_text:
        first = sheets[0].numbers(name)[:_PROBED_ROWS]
        if (first % 1 > 0).any() or len(np.unique(first)) > _MOST_CLASSES:
            return None
    codes, values = joined_text(sheets, name)
    if not 1 < len(values) <= min(_MOST_CLASSES, len(codes) / 2):
        return None
    changes = np.flatnonzero(np.diff(codes)) + 1
    is_within = len(np.setdiff1d(changes, np.cumsum([len(sheet) for sheet in sheets]))) > 0
    return Discrete(name, values, is_text, len(codes) >= LONG_RUN * (len(changes) + 1), is_within)


def named_label(columns: Sequence[Discrete], last: str) -> Discrete | None:
    """A `y` is more often an axis, unless it is the table's `last` column and few values are in it."""
    named = [column for column in columns if LABEL_NAME.fullmatch(folded(column.name))]
    named.sort(
        key=lambda column: (not folded(column.name).startswith(("label", "class", "target")), not column.is_text)
    )
    lone_y = [column for column in columns if column.name == last == "y" and len(column.values) <= _FEW_CLASSES]
    return next(iter(named + lone_y), None)


def likely_label(columns: Sequence[Discrete], last: str, subjects: Collection[str]) -> Discrete | None:
    """Text before numbers, and the later before the earlier."""
    possible = [
        column
        for column in reversed(columns)
        if (column.is_text or column.has_long_runs or (column.name == last and len(column.values) <= _FEW_CLASSES))
        and not (may_name_subject(column.name) or column.name in subjects)
        and not RECORDING_NAME.fullmatch(folded(column.name))
    ]
    return min(possible, key=lambda column: not column.is_text, default=None)


def unnamed_clock(sheet: Sheet, discrete: Collection[str]) -> str | None:
    for name in sheet.names:
        with suppress(InputError):
            if name not in discrete and (possible_clocks(sheet, ()) == [name] or runs_one_way(sheet.numbers(name))):
                return name
    return None


def in_ranges(names: Sequence[str]) -> list[str]:
    """c1, c2, c3 as c1..c3, as data.columns takes them."""
    short = []
    for is_numbered, group in groupby(names, lambda name: name[1:].isdigit()):
        run = list(group)
        short += [f"{run[0]}..{run[-1]}"] if is_numbered and len(run) > 2 else run
    return short
