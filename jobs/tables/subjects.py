"""Reading whose rows they are."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jobs.tables.files import short_names
from neat_core.data.sheet import Sheet, fault_at, joined_text, sorted_codes
from neat_core.names import folded


def read_subjects(
    sheets: Sequence[Sheet], column: str | None, needed: np.ndarray
) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """The subject of each row, by a column or else by file. Rows that are not `needed` may have none."""
    if column is None:
        if len(sheets) == 1:
            return None, ()
        names = short_names([Path(sheet.source) for sheet in sheets])
        return np.repeat(np.arange(len(sheets), dtype=np.int32), [len(sheet) for sheet in sheets]), tuple(names)
    codes, found = joined_text(sheets, column)
    if (is_absent := needed & (codes < 0)).any():
        problem = "the row names no subject. Fill it in or, if a name such as NA is meant, add it to data.not_missing"
        raise fault_at(sheets, int(is_absent.argmax()), column, problem)
    # P1 and p1 as two subjects could put one person on both sides of a split.
    spelling: dict[str, str] = {}
    return codes, tuple(spelling.setdefault(folded(name), name) for name in found)


def subjects_of(
    subjects: tuple[np.ndarray | None, tuple[str, ...]], rows: np.ndarray
) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """The subjects of some rows, and the names of those who have any."""
    codes, names = subjects
    return (None, ()) if codes is None else sorted_codes(codes[rows], names)
