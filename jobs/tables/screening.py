"""Looking over the features for columns that teach nothing, or the wrong thing."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from jobs.job import Job
from neat_core.data.dataset import Column, Dataset, Features
from neat_core.data.recipes import source_columns
from neat_core.data.subjects import may_name_subject, names_subject
from neat_core.names import folded, listed, meaning, shown

_FORMAT_1_SUBJECT_NAME = re.compile(
    r"(subject|subj|sub|participant|person|patient|user|volunteer|proband|athlete|worker|speaker|animal)"
    r"[-_. ]?(id|no|nr|num|number|code|name)?|[psu]?id"
)
RECORDING_NAME = re.compile(r"(recording|session|trial|take)[-_. ]?(id|no|nr|number|name)?")
_COUNTER_NAME = re.compile(
    r"(.*[-_. ])?(t|ts|time|timestamp|datetime|date|epoch|elapsed|seconds|millis|id|index|idx|row|sample|frame|no|nr|#)"
    r"([-_. (\[].*)?"
)
_STAMP_NAME = re.compile(r"(time[-_ ]?stamp|date[-_ ]?time|unix[-_ ]?time)([-_. (\[].*)?")
_SAMPLE_ROWS = 4000
_FEWEST_ROWS = 20
_CLOCK_ROWS = 1_000_000
_SUBJECT_ID = "the subject's id"
_COUNTER = "a clock or row counter (data.features can keep it)"


def useless_columns(features: Features, subjects: np.ndarray | None, job: Job) -> dict[str, list[str]]:
    """Names to leave out, by reason. Of columns that the user has chosen, only constant ones are."""
    useless: dict[str, list[str]] = {}
    for column, values in zip(features.columns, features.values, strict=True):
        if _is_constant(values[:100]) and _is_constant(values):
            reason: str | None = "constant"
        elif job.data.features:
            continue
        elif job.data.is_format_1:
            reason = _format_1_reason(column, values, subjects)
        else:
            # A lone column, or one from which a number is predicted, may be a sweep.
            may_sweep = len(features.columns) == 1 or job.task == "regression"
            reason = _reason(column, values, subjects, may_sweep)
        if reason:
            useless.setdefault(reason, []).append(column.name)
    return useless


def _reason(column: Column, values: np.ndarray, subjects: np.ndarray | None, may_sweep: bool) -> str | None:
    if subjects is not None and may_name_subject(column.name) and _follows(values, subjects):
        return _SUBJECT_ID
    if RECORDING_NAME.fullmatch(folded(column.name)):
        return "the name of a recording (data.features can keep it)"
    if column.categories is not None:
        return None
    if _STAMP_NAME.fullmatch(folded(column.name)):
        return _COUNTER
    values = values[:_CLOCK_ROWS]
    if is_counter_name(column.name) or names_subject(column.name):
        is_counter = runs_one_way(values) or _is_evenly_spread(values) or _is_since_1970(values)
    else:
        is_counter = not may_sweep and (_ticks(values[:_SAMPLE_ROWS], subjects) or _numbers_the_rows(values))
    return _COUNTER if is_counter else None


def _format_1_reason(column: Column, values: np.ndarray, subjects: np.ndarray | None) -> str | None:
    name = folded(column.name)
    if subjects is not None and _FORMAT_1_SUBJECT_NAME.fullmatch(name) and _follows(values, subjects):
        return _SUBJECT_ID
    return _COUNTER if column.categories is None and _COUNTER_NAME.fullmatch(name) and _counts_up(values) else None


def is_counter_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_COUNTER_NAME.fullmatch(folded(words)))


def runs_one_way(values: np.ndarray) -> bool:
    return _counts_up(values) or _counts_up(values[::-1])


def _is_evenly_spread(values: np.ndarray) -> bool:
    """Whether values in any order lie as a clock's do: in even steps, and more evenly filled than chance would have."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < _FEWEST_ROWS or not _are_even(np.diff(distinct), 0.9):
        return False
    return bool((np.abs(np.diff(counts)) <= 0.3 * np.sqrt(counts[1:])).mean() > 0.8)


def _are_even(steps: np.ndarray, tolerance: float) -> bool:
    usual = np.median(steps)
    return bool((np.abs(steps - usual) < tolerance * abs(usual)).mean() > 0.9)


def _is_since_1970(values: np.ndarray) -> bool:
    """Whether all are seconds, ms, µs or ns of this century."""
    return any(0.94 * unit < np.nanmin(values) <= np.nanmax(values) < 4.1 * unit for unit in (1e9, 1e12, 1e15, 1e18))


def _ticks(values: np.ndarray, subjects: np.ndarray | None) -> bool:
    """Whether values move one way in even steps, starting afresh only with a subject."""
    steps = np.diff(values)
    if subjects is not None:
        steps = steps[np.diff(subjects[: len(values)]) == 0]
    is_steady = len(steps) >= _FEWEST_ROWS and ((steps > 0).all() or (steps < 0).all())
    return bool(is_steady) and (_are_even(steps, 0.5) or _is_since_1970(values))


def _numbers_the_rows(values: np.ndarray) -> bool:
    """Whether values are consecutive whole numbers, in any order."""
    if len(values) < _FEWEST_ROWS or (values[:_FEWEST_ROWS] % 1).any() or np.ptp(values) != len(values) - 1:
        return False
    return len(np.unique(values)) == len(values)


def _is_constant(values: np.ndarray) -> bool:
    return bool((values == values[:1]).all() or np.isnan(values).all())


def _follows(values: np.ndarray, subjects: np.ndarray) -> bool:
    of_subject = np.empty(subjects.max() + 2, values.dtype)
    of_subject[subjects] = values
    return np.array_equal(of_subject[subjects], values, equal_nan=True)


def _counts_up(values: np.ndarray) -> bool:
    """Whether values rise, but for a few fresh starts. A clock may stand still: a float32 holds only seven digits."""
    steps = np.diff(values)
    return len(values) >= _FEWEST_ROWS and bool((steps > 0).sum() > 8 * (steps < 0).sum())


def suspicions(dataset: Dataset) -> Iterator[str]:
    """Warnings on what could make a score look better than it is."""
    for warning in (*_near_categories(dataset), *_telling_features(dataset)):
        yield f"Warning: {warning}."


def _near_categories(dataset: Dataset) -> Iterator[str]:
    for name, categories in dataset.features.columns:
        if categories and len(set(map(meaning, categories))) < len(categories):
            yield f"some categories of {shown(name)} differ only in case or spelling, and are kept apart"


def _telling_features(dataset: Dataset) -> Iterator[str]:
    rows = np.random.default_rng(0).choice(len(dataset), min(len(dataset), _SAMPLE_ROWS), replace=False)
    labels = dataset.labels(rows)
    found: dict[str, list[Column]] = defaultdict(list)
    for column, values in zip(dataset.features.columns, dataset.features.values, strict=True):
        sample = values[rows]
        order = np.argsort(sample, kind="stable")
        if _copies(sample, dataset.targets[rows]) if dataset.target.kind == "values" else _separates(labels[order]):
            found["gives the label away, as a copy or a result of it would"].append(column)
        if dataset.subjects is not None and _separates(dataset.subjects[rows][order]):
            found["tells the subjects apart, as a subject id would"].append(column)
        elif column.categories is None and len(values) >= _FEWEST_ROWS and (np.diff(values[:_SAMPLE_ROWS]) > 0).all():
            found["rises with every row, as a clock or an identifier would"].append(column)
    for problem, columns in found.items():
        names = [source.name for source in source_columns(columns, dataset.recipe)]  # data.ignore takes channels
        which = f"each of {listed(names)}" if len(names) > 1 else listed(names)
        yield f"{which} {problem}. If it is one, list it in data.ignore"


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
