"""The final population, which learns from all the subjects by way of the folds' teachers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluation.assessment import scores_on
from neat_core.evaluation.baselines import pure_if_any, sample
from neat_core.evaluation.scores import main_score
from neat_core.evaluator import Evaluator, Handle
from neat_core.evolution.metrics import Metrics
from neat_core.model.model import Model
from neat_core.settings.schema import Settings
from neat_core.supervised.feature_search import evolve_features
from neat_core.supervised.finishing import FRONT_ROWS, FrontPoint, Outcome
from neat_core.supervised.learner import Learner
from neat_core.supervised.safeguards import safeguarded
from neat_core.supervised.teaching.table import taught_table

GENERATIONS = 40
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
        self._settings = settings
        self._evaluator = evaluator
        self._table, self._shares = taught_table(dataset, split, folds, settings, evaluator, shared)

    def evolved(self, folds_generations: int, report: Callable[[Metrics, int], None]) -> Outcome:
        settings = _for_student(self._settings, folds_generations)
        blends = np.arange(len(self._table), dtype=np.int32)
        validation, train = np.split(blends, [int(VALIDATION_SHARE * len(blends))])
        learner = Learner(self._table, Split(train, validation, blends[:0]), settings, self._evaluator)
        for metrics in learner.run():
            report(metrics, settings.evolution.generations)
        learner.problem.shrink_champion()
        outcome = learner.problem.finish(learner.generation)
        return Outcome(
            self._delivered(outcome.model),
            list(map(self._front_point, outcome.front)),
            outcome.ensemble,
            self._dataset,
            self._held_out,
            {"shares": self._shares, "blends": len(blends), "generations": learner.generation},
        )

    def _delivered(self, model: Model) -> Model:
        model = replace(model, target=self._dataset.target)
        return safeguarded(model, self._dataset, self._rows, self._held_out, self._settings)

    def _front_point(self, point: FrontPoint) -> FrontPoint:
        """It has learned from every row, so it can only be scored on those."""
        model = self._delivered(point.model)
        rows = pure_if_any(self._dataset, sample(self._rows, FRONT_ROWS, self._settings.seed))
        return point._replace(model=model, validation_score=main_score(scores_on(model, self._dataset, rows)))


def _for_student(settings: Settings, folds_generations: int) -> Settings:
    """Teachers' answers hold little noise, so a few species that grow quickly do best."""
    growth = settings.growth
    population = max(settings.evolution.population // 6, 4, settings.model.ensemble)
    return settings.changed(
        {
            "data": {"balance": "none"},  # the blends are drawn by the rows' weights
            "evolution": {"population": population, "generations": min(GENERATIONS, folds_generations)},
            "species": {"target": max(population // 4, settings.model.ensemble)},
            "growth": {"grow_share": min(3 * growth.grow_share, 1), "price": PRICE * growth.price, "surcharge": 0},
            "training": {"distillation_rounds": 0},
        }
    )
