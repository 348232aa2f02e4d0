"""Reading what is predicted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jobs.data_settings import JobData
from neat_core.data.dataset import MANY_NUMERIC_CLASSES, MAX_CLASSES, Target
from neat_core.data.labels import read_labels
from neat_core.data.precision import needs_double
from neat_core.data.reading import Reading
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import fault_at, sorted_codes
from neat_core.errors import InputError
from neat_core.names import folded, meaning, shown

_SUM_TOLERANCE = 0.05  # what rounding ten probabilities to two digits can do
_MOST_WHOLE_CLASSES = 100


class Truth(NamedTuple):
    target: Target
    values: np.ndarray  # as Dataset.targets, with -1 or NaN in an unlabelled row

    def codes(self) -> np.ndarray:
        """Each row's class, 0 for regression, or -1 if it is unlabelled."""
        if self.target.kind == "label":
            return self.values
        classes = self.values.argmax(axis=1) if self.target.kind == "probabilities" else 0
        return np.where(np.isnan(self.values).any(axis=1), -1, classes)

    def without_absent_classes(self) -> Truth:
        if self.target.kind != "label":
            return self
        codes, classes = sorted_codes(self.values, self.target.classes)
        return Truth(Target("label", self.target.columns, classes), codes)


def read_truth(sheets: Sequence[Sheet], target: Target, reading: Reading, double: bool | None) -> Truth:
    """The columns of `target`. For a label, the classes are those found. `double` is as in `Features.from_sheets`."""
    if target.kind == "label":
        codes, labels = read_labels(sheets, target.columns[0], reading)
        return Truth(Target("label", target.columns, labels), codes)
    if reading.drop_labels:
        raise InputError("data.drop_labels needs one column of labels. To drop a number, add it to data.missing.")
    columns = [np.concatenate([sheet.numbers(name) for sheet in sheets]) for name in target.columns]
    is_double = target.kind == "values" and (any(map(needs_double, columns)) if double is None else double)
    values = np.stack(columns, axis=1, dtype=np.float64 if is_double else np.float32)
    if target.kind == "probabilities":
        values = _probabilities(sheets, target.columns, values, reading.normalize_probabilities)
    return Truth(target, values)


def _probabilities(sheets: Sequence[Sheet], names: Sequence[str], values: np.ndarray, normalize: bool) -> np.ndarray:
    if (values < 0).any():
        row, column = np.argwhere(values < 0)[0]
        problem = f"the probability {values[row, column]:g} is negative. To predict numbers, set task to regression"
        raise fault_at(sheets, row, names[column], f"{problem}; if it marks a gap, add it to data.missing")
    is_labelled = ~np.isnan(values).all(axis=1)
    values = np.nan_to_num(values)
    sums = sum(column.astype(np.float64) for column in values.T)
    if not normalize and (is_off := is_labelled & (np.abs(sums - 1) > _SUM_TOLERANCE)).any():
        row = int(is_off.argmax())
        raise fault_at(
            sheets,
            row,
            names[0],
            f"the class probabilities sum to {np.nansum(values[row]):g}, not 1. To scale percentages or votes, and "
            "leave out rows of zeros, set data.normalize_probabilities to true; "
            "to predict numbers, set task to regression",
        )
    with np.errstate(invalid="ignore"):
        return (values / np.reshape(sums, (-1, 1))).astype(np.float32)


def check_classes(sheets: Sequence[Sheet], truth: Truth, data: JobData) -> None:
    """Refuse labels that are measurements, too many, or one class spelled in two ways."""
    name = truth.target.columns[0]
    labels = truth.target.classes
    is_declared = folded(name) in map(folded, data.categorical)
    if len(labels) > MANY_NUMERIC_CLASSES and not is_declared and _look_like_measurements(labels, len(truth.values)):
        raise InputError(
            f"The target {shown(name)} holds {len(labels):,} different numbers. To predict a number, set task to "
            "regression. If they are classes, list the column in data.categorical."
        )
    check_class_count(truth.target)
    if truth.target.kind != "label":
        return
    first_spelling: dict[str | float, int] = {}
    for code, label in enumerate(labels):
        if label.startswith("#") and label.endswith(("!", "?")):
            problem = f"{shown(label)} is a spreadsheet's error. To leave such rows out, add it to data.missing"
            raise fault_at(sheets, int((truth.values == code).argmax()), name, problem)
        other = first_spelling.setdefault(meaning(label), code)
        if other != code and not data.exact_labels:
            rare, usual = sorted((code, other), key=lambda code: (truth.values == code).sum())
            raise fault_at(
                sheets,
                int((truth.values == rare).argmax()),
                name,
                f"the labels {shown(labels[rare])} and {shown(labels[usual])} differ only in case or spelling. "
                f"If they are one class, set data.rename_labels to {{{shown(labels[rare])}: {shown(labels[usual])}}}; "
                "if two, set data.exact_labels to true",
            )


def check_class_count(target: Target) -> None:
    if (count := len(target.classes)) > MAX_CLASSES:
        raise InputError(f"The target {shown(target.columns[0])} has {count:,} classes. The limit is {MAX_CLASSES:,}.")


def numeric_labels(labels: Sequence[str]) -> list[float]:
    """The labels as numbers, if nearly all are."""
    numbers = [value for label in labels if isinstance(value := meaning(label.replace(",", ".")), float)]
    return numbers if len(numbers) >= 0.9 * len(labels) else []


def _look_like_measurements(labels: Sequence[str], rows: int) -> bool:
    numbers = numeric_labels(labels[: 2 * MAX_CLASSES])
    return len(numbers) > min(_MOST_WHOLE_CLASSES, rows / 5) or not all(number.is_integer() for number in numbers)


def labelled_rows(truth: Truth) -> tuple[np.ndarray, Truth, list[str]]:
    """Which rows have a label, the truth of those, and a note on the others."""
    keep = truth.codes() >= 0
    if not keep.any():
        raise InputError(f"No row has a value in the target {shown(truth.target.columns[0])}.")
    if keep.all():
        return keep, truth, []
    return keep, Truth(truth.target, truth.values[keep]), [f"Left out {(~keep).sum():,} unlabelled rows."]
