"""The rules that turn settings, the table's size and the generation into work for the workers and a price on size."""

import numpy as np

from neat_core.data.preparation import Prepared
from neat_core.genetics.guidance import Guidance
from neat_core.genetics.mutation import Alleles
from neat_core.kernels.lanes import WIDTH
from neat_core.kernels.loss import LOSS, MEASURES
from neat_core.kernels.random import Purpose, generator
from neat_core.kernels.training import Lesson
from neat_core.settings import Settings
from neat_core.shards import NO_CAP, Plan


class Planner:
    def __init__(self, settings: Settings, prepared: Prepared, alleles: Alleles) -> None:
        self._settings, self._rows = settings, prepared.training_rows
        training, growth, model = settings.training, settings.growth, settings.model
        self.measure = MEASURES.index(settings.evolution.fitness)
        self._all_tiles = _tiles(self._rows)
        tiles = (
            self._all_tiles if training.fitness_rows == "all" else min(_tiles(training.fitness_rows), self._all_tiles)
        )
        self.samples_rows = tiles < self._all_tiles
        lesson = Lesson(
            steps=training.steps,
            batch_tiles=_tiles(training.batch_rows),
            adam=training.optimizer == "adam",
            rate=training.rate,
            rate_spread=training.rate_spread,
            anneal=training.anneal,
            weight_decay=training.weight_decay / self._rows,
            lasso=training.lasso / self._rows,
            input_noise=training.input_noise,
            weight_limit=settings.network.weight_limit,
        )
        cap = NO_CAP if model.max_connections is None else model.max_connections // model.ensemble
        guidance = Guidance(
            growth.grow_share,
            growth.prune_share,
            cap,
            growth.survey_tiles,
            growth.candidates,
            growth.fan_in,
            growth.node_chance,
            growth.depth,
        )
        self._plan = Plan(lesson, guidance, alleles, self.measure, 0, tiles)

    def generation_plan(self, generation: int) -> Plan:
        if not self.samples_rows:
            return self._plan
        random = generator(self._settings.seed, Purpose.SAMPLE, generation)
        return self._plan._replace(first_tile=int(random.integers(self._all_tiles)))

    def refit_plan(self) -> Plan:
        plan, training = self._plan, self._settings.training
        lesson = plan.lesson._replace(
            steps=training.final_steps, rate=training.rate * training.final_rate, rate_spread=1.0, anneal=True
        )
        guidance = plan.guidance._replace(grow_share=0.0, prune_share=0.0, max_connections=NO_CAP)
        return plan._replace(lesson=lesson, guidance=guidance, tiles=1)

    def price(self, generation: int) -> float:
        """What a connection costs in fitness. It starts high and falls, so a run sweeps from small networks to large."""
        growth = self._settings.growth
        fading = growth.price_generations / (growth.price_generations + generation)
        return growth.price * (1 + growth.price_start * fading * fading) / min(self._rows, growth.price_rows)

    def fitness(self, errors: np.ndarray, connections: np.ndarray, generation: int) -> np.ndarray:
        return (self.measure != LOSS) - errors - self.price(generation) * connections

    def cost(self, entries: np.ndarray) -> np.ndarray:
        """What the champion minimises."""
        growth = self._settings.growth
        return (
            entries["error"]
            + growth.choice_price * growth.price / min(self._rows, growth.price_rows) * entries["connections"]
        )


def _tiles(rows: int) -> int:
    return -(-rows // WIDTH)
