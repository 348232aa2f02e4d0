"""Evolving the features of a window: workers compute mutants, and those that pay their price survive."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.evolved import with_features
from neat_core.evaluator import Evaluator, Handle
from neat_core.integer.budget import Budget
from neat_core.integer.feature_costs import wants_blocks
from neat_core.settings.schema import Settings
from neat_core.signals.features import Channel, Feature, FeatureSet
from neat_core.signals.kernel import feature_values
from neat_core.signals.variation import Variation
from neat_core.signals.words import named
from neat_core.simd.lanes import WIDTH
from neat_core.simd.random import Purpose, generator
from neat_core.supervised.affording import Purse
from neat_core.supervised.channel_scales import scaled_channels
from neat_core.supervised.preparation import sample_to_learn, validation_weights
from neat_core.supervised.readout import Disagreement, Readout, centred_wholes, standardised
from neat_core.supervised.separation import MOST_CLASSES, Goals

MOST_FEATURES = 64  # unless `model.max_features` says otherwise
SEARCH_WINDOWS = 8192
SEARCH_SAMPLES = 2**24  # windows × size
RANDOM_SHARE = 0.3  # of a round's candidates; the others are mutants
TILES_A_SHARD = 8  # at least


class Batch(NamedTuple):
    features: Sequence[Feature]
    channels: tuple[Channel, ...]
    starts: np.ndarray
    size: int


def compute(dataset: Dataset, batch: Batch) -> np.ndarray:
    """What a worker does with its shard of the windows."""
    assert dataset.signal is not None
    return feature_values(batch.features, batch.channels, dataset.signal.numbers(), batch.starts, batch.size)


def evolve_features(
    dataset: Dataset,
    rows: np.ndarray,
    settings: Settings,
    evaluator: Evaluator,
    shared: Handle = None,
    inherited: Sequence[Feature] = (),
) -> Dataset:
    """The dataset with features that were evolved on `rows`, the training windows, from random and inherited ones."""
    search = FeatureSearch(dataset, rows, settings, evaluator, evaluator.share(dataset) if shared is None else shared)
    return with_features(dataset, search.run(inherited), search.values_at)


class FeatureSearch:
    """It holds the values of the living features and of one round's candidates, and computes none twice."""

    def __init__(self, dataset: Dataset, rows: np.ndarray, settings: Settings, evaluator: Evaluator, shared: Handle):
        """No windows but `rows` take part, not even in the channels' scaling."""
        assert dataset.recipe.windows and dataset.window_starts is not None
        self._dataset = dataset
        self._settings = settings
        self._evaluator = evaluator
        self._shared = shared
        self._size = dataset.recipe.windows.size
        random = generator(settings.seed, Purpose.FEATURES)
        most = min(SEARCH_WINDOWS, max(SEARCH_SAMPLES // self._size, 512))
        self._rows = sample_to_learn(dataset, rows, most, settings.data, random)
        self._starts = dataset.window_starts[self._rows]
        self._random = Random(int(random.integers(2**63)))
        self._channels, self._allowed = scaled_channels(dataset, self._rows, self._size)
        budget = Budget.of(settings.model)
        self._purse = Purse(budget, settings.model, dataset, self._channels) if budget else None
        weights = validation_weights(dataset, self._rows, settings.data).astype(np.float64)
        self._weights = weights / weights.mean()
        self._targets = centred_wholes(_targets(dataset, self._rows), self._weights)
        self._disagreement = None
        if dataset.subjects is not None and dataset.target.classes:
            self._disagreement = Disagreement(dataset.subjects[self._rows], dataset.labels(self._rows), self._weights)
        self._tried: set[Feature] = set()
        self._features: list[Feature] = []
        self._living = 0  # they come first, and then the candidates
        self._values = np.zeros((0, len(self._rows)), np.float32)
        self._standardised = self._for_readout(np.zeros((1, len(self._rows))))[:0]

    def run(self, inherited: Sequence[Feature]) -> FeatureSet:
        self._add([*inherited, *self._candidates()])
        rounds = self._settings.features.rounds
        most_channels = self._settings.model.max_channels or len(self._allowed)
        for number in range(1 + rounds):
            if number:
                self._add(self._candidates())
            # Channels go a few at a time, so that features of the others can take over. The last third has them all.
            rounds_left = max(2 * rounds // 3 - number, 0)
            surplus = max(len(self._allowed) - most_channels, 0)
            self._select(most_channels + surplus * rounds_left // (rounds_left + 2))
        rate = self._dataset.recipe.samples_a_second
        while not self._features:  # every one of them read a channel that had to go
            self._add(self._candidates())
            self._select(most_channels)
        return FeatureSet(channels=self._channels, by_name=named(self._features, self._channels, self._size, rate))

    def values_at(self, starts: np.ndarray) -> np.ndarray:
        """The living features for any windows."""
        is_known = np.isin(starts, self._starts)
        values = np.empty((len(self._features), len(starts)), np.float32)
        values[:, is_known] = self._values[:, self._starts.searchsorted(starts[is_known])]
        values[:, ~is_known] = self._computed(self._features, starts[~is_known])
        return values

    def _computed(self, features: list[Feature], starts: np.ndarray) -> np.ndarray:
        parts = max(min(self._evaluator.workers, len(starts) // (TILES_A_SHARD * WIDTH)), 1)
        shards = [Batch(features, self._channels, own, self._size) for own in np.array_split(starts, parts)]
        return np.hstack([done.result for done in self._evaluator.map(compute, self._shared, shards)])

    def _add(self, candidates: list[Feature]) -> None:
        if candidates := self._untried(candidates):
            values = self._computed(candidates, self._starts)
            self._features += candidates
            self._values = np.vstack([self._values, values])
            self._standardised = np.vstack([self._standardised, self._for_readout(values)])

    def _select(self, most_channels: int) -> None:
        readout = Readout(self._standardised, self._targets)
        most = self._settings.model.max_features or MOST_FEATURES
        if len(self._allowed) > most_channels:
            readout.thin(max(most, MOST_FEATURES), 0)
            self._drop_channels(readout, most_channels)
        readout.thin(most, self._settings.features.price)
        kept = np.flatnonzero(readout.kept)
        if self._purse and not self._purse.holds([self._features[place] for place in kept]):
            kept = self._affordable(self._purse, most)
        self._features = [self._features[place] for place in kept]
        self._values, self._standardised = self._values[kept], self._standardised[kept]
        self._living = len(kept)

    def _affordable(self, purse: Purse, most: int) -> np.ndarray:
        allowed = set(self._allowed)
        places = np.flatnonzero([feature.channels <= allowed for feature in self._features])
        if 1 < len(self._dataset.target.classes) <= MOST_CLASSES:
            goals = Goals.of_classes(self._standardised[places], self._dataset.labels(self._rows), self._weights)
        else:
            goals = Goals.of_targets(self._standardised[places], self._targets)
        features, living = [self._features[place] for place in places], int((places < self._living).sum())
        return places[purse.best_of(features, living, goals, most, self._random)]

    def _for_readout(self, values: np.ndarray) -> np.ndarray:
        wholes = standardised(values, self._weights)
        return self._disagreement.appended_to(wholes) if self._disagreement else wholes

    def _candidates(self) -> list[Feature]:
        variation = Variation(self._allowed, self._size, self._random, wants_blocks(self._settings.model))

        def candidate() -> Feature:
            if not self._features or self._random.random() < RANDOM_SHARE:
                return variation.random_feature()
            return variation.mutated(self._random.choice(self._features))

        count = self._settings.features.candidates * (1 if self._features else 3)
        candidates = [candidate() for _ in range(count)]
        if self._purse and self._features:
            candidates += [variation.thrifty(self._features) for _ in range(count // 2)]
        return candidates

    def _untried(self, candidates: list[Feature]) -> list[Feature]:
        allowed = set(self._allowed)
        new = [each for each in dict.fromkeys(candidates) if each not in self._tried and each.channels <= allowed]
        self._tried.update(new)
        return new

    def _drop_channels(self, readout: Readout, most: int) -> None:
        read = [feature.channels for feature in self._features]
        reads = {channel: np.array([channel in own for own in read]) for channel in self._allowed}
        while len(self._allowed) > most:
            readers = {channel: np.flatnonzero(reads[channel] & readout.kept) for channel in self._allowed}
            least = min(readers, key=lambda channel: readout.worth_of(readers[channel]))
            for feature in readers[least].tolist():
                readout.remove(feature)
            self._allowed.remove(least)


def _targets(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    targets = dataset.targets[rows].T.astype(np.float64)
    if dataset.target.kind == "label":
        return 4.0 * (targets == np.arange(len(dataset.target.classes))[:, None])  # large, as they will be rounded
    if dataset.target.kind == "probabilities":
        return 4 * targets
    centred = targets - targets.mean(axis=1, keepdims=True)
    return centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-300)
