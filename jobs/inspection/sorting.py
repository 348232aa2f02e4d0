"""Telling recordings from the other files that lie among them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jobs.inspection import stretches
from jobs.inspection.fields import sensor_part
from jobs.inspection.paths import Part, Paths
from jobs.inspection.survey import Family, files_below, files_in, kinds_of, survey
from jobs.job import Job
from jobs.tables.annotations import files_of
from jobs.tables.files import find_files
from jobs.tables.patterns import fields_of
from neat_core.errors import InputError


class SortedFiles(NamedTuple):
    """The files that were found, by what they seem to be."""

    recordings: list[Path]
    paths: Paths | None = None  # of the recordings, unless the user's pattern has fields
    sensor: Part | None = None
    listing: Family | None = None  # of stretches
    names: Path | None = None
    other_kinds: Sequence[list[Path]] = ()
    unreadable: Mapping[Path, InputError] = {}
    aside: Sequence[Path] = ()  # the files of data.annotations, given or guessed


def sort_files(job: Job) -> SortedFiles:
    data = job.data
    given = files_of(data.annotations) if data.annotations else []
    with suppress(InputError):  # a folder may hold only folders
        files = find_files(data.files, without=given)
        if fields_of(files[0], data.files):
            return SortedFiles(files)
    files = [file for file in files_below(data.files) if file not in given] or find_files(data.files, without=given)
    families, unreadable = survey(files, job)
    if not families:
        raise next(iter(unreadable.values()))
    listing = None if data.annotations else _listing(families)
    names = next(filter(stretches.names_labels, files), None) if listing else None
    aside = [*(listing.files if listing else ()), *filter(None, [names])]
    kinds = kinds_of([family for family in families if family.files[0] not in aside])
    if not kinds:
        listing, names, aside, kinds = None, None, [], kinds_of(families)
    rivals = [kind for kind in kinds if 2 * len(files_in(kind)) > len(files_in(kinds[0]))]
    paths, sensor = _with_sensor([family for kind in rivals for family in kind])
    if not sensor and len(rivals) > 1:
        rivals = kinds[:1]
        paths, sensor = _with_sensor(kinds[0])
    others = [files_in(kind) for kind in kinds[len(rivals) :]]
    if listing and _lies_with(listing.files[0], others) and not _lies_with(listing.files[0], [paths.files]):
        listing, names, others, aside = None, None, [*others, aside], []  # they label those other files
    unreadable = {file: error for file, error in unreadable.items() if file != names}
    return SortedFiles(list(paths.files), paths, sensor, listing, names, others, unreadable, given + aside)


def _listing(families: Sequence[Family]) -> Family | None:
    """One file of stretches, or one for each recording. Either is far shorter than the recordings."""
    longest = max(len(family.sheet) for family in families)
    short = [family for family in families if 4 * len(family.sheet) < longest]
    kinds = kinds_of(list(filter(stretches.lists_stretches, short)))
    return kinds[0][0]._replace(files=files_in(kinds[0])) if kinds else None


def _lies_with(file: Path, kinds: Sequence[Sequence[Path]]) -> bool:
    return any(other.parent == file.parent for files in kinds for other in files)


def _with_sensor(families: Sequence[Family]) -> tuple[Paths, Part | None]:
    paths = Paths(files_in(families))
    header = {file: tuple(sorted(family.sheet.names)) for family in families for file in family.files}
    return paths, sensor_part(paths.parts, [header[file] for file in paths.files])
