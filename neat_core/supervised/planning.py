"""The rules that turn the settings, the table's size and the generation into work for workers and a price on size."""

import numpy as np

from neat_core.data.tiles import tiles_for
from neat_core.errors import InputError
from neat_core.evolution.ask_tell import alleles_of
from neat_core.network.loss import LOSS, MEASURES, MISTAKES, VALUES
from neat_core.network.training import Schedule
from neat_core.settings.schema import Settings
from neat_core.simd.random import Purpose, generator
from neat_core.supervised.guidance import NO_CAP, Guidance
from neat_core.supervised.preparation import Prepared
from neat_core.supervised.shards import Plan

PRICED_ROWS = 20_000  # beyond this, more rows do not make size any cheaper
ROWS_A_SUBJECT = 200
SURCHARGE_GENERATIONS = 10
# Multiples of the price when the champion is chosen. Validation error already punishes overfitting.
CHOICE_ON_VALIDATION, CHOICE_ON_TRAINING = 1, 30
FEWEST_STEPS, MOST_STEPS = 300, 900
REGRESSION_DECAY = 12
EVOLVED_DECAY = 30  # such features were chosen on the training rows, and fit them better than they will others
DECAY_TIMES_CLASSES = 600  # but the more classes share the rows, the less each can push back
REFIT_RATE = 0.3  # as a share of the training rate


class Planner:
    def __init__(
        self, settings: Settings, prepared: Prepared, has_evolved_features: bool, unseen_noise: float = 0.0
    ) -> None:
        training = settings.training
        growth = settings.growth
        model = settings.model
        rows = prepared.training_rows
        self.measure = MEASURES.index(settings.evolution.fitness)
        self._unseen_noise = unseen_noise  # the part of the real error that teachers' answers lack
        self._settings = settings
        self._all_tiles = tiles_for(rows)
        self._is_regression = prepared.training_sample.kind == VALUES
        if self._is_regression and self.measure == MISTAKES:
            raise InputError("evolution.fitness: accuracy needs classes. For regression use loss or absolute_error.")
        self._answers = len(prepared.scales.target.centers)
        self._price = growth.price / min(rows, PRICED_ROWS)
        self._choice_price = self._price * (CHOICE_ON_VALIDATION if prepared.validation else CHOICE_ON_TRAINING)
        tiles = tiles_for(rows if training.fitness_rows == "all" else min(training.fitness_rows, rows))
        self.samples_rows = tiles < self._all_tiles
        two_passes = min(max(2 * rows // training.batch_rows, FEWEST_STEPS), MOST_STEPS)
        decay = training.weight_decay
        counts = prepared.balance_report["after"]["counts"]
        classes = next(iter(counts.values()))
        if has_evolved_features and not self._is_regression:
            decay *= min(EVOLVED_DECAY, max(DECAY_TIMES_CLASSES / len(classes), 1))
        schedule = Schedule(
            steps=two_passes if training.steps == "auto" else training.steps,
            batch_tiles=tiles_for(training.batch_rows),
            adam=training.optimizer == "adam",
            rate=training.rate,
            rate_spread=training.rate_spread,
            anneal=training.anneal,
            weight_decay=decay / independent_rows(rows, len(counts)),
            weight_limit=settings.network.weight_limit,
        )
        cap = NO_CAP if model.max_connections is None else model.max_connections // model.ensemble
        guidance = Guidance(growth.grow_share, growth.prune_share, cap)
        self._plan = Plan(schedule, guidance, alleles_of(settings.network), self.measure, 0, tiles)

    @property
    def used_settings(self) -> Settings:
        """With a number in place of `auto`."""
        return self._settings.changed({"training": {"steps": self._plan.schedule.steps}})

    def generation_plan(self, generation: int, champion_error: float) -> Plan:
        plan = self._plan
        if self._is_regression:
            # Ridge regression's best penalty is proportional to the ratio of noise to signal.
            noise = min(2 * champion_error / self._answers, 0.7)
            decay = plan.schedule.weight_decay * REGRESSION_DECAY * noise / (1 - noise)
            plan = plan._replace(schedule=plan.schedule._replace(weight_decay=decay))
        if self.samples_rows:
            random = generator(self._settings.seed, Purpose.SAMPLE, generation)
            plan = plan._replace(first_tile=int(random.integers(self._all_tiles)))
        return plan

    def refit_plan(self, champion_error: float) -> Plan:
        plan = self.generation_plan(0, champion_error)
        training = self._settings.training
        rate = training.rate * REFIT_RATE
        schedule = plan.schedule._replace(steps=training.final_steps, rate=rate, rate_spread=1.0, anneal=True)
        return plan._replace(schedule=schedule, guidance=Guidance(), first_tile=0, tiles=1)

    def distillation_plans(self, champion_error: float) -> tuple[Plan, Plan]:
        """For the rounds, and for the refit after them. Teachers' answers hold little noise, and need less decay."""

        def on_teachers_answers(plan: Plan) -> Plan:
            schedule = plan.schedule._replace(weight_decay=plan.schedule.weight_decay / 5)
            return plan._replace(schedule=schedule, measure=LOSS, first_tile=0)

        rounds = self.generation_plan(0, champion_error)
        return on_teachers_answers(rounds), on_teachers_answers(self.refit_plan(champion_error))

    def fitness(self, errors: np.ndarray, connections: np.ndarray, generation: float) -> np.ndarray:
        """The price starts high and falls, so that a run sweeps from small networks to large ones."""
        fading = SURCHARGE_GENERATIONS / (SURCHARGE_GENERATIONS + generation)
        price = self._price * (1 + self._settings.growth.surcharge * fading * fading)
        priced = self._priced(errors, price * connections)
        return -priced if self.measure == LOSS else 1 - priced

    def cost(self, errors: np.ndarray, connections: np.ndarray) -> np.ndarray:
        """What the champion minimises."""
        return self._priced(errors, self._choice_price * connections)

    def _priced(self, errors: np.ndarray, charge: np.ndarray) -> np.ndarray:
        """Prices are in units of log-likelihood, which for regression is half the logarithm of the error."""
        return (errors + self._unseen_noise) * (1 + 2 * charge) if self._is_regression else errors + charge


def independent_rows(rows: int, subjects: int) -> int:
    """One subject's rows are much alike, so for a new subject they are worth far fewer than their number."""
    rows = min(rows, PRICED_ROWS)
    return min(rows, ROWS_A_SUBJECT * max(subjects, 5)) if subjects > 1 else rows
