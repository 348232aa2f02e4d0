"""A finished model on each part of its run's split."""

from collections.abc import Mapping, Sequence
from typing import NotRequired

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluation.answering import answers_on, pooled_answers
from neat_core.evaluation.baselines import Baseline, pure_if_any, sample
from neat_core.evaluation.differences import Difference, paired_difference, unit_scores
from neat_core.evaluation.held_out import HeldOut, only_rows
from neat_core.evaluation.importance import Importances, importances
from neat_core.evaluation.intervals import ScoreInterval, score_interval
from neat_core.evaluation.operation import Operation, in_operation
from neat_core.evaluation.scores import Part, Scores, scores
from neat_core.model.model import Model

MAX_SEEN_ROWS = 200_000  # scores on rows that the run has seen are only a guide, so a sample will do

Parts = dict[Part, Sequence[HeldOut]]


class Assessment(Importances, Operation):
    scored_on: Part
    scores: dict[Part, Scores]
    interval: ScoreInterval | None
    reliance: NotRequired[dict[str, float]]  # as `importance`, but on learned rows


def held_out_parts(dataset: Dataset, split: Split, model: Model, others: Sequence[HeldOut]) -> Parts:
    """Those that have rows, the most trusted last. `others` are the folds' models, or that for the validation rows."""
    parts: Parts = {"train": [HeldOut(model, dataset, split.train)]}
    if others:
        parts["folds" if split.folds else "validation"] = others
    if len(split.test):
        parts["test"] = [HeldOut(model, dataset, split.test)]
    return parts


def assess(model: Model, parts: Parts, seed: int) -> Assessment:
    dataset = parts["train"][0].dataset
    scored = {part: scored_pieces(part, pieces, seed) for part, pieces in parts.items()}
    answered = {part: pooled_answers(pieces) for part, pieces in scored.items()}
    headline = list(parts)[-1]
    # Test rows come last, because people choose columns by their importance.
    unlearned = next((pieces for part, pieces in scored.items() if part != "train"), [])
    found: Assessment = {
        "scored_on": headline,
        "scores": {part: scores(dataset, *answers) for part, answers in answered.items()},
        "interval": score_interval(dataset, *answered[headline]),
        **in_operation(model, parts[headline]),
        **importances(unlearned, model, seed),
    }
    if model.recipe.features and not found["importance"]:  # no fold has the final model's features
        found["reliance"] = importances(scored["train"], model, seed)["importance"]
    return found


def scored_pieces(part: Part, pieces: Sequence[HeldOut], seed: int) -> list[HeldOut]:
    """Training may have used windows of two labels, but these scores do not."""
    rows = np.sort(np.concatenate([piece.rows for piece in pieces]))
    if part in ("train", "validation"):
        rows = sample(rows, MAX_SEEN_ROWS, seed)
    return only_rows(pieces, pure_if_any(pieces[0].dataset, rows))


def leads_over(baselines: Mapping[str, Baseline], pieces: Sequence[HeldOut]) -> dict[str, Difference | None]:
    if not baselines:
        return {}
    rows = next(iter(baselines.values())).rows  # the same for all
    ours = unit_scores(pieces[0].dataset, *pooled_answers(only_rows(pieces, rows)))
    return {name: paired_difference(ours, baseline.unit_scores) for name, baseline in baselines.items()}


def scores_on(model: Model, dataset: Dataset, rows: np.ndarray) -> Scores:
    return scores(dataset, rows, answers_on(model, dataset, rows))
