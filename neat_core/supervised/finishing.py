"""What follows the last generation: choosing the model and the front, a refit on all the rows, and distillation."""

from typing import NamedTuple

import numpy as np

from neat_core.genome.arrays import Population
from neat_core.model.model import Model
from neat_core.network.loss import LOSS, MISTAKES, VALUES
from neat_core.network.scoring import Rows, errors_on
from neat_core.supervised.archive import Archive
from neat_core.supervised.distillation import Trainer
from neat_core.supervised.planning import Planner
from neat_core.supervised.table import PreparedTable


class FrontPoint(NamedTuple):
    model: Model
    connections: int
    validation_loss: float  # before the refit; on training rows if there is no validation part
    validation_score: float  # accuracy as the rows are weighted, or R² for regression


class Outcome(NamedTuple):
    model: Model
    front: list[FrontPoint]


def finish(table: PreparedTable, planner: Planner, archive: Archive, generations: int) -> Outcome:
    settings, training = table.settings, table.settings.training
    rounds = min(training.distillation_rounds, generations) if training.steps and training.final_steps else 0
    distils = rounds > 0 and settings.model.ensemble == 1
    judging = table.judging_rows
    front = archive.front()
    members = archive.teachers(judging) if distils else archive.ensemble(settings.model.ensemble, judging)
    chosen = np.union1d(front, members)
    genomes = archive.genomes.take(chosen)
    losses, scores = _judged(genomes, judging)

    if training.final_steps:
        trainer = Trainer(table.evaluator, table.refit_rows(), settings.seed)
        genomes = trainer.refitted(genomes, planner.refit_plan(archive.least_error))
    final = genomes.take(chosen.searchsorted(members))
    if distils:
        final = trainer.distilled(final.take([0]), final, rounds, *planner.distillation_plans(archive.least_error))

    def point(index: int) -> FrontPoint:
        model = table.model_of(genomes.take([index]))
        return FrontPoint(model, model.connections, float(losses[index]), float(scores[index]))

    return Outcome(table.model_of(final), list(map(point, chosen.searchsorted(front))))


def _judged(genomes: Population, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Each genome's loss and score."""
    losses = errors_on(genomes, rows, LOSS)
    shortfalls = 2 * losses / genomes.outputs if rows.kind == VALUES else errors_on(genomes, rows, MISTAKES)
    return losses, 1 - shortfalls
