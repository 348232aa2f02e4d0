"""Looking over the features for columns that teach nothing, or the wrong thing."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from neat_core.data.dataset import Column, Dataset, Features
from neat_core.data.recipes import source_columns
from neat_core.names import folded, listed, meaning, shown

_SUBJECT = r"(subject|subj|sub|participant|person|patient|user|volunteer|proband|athlete|worker|speaker|animal)"
_CLEAR_SUBJECT_NAME = re.compile(rf"{_SUBJECT}[-_. ]?(id|no|nr|num|number|code|name)?|pid")
_SUBJECT_NAME = re.compile(rf"{_CLEAR_SUBJECT_NAME.pattern}|[su]?id")
_SUBJECT_VALUE = re.compile(rf"({_SUBJECT}|p|s)[-_ ]?\d+")
_RECORDING_NAME = re.compile(r"(recording|session|trial|take)[-_. ]?(id|no|nr|number|name)?")
_COUNTER_NAME = re.compile(
    r"(.*[-_. ])?(t|ts|time|timestamp|datetime|date|epoch|elapsed|seconds|millis|id|index|idx|row|sample|frame|no|nr|#)"
    r"([-_. (\[].*)?"
)
_SAMPLE_ROWS = 4000
_FEWEST_ROWS = 20


def useless_columns(features: Features, subjects: np.ndarray | None, are_chosen: bool) -> dict[str, list[str]]:
    """Names to leave out, by reason. Of columns that the user has chosen, only constant ones are."""
    useless: dict[str, list[str]] = {}
    for column, values in zip(features.columns, features.values, strict=True):
        name = folded(column.name)
        if _is_constant(values[:100]) and _is_constant(values):
            useless.setdefault("constant", []).append(column.name)
        elif are_chosen:
            continue
        elif subjects is not None and _SUBJECT_NAME.fullmatch(name) and _follows(values, subjects):
            useless.setdefault("the subject's id", []).append(column.name)
        elif column.categories is None and _COUNTER_NAME.fullmatch(name) and _counts_up(values):
            useless.setdefault("a clock or row counter (data.features can keep it)", []).append(column.name)
    return useless


def _is_constant(values: np.ndarray) -> bool:
    return bool((values == values[:1]).all() or np.isnan(values).all())


def _follows(values: np.ndarray, subjects: np.ndarray) -> bool:
    of_subject = np.empty(subjects.max() + 2, np.float32)
    of_subject[subjects] = values
    return np.array_equal(of_subject[subjects], values, equal_nan=True)


def _counts_up(values: np.ndarray) -> bool:
    """Whether values rise, but for a few fresh starts. A clock may stand still: a float32 holds only seven digits."""
    steps = np.diff(values)
    return len(values) >= _FEWEST_ROWS and (steps > 0).sum() > 8 * (steps < 0).sum()


def suspicions(dataset: Dataset) -> Iterator[str]:
    """Warnings on what could make a score look better than it is."""
    for warning in (*_misused_columns(dataset), *_telling_features(dataset), *_copied_subjects(dataset)):
        yield f"Warning: {warning}."


def _misused_columns(dataset: Dataset) -> Iterator[str]:
    windows = dataset.recipe.windows
    for column in source_columns(dataset.features.columns, dataset.recipe):
        name = shown(column.name)
        categories = column.categories or ()
        if dataset.subjects is None and _looks_like_subject(column):
            yield (
                f"{name} looks like a subject id, but is used as a feature, so scores will not hold for new subjects. "
                f"Set data.subject to {name}, or list it in data.ignore"
            )
        elif _RECORDING_NAME.fullmatch(folded(column.name)):
            setting = "Set data.windows.recording to it, or list" if windows and not windows.recording else "List"
            yield f"{name} looks like the name of a recording, but is used as a feature. {setting} it in data.ignore"
        if len(set(map(meaning, categories))) < len(categories):
            yield f"some categories of {name} differ only in case or spelling, and are kept apart"


def _telling_features(dataset: Dataset) -> Iterator[str]:
    rows = np.random.default_rng(0).choice(len(dataset), min(len(dataset), _SAMPLE_ROWS), replace=False)
    labels = dataset.labels(rows)
    found: dict[str, list[str]] = defaultdict(list)
    for column, values in zip(dataset.features.columns, dataset.features.values, strict=True):
        sample = values[rows]
        order = np.argsort(sample, kind="stable")
        if _copies(sample, dataset.targets[rows]) if dataset.target.kind == "values" else _separates(labels[order]):
            found["gives the label away, as a copy or a result of it would"].append(column.name)
        if dataset.subjects is not None and _separates(dataset.subjects[rows][order]):
            found["tells the subjects apart, as a subject id would"].append(column.name)
        elif column.categories is None and len(values) >= _FEWEST_ROWS and (np.diff(values[:_SAMPLE_ROWS]) > 0).all():
            found["rises with every row, as a clock or an identifier would"].append(column.name)
    for problem, names in found.items():
        which = f"each of {listed(names)}" if len(names) > 1 else listed(names)
        yield f"{which} {problem}. If it is one, list it in data.ignore"


def _copied_subjects(dataset: Dataset) -> Iterator[str]:
    if dataset.subjects is None:
        return
    first_rows = np.flatnonzero(np.diff(dataset.subjects, prepend=-1))[: len(dataset.subject_names)]
    owners: dict[bytes, int] = {}
    for row in first_rows:
        opening, subject = dataset.features.values[:, row : row + _FEWEST_ROWS], dataset.subjects[row]
        other = owners.setdefault(opening.tobytes(), subject)
        if other != subject and len(np.unique(opening)) >= _FEWEST_ROWS:
            names = listed(dataset.subject_names[each] for each in (other, subject))
            yield f"the subjects {names} begin with the same rows. A copy would be tested on after being trained on"
            return


def _looks_like_subject(column: Column) -> bool:
    values = column.categories or ()
    has_such_values = len(values) > 2 and all(_SUBJECT_VALUE.fullmatch(folded(value)) for value in values)
    return has_such_values or bool(_SUBJECT_NAME.fullmatch(folded(column.name)))


def _separates(groups: np.ndarray) -> bool:
    """Whether groups, in the order of some feature, alternate hardly more often than they must."""
    counts = np.bincount(groups)
    by_chance = len(groups) - (counts * counts).sum() / len(groups)
    needed = np.count_nonzero(counts) - 1
    return by_chance >= max(10, 2 * needed) and np.count_nonzero(np.diff(groups)) <= needed + 0.02 * by_chance


def _copies(values: np.ndarray, targets: np.ndarray) -> bool:
    is_filled = ~np.isnan(values)
    if is_filled.sum() < _FEWEST_ROWS:
        return False
    with np.errstate(invalid="ignore", divide="ignore"):
        return bool((np.abs(np.corrcoef(values[is_filled], targets[is_filled].T)[0, 1:]) > 0.9999).any())
