"""Reading files for a trained model: only the columns it uses, prepared as in training."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jobs.job_text import parse_overrides
from jobs.tables import targets
from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request
from jobs.tables.subjects import identify_leniently, subjects_of
from neat_core.data.dataset import Dataset, Features, Target
from neat_core.data.reading import Reading
from neat_core.data.recipes import Extracted, extract_features, gap_markers, known_positions, source_columns
from neat_core.data.sheet import Sheet
from neat_core.data.subjects import may_name_subject
from neat_core.model.model import Model
from neat_core.names import listed
from neat_core.settings.messages import validated
from neat_core.settings.schema import Section


class _Overrides(Section):
    data: Reading = Reading()


def reading_from(overrides: list[str]) -> Reading:
    return validated(_Overrides, parse_overrides(overrides)).data


def read_for(model: Model, paths: Sequence[Path], reading: Reading, labelled: bool) -> tuple[list[Sheet], Extracted]:
    """The sheets, which still hold their labels and subjects, and the model's features for every row or window."""
    recipe = model.recipe.model_copy(update={"subject": reading.subject or model.recipe.subject})
    columns = source_columns(model.used_columns, recipe)
    truth = model.target.columns if labelled else ()
    groups = tuple(filter(None, (recipe.subject, recipe.windows.recording if recipe.windows else None)))
    expected = (*(column.name for column in columns), *truth)
    text = [column.name for column in columns if column.categories is not None]
    as_text = (*text, *groups, *(truth if model.target.kind == "label" else ()))
    markers = gap_markers(recipe, columns).difference(model.target.classes)
    request = Request(reading, expected, as_text, (*expected, *groups), recipe.double, markers, exact=may_name_subject)
    sheets, notes = read_sheets(paths, request)
    extracted = extract_features(sheets, model.used_columns, recipe)
    return sheets, extracted._replace(notes=notes + extracted.notes)


def load_labelled(model: Model, paths: Sequence[Path], reading: Reading) -> tuple[Dataset, list[str]]:
    """The labelled rows. Their classes are the model's, followed by any it never saw."""
    sheets, (features, starts, notes) = read_for(model, paths, reading, labelled=True)
    truth = targets.read_truth(sheets, model.target, reading, model.recipe.double)
    sources = [column.name for column in source_columns(model.used_columns, model.recipe)]
    subjects = identify_leniently(sheets, reading, model.recipe.subject, sources).of_rows(needed=truth.codes() >= 0)
    unseen: tuple[str, ...] = ()
    if truth.target.kind == "label":
        targets.check_class_count(truth.target)
        positions, unseen = known_positions(truth.target.classes, model.target.classes)
        target = Target("label", model.target.columns, model.target.classes + unseen)
        truth = targets.Truth(target, np.append(positions, np.int32(-1))[truth.values])
    keep, truth, left_out = targets.labelled_rows(truth, starts, model.recipe.windows)
    if unseen:
        count = (truth.values >= len(model.target.classes)).sum()
        left_out.append(f"{count:,} rows have a label that the model never saw, and count as wrong: {listed(unseen)}.")
    features = features if keep.all() else Features(features.columns, features.values[:, keep])
    codes, names = subjects_of(subjects, keep if starts is None else starts[keep])
    return Dataset(features, truth.target, truth.values, codes, names), notes + left_out
