"""The two tasks of a fold's teachers: to answer its scored rows, and then to label the blends."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from neat_core.data.dataset import Column, Dataset, Features
from neat_core.data.encoding import Encoding
from neat_core.data.recipes import window_features
from neat_core.data.splitting import Split
from neat_core.data.tiles import TargetScale
from neat_core.model.model import Model
from neat_core.signals.features import FeatureSet
from neat_core.signals.variation import Variation
from neat_core.supervised.teaching.blends import Blends
from neat_core.supervised.teaching.dense import DenseTraining, dense_answers
from neat_core.supervised.teaching.forest import forest_answers
from neat_core.supervised.teaching.linear import PENALTIES, linear_answers, whole_inputs
from neat_core.supervised.teaching.votes import Truth, Voice

KINDS = "networks", "dense network", "forest", *(f"linear {penalty}" for penalty in PENALTIES)
BANK = 500  # random features that the teachers of windows get besides the evolved ones
_RANDOM = "random feature "


class Sample(NamedTuple):
    """The real rows that all the teachers learn from."""

    rows: np.ndarray
    truth: Truth
    scale: TargetScale

    @classmethod
    def of(cls, dataset: Dataset, rows: np.ndarray, weights: np.ndarray) -> Sample:
        scale = TargetScale.fit(dataset, rows)
        targets = dataset.targets[rows]
        if dataset.target.kind == "label":
            targets = targets[:, None] == np.arange(len(dataset.target.classes))
        return cls(rows, Truth(standardised(targets, scale), weights.astype(np.float64), not scale.centers), scale)

    def places_of(self, fold: Split) -> Split:
        """The fold as positions among these rows, with all that its population learned as `train`."""
        learned, scored = (np.flatnonzero(np.isin(self.rows, rows)) for rows in (fold.learned, fold.test))
        return Split(learned, learned[:0], scored)


class Teachers(NamedTuple):
    networks: Model
    evolved: FeatureSet | None  # all that the population was offered
    sample: Sample
    fold: Split  # in the sample
    dense: DenseTraining
    seed: int


class Labelled(NamedTuple):
    sums: np.ndarray  # float32 (blends, answers): each teacher's answer times its share
    shares: np.ndarray  # (blends, 1): of the teachers that had a say


def standardised(answers: np.ndarray, scale: TargetScale) -> np.ndarray:
    answers = answers.astype(np.float64)
    return (answers - scale.centers) / scale.spreads if scale.centers else answers


def try_out(dataset: Dataset, teachers: Teachers) -> list[np.ndarray]:
    """Each kind's answers for the fold's scored rows, learned from its other rows."""
    features = _features(dataset, teachers)
    scored = features.take(teachers.fold.test)
    if not len(scored) or not len(teachers.fold.train):
        return [np.zeros((len(scored), teachers.sample.truth.targets.shape[1]))] * len(KINDS)
    return _answers(teachers, features, teachers.fold.train, scored, [True] * len(KINDS))


def label(blends: Blends, voices: list[Voice], dataset: Dataset, panel: Sequence[Teachers]) -> Labelled:
    total = _labelled_by(panel[0], blends, voices, dataset)
    for teachers in panel[1:]:
        total = Labelled(*map(np.add, total, _labelled_by(teachers, blends, voices, dataset), strict=True))
    return total


def _labelled_by(teachers: Teachers, blends: Blends, voices: list[Voice], dataset: Dataset) -> Labelled:
    """All but the evolved networks now learn from the whole sample."""
    features = _features(dataset, teachers)
    is_heard = [voice.share > 0 for voice in voices]
    answers = _answers(teachers, features, slice(None), blends.of(features), is_heard)
    shares = np.tile([voice.share for voice in voices], (len(blends.origins), 1))
    if teachers.sample.truth.has_classes:  # the networks have next to no say on a class that their fold lacked
        labels = teachers.sample.truth.targets.argmax(axis=1)
        shares[~np.isin(labels[blends.origins], labels[teachers.fold.train]), 0] *= 1e-6
    sums = np.zeros((len(shares), teachers.sample.truth.targets.shape[1]), np.float32)
    for kind in np.flatnonzero(is_heard):
        sums += shares[:, [kind]] * voices[kind].calibrated(answers[kind])
    return Labelled(sums, shares.sum(axis=1, keepdims=True).astype(np.float32))


def _answers(
    teachers: Teachers, features: Features, learned: np.ndarray | slice, asked: Features, wanted: list[bool]
) -> list[np.ndarray]:
    sample, encoding = teachers.sample, Encoding.fit(features, np.arange(len(features)), "robust")
    known, unknown = whole_inputs(encoding, features)[:, learned], whole_inputs(encoding, asked)
    truth = sample.truth.at(learned)
    names = (encoding.columns[each.column].name for each in encoding.inputs)
    own = [not (teachers.evolved and name.startswith(_RANDOM)) for name in names]  # others only distract the trees
    nothing = np.zeros(0)
    return [
        standardised(teachers.networks.outputs(asked), sample.scale) if wanted[0] else nothing,
        dense_answers(known[own], truth, unknown[own], teachers.dense, teachers.seed) if wanted[1] else nothing,
        forest_answers(known[own], truth, unknown[own], teachers.seed) if wanted[2] else nothing,
        *(linear_answers(known, truth, unknown) if any(wanted[3:]) else [nothing] * len(PENALTIES)),
    ]


def _features(dataset: Dataset, teachers: Teachers) -> Features:
    rows, evolved = teachers.sample.rows, teachers.evolved
    if evolved is None:
        return dataset.features.take(rows)
    assert dataset.signal is not None and dataset.window_starts is not None and dataset.recipe.windows
    size = dataset.recipe.windows.size
    variation = Variation(range(len(evolved.channels)), size, Random(teachers.seed))
    bank = {f"{_RANDOM}{number}": variation.random_feature() for number in range(BANK)}
    offered = evolved.model_copy(update={"by_name": evolved.by_name | bank})
    return window_features(
        dataset.signal, list(map(Column, offered.by_name)), dataset.window_starts[rows], size, offered
    )
