"""Linear teachers: discriminant analysis with shrinkage for classes, and ridge regression for numbers.

BLAS gets only whole numbers, whose sums are exact in any order, so every CPU gives the same.
"""

import numpy as np

from neat_core.data.dataset import Features
from neat_core.data.encoding import Encoding
from neat_core.supervised.readout import invert
from neat_core.supervised.teaching.votes import Truth

PENALTIES = 0.02, 0.4  # each makes a teacher
UNIT = 64
LIMIT = 6  # deviations
MOST_INPUTS = 600
_WEIGHT_UNIT = 2**20
_CELLS_AT_ONCE = 2**17


def whole_inputs(encoding: Encoding, features: Features) -> np.ndarray:
    """float32 (inputs, rows), in steps of a 64th of a deviation."""
    inputs = encoding.apply(features)
    inputs *= UNIT
    return np.rint(inputs.clip(-LIMIT * UNIT, LIMIT * UNIT, out=inputs), out=inputs)


def linear_answers(known: np.ndarray, truth: Truth, asked: np.ndarray) -> list[np.ndarray]:
    """For each penalty, (asked rows, answers). `known` and `asked` are `whole_inputs`."""
    targets, weights, has_classes = truth
    weights = weights / weights.sum(dtype=np.float64)
    roots = np.sqrt(weights * len(weights))
    center = np.rint((known * weights).sum(axis=1, keepdims=True))
    inputs = np.rint((known - center) * roots)
    answers = np.rint(targets.T * (roots * UNIT))
    products = inputs @ answers.T / (UNIT**2 * len(weights))
    if len(inputs) > MOST_INPUTS:
        best = np.sort(np.argsort(-np.square(products).sum(axis=1), kind="stable")[:MOST_INPUTS])
        inputs, products, center, asked = inputs[best], products[best], center[best], asked[best]
    covariances = inputs @ inputs.T / (UNIT**2 * len(weights))
    means = (targets.T * weights).sum(axis=1)
    squares = answers @ answers.T / (UNIT**2 * len(weights))  # of the rounded answers, or a close fit could exceed them
    found = []
    for penalty in PENALTIES:
        table = np.hstack([covariances + penalty * np.eye(len(inputs)), products])
        invert(table)
        slopes = table[:, len(inputs) :]
        if has_classes:
            found.append(_probabilities(slopes, products, squares, asked, center))
        else:
            found.append(means + _product(asked, center, slopes))
    return found


def _probabilities(
    slopes: np.ndarray, products: np.ndarray, squares: np.ndarray, asked: np.ndarray, center: np.ndarray
) -> np.ndarray:
    """A regression on the classes' shares holds the discriminants (Hastie, Tibshirani and Buja, 1994)."""
    priors = squares.sum(axis=1)
    shares = np.maximum(priors, 1e-12)
    fits = np.stack([(slopes * column[:, None]).sum(axis=0) for column in products.T])
    table = np.diag(1.001 * shares) - fits
    invert(table)
    directions = np.stack([(slopes * column).sum(axis=1) for column in table.T], axis=1)
    offsets = (directions * products / shares).sum(axis=0) / 2
    logits = _product(asked, center, directions) - offsets
    odds = _exp(logits - np.where(priors > 0, logits, -np.inf).max(axis=1, keepdims=True)) * priors
    return odds / odds.sum(axis=1, keepdims=True)


def _product(inputs: np.ndarray, center: np.ndarray, weights: np.ndarray) -> np.ndarray:
    unit = _WEIGHT_UNIT / max(np.abs(weights).max(), 1e-30)
    wholes = np.rint(weights * unit)
    parts = np.array_split(inputs, 1 + inputs.size // _CELLS_AT_ONCE, axis=1)
    return (np.vstack([part.T.astype(np.float64) @ wholes for part in parts]) - center.T @ wholes) / (unit * UNIT)


def _exp(powers: np.ndarray) -> np.ndarray:
    """Near enough, by exactly rounded operations."""
    result = 1 / (1 - powers.clip(-600, 0) / 1024)
    for _ in range(10):
        result *= result
    return result
