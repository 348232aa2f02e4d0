"""Noticing a column that behaves as the subjects' ids do, though its name does not say so."""

import re
from collections.abc import Sequence

import numpy as np

from jobs.data_settings import JobData
from jobs.tables.kinship import Kinship
from jobs.tables.measured import numbers_of
from jobs.tables.screening import is_counter_name
from jobs.tables.subject_column import doubt, is_other_than_subject
from neat_core.data.kinds import common_kind
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.names import Names, folded

_ID_NAME = re.compile(r".*([-_. ](?i:id|code|serial)|[a-z]I[Dd])")
_EQUIPMENT = re.compile(r"(device|machine|unit|engine|motor|bearing|vehicle|serial)[-_. ]?(id|no|nr|number|name)?")
_FEWEST_DEVICES = 4
_FEWEST_IDS = 6
_PROBED_ROWS = 1000


def check_other_ids(sheets: Sequence[Sheet], data: JobData, roles: Sequence[str]) -> None:
    if not data.targets or not all(sheet.find(data.targets[0]) for sheet in sheets):
        return
    taken, ignored = Names((*roles, *data.features, *data.categorical)), Names(data.ignore)
    probe = sheets[0].take(np.arange(0, len(sheets[0]), len(sheets[0]) // _PROBED_ROWS + 1))
    for name in probe.names:
        has_other_use = is_other_than_subject(name) and folded(name) != "group"  # scikit-learn's word for a subject
        if taken.find(name) or has_other_use or _has_fractions(numbers_of(probe, name)):
            continue
        is_named = _ID_NAME.fullmatch(name) or _EQUIPMENT.fullmatch(folded(name))
        is_passed_over = is_counter_name(name) or ignored.find(name) or data.features
        if not is_named and (is_passed_over or not _may_settle_label(probe, name, data.targets[0])):
            continue
        if all(sheet.find(name) for sheet in sheets):
            kinship = Kinship(sheets, name, data.targets)
            if _acts_as_subject(name, kinship, sheets):
                raise InputError(doubt(name, kinship.ids, sheets, data))


def _has_fractions(values: np.ndarray) -> bool:
    return bool((values > np.floor(values)).any())


def _may_settle_label(probe: Sheet, name: str, target: str) -> bool:
    try:
        if common_kind([probe], name) == "time":
            return False
        ids, labels = (probe.text(each).indices.to_pylist() for each in (name, target))
    except InputError:  # raised again later, if the column is used
        return False
    pairs = [pair for pair in zip(ids, labels, strict=True) if None not in pair]
    return len(set(pairs)) == len(dict(pairs))


def _acts_as_subject(name: str, kinship: Kinship, sheets: Sequence[Sheet]) -> bool:
    count, files = len(kinship.ids), len(sheets)
    is_one_a_file = files > 1 and count <= files and all(len(sheet.text(name).dictionary) == 1 for sheet in sheets)
    if is_one_a_file and count == files:
        return False
    if _ID_NAME.fullmatch(name) and count > kinship.classes and kinship.settles_label():
        return True
    if files > 1 and not (is_one_a_file and 2 * count <= files):  # a few people may be of one age
        return False
    is_equipment = bool(_EQUIPMENT.fullmatch(folded(name))) and count >= _FEWEST_DEVICES
    is_telling = count >= max(_FEWEST_IDS, 2 * kinship.classes) and kinship.settles_label()
    return (is_equipment or is_telling) and kinship.is_close()
