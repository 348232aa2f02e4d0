"""Dealing subjects, stretches or single rows to the folds, so that each fold has its share of every class."""

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.holding import MOST_STRETCHES, Held, alternate_quickly, beside, overlapping_windows, subject_counts
from neat_core.data.neighbours import reach_of_likeness


def subject_folds(subjects: np.ndarray, labels: np.ndarray, count: int, random: np.random.Generator) -> list[Held]:
    """None at all if no class has two subjects, since no row could then be scored."""
    counts = subject_counts(subjects, labels)
    holders = (counts > 0).sum(axis=0)
    if holders.max() < 2:
        return []
    order = random.permutation(np.flatnonzero(counts.any(axis=1)))
    rarest = np.where((counts[order] > 0) & (holders > 1), holders, len(order)).min(axis=1)
    order = order[np.argsort(rarest, kind="stable")]  # those with a rare class choose first
    shares = (counts > 0) / np.maximum(holders, 1)
    held_shares = np.zeros((min(count, len(order)), len(holders)))
    sizes = np.zeros(len(held_shares), int)
    fold_of_subject = np.zeros(len(counts), int)
    for subject in order:
        fold = np.lexsort((sizes, (held_shares * shares[subject]).sum(axis=1), sizes > 0))[0]
        fold_of_subject[subject] = fold
        held_shares[fold] += shares[subject]
        sizes[fold] += 1
    folds = fold_of_subject[subjects]
    return [Held(folds == fold, np.zeros(len(folds), bool)) for fold in range(len(sizes))]


def row_folds(dataset: Dataset, rows: np.ndarray, count: int, random: np.random.Generator) -> list[Held]:
    """Each class is dealt in turn, in stretches where neighbours are alike. `rows` are in the order of recording."""
    labels = dataset.labels(rows)
    gap = reach_of_likeness(dataset, rows)
    reach = max(gap, overlapping_windows(dataset))
    in_stretches = gap > 0 or dataset.recipe.windows is not None
    groups = np.zeros_like(labels) if alternate_quickly(labels, gap) else labels
    folds = np.zeros(len(rows), int)
    first = 0
    for group in np.unique(groups):
        own = np.flatnonzero(groups == group)
        if in_stretches:
            stretches = count * int(np.clip(len(own) // (10 * count * max(reach, 1)), 1, MOST_STRETCHES))
            turns = np.arange(len(own)) * min(stretches, len(own)) // len(own)
        else:
            turns = random.permutation(len(own))
        folds[own] = (first + turns) % count
        first += len(own)  # so that the remainders of small classes do not all go to the first fold
    return [Held(folds == fold, beside(folds == fold, labels, gap), in_stretches) for fold in np.unique(folds)]
