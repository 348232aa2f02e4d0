"""Labels from a file that lists stretches of the recordings, in rows or in time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from jobs.job_text import read_text
from jobs.tables.files import find_files
from jobs.tables.patterns import fields_of
from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request
from neat_core.data.clocks import read_clock, read_times
from neat_core.data.dates import Form
from neat_core.data.file_format import FileFormat
from neat_core.data.joining import sensor_of
from neat_core.data.rates import unknown_unit, with_units
from neat_core.data.reading import Annotations, Reading, Recipe
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import fault_at, joined_text
from neat_core.data.subjects import subject_key
from neat_core.data.tracks import Timed, clock_names, groups_of, timed
from neat_core.errors import InputError
from neat_core.names import Names, counted, listed, shown
from neat_core.signals.ordering import Rows

_ROWS, _TIMES = ("first_row", "last_row"), ("start", "end")
_FILE = "file"
CODE_AND_NAME = re.compile(r"""["']?([^\s,;:="']+)["']?[\s,;:=]+["']?(.*?)["']?""")


class _Stretches(NamedTuple):
    sheets: list[Sheet]
    bounds: tuple[str, str]  # the names of the columns
    firsts: np.ndarray
    lasts: np.ndarray
    codes: np.ndarray
    labels: tuple[str, ...]
    form: Form  # of the times


def files_of(annotations: Annotations) -> list[Path]:
    return find_files(list(filter(None, (annotations.file, annotations.names))))


def annotated(
    sheets: Sequence[Sheet],
    annotations: Annotations,
    label: str,
    reading: Reading,
    known: Recipe | None = None,
    must_name_files: bool = False,
) -> tuple[list[Sheet], list[str]]:
    """The sheets with a column of labels, which is empty outside the stretches, and notes."""
    stretches = _read(annotations, label)
    keys = _keys(stretches, sheets, label, reading.join, must_name_files)
    listed_for: dict[tuple[str, ...], list[int]] = {}
    for index, key in enumerate(_stretch_keys(stretches, keys)):
        listed_for.setdefault(key, []).append(index)
    is_in_time = stretches.bounds == _TIMES
    sources = _timed(sheets, reading, keys, known, is_in_time) if is_in_time or reading.join else None
    results, bare = [], []
    for index, sheet in enumerate(sheets):
        codes = np.full(len(sheet), -1, np.int32)
        for rows in groups_of(sheet, keys) if len(sheet) else ():
            own = np.array(listed_for.get(_sheet_key(sheet, keys, rows[0]), []), np.intp)
            if len(own):
                times = _times(sources[index], rows, annotations, stretches.form) if sources and is_in_time else None
                codes[np.asarray(rows)] = _codes_at(_numbers(sheet, rows) if times is None else times, stretches, own)
        if (codes < 0).all():
            bare.append(sheet.source)
        column = pa.DictionaryArray.from_arrays(codes, pa.array(stretches.labels, pa.string()), mask=codes < 0)
        results.append(sheet.with_columns({sheet.find(label) or label: column}))
    if len(bare) == len(sheets):
        by = f"Stretches are matched to files by {listed(keys)}. " if keys else ""
        since = "If its times are seconds since each file began, set data.annotations.from_start to true."
        raise InputError(f"{annotations.file} labels no row of the files. {by}{since if is_in_time else ''}".strip())
    files = f"{counted(len(bare), 'file')}: {listed(bare, most=3, width=200)}"
    return results, [f"Warning: {Path(annotations.file).name} labels no row of {files}."] if bare else []


def _read(annotations: Annotations, label: str) -> _Stretches:
    expected = (label, "label", *_ROWS, *_TIMES)
    request = Request(FileFormat(columns=annotations.columns), expected, (label, "label"), precise=True)
    request = replace(request, fields_of=partial(fields_of, patterns=[annotations.file]))
    sheets, _ = read_sheets(find_files([annotations.file]), request)
    bounds = next((pair for pair in (_ROWS, _TIMES) if all(map(sheets[0].find, pair))), None)
    name = sheets[0].find(label) or sheets[0].find("label")
    if not bounds or not name:
        raise InputError(
            f"{sheets[0].source} needs the columns label, first_row and last_row, or label, start and end. It has "
            f"{listed(sheets[0].names)}. Name them all in data.annotations.columns."
        )
    firsts, lasts = (np.concatenate([read_times(sheet, bound)[0] for sheet in sheets]) for bound in bounds)
    if (is_bad := ~(firsts <= lasts)).any():
        raise fault_at(sheets, int(is_bad.argmax()), bounds[1], "the stretch lacks an end, or ends before it starts")
    if bounds == _ROWS and (is_bad := (firsts < 1) | (firsts % 1 != 0)).any():
        raise fault_at(sheets, int(is_bad.argmax()), bounds[0], "rows are whole numbers, and count from 1")
    codes, labels = joined_text(sheets, name)
    form = read_times(sheets[0], bounds[0]).form
    return _Stretches(sheets, bounds, firsts, lasts, codes, _named(labels, annotations.names), form)


def _named(codes: Sequence[str], file: str | None) -> tuple[str, ...]:
    lines = read_text(Path(file)).splitlines() if file else []
    names = {found[1]: found[2] for line in lines if (found := CODE_AND_NAME.fullmatch(line.strip()))}
    lookup = Names(names)
    if file and codes and not any(map(lookup.find, codes)):
        raise InputError(f"{file} names none of the labels {listed(codes)}. Each line needs a code, then its name.")
    return tuple(names.get(lookup.find(code) or "", code) for code in codes)


def _keys(stretches: _Stretches, sheets: Sequence[Sheet], label: str, join: str | None, needed: bool) -> list[str]:
    """The columns that tell to which file, or to which rows of it, a stretch belongs."""
    listing = stretches.sheets[0]
    taken = set(map(listing.find, (label, "label", *stretches.bounds)))
    others = [name for name in listing.names if name not in taken]
    keys = [name for name in others if name == listing.find(_FILE) or all(sheet.find(name) for sheet in sheets)]
    owners = [sensor_of(sheet, join) if join else "" for sheet in sheets]
    if not keys and (needed or len(set(owners)) < len(owners)):
        raise InputError(
            f"{listing.source} does not say to which file a stretch belongs. It needs a column {_FILE}, or columns "
            "named as the fields in data.files. Name them in data.annotations.columns, or, if it is meant for this "
            "one file, give it as data.annotations."
        )
    return keys


def _stretch_keys(stretches: _Stretches, keys: Sequence[str]) -> list[tuple[str, ...]]:
    columns = []
    for name in keys:
        codes, values = joined_text(stretches.sheets, name)
        spelled = [match_key(value, is_file=name.lower() == _FILE) for value in (*values, "")]
        columns.append([spelled[code] for code in codes])
    return list(zip(*columns, strict=True)) if keys else [()] * len(stretches.codes)


def _sheet_key(sheet: Sheet, keys: Sequence[str], row: int) -> tuple[str, ...]:
    cells = (sheet.text(name)[row].as_py() or "" if sheet.find(name) else sheet.source for name in keys)
    return tuple(match_key(cell, is_file=name.lower() == _FILE) for name, cell in zip(keys, cells, strict=True))


def match_key(cell: str, is_file: bool) -> str:
    """The same for 01 and 1, and for a file with or without its folder and its suffix."""
    return subject_key(re.sub(r"^.*[/\\]|(\.[A-Za-z]\w{1,6})+$", "", cell) if is_file else cell)


def _timed(
    sheets: Sequence[Sheet], reading: Reading, keys: Sequence[str], known: Recipe | None, is_in_time: bool
) -> list[Timed]:
    names = clock_names(sheets, reading, keys, (), known)
    if not is_in_time and any(names) and not Names(keys).find(reading.join or ""):
        raise InputError("Joined files with clocks have different rows. Give data.annotations a start and an end.")
    return with_units([timed(*each, reading, keys) for each in zip(sheets, names, strict=True)], reading, known)


def _numbers(sheet: Sheet, rows: Rows) -> np.ndarray:
    """Of the rows in their file or, if that holds several recordings, in theirs."""
    _check_countable(sheet)
    own = np.asarray(rows)
    before = np.where(own > 0, sheet.row_numbers(own - 1), sheet.unit_rows)
    return np.cumsum(sheet.row_numbers(own) - before)  # so dropped lines count too


def _check_countable(sheet: Sheet) -> None:
    if sheet.empty_lines:
        raise InputError(
            f"{sheet.source}, line {sheet.empty_lines[0]}: the annotations may or may not count this row of empty "
            "cells. If it is a missing sample, write NA in its cells. If not, delete it."
        )


def _times(source: Timed, rows: Rows, annotations: Annotations, form: Form) -> np.ndarray:
    """Of the rows, in the terms of annotations that have this form."""
    if not source.clock:
        _check_countable(source.sheet)
    stamps = read_clock(source.sheet, source.clock).stamps if source.clock else source.sheet.sample_numbers()
    stamps = stamps[np.asarray(rows)]
    if source.clock and not annotations.from_start:
        if any(stretch.after == "reset" for _, stretch in source.stretches):
            raise InputError(f"{source.sheet.source}: the clock is reset, so a time fits several rows. Annotate rows.")
        if "date" in form and (form == "date") != (source.form == "date"):
            files = f"{annotations.file} and {source.sheet.source}"
            raise InputError(f"The times in {files} do not compare. Write both as dates, with a zone or both without.")
        return stamps / (source.per_second or 1) if form == "zoned date" else stamps
    if not source.per_second:
        raise unknown_unit(source)
    return np.round((stamps - stamps.min()) / source.per_second, 6)


def _codes_at(places: np.ndarray, stretches: _Stretches, own: np.ndarray) -> np.ndarray:
    """A stretch includes both its ends, except one at which the next starts."""
    own = own[np.lexsort((stretches.lasts[own], stretches.firsts[own]))]
    firsts, codes = stretches.firsts[own], stretches.codes[own]
    reach = np.maximum.accumulate(stretches.lasts[own])
    if (clashes := (firsts[1:] < reach[:-1]) & (codes[1:] != codes[:-1])).any():
        row = int(own[clashes.argmax() + 1])
        other = shown(stretches.labels[codes[clashes.argmax()]])
        problem = f"the stretch overlaps one labelled {other}. If they are of two files, add a column {_FILE}"
        raise fault_at(stretches.sheets, row, stretches.bounds[0], problem)
    latest = firsts.searchsorted(places, side="right") - 1
    return np.where((latest >= 0) & (places <= reach[latest]), codes[latest], -1)
