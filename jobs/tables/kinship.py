"""Measuring whether the rows that share an id belong together, as one person's do."""

from collections.abc import Sequence

import numpy as np

from jobs.tables.measured import numbers_of, signals_of
from neat_core.data.neighbours import typical_sizes
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import joined_text
from neat_core.names import Names

_MOST_ROWS = 20_000
_MOST_SIGNALS = 16
_CONVINCING_PAIRS = 200
_MUCH_ALIKE = 0.8  # the difference between an id's own rows, as a share of that from the next id's


class Kinship:
    def __init__(self, sheets: Sequence[Sheet], name: str, targets: Sequence[str]) -> None:
        self._sheets, self._left_out = sheets, Names((name, *targets))
        self._codes, self.ids = joined_text(sheets, name)
        self._labels, self.classes = np.zeros_like(self._codes), 0
        if targets and all(sheet.find(targets[0]) for sheet in sheets):
            self._labels, classes = joined_text(sheets, targets[0])
            self.classes = len(classes)

    def settles_label(self) -> bool:
        """Whether all the rows of an id have one label, which a model could learn by heart."""
        is_known = (self._codes >= 0) & (self._labels >= 0)
        codes, labels = self._codes[is_known], self._labels[is_known]
        label_of = np.empty(len(self.ids), np.int32)
        label_of[codes] = labels
        return 0 < self.classes <= len(self.ids) <= len(codes) / 2 and bool((label_of[codes] == labels).all())

    def is_close(self) -> bool:
        """Whether an id's rows are much alike in most columns."""
        ratios, noise = self._ratios(self._labels)
        return len(ratios) > 0 and bool(np.median(ratios) < min(_MUCH_ALIKE, 1 - noise))

    def is_absent(self) -> bool:
        """Whether the ids surely say nothing about a row: neither where it stands, nor its label, nor its cells."""
        if 4 * np.count_nonzero(np.diff(self._codes)) < len(self._codes) or self.settles_label():
            return False
        ratios, noise = self._ratios(np.zeros_like(self._labels))
        return len(ratios) > 0 and noise < _noise(_CONVINCING_PAIRS) and bool((ratios > 1 - noise).all())

    def _ratios(self, labels: np.ndarray) -> tuple[np.ndarray, float]:
        """For each signal, how far an id's rows lie from each other, over how far from the label's next id.

        The next id is a stranger. The next value of a quantity is not, so a quantity gives ratios near 1.
        """
        random = np.random.default_rng(0)
        rows = random.choice(len(labels), min(len(labels), _MOST_ROWS), replace=False)
        keys = labels[rows].astype(np.int64) * (len(self.ids) + 1) + self._codes[rows] + 1
        rows, keys = rows[np.argsort(keys, kind="stable")], np.sort(keys)
        ends = keys.searchsorted(keys, side="right")
        firsts = np.flatnonzero((np.arange(len(rows)) + 1 < ends) & (ends < len(rows)))
        firsts = firsts[labels[rows[firsts]] == labels[rows[ends[firsts]]]]
        strangers = random.integers(ends[firsts], ends[ends[firsts]])
        names = signals_of(max(self._sheets, key=len), self._left_out, _MOST_SIGNALS)
        cells = np.empty((len(names), len(rows)))
        for own, name in zip(cells, names, strict=True):
            own[:] = np.concatenate([numbers_of(sheet, name) for sheet in self._sheets])[rows]
        cells[np.isinf(cells)] = np.nan
        near, far = (typical_sizes(cells[:, others] - cells[:, firsts]) for others in (firsts + 1, strangers))
        return near[far > 0] / far[far > 0], _noise(len(firsts))


def _noise(pairs: int) -> float:
    return 4 / max(pairs, 1) ** 0.5
