"""All that a chip computes for a model, from int16 samples or cells to an answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neat_core.data.answers import UNKNOWN
from neat_core.data.dataset import Column
from neat_core.data.encoding import Input
from neat_core.errors import InputError
from neat_core.integer.features import FeatureBuilder, FeatureSteps, check_size, sample_at
from neat_core.integer.fixed import Fixed, natural_log
from neat_core.integer.functions import LARGEST, ONE, decay, score_of, share
from neat_core.integer.limits import Limits
from neat_core.integer.network import Network
from neat_core.integer.running import in_numpy
from neat_core.integer.samples import Conversion
from neat_core.integer.windows import WindowSteps
from neat_core.model.channels import window_channels
from neat_core.model.model import Model
from neat_core.signals.features import WEIGHT_UNIT, Channel, Feature, Source
from neat_core.signals.spans import Span
from neat_core.signals.windows import window_statistics

MAX_SLOTS = 2**15 - 1
_SPREADS = 128  # how far from its centre a table's column keeps its resolution


class Threshold(NamedTuple):
    positive: int
    lead: int  # the class is chosen where its score exceeds every other by more than this


@dataclass(frozen=True)
class Program:
    columns: list[Column]  # of a sample, or of a table's row
    read: dict[int, Conversion]  # by their places among those
    windows: WindowSteps | None  # its results are the features of the inputs
    places: list[int]  # for a table, the column of each input
    network: Network
    members: int  # whose probabilities are averaged
    outputs: int  # classes or targets
    is_regression: bool
    limits: Limits | None
    threshold: Threshold | None
    smoothing: int

    @classmethod
    def of(cls, model: Model) -> Program:
        _check(model)
        inputs, target = model.encoding.inputs, model.target
        if windows := model.recipe.windows:
            columns, features = window_channels(model), _window_features(model)
            steps = WindowSteps.of(features, windows.size, windows.stride)
            values = [feature.value for feature in features]
            coded = [place for place, column in enumerate(columns) if column in model.used_columns]
            read = steps.channels | {place: Conversion() for place in coded if place not in steps.channels}
        else:
            columns, steps = list(model.encoding.columns), None
            read = {each.column: Conversion() for each in inputs}
            read |= {each.column: _conversion(each) for each in inputs if each.span}
            values = [read[each.column].value_of(sample_at(each.column)) for each in inputs]
        limits = None
        if model.novelty and model.novelty.refuses:
            watched = {columns[place].name: own for place, own in (steps.channels if steps else read).items()}
            limits = Limits.of(model.novelty, watched, has_gaps=steps is None)
        return cls(
            columns=columns,
            read=read,
            windows=steps,
            places=[] if steps else [each.column for each in inputs],
            network=Network.of(model, values),
            members=len(model.networks) if target.classes else 1,
            outputs=len(target.classes or target.columns),
            is_regression=not target.classes,
            limits=limits if limits and (limits.checks or not steps) else None,
            threshold=_threshold(model),
            smoothing=model.decision.smoothing if steps and target.classes else 1,
        )

    @property
    def watched(self) -> list[int]:
        """The places of the channels, or the columns, that the limits count."""
        return list(self.windows.channels if self.windows else self.read)

    def scores(self, features: np.ndarray) -> np.ndarray:
        """int64 (outputs, rows) in Q8, from int16 (inputs, rows): logits, or for regression standardised values."""
        last = self.network.slots(features)[-self.members * self.outputs :]
        if self.members == 1:
            return last
        return in_numpy(score_of)(sum(map(probabilities, np.split(last, self.members))))

    def choices(self, scores: np.ndarray) -> np.ndarray:
        if self.is_regression:
            return np.zeros(scores.shape[1], np.int64)
        if self.threshold is None:
            return scores.argmax(axis=0)
        positive, lead = self.threshold
        others = np.where(np.arange(len(scores))[:, None] == positive, -2 * LARGEST, scores)
        return np.where(scores[positive] - others.max(axis=0) > lead, positive, others.argmax(axis=0))

    def answers(self, samples: Mapping[int, np.ndarray], starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores, and the choices before smoothing: for the windows at `starts`, or for all rows of a table."""
        if self.windows:
            scores, extremes = self.scores(self.windows.values(samples, starts)), self.window_extremes(samples, starts)
        else:
            scores = self.scores(np.array([samples[place] for place in self.places]))
            extremes = np.array([[samples[place] for place in self.watched]] * 2)
        choices = self.choices(scores)
        return scores, np.where(self.limits.are_exceeded(*extremes), UNKNOWN, choices) if self.limits else choices

    def window_extremes(self, samples: Mapping[int, np.ndarray], starts: np.ndarray) -> np.ndarray:
        """int16 (2, watched, windows): the lows and the highs."""
        assert self.windows
        size = self.windows.size
        pairs = [window_statistics(samples[at].astype(np.float32), starts, size, ["min", "max"]) for at in self.watched]
        return np.reshape(pairs, (len(pairs), 2, len(starts))).swapaxes(0, 1).astype(np.int16)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """In Q15, of (classes, rows)."""
    gaps = scores.max(axis=0) - scores
    return in_numpy(share)(gaps, in_numpy(decay)(gaps).sum(axis=0))


def _check(model: Model) -> None:
    model.refuse_memory("Integers are for feed-forward networks")
    windows, evolved = model.recipe.windows, model.recipe.features
    spans = [each.span for each in model.encoding.inputs if each.kind in ("number", "squashed")]
    if windows and evolved:
        spans += [evolved.channels[place].span for place in evolved.used_channels]
    elif windows:
        spans += [model.recipe.spans.get(each.name) for each in window_channels(model) if each.categories is None]
    if None in spans:
        raise InputError(
            "Integers need the range of each column in training, which this model lacks: it is from version 0.1, "
            "began from such a model, or was evolved for a fitness function. Train it again without start_from, "
            "or leave out --integer."
        )
    if windows:
        check_size(windows.size)
    slots = len(model.encoding.inputs) + sum(len(network.nodes) + 1 for network in model.networks)
    if max(slots + model.target.outputs, len(model.encoding.columns)) > MAX_SLOTS:
        raise InputError(f"Integers work for up to {MAX_SLOTS:,} columns, and as many inputs and nodes together.")


def _conversion(each: Input) -> Conversion:
    """A few wild cells must not take the others' resolution."""
    assert each.span
    low, high = each.span.low, each.span.high
    if each.scale > 0 and each.limit <= Input.limit:
        reach = _SPREADS / each.scale
        low, high = np.clip([each.fill - reach, each.fill + reach], low, high).tolist()
    return Conversion.of(Span(low, high, each.span.is_int16))


def _window_features(model: Model) -> list[FeatureSteps]:
    """For each input."""
    assert model.recipe.windows
    evolved, names = model.recipe.features, [column.name for column in window_channels(model)]
    channels = evolved.channels if evolved else [Channel(name, 0, 1, model.recipe.spans.get(name)) for name in names]
    builder = FeatureBuilder(channels, model.recipe.windows.size)

    def steps_of(column: Column) -> FeatureSteps:
        if column.categories is not None:
            return FeatureSteps({}, {}, {}, Fixed(sample_at(names.index(column.name))))
        if evolved:
            return builder.steps_of(evolved.by_name[column.name])
        name, _, statistic = column.name.rpartition("_")
        return builder.steps_of(Feature(f"window {statistic}", Source((names.index(name),), (WEIGHT_UNIT,))))

    return [steps_of(model.encoding.columns[each.column]) for each in model.encoding.inputs]


def _threshold(model: Model) -> Threshold | None:
    positive, odds = model.decision.positive, model.decision.odds
    if positive is None or odds is None:
        return None
    lead = round(natural_log(odds) * ONE) if odds > 0 else -2 * LARGEST - 1
    if len(model.networks) > 1:  # its probabilities end at 2⁻¹⁵, and certainty has to pass
        lead = min(lead, 10 * ONE)
    return Threshold(model.target.classes.index(positive), lead)
