"""Choosing the feature columns, and telling numbers from categories."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from jobs.data_settings import JobData
from neat_core.data import cells
from neat_core.data.dataset import MAX_CATEGORIES
from neat_core.data.sheet import Sheet, fault_at, joined_text
from neat_core.errors import InputError
from neat_core.names import listed, shown

Kind = Literal["number", "text", "empty", "time", "identifier"]
_REASONS = {"empty": "empty", "time": "dates or times", "identifier": "identifiers"}
_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|\d\d?[- ]\pL{3,9}[- ]\d{2,4}"
_TIME = rf"^({_DATE})($|[ T,])|^(\d+ days?,? )?\d+:\d\d(:\d\d|[.,]\d| ?[AaPp][Mm]|$)"
_QUANTITY = r"^[(<>~'=]? ?[-+−]?[$€£¥]? ?[-+−]?[\d.,' ]*\d ?([-%‰€$£)]|[\pL°/²³]{1,6})?$"
_SPREADSHEET_ERROR = r"^#[A-Z/0]+[!?]$"
_PROBE_ROWS = 5000
_FEW_VALUES = 20


def choose_columns(
    sheets: Sequence[Sheet], data: JobData, roles: Collection[str]
) -> tuple[list[str], set[str], list[str]]:
    """The names of the features, those of them that are text, and notes. `roles` are the target, subject and so on."""
    for setting in ("features", "ignore", "categorical"):
        for name in getattr(data, setting):
            if not any(sheet.find(name) for sheet in sheets):
                raise InputError(f"data.{setting}: {sheets[0].absence(name)}")
    names = []
    text = set()
    left_out: dict[str, list[str]] = {}
    for name in _candidates(sheets, data, roles):
        is_declared = any(
            sheet.find(name) == sheet.find(other) is not None for sheet in sheets for other in data.categorical
        )
        kind = "text" if is_declared else _common_kind(sheets, name)
        if kind in ("time", "identifier") and data.features:
            kind = "text"
        if kind in _REASONS:
            left_out.setdefault(_REASONS[kind], []).append(name)
            continue
        for sheet in sheets:
            if not sheet.find(name):
                raise InputError(f"{sheet.absence(name)} Other files have it: to leave it out, list it in data.ignore.")
        names.append(name)
        if kind == "text":
            _check_categories(sheets, name)
            text.add(name)
    notes = [f"Left out as {reason}: {listed(columns)}." for reason, columns in left_out.items()]
    if data.ignore:
        notes.append(f"Left out by data.ignore: {listed(data.ignore)}.")
    return names, text, notes


def _candidates(sheets: Sequence[Sheet], data: JobData, roles: Collection[str]) -> list[str]:
    """Names as most files spell them, in their order or that of data.features."""
    headers = Counter(tuple(sheet.names) for sheet in sheets)
    candidates: list[str] = []
    for sheet in sorted(sheets, key=lambda sheet: -headers[tuple(sheet.names)]):
        taken = set(map(sheet.find, (*roles, *data.ignore, *candidates)))
        if clash := set(map(sheet.find, data.features)).intersection(map(sheet.find, roles)) - {None}:
            raise InputError(
                f"data.features: {shown(clash.pop())} is the target, subject or recording, so it cannot be a feature."
            )
        offered = dict.fromkeys(map(sheet.find, data.features)) if data.features else sheet.names
        candidates += [name for name in offered if name and name not in taken]
    return candidates


def _common_kind(sheets: Sequence[Sheet], name: str) -> Kind:
    """A column that holds numbers in any file must do so in all, or reading it will name the cell that does not."""
    kinds = {_kind(sheet, name) for sheet in sheets if sheet.find(name)}
    order: tuple[Kind, ...] = ("number", "time", "identifier", "text")
    return next((kind for kind in order if kind in kinds), "empty")


def _kind(sheet: Sheet, name: str) -> Kind:
    column = sheet.column(name)
    if column.null_count == len(column):
        return "empty"
    if cells.holds_numbers(column.type):
        return "number"
    if pa.types.is_temporal(column.type):
        return "time"
    step = max(1, len(column) // _PROBE_ROWS)
    probe = sheet.trimmed(name, step).drop_null()
    if len(probe) < _PROBE_ROWS // 10:
        probe = sheet.trimmed(name).drop_null()
    return _kind_of_text(sheet, name, probe) if len(probe) else "empty"


def _kind_of_text(sheet: Sheet, name: str, probe: pa.Array) -> Kind:
    distinct = probe.unique()
    is_number = cells.spelled_as_number(distinct)
    numbers = cells.spelled_as_number(probe) | cells.matches(probe, _SPREADSHEET_ERROR)
    is_mostly_numbers = numbers.mean() >= 0.5 or (is_number.mean() > 0.5 and len(distinct) > _FEW_VALUES)
    if (is_mostly_numbers and cells.matches(distinct, r"\d|^#|^[-+]?[Ii]nf").any()) or cells.spelled_as_truth(
        distinct
    ).all():
        return "number"
    if cells.matches(probe, _TIME).mean() > 0.9:
        return "time"
    if len(distinct) > _FEW_VALUES and cells.matches(distinct, _QUANTITY).mean() > 0.9:
        return "number"  # with units or signs, which reading them will refuse
    return "identifier" if len(probe) > _FEW_VALUES and len(distinct) > 0.9 * len(probe) else "text"


def _check_categories(sheets: Sequence[Sheet], name: str) -> None:
    codes, categories = joined_text(sheets, name)
    if len(categories) > MAX_CATEGORIES:
        first_rows = np.sort(np.unique(codes, return_index=True)[1])
        raise fault_at(
            sheets,
            first_rows[MAX_CATEGORIES],
            name,
            f"the column passes the limit of {MAX_CATEGORIES:,} categories here, and has {len(categories):,}. "
            "If it is an identifier, list it in data.ignore",
        )
