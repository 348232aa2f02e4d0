"""The span of one figure over the training rows, or over some of them."""

from collections.abc import Sequence

import numpy as np

from neat_core.model.novelty import Check, Measure

TAIL = 0.001  # of each class's rows, on each side, so that a few wild rows do not widen the limits
DROPOUTS = 0.002  # the share of flat windows that can still be faults
DROPOUTS_A_CLASS = 0.05


class Spans:
    """One measure's figures, sorted once for all the groups."""

    def __init__(self, measure: Measure, figures: np.ndarray, labels: np.ndarray, is_table: bool, room: float) -> None:
        self._room = room
        self._measure = measure
        self._by_row = figures
        is_zero = figures <= 0
        if measure.figure == "level":
            self._is_positive = is_table and not is_zero.any()
        else:  # a sensor may drop out now and then in training too, but some class may be truly flat
            shares = np.bincount(labels, is_zero) / np.bincount(labels).clip(1)
            self._is_positive = bool(is_zero.mean() <= DROPOUTS and shares.max() <= DROPOUTS_A_CLASS)
        is_known = np.abs(figures) < 1e100
        known = np.flatnonzero(is_known & ~is_zero if self._is_positive else is_known)
        self._rows = known[figures[known].argsort()]
        self._figures, self._labels = figures[self._rows], labels[self._rows]
        self._by_class = self._labels.argsort(kind="stable")

    def held_out_distances(self, held_out: Sequence[np.ndarray]) -> np.ndarray:
        distances = np.zeros(len(self._by_row))
        for is_out in held_out:
            if others := self.check(~is_out):
                distances[is_out] = others.distances(self._by_row[is_out])
        return distances

    def check(self, is_used: np.ndarray) -> Check | None:
        """None if the figure does not vary."""
        is_used = is_used[self._rows]
        figures = self._figures[is_used]
        if not len(figures) or figures[0] == figures[-1]:
            return None
        # Class by class, or a rare one such as a fall would be taken for a fault.
        by_class = self._figures[self._by_class[is_used[self._by_class]]]
        counts = np.bincount(self._labels[is_used])
        counts = counts[counts > 0]
        ends, cut = counts.cumsum(), (TAIL * counts).astype(np.int64)
        usual = figures[len(figures) // 2]
        low, high = by_class[ends - counts + cut].min(), by_class[ends - 1 - cut].max()
        low, high = low if low < usual else figures[0], high if high > usual else figures[-1]
        if low == usual:  # nothing lay below, so the other side has to say what is far
            low = usual * (usual / high) if self._is_positive else usual - (high - usual)
        if high == usual:
            high = usual + (usual - low)
        high += (self._room - 1) * (high - usual)
        if self._measure.figure == "level":
            low -= (self._room - 1) * (usual - low)
        if not -1e100 < low < usual < high < 1e100 or (self._is_positive and low <= 0):
            return None
        numbers = {"low": low + 0.0, "usual": usual + 0.0, "high": high + 0.0}  # CPUs sort 0 and -0 differently
        return Check(**dict(self._measure), **numbers, is_positive=self._is_positive)
