"""What is needed of each unit, such as a subject, to score all their rows together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neat_core.data.answers import Answers
from neat_core.data.dataset import Dataset
from neat_core.evaluation.scores import Scores, explained_shares, mean_r2


class ClassTally(NamedTuple):
    rows: np.ndarray  # (units, classes)
    right: np.ndarray

    @property
    def lowest_score(self) -> float:
        return 0.0

    @property
    def score(self) -> float:
        return float(self.unit_scores().mean())

    @property
    def units_differ(self) -> bool:
        """Whether the units' own scores measure different things: here, because some lack a class."""
        return not self.rows[:, self.rows.any(axis=0)].all()

    def unit_scores(self) -> np.ndarray:
        """The pooled score, plus how far each unit moves it times their number. Their mean is the pooled score."""
        is_present = self.rows.any(axis=0)
        rows, right = self.rows[:, is_present], self.right[:, is_present]
        recalls = right.sum(axis=0) / rows.sum(axis=0)
        effects = ((right - rows * recalls) / rows.sum(axis=0)).mean(axis=1)
        return recalls.mean() + len(rows) * effects


class ValueTally(NamedTuple):
    rows: np.ndarray  # (units,)
    means: np.ndarray  # (units, targets) of the truth
    variances: np.ndarray
    squared_errors: np.ndarray  # their mean

    @property
    def lowest_score(self) -> float:
        return -np.inf

    @property
    def score(self) -> float | None:
        return mean_r2(self._pooled(self.squared_errors), self._pooled(self._spreads))

    @property
    def units_differ(self) -> bool:
        """Here, because a target varies more between them than within them, or within one not at all."""
        within = self._pooled(self.variances)
        return bool((2 * within < self._pooled(self._spreads)).any() or not self.variances.any(axis=1).all())

    def unit_scores(self) -> np.ndarray:
        variances = self._pooled(self._spreads)
        explained = explained_shares(self._pooled(self.squared_errors), variances)
        varies = variances > 0
        gains = ((1 - explained) * self._spreads - self.squared_errors)[:, varies] / variances[varies]
        effects = gains.mean(axis=1) * self.rows / self.rows.sum()
        return explained[varies].mean() + len(effects) * effects

    def with_means_spread(self, factor: float) -> ValueTally:
        """As if the variance between the units were `factor` times as large, with the same errors."""
        return self._replace(means=self.means * np.sqrt(factor))

    @property
    def _spreads(self) -> np.ndarray:
        """Each unit's mean squared distance from the mean of all."""
        shifts = self.means - self.means[0]  # exact zeros where a target is constant
        return self.variances + np.square(shifts - self._pooled(shifts))

    def _pooled(self, by_unit: np.ndarray) -> np.ndarray:
        return np.average(by_unit, axis=0, weights=self.rows)


Tally = ClassTally | ValueTally


def tally_of(dataset: Dataset, rows: np.ndarray, answers: Answers, units: np.ndarray) -> Tally:
    """`units` has a number for each of `rows`."""
    outputs = answers.outputs
    units = (np.cumsum(np.bincount(units) > 0) - 1)[units]
    counts = np.bincount(units)
    if dataset.target.kind != "values":
        labels = dataset.labels(rows)
        shape = len(counts), outputs.shape[1]
        cells = np.ravel_multi_index((units, labels), shape)
        sums = (np.bincount(cells, each, shape[0] * shape[1]) for each in (None, answers.choices == labels))
        return ClassTally(*(each.reshape(shape) for each in sums))

    def means_of(values: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(units, column) / counts for column in values.T], axis=1)

    truth = dataset.targets[rows].astype(np.float64)
    means = means_of(truth)
    return ValueTally(counts, means, means_of(np.square(truth - means[units])), means_of(np.square(outputs - truth)))


def tally_from(scores_by_unit: Sequence[Sequence[Scores]]) -> Tally | None:
    """From each unit's scores, which are averaged if it has several. None if they are too old to say enough."""
    if "confusion" in scores_by_unit[0][0]:
        confusions = np.array([np.mean([found["confusion"] for found in own], axis=0) for own in scores_by_unit])
        none = [0] * confusions.shape[1]
        unanswered = [
            np.mean([found.get("unanswered_by_class", none) for found in own], axis=0) for own in scores_by_unit
        ]
        return ClassTally(confusions.sum(axis=2) + unanswered, confusions.diagonal(axis1=1, axis2=2))
    if not all("moments" in found for own in scores_by_unit for found in own):
        return None
    moments = np.array([np.mean([found["moments"] for found in own], axis=0) for own in scores_by_unit])
    return ValueTally(np.array([own[0]["rows"] for own in scores_by_unit]), *moments.transpose(2, 0, 1))
