"""Choosing features that fit a chip: the one that is worth least for its share of the costs leaves first."""

from collections.abc import Sequence

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.integer.budget import Budget, besides_features
from neat_core.integer.costs import Cost
from neat_core.integer.feature_costs import FeatureCosts
from neat_core.integer.features import check_size
from neat_core.settings.schema import ModelSettings
from neat_core.signals.features import WEIGHT_UNIT, Channel, Feature, Source
from neat_core.supervised.readout import Readout

LINKS_AN_OUTPUT, MOST_LINKS = 0.75, 9  # that a network will want for each feature


class Purse:
    """What is left of a budget for the features."""

    def __init__(self, budget: Budget, settings: ModelSettings, dataset: Dataset, channels: Sequence[Channel]) -> None:
        windows, outputs = dataset.recipe.windows, dataset.target.outputs
        assert windows
        check_size(windows.size)
        links = min(1 + LINKS_AN_OUTPUT * outputs, MOST_LINKS) * settings.ensemble
        self._costs = FeatureCosts(channels, windows.size, windows.stride, settings.unknown_share != 0, links)
        self._allowed = budget.for_features(besides_features(settings, windows, len(channels), outputs))
        lack = self._costs.total([Feature("mean", Source((0,), (WEIGHT_UNIT,)))]) - self._allowed
        if (lack > 0).any():
            needed = np.where(lack > 0, np.array(budget) + 1.15 * lack.clip(0), 0)
            raise budget.refusal(Cost(*np.ceil(needed).astype(int).tolist()))

    def thin(self, readout: Readout, features: Sequence[Feature]) -> None:
        parts = [self._costs.parts_of(feature) for feature in features]
        owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        distinct, needed = np.unique(np.concatenate(parts), return_inverse=True)
        shares = self._costs.amounts(distinct) / self._allowed
        is_too_dear = np.array([np.bincount(owners, own[needed]) > 1 for own in shares.T]).any(axis=0) & readout.kept
        for feature in np.flatnonzero(is_too_dear)[: readout.kept.sum() - 1].tolist():
            readout.remove(feature)
        while readout.kept.sum() > 1:
            is_kept = readout.kept[owners]
            owners, needed = owners[is_kept], needed[is_kept]
            users = np.bincount(needed, minlength=len(distinct))
            fullness = shares[users > 0].sum(axis=0)
            if fullness.max() <= 1:
                break
            pressure = np.square(np.square(fullness / fullness.max()))  # the tightest budget counts most
            each = (shares * pressure).sum(axis=1) / np.maximum(users, 1)
            prices = np.bincount(owners, each[needed], len(features))
            readout.remove(int((readout.worths() / np.maximum(prices, 1e-30)).argmin()))
