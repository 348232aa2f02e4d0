"""Step 3 of the Workwear study's Algorithm 1: add random rows for as long as they even out the classes."""

from typing import NamedTuple

import numpy as np

from neat_core.simd.compiler import entry, inlined
from neat_core.simd.random import below, open_stream

OUTCOMES = ("the tolerance was reached", "no remaining row can help", "the rounds ran out")


@inlined
def imbalance_with(counts: np.ndarray, target: np.ndarray) -> float:
    """Σ|c[i] − c[i−1]| / Σ c[i], for c = counts + target."""
    steps = 0.0
    total = counts[0] + target[0]
    for index in range(1, len(counts)):
        steps += abs((counts[index] + target[index]) - (counts[index - 1] + target[index - 1]))
        total += counts[index] + target[index]
    return steps / total


@entry
def imbalance(counts: np.ndarray) -> float:
    return imbalance_with(counts, np.zeros(len(counts), np.float32))


class Candidates(NamedTuple):
    """Rows, grouped by subject."""

    vectors: np.ndarray  # of class probabilities
    vector_of_row: np.ndarray
    subject_starts: np.ndarray


@entry
def even_out(
    rows: Candidates, taken: np.ndarray, counts: np.ndarray, tolerance: float, max_rounds: int, seed: int
) -> int:
    """Update `taken` and `counts`. Return a position in OUTCOMES."""
    vectors, vector_of_row, subject_starts = rows
    stream = open_stream(seed)
    helpful = 0
    current = imbalance_with(counts, np.zeros(len(counts), np.float32))
    for _ in range(max_rounds):
        if current <= tolerance:
            return 0
        before = current
        for subject in range(len(subject_starts) - 1):
            row = subject_starts[subject] + below(stream, subject_starts[subject + 1] - subject_starts[subject])
            lower = imbalance_with(counts, vectors[vector_of_row[row]])
            if lower < current and not taken[row]:
                taken[row] = True
                current = lower
                for index in range(len(counts)):
                    counts[index] += vectors[vector_of_row[row], index]
        if current == before:
            # The search goes on from the last row known to help, so it seldom has far to go.
            for _ in range(len(taken)):
                if not taken[helpful] and imbalance_with(counts, vectors[vector_of_row[helpful]]) < current:
                    break
                helpful = (helpful + 1) % len(taken)
            else:
                return 1
    return 0 if current <= tolerance else 2
