"""A first look at files of which nothing is known: which there are, and which are of one kind."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from jobs.job import Job
from jobs.tables import patterns
from jobs.tables.files import PROSE, RECORDINGS, TABLES, find_files, has_suffix
from jobs.tables.samples import request_for
from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request, SettingNeeded
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import folded

_OF_A_RUN = "job.yaml", "metrics.jsonl"


class Family(NamedTuple):
    """Files whose paths differ only in numbers, and the cells of one."""

    files: list[Path]
    sheet: Sheet
    has_header: bool


class Survey(NamedTuple):
    families: list[Family]
    unreadable: dict[Path, InputError]


def files_below(sources: Sequence[str]) -> list[Path]:
    """As `find_files`, but a folder stands for every readable file in it, at any depth."""
    found: list[str] = []
    for source in sources:
        matches = patterns.matches(Path(source))
        if any(match.is_dir() for match in matches):
            inner = [str(file) for match in matches for file in (_walk(match) if match.is_dir() else [match])]
            found += inner or [source]
        else:
            found.append(source)
    return find_files(found)


def _walk(top: Path) -> Iterator[Path]:
    seen = set()
    for folder, folders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or all(name in names for name in _OF_A_RUN):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        files = (Path(folder, name) for name in sorted(names) if not name.lower().startswith((".", "~$", *PROSE)))
        yield from (file for file in files if has_suffix(file, TABLES + RECORDINGS))


def survey(files: Sequence[Path], job: Job) -> Survey:
    """One file of each family is read. Training's reader sees all of them later."""
    request = replace(request_for(job), only=None)
    by_shape: dict[str, list[Path]] = {}
    for file in files:
        by_shape.setdefault(re.sub(r"\d+", "0", str(file)), []).append(file)
    found = Survey([], {})
    for alike in by_shape.values():
        try:
            found.families.append(_family(alike, request))
        except InputError as error:
            found.unreadable.update(dict.fromkeys(alike, error))
    return found


def _family(files: list[Path], request: Request) -> Family:
    try:
        sheets, needed = read_anyhow(files[:1], request)
    except InputError:  # one damaged file must not hide the others
        sheets, needed = read_anyhow(files[-1:], request)
    return Family(files, sheets[0], "columns" not in needed)


def read_anyhow(files: Sequence[Path], request: Request) -> tuple[list[Sheet], dict[str, SettingNeeded]]:
    """The sheets, under the settings that the reader itself offers, and those offers by key."""
    needed: dict[str, SettingNeeded] = {}
    while True:
        try:
            return read_sheets(files, request)[0], needed
        except SettingNeeded as need:
            if getattr(request.reading, need.key):
                raise
            needed[need.key] = need
            request = replace(request, reading=request.reading.model_copy(update={need.key: need.value}))


def kinds_of(families: Sequence[Family]) -> list[list[Family]]:
    """Families that have much the same columns. The kind with the most files comes first."""
    kinds: list[list[Family]] = []
    for family in families:
        if kind := next((kind for kind in kinds if _are_alike(kind[0], family)), None):
            kind.append(family)
        else:
            kinds.append([family])
    return sorted(kinds, key=lambda kind: (-len(files_in(kind)), -len(kind[0].sheet)))


def files_in(families: Sequence[Family]) -> list[Path]:
    return sorted(file for family in families for file in family.files)


def _are_alike(one: Family, other: Family) -> bool:
    if not (one.has_header and other.has_header):
        return len(one.sheet.names) == len(other.sheet.names)
    ours, theirs = ({re.sub(r"\d+", "0", folded(name)) for name in each.sheet.names} for each in (one, other))
    return 2 * len(ours & theirs) > max(len(ours), len(theirs))
