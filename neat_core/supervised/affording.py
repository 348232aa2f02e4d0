"""Choosing features that fit a chip: again and again, some are dropped and the best for their price move in."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.integer.budget import Budget, besides_features
from neat_core.integer.costs import Cost
from neat_core.integer.feature_costs import FeatureCosts
from neat_core.integer.features import check_size
from neat_core.settings.schema import ModelSettings
from neat_core.signals.features import WEIGHT_UNIT, Channel, Feature, Source
from neat_core.supervised.separation import Goals, Selection

LINKS_AN_OUTPUT, MOST_LINKS = 0.75, 9  # that a network will want for each feature
TRIES = 30  # a round
_WEIGHINGS: list[Callable[[np.ndarray], np.ndarray]] = [np.ones_like, np.sqrt, np.positive]  # of a price


class Purse:
    """What is left of a budget for the features."""

    def __init__(self, budget: Budget, settings: ModelSettings, dataset: Dataset, channels: Sequence[Channel]) -> None:
        windows, outputs = dataset.recipe.windows, dataset.target.outputs
        assert windows
        check_size(windows.size)
        links = min(1 + LINKS_AN_OUTPUT * outputs, MOST_LINKS) * settings.ensemble
        self._costs = FeatureCosts(channels, windows, settings, links)
        self._allowed = budget.for_features(besides_features(settings, windows, len(channels), outputs))
        lack = self._costs.total([Feature("mean", Source((0,), (WEIGHT_UNIT,)))]) - self._allowed
        if (lack > 0).any():
            needed = np.where(lack > 0, np.array(budget) + 1.15 * lack.clip(0), 0)
            raise budget.refusal(Cost(*np.ceil(needed).astype(int).tolist()))

    def holds(self, features: Sequence[Feature]) -> bool:
        return not features or bool((self._costs.total(features) <= self._allowed).all())

    def best_of(self, features: Sequence[Feature], living: int, goals: Goals, most: int, random: Random) -> list[int]:
        """The places of those to keep. The first few are `living` already, and stay unless others do better."""
        basket = _Basket(features, self._costs, self._allowed)
        best = _filled(list(range(living)), basket, goals, most, random)
        for _ in range(TRIES):
            dropped = random.randint(1, 2 + len(best.chosen) // 3)
            kept = random.sample(best.chosen, max(len(best.chosen) - dropped, 0))
            best = min(best, _filled(kept, basket, goals, most, random), key=lambda selection: selection.loss)
        return sorted(best.chosen) or [int(basket.prices().max(axis=0).argmin())]


class _Basket:
    """The parts that have been paid for. Amounts are shares of what is allowed."""

    def __init__(self, features: Sequence[Feature], costs: FeatureCosts, allowed: np.ndarray) -> None:
        parts = [costs.parts_of(feature) for feature in features]
        self._owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        distinct, self._needed = np.unique(np.concatenate(parts), return_inverse=True)
        self._shares = costs.amounts(distinct) / allowed
        self._is_paid = np.zeros(len(distinct), bool)

    def empty(self) -> None:
        self._is_paid[:] = False

    def add(self, feature: int) -> None:
        self._is_paid[self._needed[self._owners == feature]] = True

    def spent(self) -> np.ndarray:
        return self._shares[self._is_paid].sum(axis=0)

    def prices(self) -> np.ndarray:
        """(3, features): what each would add."""
        unpaid = np.where(self._is_paid[:, None], 0, self._shares)
        return np.array([np.bincount(self._owners, own[self._needed]) for own in unpaid.T])


def _filled(kept: list[int], basket: _Basket, goals: Goals, most: int, random: Random) -> Selection:
    """Those, and then whichever gains most for its price, while any fits."""
    selection = Selection(goals)
    basket.empty()
    for feature in kept:
        selection.add(feature)
        basket.add(feature)
    weigh = random.choice(_WEIGHINGS)
    while len(selection.chosen) < most:
        prices, left = basket.prices(), np.maximum(1 - basket.spent(), 1e-9)
        shares = (prices / left[:, None]).max(axis=0)  # of the budget that is tightest for each
        fitting = np.flatnonzero((shares > 0) & (shares <= 1))
        if not len(fitting):
            break
        feature = int(fitting[(selection.gains(fitting) / weigh(shares[fitting])).argmax()])
        selection.add(feature)
        basket.add(feature)
    return selection
