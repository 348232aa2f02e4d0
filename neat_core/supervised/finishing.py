"""What follows the last generation: choosing the model and the front, a refit on all the rows, and distillation."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.evaluation.assessment import scores_on
from neat_core.evaluation.baselines import pure_if_any, sample
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.scores import main_score
from neat_core.genome.arrays import Population
from neat_core.model.model import Model
from neat_core.network.loss import LOSS
from neat_core.network.scoring import errors_on
from neat_core.supervised.archive import Archive
from neat_core.supervised.distillation import Trainer
from neat_core.supervised.planning import Planner
from neat_core.supervised.table import PreparedTable

FRONT_ROWS = 50_000


class FrontPoint(NamedTuple):
    model: Model
    connections: int
    validation_loss: float  # before the refit; on training rows without a validation part, and on blends with folds
    validation_score: float | None  # balanced accuracy, or R², likewise


class Teaching(TypedDict):
    """How the final network of a run with folds was made."""

    shares: dict[str, float]  # of each kind of teacher
    blends: int
    generations: int


class Outcome(NamedTuple):
    model: Model
    front: list[FrontPoint]
    ensemble: Model  # the networks that taught the model, or else itself
    dataset: Dataset  # with the model's features
    held_out: Sequence[HeldOut] = ()  # models like this one, with rows that they have not learned
    teaching: Teaching | None = None


def finish(table: PreparedTable, planner: Planner, archive: Archive, generations: int) -> Outcome:
    settings, training = table.settings, table.settings.training
    rounds = min(training.distillation_rounds, generations) if training.steps and training.final_steps else 0
    distils = rounds > 0 and settings.model.ensemble == 1
    judging = table.judging_rows
    front = archive.front()
    members = archive.teachers(judging) if distils else archive.ensemble(settings.model.ensemble, judging)
    chosen = np.union1d(front, members)
    genomes = archive.genomes.take(chosen)
    losses = errors_on(archive.genomes.take(front), judging, LOSS).tolist()
    scores = _front_scores(table, archive.genomes.take(front))

    if training.final_steps:
        trainer = Trainer(table.evaluator, table.refit_rows(), settings.seed)
        genomes = trainer.refitted(genomes, planner.refit_plan(archive.least_error))
    final = ensemble = genomes.take(chosen.searchsorted(members))
    if distils:
        final = trainer.distilled(final.take([0]), final, rounds, *planner.distillation_plans(archive.least_error))

    models = [table.model_of(genomes.take([index])) for index in chosen.searchsorted(front)]
    points = map(FrontPoint, models, [model.connections for model in models], losses, scores, strict=True)
    return Outcome(table.model_of(final), list(points), table.model_of(ensemble), table.dataset)


def _front_scores(table: PreparedTable, front: Population) -> list[float | None]:
    split = table.split
    rows = sample(split.validation if len(split.validation) else split.train, FRONT_ROWS, table.settings.seed)
    rows = pure_if_any(table.dataset, rows)
    models = (table.model_of(front.take([index])) for index in range(front.size))
    return [main_score(scores_on(model, table.dataset, rows)) for model in models]
