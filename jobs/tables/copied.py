"""Deciding which side of each repeated recording is the copy, and leaving it out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jobs.data_settings import JobData
from jobs.tables.files import short_names
from jobs.tables.repeats import Repeat, find_repeats
from neat_core.data.cells import holds_numbers
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import joined_text
from neat_core.names import counted, listed
from neat_core.signals.windows import changes

_NEARLY_ALL = 0.9
_ONE_RECORDING = 0.25  # subjects who share more of their rows than this are one
_COMPARED_LABELS = 200


class Side(NamedTuple):
    """One place of a repeated stretch."""

    sheet: int
    subject: int  # -1 without one
    start: int  # counting through all the sheets
    end: int


class Copy(NamedTuple):
    copy: Side
    original: Side


def find_copies(sheets: Sequence[Sheet], subjects: np.ndarray | None, data: JobData) -> list[Copy]:
    """The stretches to leave out, so that each recording stands once. `subjects` has a code for each row.

    A subject or a file that only repeats others is the copy. Otherwise it is the stretch in the longer or later file.
    """
    lengths = np.array([len(sheet) for sheet in sheets])
    ends = np.cumsum(lengths)
    borders = np.flatnonzero(changes(subjects)) if subjects is not None and data.subject else None
    repeats = find_repeats(sheets, (*data.targets, *data.ignore, *filter(None, [data.subject, data.time])), borders)
    pairs = [_sides(repeat, ends, subjects) for repeat in repeats]
    pairs = [pair for pair in pairs if _is_copy(pair, sheets, ends, data)]
    if not pairs:
        return []
    pairs += [Copy(pair.original, pair.copy) for pair in pairs]
    copies: list[Copy] = []
    if subjects is not None:
        copies, pairs = _redundant(pairs, "subject", np.bincount(subjects[subjects >= 0]))
    whole_files, pairs = _redundant(pairs, "sheet", lengths)
    parts = [
        pair
        for pair in pairs
        if (lengths[pair.copy.sheet], pair.copy.start) > (lengths[pair.original.sheet], pair.original.start)
    ]
    return copies + whole_files + parts


def _sides(repeat: Repeat, ends: np.ndarray, subjects: np.ndarray | None) -> Copy:
    def side(start: int) -> Side:
        subject = -1 if subjects is None else int(subjects[start])
        return Side(int(ends.searchsorted(start, side="right")), subject, start, start + repeat.length)

    return Copy(side(repeat.second), side(repeat.first))


def _is_copy(pair: Copy, sheets: Sequence[Sheet], ends: np.ndarray, data: JobData) -> bool:
    is_within_one = (pair.copy.sheet, pair.copy.subject) == (pair.original.sheet, pair.original.subject)
    if is_within_one and not data.windows:
        return False  # the split keeps a table's own equal rows together
    has_labels = bool(data.targets) and all(sheets[side.sheet].find(data.targets[0]) for side in pair)
    if not has_labels or (data.windows and not is_within_one):
        return True
    # Subjects who rate the same items share their features, and differ in their labels.
    ours, theirs = (_first_labels(side, sheets[side.sheet], ends[side.sheet], data.targets[0]) for side in pair)
    meetings = list(zip(ours, theirs, strict=True))
    is_renaming = len(set(meetings)) == len(set(ours)) == len(set(theirs)) < len(ours) / 2
    agreeing = [one for one, other in meetings if one == other]
    return (is_renaming and not is_within_one) or len(agreeing) >= _NEARLY_ALL * len(meetings)


def _first_labels(side: Side, sheet: Sheet, end: int, target: str) -> list[object]:
    start = side.start - (end - len(sheet))
    return sheet.column(target).slice(start, min(side.end - side.start, _COMPARED_LABELS)).to_pylist()


def _redundant(pairs: list[Copy], unit: str, sizes: np.ndarray) -> tuple[list[Copy], list[Copy]]:
    """The pairs whose copy lies in a subject or sheet that others nearly cover, and the pairs that are still open."""
    by_unit = defaultdict(list)
    for pair in pairs:
        if -1 < getattr(pair.copy, unit) != getattr(pair.original, unit):
            by_unit[getattr(pair.copy, unit)].append(pair)
    share = {key: covered(pair.copy for pair in own) / sizes[key] for key, own in by_unit.items()}
    gone: set[int] = set()
    for key in sorted(by_unit, key=lambda key: (share[key], sizes[key], key), reverse=True):
        sides = (pair.copy for pair in by_unit[key] if getattr(pair.original, unit) not in gone)
        if covered(sides) >= _NEARLY_ALL * sizes[key]:
            gone.add(key)
    kept = [pair for pair in pairs if getattr(pair.original, unit) not in gone]
    copies = [pair for pair in kept if getattr(pair.copy, unit) in gone]
    return copies, [pair for pair in kept if getattr(pair.copy, unit) not in gone]


def covered(sides: Iterable[Side]) -> int:
    """How many rows lie in any of the sides."""
    rows, reached = 0, 0
    for side in sorted(sides, key=lambda side: side.start):
        rows += max(side.end - max(side.start, reached), 0)
        reached = max(reached, side.end)
    return rows


class Verdict(NamedTuple):
    is_kept: np.ndarray  # for each row
    merged: dict[int, int]  # subjects who are another
    gone: dict[int, list[int]]  # subjects who only repeat others, and those others


def judge(copies: Sequence[Copy], subjects: np.ndarray | None, rows: int) -> Verdict:
    """A subject who shares much with one other is that one. One who is mostly a blend of others is nobody."""
    is_kept = np.ones(rows, bool)
    by_subject = defaultdict(list)
    for pair in copies:
        is_kept[pair.copy.start : pair.copy.end] = False
        if -1 < pair.copy.subject != pair.original.subject > -1:
            by_subject[pair.copy.subject].append(pair)
    merged, gone = {}, {}
    if subjects is not None and by_subject:
        sizes = np.bincount(subjects[subjects >= 0])
        for subject, own in by_subject.items():
            others = sorted({pair.original.subject for pair in own})
            shared = covered(pair.copy for pair in own)
            if shared >= sizes[subject] * (_NEARLY_ALL if len(others) == 1 else 0.5):
                gone[subject] = others
            elif len(others) == 1 and shared >= _ONE_RECORDING * min(sizes[subject], sizes[others[0]]):
                merged[subject] = others[0]
        is_kept &= ~np.isin(subjects, list(gone))
    return Verdict(is_kept, merged, gone)


def keep_partners(marks: Sequence[np.ndarray], recordings: Sequence[int], sensors: Sequence[str | None]) -> None:
    """Mark again the sheets that a remaining recording needs: two people may share one room's thermometer."""
    remaining = {
        (recording, sensor) for own, recording, sensor in zip(marks, recordings, sensors, strict=True) if own.any()
    }
    alive = {recording for recording, _ in remaining}
    for own, recording, sensor in zip(marks, recordings, sensors, strict=True):
        if recording in alive and (recording, sensor) not in remaining:
            own[:] = True
            remaining.add((recording, sensor))


def without_rows(sheet: Sheet, is_kept: np.ndarray) -> Sheet:
    """The rows that go count as lost samples, so that no window spans them."""
    if is_kept.all():
        return sheet
    rows = np.flatnonzero(is_kept)
    twin = sheet.take(rows)
    twin.lost_samples = np.repeat(np.arange(len(rows)), np.diff(sheet.sample_numbers()[rows], prepend=-1) - 1)
    return twin


def describe(copies: Sequence[Copy], sheets: Sequence[Sheet], subjects: Sequence[str], rows: int) -> str:
    files = short_names([Path(sheet.source) for sheet in sheets])

    def names(copy: Side, original: Side) -> tuple[str, str]:
        if copy.sheet != original.sheet:
            return files[copy.sheet], files[original.sheet]
        if -1 < copy.subject != original.subject > -1:
            return subjects[copy.subject], subjects[original.subject]
        return files[copy.sheet], "itself"

    cases = map(" repeats ".join, dict(names(*pair) for pair in sorted(copies)).items())
    return f"Left out {counted(rows, 'row')} of copied recordings: {listed(cases, most=2, width=300)}."


def lost_classes(sheets: Sequence[Sheet], kept: Sequence[Sheet], target: str) -> list[str]:
    """A warning if a label stood only on copies."""
    if not all(sheet.find(target) and not holds_numbers(sheet.column(target).type) for sheet in sheets):
        return []
    lost = sorted(set(joined_text(sheets, target)[1]).difference(joined_text(kept, target)[1]))
    return [f"Warning: all rows labelled {listed(lost)} repeat others, and are left out."] if lost else []
