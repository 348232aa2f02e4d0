"""The final population, which learns from all the subjects by way of the folds' teachers."""

from collections.abc import Callable, Sequence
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
from neat_core.evolution.metrics import Metrics
from neat_core.genome.arrays import Population, joined
from neat_core.model.model import Model
from neat_core.network.scoring import errors_on
from neat_core.settings.schema import Settings
from neat_core.supervised.budgeting import for_budget
from neat_core.supervised.distillation import Trainer
from neat_core.supervised.feature_search import evolve_features
from neat_core.supervised.finishing import FRONT_ROWS, FrontPoint, Outcome
from neat_core.supervised.inheritance import as_population, rewired
from neat_core.supervised.problem import TableProblem
from neat_core.supervised.safeguards import safeguarded
from neat_core.supervised.table import PreparedTable
from neat_core.supervised.teaching.table import taught_table

GENERATIONS = 40
STEPS = 1500
LONGEST_TRAINING = 4  # times as many steps. More effort than that goes to the population alone
PRICE = 4  # times `growth.price`: teachers have a use for any number of weights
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
        self._table, self._shares = taught_table(dataset, split, folds, settings, evaluator, shared)

    def evolved(self, report: Callable[[Metrics, int], None]) -> Outcome:
        settings = for_budget(_for_student(self._settings), self._dataset, self._rows, None)
        blends = np.arange(len(self._table), dtype=np.int32)
        validation, train = np.split(blends, [int(VALIDATION_SHARE * len(blends))])
        table = PreparedTable(self._table, Split(train, validation, blends[:0]), settings, self._evaluator)
        problem = _Taught(table, [piece.model for piece in self._held_out], self._real_loss)
        loop = Loop(problem, settings, self._evaluator)
        for metrics in loop.run():
            report(metrics, settings.evolution.generations)
        outcome = loop.problem.finish(loop.generation)
        return Outcome(
            self._delivered(outcome.model),
            list(map(self._front_point, outcome.front)),
            outcome.ensemble,
            self._dataset,
            self._held_out,
            {"shares": self._shares, "blends": len(blends), "generations": loop.generation},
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
        super().__init__(table)
        self._planner.unseen_noise = real_loss  # a regression's price is relative to its error, which here has no floor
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


def _for_student(settings: Settings) -> Settings:
    """Teachers' answers hold little noise, so a few species that grow quickly and train long do best."""
    evolution, growth, steps = settings.evolution, settings.growth, settings.training.steps
    longer = min(sqrt(evolution.effort), LONGEST_TRAINING)
    population = max(round(evolution.population / 6 * evolution.effort / longer), 4, settings.model.ensemble)
    no_targets = {"target_fitness": None, "target_accuracy": None}  # they are meant for real rows, not for blends
    generations = min(GENERATIONS, evolution.generations)
    return settings.changed(
        {
            "data": {"balance": "none"},  # the blends are drawn by the rows' weights
            "evolution": {"population": population, "generations": generations, **no_targets},
            "species": {"target": max(min(population // 4, settings.species.target), settings.model.ensemble)},
            "growth": {"grow_share": min(3 * growth.grow_share, 1), "price": PRICE * growth.price, "surcharge": 0},
            "training": {"steps": round(longer * (STEPS if steps == "auto" else steps)), "distillation_rounds": 0},
        }
    )
