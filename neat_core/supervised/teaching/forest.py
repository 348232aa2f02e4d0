"""Extremely randomised trees as a teacher. They know the sharp boundaries that a network finds late."""

import numpy as np

from neat_core.supervised.teaching.votes import Truth

TREES = 20  # for each population
MOST_TRIED = 24  # inputs at each split


def forest_answers(known: np.ndarray, truth: Truth, asked: np.ndarray, seed: int) -> np.ndarray:
    """As `linear_answers`. Only one tree is held at a time."""
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    targets, weights, has_classes = truth
    known, asked = (np.ascontiguousarray(inputs.T, np.float32) for inputs in (known, asked))
    are_labels = has_classes and bool((targets.max(axis=1) == 1).all())
    has_rare_labels = 2 * targets.shape[1] > len(targets)  # scikit-learn's classifier would warn of those
    leaf_rows = 1 if are_labels else 2
    tried = min(max(round(0.4 * known.shape[1]), 1), MOST_TRIED)
    sums = np.zeros((len(asked), targets.shape[1]))
    for state in np.random.default_rng(seed).integers(2**32, size=TREES).tolist():
        if are_labels and not has_rare_labels:
            tree = ExtraTreeClassifier(max_features=tried, random_state=state).fit(known, targets.argmax(axis=1))
            sums[:, tree.classes_] += tree.predict_proba(asked)
        else:
            tree = ExtraTreeRegressor(max_features=tried, min_samples_leaf=leaf_rows, random_state=state)
            sums += tree.fit(known, targets).predict(asked).reshape(sums.shape)
    if not has_classes:
        return sums / TREES
    # Weights hardly change a tree that is grown until its leaves are pure, so they scale its answers instead.
    sums *= (targets.T * weights).sum(axis=1) / np.maximum(targets.sum(axis=0), 1e-30)
    return sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-300)
