"""A table as a problem for the generation loop: develop genomes on the workers, and judge the best of them."""

from dataclasses import dataclass

import numpy as np

from neat_core.evolution.ask_tell import Generation, Ranking
from neat_core.evolution.metrics import ChampionMetrics, Work
from neat_core.evolution.problem import Scored
from neat_core.evolution.state import State, text_from, text_state
from neat_core.genome.arrays import Population
from neat_core.model.model import Model
from neat_core.network.loss import MISTAKES, VALUES
from neat_core.network.scoring import errors_on
from neat_core.simd.random import Purpose, genome_seeds
from neat_core.supervised.archive import ENTRY, Archive
from neat_core.supervised.finishing import Outcome, finish
from neat_core.supervised.planning import Planner
from neat_core.supervised.sharding import estimated_seconds, gathered, shards_of, worthwhile_shards
from neat_core.supervised.shards import STAGES, develop
from neat_core.supervised.table import PreparedTable, require_finite

LEAST_IMPROVEMENT = 0.001  # a smaller share of the champion's cost does not renew the patience


@dataclass
class Trained(Scored):
    errors: np.ndarray
    old_elites: int


class TableProblem:
    _archive: Archive

    def __init__(self, table: PreparedTable, unseen_noise: float = 0.0) -> None:
        self.table = table
        self.inputs = len(table.prepared.scales.encoding.inputs)
        self.outputs = table.dataset.target.outputs
        self.fitness = -np.inf  # the last generation's best
        has_evolved_features = table.dataset.recipe.features is not None
        self._planner = Planner(table.settings, table.prepared, has_evolved_features, unseen_noise)
        self.used_settings = self._planner.used_settings
        self._elite_errors = np.zeros(0)
        self.busy_seconds = 0.0  # of the last generation, or a guess at the first; it only sets the number of shards

    def begin(self, random: Population) -> Population:
        self._archive = Archive(random.part(0, 0))
        self.busy_seconds = estimated_seconds(random, self._planner.generation_plan(0, np.inf))
        return random

    def score(self, generation: Generation, work: Work) -> Trained:
        number, asked, elites = generation
        # On a fresh sample of the rows, the elites must prove themselves again.
        known_errors = np.zeros(0) if self._planner.samples_rows else self._elite_errors
        plan = self._planner.generation_plan(number, self._archive.least_error)
        seeds = genome_seeds(self.table.settings.seed, Purpose.DEVELOP, number, STAGES * asked.size)
        parts = worthwhile_shards(work.workers, self.busy_seconds)
        shards = shards_of(asked, len(known_errors), elites, seeds, plan, parts)
        developed = work.map(develop, self.table.training_rows, shards)
        self.busy_seconds = work.busy_seconds

        population, new_errors = gathered(asked, len(known_errors), developed)
        errors = np.concatenate([known_errors, new_errors])
        fitness = self._planner.fitness(errors, population.connections(), number)
        return Trained(population, fitness, len(new_errors), errors, elites)

    def progress(self, scored: Trained, genomes: np.ndarray) -> np.ndarray:
        """On fixed rows at a fixed price: neither a lucky sample nor the falling price is an improvement."""
        leaders = scored.population.take(genomes)
        errors = scored.errors[genomes]
        if self._planner.samples_rows:
            errors = errors_on(leaders, self.table.prepared.training_sample, self._planner.measure)
        return self._planner.fitness(errors, leaders.connections(), generation=np.inf)

    def keep_best(self, scored: Trained, ranking: Ranking) -> bool:
        """Only the best of each species meets the validation rows, which limits how far they can be overfitted."""
        self._elite_errors = scored.errors[ranking.elites]
        self.fitness = float(scored.fitness[ranking.best])
        is_new = ranking.elites >= scored.old_elites
        genomes = scored.population.take(ranking.elites[is_new])
        errors = self._elite_errors[is_new]
        if self.table.prepared.validation or self._planner.samples_rows:
            errors = errors_on(genomes, self.table.judging_rows, self._planner.measure)
        before = self._archive.entries["cost"].min(initial=np.inf)
        return self._offer(genomes, errors, ranking.species_ids[is_new]) < before * (1 - LEAST_IMPROVEMENT)

    def _offer(self, genomes: Population, errors: np.ndarray, species: np.ndarray | int) -> float:
        """To the archive. Return the least of their costs."""
        entries = np.zeros(genomes.size, ENTRY)
        entries["connections"], entries["species"], entries["error"] = genomes.connections(), species, errors
        entries["cost"] = self._planner.cost(errors, entries["connections"])
        self._archive.offer(genomes, entries)
        require_finite(self._archive.entries["error"][0])
        return float(entries["cost"].min(initial=np.inf))

    def champion_metrics(self) -> ChampionMetrics:
        champion = self._archive.entries[0]
        return {"validation_loss": float(champion["error"]), "champion_connections": int(champion["connections"])}

    def target_reached(self) -> str | None:
        limits = self.table.settings.evolution
        if limits.target_fitness is not None and self.fitness >= limits.target_fitness:
            return f"the best fitness reached {limits.target_fitness:g}"
        rows = self.table.prepared.training_sample
        if limits.target_accuracy is None or rows.kind == VALUES:
            return None
        if 1 - errors_on(self._archive.champion, rows, MISTAKES)[0] >= limits.target_accuracy:
            return f"the champion's training accuracy reached {limits.target_accuracy:g}"
        return None

    def champion(self) -> Model:
        """The best single network so far, before any refit."""
        return self.table.model_of(self._archive.champion)

    def front(self) -> list[Model]:
        """From small to large, before any refit."""
        return [self.table.model_of(self._archive.genomes.take([index])) for index in self._archive.front()]

    def finish(self, generations: int) -> Outcome:
        return finish(self.table, self._planner, self._archive, generations)

    def state(self) -> State:
        champion = self.champion().to_json() if len(self._archive.entries) else ""
        return {**self._archive.state(), "elite_errors": self._elite_errors, "champion": text_state(champion)}

    def restore(self, state: State) -> None:
        self._archive = Archive.restored(state)
        self._elite_errors = np.array(state["elite_errors"])


def champion_of(state: State) -> Model:
    return Model.from_json(text_from(state["champion"]))
