"""Telling numbers from categories, dates and identifiers, alike for files and for tables in memory."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from neat_core.data import cells
from neat_core.data.dataset import MAX_CATEGORIES
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import fault_at, joined_text
from neat_core.names import listed

Kind = Literal["number", "text", "empty", "time", "identifier"]
LEFT_OUT_AS = {"empty": "empty", "time": "dates or times", "identifier": "identifiers"}
_KINDS_OF_TEXT: tuple[Kind, ...] = ("time", "identifier", "text")  # where sheets disagree, the first wins
_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|\d\d?[- ]\pL{3,9}[- ]\d{2,4}"
_TIME = rf"^({_DATE})($|[ T,])|^(\d+ days?,? )?\d+:\d\d(:\d\d|[.,]\d| ?[AaPp][Mm]|$)"
_QUANTITY = r"^[(<>~'=]? ?[-+−]?[$€£¥]? ?[-+−]?[\d.,' ]*\d ?([-%‰€$£)]|[\pL°/²³]{1,6})?$"
_SPREADSHEET_ERROR = r"^#[A-Z/0]+[!?]$"
_PROBE_ROWS = 5000
_PROBE_SHEETS = 100
_FEW_VALUES = 20


def common_kind(sheets: Sequence[Sheet], name: str, probe_all: bool = False) -> Kind:
    """A column that holds numbers in any sheet must do so in all, or reading it will name the cell that does not."""
    having = [sheet for sheet in sheets if sheet.find(name)]
    step = 1 if probe_all else len(having) // _PROBE_SHEETS + 1
    kind = _first_kind(having[::step], name)
    return _first_kind(having, name) if kind == "empty" and step > 1 else kind


def _first_kind(sheets: Sequence[Sheet], name: str) -> Kind:
    kinds = set()
    for sheet in sheets:
        kinds.add(_kind(sheet, name))
        if "number" in kinds:
            return "number"
    return next((kind for kind in _KINDS_OF_TEXT if kind in kinds), "empty")


def left_out_notes(kinds: Mapping[str, Kind]) -> list[str]:
    """What to tell the user of the columns that their kind keeps from being features."""
    by_reason: dict[str, list[str]] = {}
    for name, kind in kinds.items():
        if kind in LEFT_OUT_AS:
            by_reason.setdefault(LEFT_OUT_AS[kind], []).append(name)
    return [f"Left out as {reason}: {listed(names)}." for reason, names in by_reason.items()]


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


def check_categories(sheets: Sequence[Sheet], name: str) -> None:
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
