"""The last step for a model: its limits, the correction of its probabilities, and its thresholds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Dataset, Features
from neat_core.data.encoding import Encoding, Input, shortest
from neat_core.data.extremes import Extremes
from neat_core.data.reading import Recipe
from neat_core.evaluation.baselines import pure_if_any
from neat_core.evaluation.held_out import HeldOut, pooled_outputs
from neat_core.evaluation.operation import rarer_of_two
from neat_core.model.adjusting import adjusted, sharpened, watchable_columns
from neat_core.model.decision import Calibration, Decision, odds_of
from neat_core.model.model import Model
from neat_core.model.novelty import Novelty
from neat_core.model.shares import ByShare
from neat_core.settings.schema import AnswerSettings, Settings
from neat_core.signals.spans import span_between, span_of
from neat_core.supervised.budgeting import within_budget
from neat_core.supervised.limits import fit_novelty, widened, with_rare_classes
from neat_core.supervised.preparation import validation_weights

STEPS = 16  # the sharpness is a number of sixteenths, since roots and products are the same on every CPU
MOST_STEPS = 24
MAX_CELLS = 400_000


def safeguarded(
    model: Model,
    dataset: Dataset,
    rows: np.ndarray,
    held_out: Sequence[HeldOut],
    settings: Settings,
    start: Model | None = None,
    is_calibrated: bool = False,
) -> Model:
    """The model has learned `rows`. The held-out pieces' models must be as overconfident as it, unless it
    `is_calibrated` already. Then they only set its thresholds.

    Without pieces it gets only its limits. With a model to `start` from, it keeps what the new rows cannot tell.
    """
    if settings.data.is_format_1:
        return model
    given = settings.model.model_dump(include=set(AnswerSettings.model_fields), exclude_defaults=True)
    if start and model.networks is start.networks and not given:
        return within_budget(model, settings)  # adapting handed it back
    if not start:  # it may have learned from blends of the rows, in which no column is whole
        model = replace(model, encoding=_with_spans(model.encoding, dataset.features, rows))
    if model.recipe.spans and dataset.extremes:
        recipe = _with_learned_spans(model.recipe, dataset.extremes.take(rows), dataset.labels(rows))
        model = replace(model, recipe=recipe)
    model = replace(model, novelty=_novelty(model, dataset, rows, settings.seed, start))
    if model.target.classes:
        pieces = [_sampled(piece, len(held_out), settings.seed) for piece in held_out if len(piece.rows)]
        if start:
            model = replace(model, calibration=start.calibration, decision=start.decision)
        else:
            sharpness = _sharpness(dataset, pieces, settings) if pieces else 1.0
            pieces = [piece._replace(model=sharpened(piece.model, sharpness)) for piece in pieces]
            model = _calibrated(model, dataset, rows, 1.0 if is_calibrated else sharpness, settings)
        model = replace(model, decision=_decision(HeldOut(model, dataset, rows), pieces, settings))
    return within_budget(adjusted(model, AnswerSettings(**given)), settings)


def _with_spans(encoding: Encoding, features: Features, rows: np.ndarray) -> Encoding:
    numbers = features.numbers()

    def spanned(each: Input) -> Input:
        if each.span is None:
            return each
        cells = numbers[encoding.columns[each.column].name][rows]
        return replace(each, span=span_of(cells[~np.isnan(cells)]))

    return replace(encoding, inputs=tuple(map(spanned, encoding.inputs)))


def _with_learned_spans(recipe: Recipe, extremes: Extremes, labels: np.ndarray) -> Recipe:
    """Reading took them from all the windows, since only it sees whether the samples are whole numbers."""
    learned = {
        name: span_between(lows, highs, labels, recipe.spans[name].is_int16)
        for name, lows, highs in zip(*extremes, strict=True)
    }
    return recipe.model_copy(update={"spans": learned})


def _sampled(piece: HeldOut, pieces: int, seed: int) -> HeldOut:
    most = MAX_CELLS // len(piece.dataset.target.classes) // pieces
    return piece._replace(rows=with_rare_classes(piece.dataset, pure_if_any(piece.dataset, piece.rows), most, seed))


def _decision(learned: HeldOut, pieces: Sequence[HeldOut], settings: Settings) -> Decision:
    model, dataset, rows = learned
    classes = model.target.classes
    odds = model.decision.odds_by_class | _odds_by_class(dataset, pieces)
    if settings.model.false_alarm_rate is not None and len(odds) < len(classes):
        # A finished run must not fail for want of held-out rows.
        odds = _odds_by_class(dataset, [_sampled(learned, 1, settings.seed)]) | odds
    positive = model.decision.positive
    if positive is None and len(classes) == 2:
        positive = rarer_of_two(classes, dataset.labels(rows))
    return model.decision.model_copy(update={"positive": positive, "odds_by_class": odds})


def _novelty(model: Model, dataset: Dataset, rows: np.ndarray, seed: int, start: Model | None) -> Novelty | None:
    columns = watchable_columns(model)
    if start is None:
        return fit_novelty(dataset, rows, columns, seed)
    if start.novelty is None:
        return None  # the new rows alone would make strangers of all whom it knew
    return widened(start.novelty.only(columns), fit_novelty(dataset, rows, columns, seed))


def _calibrated(model: Model, dataset: Dataset, rows: np.ndarray, sharpness: float, settings: Settings) -> Model:
    """One factor on all logits (Guo et al., 2017), which leaves the likeliest class as it is."""
    weights = validation_weights(dataset, rows, settings.data)
    mass = np.bincount(dataset.labels(rows), weights, len(model.target.classes))
    calibration = Calibration(sharpness=sharpness, shares=tuple(map(shortest, mass / mass.sum())))
    return replace(sharpened(model, sharpness), calibration=calibration)


def _sharpness(dataset: Dataset, pieces: Sequence[HeldOut], settings: Settings) -> float:
    """That with the least Brier score, with the rows weighted as in training."""
    classes = len(dataset.target.classes)
    rows, outputs = pooled_outputs(pieces)
    if len(np.unique(dataset.labels(rows))) < 2:
        return 1.0  # rows of one class would reward any confidence in it
    weights = validation_weights(dataset, rows, settings.data).astype(np.float64)
    truth = dataset.targets[rows]
    truth = truth[:, None] == np.arange(classes) if truth.ndim == 1 else truth
    truth = (truth.astype(np.float64) * len(rows) + 1 / classes) / (len(rows) + 1)  # a few rows prove no certainty
    step = np.sqrt(np.sqrt(np.sqrt(np.sqrt(outputs.astype(np.float64)))))
    powers, errors = np.ones_like(step), []
    for _ in range(MOST_STEPS):
        powers *= step
        misses = powers / powers.sum(axis=1, keepdims=True) - truth
        errors.append((np.square(misses).sum(axis=1) * weights).sum())
    return (1 + int(np.argmin(errors))) / STEPS


def _odds_by_class(dataset: Dataset, pieces: Sequence[HeldOut]) -> dict[str, ByShare]:
    if not pieces:
        return {}
    classes = dataset.target.classes
    rows, outputs = pooled_outputs(pieces)
    labels = dataset.labels(rows)
    others = {name: labels != position for position, name in enumerate(classes)}
    return {
        name: ByShare.of(odds_of(outputs, position)[others[name]])
        for position, name in enumerate(classes)
        if others[name].any()
    }
