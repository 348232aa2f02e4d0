"""Reading files for a trained model: only the columns it uses, prepared as in training."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jobs.job_text import parse_overrides
from jobs.tables import remembered, targets
from jobs.tables.annotations import annotated
from jobs.tables.patterns import fields_of
from jobs.tables.remembered_labels import annotated_like
from jobs.tables.samples import keeps_all_digits, with_targets
from jobs.tables.source import Request
from jobs.tables.subjects import identify_leniently, subjects_of
from jobs.tables.windowing import labelled_windows, mixed_windows
from neat_core.data.dataset import Dataset, Target
from neat_core.data.observed import Observed
from neat_core.data.reading import Reading, Recipe
from neat_core.data.recipes import gap_markers, known_positions, observe, source_columns, windows_for
from neat_core.data.sheet import Sheet
from neat_core.errors import InputError
from neat_core.model.model import Model
from neat_core.names import listed
from neat_core.settings.messages import validated
from neat_core.settings.schema import AnswerSettings, Section


class _Overrides(Section):
    data: Reading = Reading()
    model: AnswerSettings = AnswerSettings()


class Read(NamedTuple):
    sheets: list[Sheet]
    reading: Reading  # what was given, and else what the model remembers
    recipe: Recipe  # the model's, with the subject that was given
    notes: list[str]


def reading_from(overrides: list[str]) -> Reading:
    return validated(_Overrides, parse_overrides(overrides)).data


def read_for(model: Model, sources: Sequence[str | Path], given: Reading, labelled: bool) -> Read:
    """The sheets of some files, folders or patterns. Unless they must be `labelled`, labels are read if they can be."""
    recipe = model.recipe.model_copy(update={"subject": given.subject or model.recipe.subject})
    reading = remembered.completed(given, given.model_fields_set, recipe)
    patterns = remembered.layouts(recipe, sources)
    paths, strays = remembered.data_files(patterns, reading, recipe)
    request = replace(_request(model, recipe, reading, labelled), fields_of=partial(fields_of, patterns=patterns))
    sheets, notes = remembered.read_like(model, paths, request, given.model_fields_set)
    notes += strays
    label = model.target.columns[0]
    if reading.annotations:
        sheets, found = annotated(sheets, reading.annotations, label, reading, recipe)
        notes += found
    elif labelled or recipe.windows:
        with suppress(*(() if labelled else (InputError,))):
            sheets, found = annotated_like(recipe, sheets, label, reading)
            notes += found
    return Read(with_targets(sheets, model.target.columns, reading.join), reading, recipe, notes)


def load_labelled(model: Model, sources: Sequence[str | Path], given: Reading) -> tuple[Dataset, list[str]]:
    """The labelled rows, or the windows of one label. Their classes are the model's, followed by any it never saw."""
    sheets, reading, recipe, notes = read_for(model, sources, given, labelled=True)
    truth = _in_models_terms(targets.read_truth(sheets, model.target, reading, recipe.double), model.target)
    channels = [column.name for column in source_columns(model.used_columns, recipe)]
    codes, names = identify_leniently(sheets, reading, recipe.subject, channels).of_rows(needed=truth.codes() >= 0)
    windows, window_notes = windows_for(sheets, model.used_columns, recipe, reading)
    observed, unseen_categories = observe(sheets, model.used_columns, recipe, windows, model.observe_signal)
    if windows:
        truth = truth._replace(values=windows.timeline.nearest(truth.values))
        subjects = None if codes is None else windows.timeline.nearest(codes), names
        rule = windows.settings.label if truth.target.kind == "values" else "pure"
        keep, kept, left_out = labelled_windows(truth, subjects, windows, rule)
        starts = windows.starts[keep]
        features, extremes, _ = _of(observed, keep)
        dataset = Dataset(features, *kept, *subjects_of(subjects, starts), None, recipe, starts, extremes=extremes)
        mixed = mixed_windows(truth, subjects, windows, dataset, observed.take, model.decision.smoothing > 1)
        dataset = replace(dataset, mixed_windows=mixed)
    else:
        keep, kept, left_out = targets.labelled_rows(truth)
        dataset = Dataset(_of(observed, keep).features, *kept, *subjects_of((codes, names), keep))
    if unseen := truth.target.classes[len(model.target.classes) :]:
        count = (kept.values >= len(model.target.classes)).sum()
        left_out.append(f"{count:,} rows have a label that the model never saw, and count as wrong: {listed(unseen)}.")
    return dataset, [*notes, *window_notes, *unseen_categories, *left_out]


def _request(model: Model, recipe: Recipe, reading: Reading, labelled: bool) -> Request:
    columns = source_columns(model.used_columns, recipe)
    names = remembered.spellings(columns, recipe)
    text = remembered.spellings([column for column in columns if column.categories is not None], recipe)
    recording = (recipe.windows.recording or "recording") if recipe.windows else None
    groups = tuple(filter(None, (recipe.subject, recording)))
    truth = model.target.columns
    as_text = (*text, *groups, *(truth if model.target.kind == "label" else ()))
    has_own_labels = labelled and not reading.annotations and not recipe.reading.annotations
    clocks = tuple(filter(None, (reading.time, recipe.reading.time)))
    only = (*names, *groups, *clocks, *(truth if labelled or recipe.windows else ()))
    markers = gap_markers(recipe, columns).difference(model.target.classes)
    expected = (*names, *(truth if has_own_labels else ()))
    return Request(reading, expected, as_text, only, recipe.double, markers, exact=partial(keeps_all_digits, clocks))


def _in_models_terms(truth: targets.Truth, known: Target) -> targets.Truth:
    if truth.target.kind != "label":
        return truth
    targets.check_class_count(truth.target)
    positions, unseen = known_positions(truth.target.classes, known.classes)
    target = Target("label", known.columns, known.classes + unseen)
    return targets.Truth(target, np.append(positions, np.int32(-1))[truth.values])


def _of(observed: Observed, rows: np.ndarray) -> Observed:
    return observed if rows.all() else observed.take(rows)
