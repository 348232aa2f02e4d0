"""Making subjects and classes count equally, by dropping rows or by weighting them."""

from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.subsampling import OUTCOMES, Candidates, even_out, imbalance
from neat_core.errors import InputError
from neat_core.settings.schema import DataSettings
from neat_core.simd.random import Purpose, generator


class Census(TypedDict):
    rows: int
    imbalance: float
    counts: dict[str, dict[str, float]]  # weighted, by subject and class


class BalanceReport(TypedDict):
    mode: str
    before: Census
    outcome: NotRequired[str]  # why subsampling stopped
    after: Census


class Balanced(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray  # float32, one for each of `rows`; they average 1
    report: BalanceReport


def balance(dataset: Dataset, rows: np.ndarray, settings: DataSettings, seed: int) -> Balanced:
    weights = np.ones(len(rows), np.float32) if dataset.weights is None else dataset.weights[rows]
    before = _census(dataset, rows, weights)
    mode = settings.balance
    outcome = None
    if mode == "subsample":
        taken, outcome = _subsample(dataset, rows, settings, seed)
        rows, weights = rows[taken], weights[taken]
    elif mode == "weights":
        weights = even_weights(dataset, rows)
    weights = weights / np.float32(weights.mean(dtype=np.float64))
    after = _census(dataset, rows, weights)
    if outcome:
        return Balanced(rows, weights, BalanceReport(mode=mode, before=before, outcome=outcome, after=after))
    return Balanced(rows, weights, BalanceReport(mode=mode, before=before, after=after))


def even_weights(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Rake the table of subjects by classes toward equal margins. Where both cannot hold, the classes' do."""
    subjects = _subjects(dataset, rows)
    labels = dataset.labels(rows)
    own = np.ones(len(rows), np.float32) if dataset.weights is None else dataset.weights[rows]
    counts = _cell_sums(dataset, subjects, labels, own)

    def raked(mass: np.ndarray) -> np.ndarray:
        for axis in (1, 0):
            mass = mass / np.maximum(mass.sum(axis, keepdims=True), 1e-300)
        return mass

    mass = raked(counts)
    least = mass / 10  # chasing margins that the filled cells cannot give would drive some cells to nothing
    for _ in range(50):
        mass = raked(np.maximum(mass, least))
    factors = mass / np.maximum(counts, 1e-300) * (counts.sum() / mass.sum())
    return factors.astype(np.float32)[subjects, labels] * own


def _subsample(dataset: Dataset, rows: np.ndarray, settings: DataSettings, seed: int) -> tuple[np.ndarray, str]:
    """Algorithm 1 of the Workwear study. Return positions in `rows`, and why it stopped."""
    if dataset.target.kind == "values":
        raise InputError("data.balance: subsample needs classes. For regression use weights or none.")
    random = generator(seed, Purpose.BALANCE)
    subjects = _subjects(dataset, rows)
    present, sizes = np.unique(subjects, return_counts=True)
    if sizes.min() < 2:
        name = _subject_names(dataset)[present[sizes.argmin()]]
        raise InputError(f"Subject {name!r} has only one training row, and data.balance: subsample needs two.")
    order = np.argsort(subjects, kind="stable")
    starts = np.concatenate([[0], sizes.cumsum()])
    taken = np.zeros(len(rows), bool)
    for start, size in zip(starts[:-1], sizes, strict=True):
        taken[start + random.choice(size, sizes.min() // 2, replace=False)] = True

    if dataset.target.kind == "label":
        vectors = np.eye(len(dataset.target.classes), dtype=np.float32)
        vector_of_row = dataset.targets[rows[order]]
    else:
        vectors = dataset.targets[rows[order]]
        vector_of_row = np.arange(len(rows), dtype="i4")
    classes = np.flatnonzero(_class_totals(dataset, rows))  # a fold may lack some
    vectors = vectors.take(classes, axis=1)
    counts = _class_totals(dataset, rows[order[taken]])[classes]
    limits = settings.balance_tolerance, settings.balance_max_rounds
    outcome = even_out(Candidates(vectors, vector_of_row, starts), taken, counts, *limits, int(random.integers(2**63)))
    if not counts.all():
        name = dataset.target.classes[classes[counts.argmin()]]
        raise InputError(f"Subsampling leaves no training row of class {name!r}. Try data.balance: weights.")
    return np.sort(order[taken]), OUTCOMES[outcome]


def _census(dataset: Dataset, rows: np.ndarray, weights: np.ndarray) -> Census:
    sums = _class_sums(dataset, rows, weights)
    classes = dataset.target.classes or ("all",)
    counts = {
        subject: dict(zip(classes, own.round(2).tolist(), strict=True))
        for subject, own in zip(_subject_names(dataset), sums, strict=True)
        if own.any()
    }
    return {"rows": len(rows), "imbalance": imbalance(sums.sum(axis=0)), "counts": counts}


def _class_totals(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    return _class_sums(dataset, rows, np.ones(len(rows), np.float32)).sum(axis=0)


def _class_sums(dataset: Dataset, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of target vectors, (subjects, classes)."""
    subjects = _subjects(dataset, rows)
    if dataset.target.kind != "probabilities":
        return _cell_sums(dataset, subjects, dataset.labels(rows), weights)
    count = len(_subject_names(dataset))
    return np.stack([np.bincount(subjects, column[rows] * weights, count) for column in dataset.targets.T], axis=1)


def _cell_sums(dataset: Dataset, subjects: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shape = len(_subject_names(dataset)), max(len(dataset.target.classes), 1)
    return np.bincount(np.ravel_multi_index((subjects, labels), shape), weights, shape[0] * shape[1]).reshape(shape)


def _subjects(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    return np.zeros(len(rows), np.int32) if dataset.subjects is None else dataset.subjects[rows]


def _subject_names(dataset: Dataset) -> tuple[str, ...]:
    return dataset.subject_names or ("all",)
