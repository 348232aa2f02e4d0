"""Permutation importance: how far the score falls when the columns of a feature, channel or sensor are shuffled."""

from collections.abc import Collection, Iterable, Sequence
from typing import NotRequired, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset, Features
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.scores import mean_r2
from neat_core.evaluation.sensors import Groups, columns_by_channel, sensors_of, shared_words
from neat_core.model.model import Model

MAX_WORK = 20_000_000  # columns × rows × the cost of a row; a larger model gets fewer rows
MIN_ROWS, MAX_ROWS = 256, 4096
CELLS_AT_ONCE = 2**22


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
    model, features = piece.model, piece.dataset.features
    used = {column.name for column in model.used_columns}
    kept = [index for index, column in enumerate(features.columns) if column.name in used]
    columns = tuple(features.columns[index] for index in kept)
    position = {column.name: index for index, column in enumerate(columns)}
    own, donated = (features.values[np.ix_(np.array(kept), each)] for each in (rows, donors))
    changes = [tuple(position[name] for name in group if name in used) for group in groups]
    distinct = list(dict.fromkeys(changes))
    answers: dict[tuple[int, ...], np.ndarray] = {}
    step = max(CELLS_AT_ONCE // (len(rows) * (len(columns) + model.target.outputs)), 1)
    for first in range(0, len(distinct), step):  # many at a call, since each call costs something for every column
        batch = distinct[first : first + step]
        copies = np.repeat(own[:, None], len(batch), axis=1)
        for copy, changed in enumerate(map(list, batch)):
            copies[changed, copy] = donated[changed]
        outputs = model.outputs(Features(columns, copies.reshape(len(columns), -1)))
        said = outputs.argmax(axis=1) if model.target.classes else outputs
        answers.update(zip(batch, np.split(said, len(batch)), strict=True))
    return [answers[changed] for changed in changes]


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
