"""Reading whose rows they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from jobs.data_settings import JobData
from jobs.tables import copied, subject_column
from jobs.tables.file_names import check_files_are_subjects
from jobs.tables.files import short_names
from jobs.tables.other_ids import check_other_ids
from jobs.tables.screening import RECORDING_NAME
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import fault_at, joined_text, sorted_codes
from neat_core.data.subjects import SubjectSettings, find_subject, may_name_subject, one_spelling
from neat_core.errors import InputError
from neat_core.names import folded, listed, shown

Subjects = tuple[np.ndarray | None, tuple[str, ...]]  # each row's position among the names, or -1
_UNNAMED = "the row names no subject. Fill it in or, if a name such as NA is meant, add it to data.not_missing"


@dataclass(frozen=True)
class Identified[Data: SubjectSettings]:
    sheets: list[Sheet]
    data: Data  # its `subject` is the column that was given or found
    codes: np.ndarray | None
    names: tuple[str, ...]
    notes: list[str]

    def of_rows(self, needed: np.ndarray | None = None) -> Subjects:
        """Rows that are not `needed` may have no subject."""
        is_absent = None if self.codes is None or needed is None else needed & (self.codes < 0)
        if self.data.subject and is_absent is not None and is_absent.any():
            raise fault_at(self.sheets, int(is_absent.argmax()), self.data.subject, _UNNAMED)
        return self.codes, self.names


def identify(sheets: Sequence[Sheet], data: JobData) -> Identified[JobData]:
    """Who is who, for training, without copied recordings. Doubt is refused."""
    if data.subject and data.subjects != "auto":
        raise InputError(f"data.subject names a column, so data.subjects cannot be {data.subjects}. Remove one.")
    if data.is_format_1:
        return _read(sheets, data)
    data = _with_recording(sheets, data)
    is_open = not data.subject and data.subjects == "auto"
    roles = (*data.targets, *filter(None, [data.join, data.windows.recording if data.windows else None]))
    found = subject_column.choose(subject_column.candidates(sheets, roles), sheets, data) if is_open else None
    notes = []
    if is_open and not found:
        check_other_ids(sheets, data, roles)
    if found and not found.follows_files:
        data = data.model_copy(update={"subject": found.name})
        notes = [] if found.name in sheets[0].fields else [f"The column {shown(found.name)} names the subjects."]
    who = _without_copies(_read(sheets, data))
    recordings = [who.sheets[index] for index in sorted(set(_recordings(who.sheets, data.join)))]
    if is_open and not found and len(recordings) > 1:
        files = [sheet.source for sheet in recordings]
        check_files_are_subjects(files, data.files, lambda: file_labels(recordings, data.targets))
    return replace(who, notes=notes + who.notes)


def identify_leniently[Data: SubjectSettings](
    sheets: Sequence[Sheet], data: Data, stored: str | None = None, features: Sequence[str] = ()
) -> Identified[Data]:
    """Who is who, for a trained model. `stored` named the subjects in training; the model's `features` did not."""
    if not data.subject and data.subjects == "auto":
        others = {name for sheet in sheets for name in sheet.names if not may_name_subject(name)}
        found = subject_column.candidates(sheets, [*features, *others])
        clear = [each.name for each in found if each.is_clear and not each.follows_files]
        present = (name for name in (stored, *clear) if name and all(sheet.find(name) for sheet in sheets))
        data = data.model_copy(update={"subject": next(present, None)})
    return _read(sheets, data)


def subjects_of(subjects: Subjects, rows: np.ndarray) -> Subjects:
    """The subjects of some rows, and the names of those who have any."""
    codes, names = subjects
    return (None, ()) if codes is None else sorted_codes(codes[rows], names)


def _recordings(sheets: Sequence[Sheet], join: str | None) -> list[int]:
    """For each sheet, the first of those that lie side by side with it."""
    if not join:
        return list(range(len(sheets)))
    first: dict[frozenset[tuple[str, str]], int] = {}
    others = (frozenset(pair for pair in sheet.fields.items() if folded(pair[0]) != folded(join)) for sheet in sheets)
    return [first.setdefault(fields, index) for index, fields in enumerate(others)]


def _with_recording(sheets: Sequence[Sheet], data: JobData) -> JobData:
    """A column named like a recording ends windows, as if data.windows.recording named it."""
    if not data.windows or data.windows.recording:
        return data
    taken = set(map(sheets[0].find, (*data.targets, *data.features, *data.ignore, data.subject or "")))
    names = [name for name in sheets[0].names if RECORDING_NAME.fullmatch(folded(name)) and name not in taken]
    if not names or names[0] in sheets[0].fields or not all(sheet.find(names[0]) for sheet in sheets):
        return data
    return data.model_copy(update={"windows": data.windows.model_copy(update={"recording": names[0]})})


def _without_copies(who: Identified[JobData]) -> Identified[JobData]:
    sheets, data = who.sheets, who.data
    copies = copied.find_copies(sheets, who.codes, data)
    if not copies:
        return who
    lengths = [len(sheet) for sheet in sheets]
    is_kept, merged, gone = copied.judge(copies, who.codes, sum(lengths))
    marks = np.split(is_kept, np.cumsum(lengths)[:-1])
    if data.join:
        copied.keep_partners(marks, _recordings(sheets, data.join), [sheet.fields.get(data.join) for sheet in sheets])
    kept = [copied.without_rows(sheet, own) for sheet, own in zip(sheets, marks, strict=True) if own.any()]
    notes = who.notes + ([] if is_kept.all() else [copied.describe(copies, sheets, who.names, int((~is_kept).sum()))])
    if data.targets:
        notes += copied.lost_classes(sheets, kept, data.targets[0])
    if who.codes is None:
        return replace(who, sheets=kept, notes=notes)
    codes, names = who.codes[is_kept], list(who.names)
    remaining = np.unique(codes[codes >= 0]).tolist()
    if not data.subject:  # s01.csv needs no suffix once s01.parquet is gone
        for code, name in zip(remaining, _read(kept, data).names, strict=False):
            names[code] = name
    reasons = {names[code]: f"mostly repeats {listed(names[each] for each in gone[code])}" for code in gone}
    if reasons and data.subject:
        notes.append(f"Left out as subjects: {listed((' '.join(each) for each in reasons.items()), 3, width=200)}.")
    names = _merged(names, merged)
    if joined := sorted({names[code] for code in merged}):
        notes.append(f"Subjects who share a recording count as one: {listed(joined)}.")
    subjects = (None, ()) if len(remaining) == 1 and not data.subject else sorted_codes(codes, names)
    for name in data.test_subjects:
        if not find_subject(name, subjects[1]) and (found := find_subject(name, list(reasons))):
            reason = list(reasons.values())[found[0]]
            raise InputError(f"data.test_subjects names {shown(name)}, who {reason} and is left out. Name another.")
    return Identified(kept, data, subjects[0], subjects[1], notes)


def _merged(names: Sequence[str], merged: Mapping[int, int]) -> list[str]:
    groups = [{code} for code in range(len(names))]
    for one, other in merged.items():
        union = groups[one] | groups[other]
        for code in union:
            groups[code] = union
    return ["+".join(names[code] for code in sorted(group)) for group in groups]


def file_labels(sheets: Sequence[Sheet], targets: Sequence[str]) -> list[str] | None:
    """The label of each file, if each has only one."""
    if len(targets) != 1 or not all(sheet.find(targets[0]) for sheet in sheets):
        return None
    labels = []
    for sheet in sheets:
        own = sheet.text(targets[0]).dictionary
        if len(own) != 1:
            return None
        labels.append(own[0].as_py())
    return labels


def _read[Data: SubjectSettings](sheets: Sequence[Sheet], data: Data) -> Identified[Data]:
    if data.subject:
        codes, found = joined_text(sheets, data.subject)
        spelling: dict[str, str] = {}
        if data.is_format_1:
            names = tuple(spelling.setdefault(folded(name), name) for name in found)
            return Identified(list(sheets), data, codes, names, [])
        names = one_spelling(found)
        respelled = [f"{other} as {name}" for other, name in zip(found, names, strict=True) if other != name]
        notes = [f"Subjects spelled in several ways: read {listed(respelled, most=4)}."] if respelled else []
        codes, names = sorted_codes(codes, names) if respelled else (codes, names)
        return Identified(list(sheets), data, codes, names, notes)
    firsts, positions = np.unique(_recordings(sheets, getattr(data, "join", None)), return_inverse=True)
    if len(firsts) == 1 or data.subjects == "none":
        return Identified(list(sheets), data, None, (), [])
    names = tuple(short_names([Path(sheets[index].source) for index in firsts]))
    codes = np.repeat(positions.astype(np.int32), [len(sheet) for sheet in sheets])
    return Identified(list(sheets), data, codes, names, [])
