"""Choosing the feature columns."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from jobs.data_settings import JobData
from neat_core.data.kinds import LEFT_OUT_AS, Kind, check_categories, common_kind, left_out_notes
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import listed, shown

WEIGHT = "weight"  # the column that `balance` adds


def choose_columns(
    sheets: Sequence[Sheet], data: JobData, roles: Collection[str]
) -> tuple[list[str], set[str], list[str]]:
    """The names of the features, those of them that are text, and notes. `roles` are the target, subject and so on."""
    for setting in ("features", "ignore", "categorical"):
        for name in getattr(data, setting):
            if not any(sheet.find(name) for sheet in sheets):
                raise InputError(f"data.{setting}: {sheets[0].absence(name)}")
    kinds = {name: _kind(sheets, name, data) for name in _candidates(sheets, data, roles)}
    names = [name for name, kind in kinds.items() if kind not in LEFT_OUT_AS]
    is_automatic = not (data.features or data.is_format_1)
    weights = [name for name in names if is_automatic and kinds[name] == "number" and _holds_weights(sheets, name)]
    names = [name for name in names if name not in weights]
    text = {name for name in names if kinds[name] == "text"}
    for name in names:
        for sheet in sheets:
            if not sheet.find(name):
                raise InputError(f"{sheet.absence(name)} Other files have it: to leave it out, list it in data.ignore.")
        if name in text:
            check_categories(sheets, name)
    notes = left_out_notes(kinds)
    if weights:
        notes.append(f"Left out as the weights that `balance` wrote (data.features can keep them): {listed(weights)}.")
    if data.ignore:
        notes.append(f"Left out by data.ignore: {listed(data.ignore)}.")
    return names, text, notes


def _kind(sheets: Sequence[Sheet], name: str, data: JobData) -> Kind:
    if any(sheet.find(name) == sheet.find(other) is not None for other in data.categorical for sheet in sheets):
        return "text"
    kind = common_kind(sheets, name, probe_all=data.is_format_1)
    return "text" if data.features and kind in ("time", "identifier") else kind


def _holds_weights(sheets: Sequence[Sheet], name: str) -> bool:
    """A row's weight follows from its class, and would give it away."""
    if name.rstrip("_") != WEIGHT:
        return False
    weights = np.concatenate([sheet.numbers(name) for sheet in sheets if sheet.find(name)])
    return averages_one(weights) and 2 * len(np.unique(weights)) <= len(weights)


def averages_one(weights: np.ndarray) -> bool:
    """The weights that `balance` writes do, unlike those of bodies."""
    return bool(abs(weights.mean(dtype=np.float64) - 1) < 1e-5)


def _candidates(sheets: Sequence[Sheet], data: JobData, roles: Collection[str]) -> list[str]:
    """Names as most files spell them, in their order or that of data.features."""
    headers = Counter(tuple(sheet.names) for sheet in sheets)
    sheet_with = {tuple(sheet.names): sheet for sheet in sheets}
    candidates: list[str] = []
    for header, _ in headers.most_common():
        sheet = sheet_with[header]
        taken = set(map(sheet.find, (*roles, *data.ignore, *candidates)))
        if clash := set(map(sheet.find, data.features)).intersection(map(sheet.find, roles)) - {None}:
            raise InputError(
                f"data.features: {shown(clash.pop())} is the target, subject or recording, so it cannot be a feature."
            )
        offered = dict.fromkeys(map(sheet.find, data.features)) if data.features else sheet.names
        candidates += [name for name in offered if name and name not in taken]
    return candidates
