"""How well a model did on some rows, in all and for each class and subject."""

from typing import Literal, TypedDict, cast

import numpy as np

from neat_core.data.answers import Answers
from neat_core.data.dataset import Dataset

Part = Literal["train", "validation", "folds", "test"]


class Scores(TypedDict, total=False):
    rows: int
    by_subject: dict[str, Scores]
    unanswered_share: float  # only from a model that can refuse a row
    # For classes:
    accuracy: float
    balanced_accuracy: float
    loss: float
    recall_by_class: dict[str, float]
    precision_by_class: dict[str, float]  # of the classes that were answered
    f1_by_class: dict[str, float]
    confusion: list[list[int]]  # of the rows with an answer
    unanswered_by_class: list[int]  # the column that it lacks, if any row is in that
    # For numbers:
    r2: float | None  # undefined where no target varies
    mean_absolute_error: float
    root_mean_squared_error: float
    r2_by_target: dict[str, float | None]
    moments: list[list[float]]  # for each target its mean, its variance and the mean squared error
    # For a fitness function:
    trials: int
    fitness: float | None
    # For a baseline, besides:
    fitted_rows: int
    seconds: float


def main_key(found: Scores) -> Literal["r2", "balanced_accuracy"]:
    """The score that results lead with."""
    return "r2" if "r2" in found else "balanced_accuracy"


def main_score(found: Scores) -> float | None:
    return found[main_key(found)]


def single_figures(found: Scores) -> dict[str, float | None]:
    """Those of the scores that are one number, whichever the kind of target has."""
    others = "seconds", "unanswered_share"
    return {name: value for name, value in found.items() if isinstance(value, float | None) and name not in others}


def as_answers(given: Answers | np.ndarray) -> Answers:
    """Bare outputs, such as a baseline's, answer each row with its likeliest class."""
    return given if isinstance(given, Answers) else Answers.likeliest(given)


def scores(dataset: Dataset, rows: np.ndarray, outputs: Answers | np.ndarray) -> Scores:
    """`outputs` has a row for each of `rows`, and a column for each of the dataset's classes or targets."""
    answers = as_answers(outputs)
    result = _scores(dataset, rows, answers)
    if dataset.subjects is not None:
        order = np.argsort(dataset.subjects[rows], kind="stable")
        present, starts = np.unique(dataset.subjects[rows[order]], return_index=True)
        result["by_subject"] = {
            dataset.subject_names[subject]: _in_brief(_scores(dataset, rows[own], answers.take(own)))
            for subject, own in zip(present, np.split(order, starts[1:]), strict=True)
        }
    return result


def cross_entropies(truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Each row's loss. `truth` holds labels, or a row of probabilities each."""
    if truth.ndim == 1:
        return -np.log(outputs[np.arange(len(truth)), truth].clip(1e-30))
    return -(truth * np.log(outputs.clip(1e-30))).sum(axis=1)


def _in_brief(found: Scores) -> Scores:
    for key in "confusion", "unanswered_by_class", "precision_by_class", "f1_by_class", "r2_by_target", "moments":
        cast(dict[str, object], found).pop(key, None)
    return found


def _scores(dataset: Dataset, rows: np.ndarray, answers: Answers) -> Scores:
    if dataset.target.kind == "values":
        found = _regression_scores(dataset, rows, answers.outputs)
    else:
        found = _class_scores(dataset, rows, answers)
    if answers.novelty is not None:
        found["unanswered_share"] = float(answers.is_unknown.mean())
    return found


def _class_scores(dataset: Dataset, rows: np.ndarray, answers: Answers) -> Scores:
    classes = dataset.target.classes
    labels = dataset.labels(rows)
    cells = (labels.astype(np.int64) * len(classes) + answers.choices)[~answers.is_unknown]
    confusion = np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)
    totals, called = np.bincount(labels, minlength=len(classes)), confusion.sum(axis=0)

    def by_class(parts: np.ndarray, wholes: np.ndarray) -> dict[str, float]:
        return {name: float(part / whole) for name, part, whole in zip(classes, parts, wholes, strict=True) if whole}

    recall = by_class(confusion.diagonal(), totals)
    found: Scores = {
        "rows": len(rows),
        "accuracy": float(confusion.trace() / len(rows)),
        "balanced_accuracy": float(np.mean(list(recall.values()))),
        "loss": float(cross_entropies(dataset.targets[rows], answers.outputs).mean(dtype=np.float64)),
        "recall_by_class": recall,
        "precision_by_class": by_class(confusion.diagonal(), called),
        "f1_by_class": by_class(2 * confusion.diagonal(), totals + called),
        "confusion": confusion.tolist(),
    }
    if answers.is_unknown.any():
        found["unanswered_by_class"] = (totals - confusion.sum(axis=1)).tolist()
    return found


def _regression_scores(dataset: Dataset, rows: np.ndarray, outputs: np.ndarray) -> Scores:
    truth = dataset.targets[rows].astype(np.float64)
    misses = outputs - truth
    variances = (truth - truth[0]).var(axis=0)  # exactly zero where a target is constant
    squared = np.square(misses).mean(axis=0)
    shares = [None if np.isnan(share) else float(share) for share in explained_shares(squared, variances)]
    return {
        "rows": len(rows),
        "r2": mean_r2(squared, variances),
        "mean_absolute_error": float(np.abs(misses).mean()),
        "root_mean_squared_error": float(np.sqrt(squared.mean())),
        "r2_by_target": dict(zip(dataset.target.columns, shares, strict=True)),
        "moments": np.stack([truth.mean(axis=0), variances, squared], axis=1).tolist(),
    }


def explained_shares(squared_errors: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Each target's R², or NaN if it does not vary."""
    return 1 - squared_errors / np.where(variances > 0, variances, np.nan)


def mean_r2(squared_errors: np.ndarray, variances: np.ndarray) -> float | None:
    return float(np.nanmean(explained_shares(squared_errors, variances))) if variances.any() else None
