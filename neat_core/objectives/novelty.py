"""Novelty search (Lehman and Stanley, 2011): selecting for behaviours unlike those seen before."""

from typing import NamedTuple

import numpy as np

from neat_core.errors import InputError
from neat_core.evolution.state import State
from neat_core.objectives.outcomes import Outcomes, check_lengths
from neat_core.settings.schema import Settings
from neat_core.simd.compiler import entry
from neat_core.simd.random import Purpose, generator

AUTO_WEIGHT = 0.8


class Judgement(NamedTuple):
    merit: np.ndarray  # what parents are chosen by
    progress: np.ndarray  # what a species must raise, or stagnate
    mean_novelty: float | None
    archive: np.ndarray  # with this generation's additions


class Selection:
    """By fitness, by novelty or by a blend. It holds the archive of earlier behaviours."""

    def __init__(self, settings: Settings) -> None:
        self._novelty, self._seed = settings.novelty, settings.seed
        self._archive: np.ndarray | None = None  # (behaviours, numbers), oldest first

    def judge(self, outcomes: Outcomes, generation: int) -> Judgement:
        """This changes nothing, until `keep` is called."""
        fitness, behaviours = outcomes
        archive = behaviours[:0] if self._archive is None else self._archive
        check_lengths([archive.shape[1], behaviours.shape[1]])
        weight = self._weight(has_behaviours=behaviours.size > 0)
        if weight == 0:
            return Judgement(fitness, fitness, None, archive)
        novelty = mean_distances(np.concatenate([behaviours, archive]), len(behaviours), self._novelty.neighbours)
        merit = np.where(fitness == -np.inf, -np.inf, weight * _ranks(novelty) + (1 - weight) * _ranks(fitness))
        # Novelty fades wherever the search has been, so it moves on by itself, and no species needs to be ended.
        always_rising = np.full(len(fitness), float(generation))
        return Judgement(merit, always_rising, float(novelty.mean()), self._extended(archive, behaviours, generation))

    def keep(self, judgement: Judgement) -> None:
        self._archive = judgement.archive

    def state(self) -> State:
        return {} if self._archive is None else {"novelty.archive": self._archive}

    def restore(self, state: State) -> None:
        self._archive = state.get("novelty.archive")

    def _weight(self, has_behaviours: bool) -> float:
        weight = self._novelty.weight
        if weight == "auto":
            return AUTO_WEIGHT if has_behaviours else 0
        if weight and not has_behaviours:
            raise InputError(f"novelty.weight is {weight:g}, so each fitness must come as (fitness, behaviour).")
        return weight

    def _extended(self, archive: np.ndarray, behaviours: np.ndarray, generation: int) -> np.ndarray:
        """With a few behaviours drawn at random, and without the oldest that then pass the bound."""
        drawn = generator(self._seed, Purpose.ARCHIVE, generation).permutation(len(behaviours))
        extended = np.concatenate([archive, behaviours[drawn[: self._novelty.additions]]])
        return extended[max(len(extended) - self._novelty.archive, 0) :]


def _ranks(values: np.ndarray) -> np.ndarray:
    """How many others each one beats, so that neither the unit of fitness nor that of behaviour weighs in."""
    return np.sort(values).searchsorted(values)


@entry
def mean_distances(points: np.ndarray, count: int, neighbours: int) -> np.ndarray:
    """From each of the first `count` points to its nearest others."""
    means = np.zeros(count)
    nearest = np.empty(min(neighbours, len(points) - 1))  # squared, in rising order
    for own in range(count):
        for place in range(len(nearest)):
            nearest[place] = np.inf
        for other in range(len(points)):
            square = 0.0
            for axis in range(points.shape[1]):
                gap = points[own, axis] - points[other, axis]
                square += gap * gap
            place = len(nearest) - 1
            if square < nearest[place] and other != own:
                while place > 0 and nearest[place - 1] > square:
                    nearest[place] = nearest[place - 1]
                    place -= 1
                nearest[place] = square
        for square in nearest:
            means[own] += np.sqrt(square) / len(nearest)
    return means
