"""Permutation importance: how far the score falls when the columns of a feature, channel or sensor are shuffled."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NotRequired, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.tiles import tiled
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.scores import mean_r2
from neat_core.evaluation.sensors import Groups, columns_by_channel, sensors_of, shared_words
from neat_core.model.model import Model
from neat_core.network.loss import TARGET_KINDS
from neat_core.network.scoring import Rows, summed_answers

MAX_WORK = 20_000_000  # columns × rows × the cost of a row; a larger model gets fewer rows
MIN_ROWS, MAX_ROWS = 256, 4096


class Group(TypedDict):
    fall: float
    channels: list[str]


class Importances(TypedDict):
    """Each has the most important first. One that would only repeat the one before it is absent."""

    importance: dict[str, float]
    importance_by_channel: NotRequired[dict[str, float]]
    importance_by_sensor: NotRequired[dict[str, Group]]
    importance_by_word: NotRequired[dict[str, Group]]


def importances(pieces: Sequence[HeldOut], final: Model, seed: int) -> Importances:
    """Over the pieces' rows together. Single columns are those of the `final` model, if the pieces all have them."""
    found: Importances = {"importance": {}}
    if not pieces or (shuffler := _Shuffler(pieces, seed)).intact is None:
        return found
    needed = [column.name for column in final.used_columns]
    if all(_has_features_of(piece.dataset, final) for piece in pieces):
        found["importance"] = _ranked(needed, shuffler.falls([[[name] for name in needed]] * len(pieces)))
    readers = [columns_by_channel(piece.dataset) for piece in pieces]
    channels = list(dict.fromkeys(channel for own in readers for channel in own))

    def falls(groups: Groups) -> dict[str, float]:
        return _ranked(groups, shuffler.falls([[_columns(own, each) for each in groups.values()] for own in readers]))

    def with_channels(groups: Groups) -> dict[str, Group]:
        return {name: {"fall": fall, "channels": groups[name]} for name, fall in falls(groups).items()}

    recipe = pieces[0].dataset.recipe
    if recipe.windows or any(len(columns) > 1 for columns in readers[0].values()):
        found["importance_by_channel"] = falls({channel: [channel] for channel in channels})
    sensors = sensors_of(channels, recipe.sampling.sensors if recipe.sampling else ())
    if 1 < len(sensors) < len(channels):
        found["importance_by_sensor"] = with_channels(sensors)
    if (recipe.windows or len(sensors) < len(channels)) and (words := shared_words(channels, sensors)):
        found["importance_by_word"] = with_channels(words)
    return found


class _Shuffler:
    """A row takes the shuffled cells from its donor. That may be in another piece, since a piece may have one class."""

    def __init__(self, pieces: Sequence[HeldOut], seed: int) -> None:
        random = np.random.default_rng(seed)
        self._pieces = pieces
        self._dataset = pieces[0].dataset
        held_out = np.concatenate([piece.rows for piece in pieces])
        rows = _sample(self._dataset, held_out, _affordable_rows(pieces[0].model), random)
        donors = random.permutation(rows)
        is_own = [np.isin(rows, piece.rows) for piece in pieces]
        self._pairs = [(rows[own], donors[own]) for own in is_own]
        self._rows = np.concatenate([rows for rows, _ in self._pairs])
        [self.intact] = self._scores([[()]] * len(pieces))

    def falls(self, groups_by_piece: Sequence[Sequence[Collection[str]]]) -> list[float]:
        """Each piece names its own columns for the same groups."""
        return [(self.intact or 0) - (score or 0) for score in self._scores(groups_by_piece)]

    def _scores(self, groups_by_piece: Sequence[Sequence[Collection[str]]]) -> list[float | None]:
        answers = [
            _shuffled_answers(piece, rows, donors, groups)
            for piece, (rows, donors), groups in zip(self._pieces, self._pairs, groups_by_piece, strict=True)
            if len(rows)
        ]
        return [self._score(np.concatenate(parts)) for parts in zip(*answers, strict=True)]

    def _score(self, answers: np.ndarray) -> float | None:
        if self._dataset.target.kind == "values":
            truth = self._dataset.targets[self._rows].astype(np.float64)
            return mean_r2(np.square(answers - truth).mean(axis=0), (truth - truth[0]).var(axis=0))
        labels = self._dataset.labels(self._rows)
        totals = np.bincount(labels)
        return float(np.mean(np.bincount(labels, answers == labels)[totals > 0] / totals[totals > 0]))


def _shuffled_answers(
    piece: HeldOut, rows: np.ndarray, donors: np.ndarray, groups: Sequence[Collection[str]]
) -> list[np.ndarray]:
    """For each group, the classes or values that the model gives these rows when those columns are the donors'."""
    model, encoding = piece.model, piece.model.encoding
    inputs_of = defaultdict(list)
    for index, each in enumerate(encoding.inputs):
        inputs_of[encoding.columns[each.column].name].append(index)
    own, donated = (
        tiled(encoding.each_input(piece.dataset.features, each), len(encoding.inputs), len(each))
        for each in (rows, donors)
    )
    shuffled = Rows(own.view(), TARGET_KINDS.index(model.target.kind))  # kernels take only read-only tiles
    own.flags.writeable = True

    @cache
    def answers(changed: tuple[int, ...]) -> np.ndarray:
        """Only the changed inputs are copied, so that thousands of columns take seconds."""
        cells = np.s_[:, list(changed)]
        intact = own[cells]
        own[cells] = donated[cells]
        sums = np.vstack(list(summed_answers(model.networks, shuffled).transpose(0, 2, 1)))[: len(rows)]
        own[cells] = intact
        if model.target.classes:
            return sums.argmax(axis=1)
        return sums / len(model.networks) * np.array(model.target_scale.spreads) + model.target_scale.centers

    return [answers(tuple(index for name in group for index in inputs_of[name])) for group in groups]


def _has_features_of(dataset: Dataset, model: Model) -> bool:
    """Each fold evolves features of its own, and one name may then stand for two that differ a little."""
    offered, needed = dataset.recipe.features, model.recipe.features
    return not (offered and needed) or needed.by_name.items() <= offered.by_name.items()


def _columns(readers: Groups, channels: Sequence[str]) -> list[str]:
    return sorted({column for channel in channels for column in readers.get(channel, ())})


def _ranked(names: Iterable[str], falls: Sequence[float]) -> dict[str, float]:
    return dict(sorted(zip(names, falls, strict=True), key=lambda item: -item[1]))


def _affordable_rows(model: Model) -> int:
    row_cost = len(model.encoding.inputs) + model.connections // 20 + model.target.outputs
    return int(np.clip(MAX_WORK // (row_cost * len(model.used_columns)), MIN_ROWS, MAX_ROWS))


def _sample(dataset: Dataset, rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Few rows are repeated, to meet several donors. Of many, a rare class gets more, as the score weighs all alike."""
    if len(rows) <= count:
        return np.repeat(rows, count // len(rows))
    labels = dataset.labels(rows)
    waits = random.exponential(np.bincount(labels)[labels])
    return np.sort(rows[np.argpartition(waits, count)[:count]])
