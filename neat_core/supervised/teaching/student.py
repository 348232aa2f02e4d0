"""The final population, which learns from all the subjects by way of the folds' teachers."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt
from statistics import median

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluation.assessment import scores_on
from neat_core.evaluation.baselines import pure_if_any, sample
from neat_core.evaluation.scores import main_score
from neat_core.evaluator import Evaluator, Handle
from neat_core.evolution.loop import Loop
from neat_core.evolution.state import part_of, within
from neat_core.genome.arrays import Population, joined
from neat_core.model.model import Model
from neat_core.network.scoring import errors_on
from neat_core.settings.schema import Settings
from neat_core.supervised.budgeting import for_budget
from neat_core.supervised.distillation import Trainer
from neat_core.supervised.feature_search import evolve_features
from neat_core.supervised.finishing import FRONT_ROWS, FrontPoint, Outcome
from neat_core.supervised.inheritance import as_population, rewired
from neat_core.supervised.planning import PRICED_ROWS, independent_rows
from neat_core.supervised.problem import TableProblem
from neat_core.supervised.safeguards import safeguarded
from neat_core.supervised.table import PreparedTable
from neat_core.supervised.teaching.labelling import Labelling
from neat_core.supervised.teaching.watcher import Progress, Watcher

GENERATIONS = 40
STEPS = 1500
DECAY = 0.3  # times `training.weight_decay`
LONGEST_TRAINING = 16  # times as many rows. More effort than that goes to the population alone
PRICE = 5  # times `growth.price`: teachers have a use for any number of weights
VALIDATION_SHARE = 1 / 8


class Student:
    def __init__(
        self,
        dataset: Dataset,
        split: Split,
        folds: Sequence[Outcome],
        settings: Settings,
        evaluator: Evaluator,
        shared: Handle,
    ) -> None:
        if dataset.signal is not None:
            evolved = filter(None, (fold.dataset.recipe.features for fold in folds))
            inherited = [feature for own in evolved for feature in own.by_name.values()]
            dataset = evolve_features(dataset, split.train, settings, evaluator, shared, inherited)
        self._dataset = dataset
        self._rows = split.train
        self._held_out = [piece for fold in folds for piece in fold.held_out]
        self._real_loss = median(fold.front[-1].validation_loss for fold in folds)
        self._settings = settings
        self._evaluator = evaluator
        self._labelling = Labelling(dataset, split, folds, settings, evaluator, shared)

    def evolved(self, watcher: Watcher) -> Outcome:
        labelling, saved = self._labelling, watcher.saved()
        teachers = len(labelling.teachers)
        if saved:
            labelling.restore(part_of(saved, "labels"))
        for _ in labelling.hear():
            watcher.advanced(Progress(labelling.heard, teachers), within("labels", labelling.state()))

        real_rows = independent_rows(len(self._rows), self._dataset.subjects_among(self._rows))
        settings = for_budget(_for_student(self._settings, real_rows), self._dataset, self._rows, None)
        loop = self._loop(labelling.table(), settings)
        if own := part_of(saved, "student"):
            loop.restore(own)
        labels = within("labels", labelling.state())
        for metrics in loop.run():
            sizes = settings.evolution.generations, metrics["champion_connections"]
            progress = Progress(teachers, teachers, loop.generation, *sizes)
            watcher.advanced(progress, labels | within("student", loop.state()))
        return self._outcome(loop)

    def _loop(self, blends: Dataset, settings: Settings) -> Loop[_Taught]:
        rows = np.arange(len(blends), dtype=np.int32)
        validation, train = np.split(rows, [int(VALIDATION_SHARE * len(rows))])
        table = PreparedTable(blends, Split(train, validation, rows[:0]), settings, self._evaluator)
        problem = _Taught(table, [piece.model for piece in self._held_out], self._real_loss)
        return Loop(problem, settings, self._evaluator)

    def _outcome(self, loop: Loop[_Taught]) -> Outcome:
        outcome = loop.problem.finish(loop.generation)
        return Outcome(
            self._delivered(outcome.model),
            list(map(self._front_point, outcome.front)),
            outcome.ensemble,
            self._dataset,
            self._held_out,
            {"shares": self._labelling.share_by_kind, "blends": len(outcome.dataset), "generations": loop.generation},
        )

    def _delivered(self, model: Model) -> Model:
        """Its teachers were calibrated on the folds' scored rows, and a second correction would undo that."""
        model = replace(model, target=self._dataset.target)
        return safeguarded(model, self._dataset, self._rows, self._held_out, self._settings, is_calibrated=True)

    def _front_point(self, point: FrontPoint) -> FrontPoint:
        """It has learned from every row, so it can only be scored on those."""
        model = self._delivered(point.model)
        rows = pure_if_any(self._dataset, sample(self._rows, FRONT_ROWS, self._settings.seed))
        return point._replace(model=model, validation_score=main_score(scores_on(model, self._dataset, rows)))


class _Taught(TableProblem):
    """Up to half of its first population are the folds' networks, where they read what it has."""

    def __init__(self, table: PreparedTable, ancestors: Sequence[Model], real_loss: float) -> None:
        super().__init__(table, real_loss)  # a regression's price is relative to its error, which here has no floor
        self._ancestors = [network for model in ancestors for network in rewired(model, table.prepared.scales.encoding)]

    def begin(self, random: Population) -> Population:
        if ancestors := self._ancestors[: random.size // 2]:
            random = joined([as_population(ancestors), random.part(len(ancestors), random.size)])
        return super().begin(random)

    def finish(self, generations: int) -> Outcome:
        """The search did not sweep through the small sizes, so the front is filled from above."""
        trainer = Trainer(self.table.evaluator, self.table.training_rows, self.table.settings.seed)
        sizes = trainer.shrunk(self._archive.champion, self._planner.generation_plan(0, self._archive.least_error))
        self._offer(sizes, errors_on(sizes, self.table.judging_rows, self._planner.measure), species=0)
        return super().finish(generations)


def student_population(settings: Settings) -> int:
    evolution = settings.evolution
    size = evolution.population / 6 * evolution.effort / _times_longer(evolution.effort)
    return max(round(size), 4, settings.model.ensemble)


def _times_longer(effort: int) -> float:
    return min(effort, LONGEST_TRAINING, 2 * sqrt(effort / 2))


def _for_student(settings: Settings, real_rows: int) -> Settings:
    """Teachers' answers hold little noise, so a few species that grow quickly and train long do best."""
    evolution, growth, training = settings.evolution, settings.growth, settings.training
    longer, population = _times_longer(evolution.effort), student_population(settings)
    no_targets = {"target_fitness": None, "target_accuracy": None}  # they are meant for real rows, not for blends
    generations = min(GENERATIONS, evolution.generations)
    # The fewer rows the teachers had, the more of their detail is luck.
    price = PRICE * growth.price * sqrt(sqrt(PRICED_ROWS / real_rows))
    larger_batches = round(sqrt(longer))
    return settings.changed(
        {
            "data": {"balance": "none"},  # the blends are drawn by the rows' weights
            "evolution": {"population": population, "generations": generations, **no_targets},
            "species": {"target": max(min(population // 4, settings.species.target), settings.model.ensemble)},
            "growth": {"grow_share": min(3 * growth.grow_share, 1), "price": price, "surcharge": 0},
            "training": {
                "steps": round(longer / larger_batches * (STEPS if training.steps == "auto" else training.steps)),
                "batch_rows": larger_batches * training.batch_rows,
                "weight_decay": DECAY * training.weight_decay,
                "distillation_rounds": 0,
            },
        }
    )
