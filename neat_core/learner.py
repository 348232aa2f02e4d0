"""The generation loop on a table: ask, develop on the workers, tell, and keep the best."""

import time
from typing import Any, NamedTuple

import numpy as np

from neat_core.archive import ENTRY, Archive
from neat_core.data.dataset import Dataset
from neat_core.data.preparation import Prepared, prepare, prepare_refit
from neat_core.data.splitting import Split
from neat_core.evaluator import Done, Evaluator, Handle
from neat_core.evolution import Evolution, Ranking
from neat_core.genetics.genome import Population, joined
from neat_core.kernels.loss import LOSS, MISTAKES
from neat_core.kernels.random import Purpose, genome_seeds
from neat_core.kernels.scoring import Rows, mean_errors
from neat_core.model import Model
from neat_core.planning import Planner
from neat_core.progress import finite, limit_reached, work_metrics
from neat_core.settings import Settings
from neat_core.shards import STAGES, Developed, Plan, Shard, develop, equal_parts
from neat_core.state import State, text_from, text_state

LEAST_IMPROVEMENT = 0.001  # a smaller share of the champion's cost does not renew the patience


class FrontPoint(NamedTuple):
    model: Model
    connections: int
    validation_loss: float  # before the refit; on training rows if there is no validation part
    validation_score: float  # accuracy as the rows are weighted, or R² for regression


class Outcome(NamedTuple):
    model: Model
    front: list[FrontPoint]


class Learner:
    def __init__(
        self, dataset: Dataset, split: Split, settings: Settings, evaluator: Evaluator, shared: Handle = None
    ) -> None:
        self.settings, self._evaluator, self._split, self._target = settings, evaluator, split, dataset.target
        self._recipe = dataset.recipe
        self._dataset = evaluator.share(dataset) if shared is None else shared
        self._prepared: Prepared
        self._source = self._dataset, split, settings.data.plain(), settings.seed
        self._rows, self._prepared = evaluator.submit(prepare, *self._source)
        self.balance_report = self._prepared.balance_report
        self._evolution = Evolution(len(self._prepared.encoding.inputs), dataset.target.outputs, settings)
        self._planner = Planner(settings, self._prepared, self._evolution.alleles)
        self._archive = Archive(self._evolution.ask().part(0, 0))
        self._elite_errors = np.zeros(0)
        self._seconds, self._best_fitness, self._improved_at = 0.0, -np.inf, 0

    @property
    def generation(self) -> int:
        return self._evolution.generation

    def step(self) -> dict[str, Any]:
        """Run one generation and return its metrics. If the evaluator raises, nothing has changed."""
        started, asked, planner = time.perf_counter(), self._evolution.ask(), self._planner
        known = self._elite_errors[: 0 if planner.samples_rows else None]  # on fresh rows, elites must prove themselves
        plan, workers = planner.generation_plan(self.generation, self._archive.least_error), self._evaluator.workers
        shards = self._shards(asked, len(known), self._evolution.elites, plan, Purpose.DEVELOP)
        sent = time.perf_counter()
        done = self._evaluator.map(develop, self._rows, shards)
        waited = time.perf_counter() - sent

        population = asked
        if any(each.result.genomes is not None for each in done):
            population = joined([asked.part(0, len(known)), *_genomes(shards, done)])
        errors, connections = np.concatenate([known, *(each.result.errors for each in done)]), population.connections()
        fitness = planner.fitness(errors, connections, self.generation)
        old_elites = self._evolution.elites
        ranking = self._evolution.tell(population, fitness)
        self._elite_errors, self._best_fitness = errors[ranking.elites], float(fitness[ranking.best])
        self._judge_new_elites(population, ranking, old_elites, errors)

        champion, seconds = self._archive.entries[0], time.perf_counter() - started
        self._seconds += seconds
        return {
            "generation": self.generation,
            "best_fitness": finite(self._best_fitness),
            "species": len(ranking.species_sizes),
            "species_sizes": {str(name): size for name, size in ranking.species_sizes.items()},
            "mean_connections": float(connections.mean()),
            "evaluated": population.size - len(known),
            "validation_loss": finite(champion["error"]),
            "champion_connections": int(champion["connections"]),
            **work_metrics(shards, done, workers, seconds - waited),
        }

    @property
    def stop_reason(self) -> str | None:
        limits = self.settings.evolution
        if self.generation == 0:
            return None
        if limits.target_fitness is not None and self._best_fitness >= limits.target_fitness:
            return f"the best fitness reached {limits.target_fitness:g}"
        accuracy, rows = limits.target_accuracy, self._prepared.training_sample
        if accuracy is not None and 1 - _errors(self._champion, rows, MISTAKES)[0] >= accuracy:
            return f"the champion's training accuracy reached {accuracy:g}"
        return limit_reached(limits, self.generation, self._improved_at, self._seconds)

    def finish(self) -> Outcome:
        """Choose the model and the front, and refit them on the training and validation rows together."""
        archive, judging = self._archive, self._judging_rows
        front, members = archive.front(), archive.ensemble(self.settings.model.ensemble, judging)
        chosen, unfitted = np.union1d(front, members), archive.genomes.take(front)
        losses = _errors(unfitted, judging, LOSS)
        scores = 1 - (2 * losses if self._target.kind == "values" else _errors(unfitted, judging, MISTAKES))
        refitted = self._refit(archive.genomes.take(chosen))
        models = [self._model(refitted.take([position])) for position in chosen.searchsorted(front)]
        points = map(FrontPoint, models, [model.connections for model in models], losses.tolist(), scores.tolist())
        return Outcome(self._model(refitted.take(chosen.searchsorted(members))), list(points))

    def state(self) -> State:
        return {
            **self._evolution.state(),
            **self._archive.state(),
            "elite_errors": self._elite_errors,
            "progress": np.array([self._seconds, self._best_fitness, self._improved_at]),
            "champion": text_state(self._model(self._champion).to_json() if self.generation else ""),
        }

    def restore(self, state: State) -> None:
        self._evolution.restore(state)
        self._archive, self._elite_errors = Archive.restored(state), np.array(state["elite_errors"])
        self._seconds, self._best_fitness, self._improved_at = state["progress"].tolist()

    @property
    def _champion(self) -> Population:
        return self._archive.genomes.take([0])

    @property
    def _judging_rows(self) -> Rows:
        return self._prepared.validation or self._prepared.training_sample

    def _shards(self, genomes: Population, first: int, elites: int, plan: Plan, purpose: Purpose) -> list[Shard]:
        seeds = genome_seeds(self.settings.seed, purpose, self.generation, STAGES * genomes.size).reshape(STAGES, -1)
        return [
            Shard(genomes.part(start, end), min(max(elites - start, 0), end - start), seeds[:, start:end], plan)
            for start, end in equal_parts(genomes, first, self._evaluator.workers)
        ]

    def _judge_new_elites(self, population: Population, ranking: Ranking, old_elites: int, errors: np.ndarray) -> None:
        """Only the best of each species meets the validation rows, which limits how far they can be overfitted."""
        new = ranking.elites >= old_elites
        genomes = population.take(ranking.elites[new])
        entries = np.zeros(genomes.size, ENTRY)
        entries["connections"], entries["species"] = genomes.connections(), ranking.species_ids[new]
        entries["error"] = errors[ranking.elites[new]]
        if self._prepared.validation or self._planner.samples_rows:
            entries["error"] = _errors(genomes, self._judging_rows, self._planner.measure)
        entries["cost"] = self._planner.cost(entries["error"], entries["connections"])
        before = self._archive.entries["cost"].min(initial=np.inf)
        self._archive.offer(genomes, entries)
        if entries["cost"].min(initial=np.inf) < before * (1 - LEAST_IMPROVEMENT):
            self._improved_at = self.generation

    def _refit(self, genomes: Population) -> Population:
        if not self.settings.training.final_steps:
            return genomes
        prepared = self._prepared
        rows, _ = self._evaluator.submit(prepare_refit, *self._source, prepared.encoding, prepared.target_scale)
        shards = self._shards(genomes, 0, 0, self._planner.refit_plan(self._archive.least_error), Purpose.REFIT)
        return joined(_genomes(shards, self._evaluator.map(develop, rows, shards)))

    def _model(self, members: Population) -> Model:
        return Model.of(members, self._target, self._prepared.encoding, self._prepared.target_scale, self._recipe)


def champion_of(state: State) -> Model:
    """The best single network of a checkpoint, before any refit."""
    return Model.from_json(text_from(state["champion"]))


def _genomes(shards: list[Shard], done: list[Done[Developed]]) -> list[Population]:
    return [each.result.genomes or shard.genomes for shard, each in zip(shards, done, strict=True)]


def _errors(genomes: Population, rows: Rows, measure: int) -> np.ndarray:
    return mean_errors(genomes, rows, measure, 0, len(rows.tiles))
