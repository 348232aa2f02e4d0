"""How much each kind of teacher counts, from its answers on rows that it has not learned."""

from typing import NamedTuple

import numpy as np

VOTES = 10
SOFTENINGS = -1, 0, 1, 2, 3, 4
OUTCLASSED = 5  # times the least error. So large a gap is no luck of the subjects


class Truth(NamedTuple):
    targets: np.ndarray  # float64 (rows, answers): the classes' shares, or standardised numbers
    weights: np.ndarray
    has_classes: bool

    def at(self, rows: np.ndarray | slice) -> Truth:
        return Truth(self.targets[rows], self.weights[rows], self.has_classes)


class Voice(NamedTuple):
    share: float
    softening: int  # how many square roots calibrate its probabilities; -1 squares them

    def calibrated(self, answers: np.ndarray) -> np.ndarray:
        if self.softening == 0:
            return answers
        odds = np.square(answers) if self.softening < 0 else answers
        for _ in range(self.softening):
            odds = np.sqrt(odds)
        return odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-300)


def voices_of(answers: list[np.ndarray], truth: Truth, doubt: float = 0) -> list[Voice]:
    """Each vote goes to whichever teacher most lowers the squared error of the average (Caruana et al., 2004).

    The share `doubt` is dealt evenly instead, among the teachers that are not outclassed.
    """
    targets, weights, has_classes = truth

    def error(average: np.ndarray) -> float:
        return float((np.square(average - targets).sum(axis=1) * weights).sum())

    options = [Voice(0, softening) for softening in (SOFTENINGS if has_classes else [0])]
    voices = [min(options, key=lambda voice: error(voice.calibrated(own))) for own in answers]
    answers = [voice.calibrated(own) for voice, own in zip(voices, answers, strict=True)]
    votes = np.zeros(len(answers))
    total = np.zeros_like(targets)
    for count in range(1, VOTES + 1):
        best = int(np.argmin([error((total + own) / count) for own in answers]))
        votes[best] += 1
        total += answers[best]
    errors = np.array([error(own) for own in answers])
    rivals = np.flatnonzero(errors <= OUTCLASSED * errors.min())
    shares = (1 - doubt) * votes / VOTES
    shares[rivals] += doubt / len(rivals)
    return [voice._replace(share=share) for voice, share in zip(voices, shares.tolist(), strict=True)]
