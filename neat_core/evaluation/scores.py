"""How well a model did on some rows, in all and for each class and subject."""

from typing import Literal, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset

Part = Literal["train", "validation", "test"]


class Scores(TypedDict, total=False):
    rows: int
    by_subject: dict[str, "Scores"]
    # For classes:
    accuracy: float
    balanced_accuracy: float
    loss: float
    recall_by_class: dict[str, float]
    confusion: list[list[int]]
    # For numbers:
    r2: float
    mean_absolute_error: float
    root_mean_squared_error: float
    r2_by_target: dict[str, float]
    # For a fitness function:
    trials: int
    fitness: float | None
    # For a baseline, besides:
    fitted_rows: int
    seconds: float


def main_key(found: Scores) -> Literal["r2", "balanced_accuracy"]:
    """The score that results lead with."""
    return "r2" if "r2" in found else "balanced_accuracy"


def main_score(found: Scores) -> float:
    return found[main_key(found)]


def single_figures(found: Scores) -> dict[str, float]:
    """Those of the scores that are one number, whichever the kind of target has."""
    return {name: value for name, value in found.items() if isinstance(value, float) and name != "seconds"}


def scores(dataset: Dataset, rows: np.ndarray, outputs: np.ndarray) -> Scores:
    """`outputs` has a row for each of `rows`, and a column for each of the dataset's classes or targets."""
    measure = _regression_scores if dataset.target.kind == "values" else _class_scores
    result = measure(dataset, rows, outputs)
    if dataset.subjects is not None:
        order = np.argsort(dataset.subjects[rows], kind="stable")
        present, starts = np.unique(dataset.subjects[rows[order]], return_index=True)
        result["by_subject"] = {
            dataset.subject_names[subject]: _in_brief(measure(dataset, rows[own], outputs[own]))
            for subject, own in zip(present, np.split(order, starts[1:]), strict=True)
        }
    return result


def cross_entropies(truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Each row's loss. `truth` holds labels, or a row of probabilities each."""
    if truth.ndim == 1:
        return -np.log(outputs[np.arange(len(truth)), truth].clip(1e-30))
    return -(truth * np.log(outputs.clip(1e-30))).sum(axis=1)


def _in_brief(found: Scores) -> Scores:
    found.pop("confusion", None)
    found.pop("r2_by_target", None)
    return found


def _class_scores(dataset: Dataset, rows: np.ndarray, outputs: np.ndarray) -> Scores:
    classes = dataset.target.classes
    labels = dataset.labels(rows)
    cells = labels.astype(np.int64) * len(classes) + outputs.argmax(axis=1)
    confusion = np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)
    totals = confusion.sum(axis=1)
    recall = {name: float(confusion[i, i] / totals[i]) for i, name in enumerate(classes) if totals[i]}
    losses = cross_entropies(dataset.targets[rows], outputs)
    return {
        "rows": len(rows),
        "accuracy": float(confusion.trace() / len(rows)),
        "balanced_accuracy": float(np.mean(list(recall.values()))),
        "loss": float(losses.mean(dtype=np.float64)),
        "recall_by_class": recall,
        "confusion": confusion.tolist(),
    }


def _regression_scores(dataset: Dataset, rows: np.ndarray, outputs: np.ndarray) -> Scores:
    truth = dataset.targets[rows].astype(np.float64)
    misses = outputs - truth
    variances = truth.var(axis=0)
    squared = np.square(misses).mean(axis=0)
    r2 = np.where(variances > 0, 1 - squared / np.maximum(variances, 1e-300), squared == 0)
    return {
        "rows": len(rows),
        "r2": float(r2.mean()),
        "mean_absolute_error": float(np.abs(misses).mean()),
        "root_mean_squared_error": float(np.sqrt(squared.mean())),
        "r2_by_target": dict(zip(dataset.target.columns, r2.tolist(), strict=True)),
    }
