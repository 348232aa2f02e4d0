"""The generation loop on a table: ask, develop on the workers, tell, and keep the best."""

import time
from typing import Any, NamedTuple

import numpy as np

from neat_core.archive import ENTRY, Archive
from neat_core.data.dataset import Dataset
from neat_core.data.preparation import Prepared, prepare, prepare_refit
from neat_core.data.splitting import Split
from neat_core.errors import InputError
from neat_core.evaluator import Evaluator, Handle
from neat_core.evolution import Evolution, Ranking
from neat_core.finishing import Finisher
from neat_core.genetics.genome import Population
from neat_core.kernels.loss import LOSS, MISTAKES, VALUES
from neat_core.kernels.random import Purpose, genome_seeds
from neat_core.kernels.scoring import Rows, mean_errors
from neat_core.model import Model
from neat_core.planning import Planner
from neat_core.progress import finite, limit_reached, work_metrics
from neat_core.settings import Settings
from neat_core.shards import STAGES, develop, gathered, shards_of, worthwhile_shards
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
        self._busy_seconds = np.inf  # of the last generation; it only sets the number of shards
        self._seconds, self._best_fitness, self._improved_at = 0.0, -np.inf, 0

    @property
    def generation(self) -> int:
        return self._evolution.generation

    def step(self) -> dict[str, Any]:
        """Run one generation and return its metrics. If the evaluator raises, nothing has changed."""
        started, asked, planner = time.perf_counter(), self._evolution.ask(), self._planner
        known = self._elite_errors[: 0 if planner.samples_rows else None]  # on fresh rows, elites must prove themselves
        plan, workers = planner.generation_plan(self.generation, self._archive.least_error), self._evaluator.workers
        seeds = genome_seeds(self.settings.seed, Purpose.DEVELOP, self.generation, STAGES * asked.size)
        parts = worthwhile_shards(workers, self._busy_seconds)
        shards = shards_of(asked, len(known), self._evolution.elites, seeds, plan, parts)
        sent = time.perf_counter()
        done = self._evaluator.map(develop, self._rows, shards)
        waited, self._busy_seconds = time.perf_counter() - sent, sum(each.seconds for each in done)

        population, errors = gathered(shards, done, asked.part(0, len(known)))
        errors, connections = np.concatenate([known, errors]), population.connections()
        fitness = planner.fitness(errors, connections, self.generation)
        old_elites = self._evolution.elites
        ranking = self._evolution.tell(population, fitness)
        self._elite_errors, self._best_fitness = errors[ranking.elites], float(fitness[ranking.best])
        self._judge_new_elites(population, ranking, old_elites, errors)

        champion, seconds = self._archive.entries[0], time.perf_counter() - started
        _require_finite(champion["error"])
        self._seconds += seconds
        return {
            "generation": self.generation,
            "best_fitness": finite(self._best_fitness),
            "species": len(ranking.species_sizes),
            "species_sizes": {str(name): size for name, size in ranking.species_sizes.items()},
            "mean_connections": float(connections.mean()),
            "evaluated": population.size - len(known),
            "validation_loss": float(champion["error"]),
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
        if accuracy is not None and rows.kind != VALUES and 1 - _errors(self._champion, rows, MISTAKES)[0] >= accuracy:
            return f"the champion's training accuracy reached {accuracy:g}"
        return limit_reached(limits, self.generation, self._improved_at, self._seconds)

    def finish(self) -> Outcome:
        """Choose the model and the front, and refit them on the training and validation rows together."""
        archive, judging, training = self._archive, self._judging_rows, self.settings.training
        rounds = min(training.distillation_rounds, self.generation) if training.steps and training.final_steps else 0
        distils = rounds > 0 and self.settings.model.ensemble == 1
        front = archive.front()
        members = archive.teachers(judging) if distils else archive.ensemble(self.settings.model.ensemble, judging)
        chosen = np.union1d(front, members)
        genomes = archive.genomes.take(chosen)
        losses = _errors(genomes, judging, LOSS)
        scores = 1 - (2 * losses / genomes.outputs if judging.kind == VALUES else _errors(genomes, judging, MISTAKES))

        if training.final_steps:
            scaling = self._prepared.encoding, self._prepared.target_scale
            rows, _ = self._evaluator.submit(prepare_refit, *self._source, *scaling)
            finisher = Finisher(self._evaluator, rows, self.settings.seed)
            genomes = finisher.refitted(genomes, self._planner.refit_plan(archive.least_error))
        final = genomes.take(chosen.searchsorted(members))
        if distils:
            plans = self._planner.distillation_plans(archive.least_error)
            final = finisher.distilled(final.take([0]), final, rounds, *plans)

        def point(index: int) -> FrontPoint:
            model = self._model(genomes.take([index]))
            return FrontPoint(model, model.connections, float(losses[index]), float(scores[index]))

        return Outcome(self._model(final), list(map(point, chosen.searchsorted(front))))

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

    def _model(self, members: Population) -> Model:
        _require_finite(members.links["weight"], members.nodes["bias"])
        return Model.of(members, self._target, self._prepared.encoding, self._prepared.target_scale, self._recipe)


def champion_of(state: State) -> Model:
    """The best single network of a checkpoint, before any refit."""
    return Model.from_json(text_from(state["champion"]))


def _errors(genomes: Population, rows: Rows, measure: int) -> np.ndarray:
    return mean_errors(genomes, rows, measure, 0, len(rows.tiles))


def _require_finite(*numbers: np.ndarray) -> None:
    if not all(np.isfinite(each).all() for each in numbers):
        raise InputError(
            "Training overflowed: even the best network has no finite result. Lower training.rate or "
            "training.weight_decay, turn data.scaling on, or add a huge number that marks gaps to data.missing."
        )
