"""Finding the column that names the subjects, where no setting does."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from jobs.data_settings import JobData
from jobs.tables.kinship import Kinship
from jobs.tables.name_parts import OTHER_THAN_SUBJECT
from neat_core.data.cells import holds_numbers
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import joined_text, sorted_codes
from neat_core.data.subjects import PREFIX, may_name_subject, names_subject, one_spelling
from neat_core.errors import InputError
from neat_core.names import Names, folded, listed, shown

_ID_CELL = re.compile(rf"({PREFIX.pattern})[-_ ]?\d+")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
_PROBED_CELLS = 5


class Candidate(NamedTuple):
    name: str
    ids: tuple[str, ...]
    is_clear: bool  # by its name
    follows_files: bool  # each file has one id, and each id one file


def candidates(sheets: Sequence[Sheet], roles: Sequence[str]) -> list[Candidate]:
    """The columns that may name subjects, the likeliest first. `roles` are columns with another use."""
    taken = set(map(folded, roles))
    headers = {tuple(sheet.names): sheet for sheet in sheets}
    names = {folded(name): name for sheet in headers.values() for name in _suspects(sheet, taken)}
    found = (_candidate([sheet for sheet in sheets if sheet.find(name)], name) for name in names.values())
    return sorted(filter(None, found), key=lambda each: (not each.is_clear, len(each.ids) == 1, len(each.ids)))


def choose(found: Sequence[Candidate], sheets: Sequence[Sheet], data: JobData) -> Candidate | None:
    """The column that surely names the subjects, if any. Doubt is refused."""
    chosen = Names((*data.features, *data.categorical))
    for candidate in found:
        name, count = candidate.name, len(candidate.ids)
        if candidate.is_clear and name in sheets[0].fields:
            return candidate
        if count == 1 and not (candidate.is_clear and len(sheets) > 1):
            continue
        if not candidate.is_clear and (candidate.follows_files or chosen.find(name)):
            continue
        is_everywhere = all(sheet.find(name) for sheet in sheets)
        if not candidate.is_clear and is_everywhere and Kinship(sheets, name, data.targets).is_absent():
            continue
        is_plain = candidate.is_clear and count > 2 and not Names(data.features).find(name)
        if candidate.follows_files or (is_plain and is_everywhere):
            return candidate
        raise InputError(doubt(name, candidate.ids, sheets, data))
    return None


def _suspects(sheet: Sheet, taken: set[str]) -> Iterator[str]:
    for name in sheet.names:
        if folded(name) in taken:
            continue
        if may_name_subject(name) or (name not in sheet.fields and _starts_with_ids(sheet, name)):
            yield name


def is_other_than_subject(name: str) -> bool:
    return bool(OTHER_THAN_SUBJECT.fullmatch(re.split(r"[\W_]", folded(name))[0]))


def _starts_with_ids(sheet: Sheet, name: str) -> bool:
    if is_other_than_subject(name):
        return False
    try:
        column = sheet.column(name)
    except InputError:  # raised again later, if the column is used
        return False
    cells = [None] if holds_numbers(column.type) else column[:_PROBED_CELLS].to_pylist()
    return all(isinstance(cell, str) and _ID_CELL.fullmatch(folded(cell)) for cell in cells)


def _candidate(sheets: Sequence[Sheet], name: str) -> Candidate | None:
    if names_subject(name) and name in sheets[0].fields:
        return Candidate(name, tuple({sheet.fields.get(name, "") for sheet in sheets}), True, follows_files=False)
    if pa.types.is_floating(sheets[0].column(name).type) and (sheets[0].numbers(name)[:1000] % 1 > 0).any():
        return None  # a measurement, such as the current Id
    codes, spellings = joined_text(sheets, name)
    is_clear = names_subject(name)
    is_filled = codes >= 0
    if not spellings or _FRACTION.fullmatch(spellings[-1]) or len(spellings) == is_filled.sum() > len(sheets):
        return None  # where no id comes twice, no split can part a subject's rows
    has_id_cells = len(spellings) > 2 and all(_ID_CELL.fullmatch(folded(cell)) for cell in spellings)
    if not (has_id_cells or may_name_subject(name)):
        return None
    codes, ids = sorted_codes(codes, one_spelling(spellings))
    of_files = np.split(codes, np.cumsum([len(sheet) for sheet in sheets])[:-1])
    if not is_clear and all(len(own) > 1 and (np.diff(own) > 0).all() for own in of_files):
        return None  # it counts each file's rows
    is_one_a_file = len(sheets) > 1 and all((own[own >= 0] == own.max()).all() for own in of_files)
    is_clear = is_clear or (is_one_a_file and folded(name) in ("id", "sid", "uid") and 2 < len(ids) < len(sheets))
    return Candidate(name, ids, is_clear, is_one_a_file and len(ids) == len(sheets))


def doubt(name: str, ids: Sequence[str], sheets: Sequence[Sheet], data: JobData) -> str:
    paste = f"add --set {shlex.quote(f'data.subject={name}')}"
    if Names(data.features).find(name):
        paste += " and take it out of data.features"
    if without := [sheet.source for sheet in sheets if not sheet.find(name)]:
        paste = f"give {listed(without, most=3, width=200)} that column too"
    otherwise = "If the rows come from no subjects, add --set data.subjects=none."
    if len(sheets) > 1:
        otherwise = f"If each file is another subject, add --set data.subjects=files. {otherwise}"
    return (
        f"The column {shown(name)} may name the subjects ({listed(ids, most=4)}), and one subject must not "
        f"be both trained and tested on. If it does, {paste}. {otherwise}"
    )
