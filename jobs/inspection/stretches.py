"""Guessing which files list labelled stretches or the names of labels, and what their columns mean."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jobs.inspection.fields import LABEL_NAME
from jobs.inspection.survey import Family
from jobs.job_text import read_text
from jobs.tables.annotations import CODE_AND_NAME, match_key
from neat_core.data.clocks import Clock, read_times
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import folded

_LISTING = re.compile(r"(?i)label|annot|event|segment|stretch|interval|marker")
_NAMES = re.compile(r"(?i)label|class|activit|name|code|legend")
_START = re.compile(r"(.*[-_ ])?(start|begin|onset|from|first).*")
_END = re.compile(r"(.*[-_ ])?(end|stop|offset|to\b|until|last).*")
_IN_ROWS = re.compile(r"row|sample|index|idx|frame|line")
_MOST_COLUMNS = 8


class Meaning(NamedTuple):
    columns: list[str]  # as data.annotations names them
    from_start: bool


def lists_stretches(family: Family) -> bool:
    is_announced = family.has_header or _LISTING.search(family.files[0].name)
    return bool(is_announced and 3 <= len(family.sheet.names) <= _MOST_COLUMNS and _bounds(family))


def names_labels(file: Path) -> bool:
    """Whether each line has a whole number and then a word, perhaps under a header."""
    if not _NAMES.search(file.name):
        return False
    try:
        lines = [CODE_AND_NAME.fullmatch(line.strip()) for line in read_text(file).splitlines() if line.strip()]
    except InputError:
        return False
    return len(lines) > 1 and all(line and line[1].isdigit() and line[2][:1].isalpha() for line in lines[1:])


def meaning_of(
    listing: Family, fields: Sequence[Mapping[str, str]], files: Sequence[Path], clock: Clock | None
) -> Meaning | None:
    """`fields` has, for each of the recordings' `files`, what its path says. `clock` is that of one of them."""
    sheet, bounds = listing.sheet, _bounds(listing)
    assert bounds is not None
    others = [name for name in sheet.names if name not in bounds]
    labels = [name for name in others if LABEL_NAME.fullmatch(folded(name))]
    free = [name for name in others if name not in labels[:1]]
    keys = _key_columns(sheet, free, fields, files, spare=0 if labels else 1) if len(listing.files) == 1 else {}
    label = next(iter(labels + [name for name in reversed(others) if name not in keys]), None)
    if label is None:
        return None
    is_in_time = clock is not None and not _IN_ROWS.search(folded(bounds[0]))
    ends = read_times(sheet, bounds[1])[0]
    roles = ("start", "end") if is_in_time or (ends % 1 > 0).any() else ("first_row", "last_row")
    renamed = keys | {label: "label"} | dict(zip(bounds, roles, strict=True))
    from_start = bool(is_in_time and clock and _is_another_clock(ends, clock))
    return Meaning([renamed.get(name, name) for name in sheet.names], from_start)


def _bounds(family: Family) -> tuple[str, str] | None:
    """The columns of starts and ends: by their names or, without a header, the last pair that fits."""
    names = family.sheet.names
    pairs = list(pairwise(names))[::-1]
    if family.has_header:
        starts, ends = ([name for name in names if word.fullmatch(folded(name))] for word in (_START, _END))
        pairs = list(zip(starts, ends, strict=False))
    for pair in pairs:
        with suppress(InputError):
            firsts, lasts = (read_times(family.sheet, name)[0] for name in pair)
            if (firsts <= lasts).all() and (family.has_header or 2 * len(np.unique(firsts)) > len(firsts)):
                return pair
    return None


def _key_columns(
    sheet: Sheet, free: Sequence[str], fields: Sequence[Mapping[str, str]], files: Sequence[Path], spare: int
) -> dict[str, str]:
    """For some columns, the field whose values they hold. `spare` columns are left over, for the label."""
    cells = {name: [cell or "" for cell in sheet.text(name).to_pylist()] for name in free}
    stems = {match_key(str(file), is_file=True) for file in files}
    for name in free:
        if 2 * len(stems.intersection(match_key(cell, is_file=True) for cell in cells[name])) > len(stems):
            return {name: "file"}
    spelled = {name: [match_key(cell, is_file=False) for cell in cells[name]] for name in free}
    for keys in (["recording", "subject"], ["recording"], ["subject"]):
        if len(keys) + spare > len(free) or not all(key in fields[0] for key in keys):
            continue
        wanted = {tuple(match_key(own[key], is_file=False) for key in keys) for own in fields}
        choices = permutations(free, len(keys))
        found = {names: len(wanted & set(zip(*map(spelled.__getitem__, names), strict=True))) for names in choices}
        best = max(found, key=found.__getitem__)
        if 2 * found[best] > len(wanted):
            return dict(zip(best, keys, strict=True))
    return {}


def _is_another_clock(ends: np.ndarray, clock: Clock) -> bool:
    """Whether the stretches end before the clock starts, or are seconds where it counts something finer."""
    is_finer = (clock.per_second or 1) > 1 and ends.max() < np.ptp(clock.stamps) / 100
    return bool(ends.max() < clock.stamps.min() or is_finer)
