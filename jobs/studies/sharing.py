"""How a study's runs share one evaluator: its workers, one stored copy of the tables, and the baselines."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import psutil

from jobs.runs.run import Table
from jobs.runs.stopping import Stop, StoppableEvaluator
from jobs.studies.plan import Planned
from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluation.baselines import baselines_task
from neat_core.evaluation.scores import Scores
from neat_core.evaluator import Done, Evaluator, Handle
from neat_core.supervised.feature_search import MOST_FEATURES

RUNS_PER_WORKER = 2  # while one run's driver breeds, another's shard is waiting
MOST_CONCURRENT = 64  # drivers share the interpreter lock, so more would add nothing
_MEMORY_SHARE = 0.2  # for the runs' tiles, which must fit into Ray's object store


class TableHandle(NamedTuple):
    """Stands for one of the datasets that are stored together."""

    position: int


class SharedWorkers:
    def __init__(self, evaluator: Evaluator, tables: list[Table], stop: Stop) -> None:
        """The datasets in `tables` are replaced by views of the stored ones, which frees the originals."""
        self.evaluator = evaluator
        self.tables = tables
        self.runs_at_work = 1
        self.stored = evaluator.share([table.dataset for table in tables])  # one value, so equal parts are stored once
        views = evaluator.fetch(self.stored)
        tables[:] = [table._replace(dataset=view) for table, view in zip(tables, views, strict=True)]
        self._stop = stop
        self._baselines: dict[tuple[Any, ...], dict[str, Scores]] = {}
        largest = max(_tiled_bytes(table.dataset) for table in tables)
        self._fit_in_memory = max(int(_MEMORY_SHARE * psutil.virtual_memory().available / largest), 1)

    @property
    def room_for_runs(self) -> int:
        return min(RUNS_PER_WORKER * self.evaluator.workers, MOST_CONCURRENT, self._fit_in_memory)

    def baselines(self, planned: Planned, dataset: Dataset, split: Split, seed: int) -> dict[str, Scores]:
        """Fitted on a worker, where they hold up no other run's driver, and once for all settings with this split."""
        data = planned.job.data
        key = id(dataset), seed, data.test_subjects, data.test_share, data.validation_share
        if key not in self._baselines:
            evaluator = StoppableEvaluator(RunEvaluator(self), self._stop)
            _, self._baselines[key] = evaluator.submit(baselines_task, TableHandle(planned.table), split, seed)
        return self._baselines[key]


class RunEvaluator:
    """What one run sees. Its tasks and shards can take a `TableHandle` like any other handle."""

    def __init__(self, shared: SharedWorkers) -> None:
        self._shared = shared

    def __getattr__(self, name: str) -> Any:
        return getattr(self._shared.evaluator, name)

    @property
    def workers(self) -> int:
        """Every shard costs the driver time, so runs cut their generations only as fine as fills the workers."""
        everyone = self._shared.evaluator.workers
        return min(math.ceil(RUNS_PER_WORKER * everyone / self._shared.runs_at_work), everyone)

    def map(self, function: Callable[[Any, Any], Any], shared: Handle, shards: Sequence[Any]) -> list[Done]:
        if not isinstance(shared, TableHandle):
            return self._shared.evaluator.map(function, shared, shards)
        position = shared.position
        return self._shared.evaluator.map(
            lambda datasets, shard: function(datasets[position], shard), self._shared.stored, shards
        )

    def submit(self, function: Callable[..., tuple[Any, Any]], *arguments: Any) -> tuple[Handle, Any]:
        tables = {place: each.position for place, each in enumerate(arguments) if isinstance(each, TableHandle)}
        others = [None if place in tables else each for place, each in enumerate(arguments)]

        def task(datasets: Sequence[Dataset], *given: Any) -> tuple[Any, Any]:  # local, so workers need not import jobs
            return function(*(datasets[tables[place]] if place in tables else each for place, each in enumerate(given)))

        return self._shared.evaluator.submit(task, self._shared.stored, *others)


def _tiled_bytes(dataset: Dataset) -> int:
    inputs = sum(len(column.categories or [0]) for column in dataset.features.columns)
    if dataset.signal is not None:
        inputs += 2 * MOST_FEATURES  # as a dataset of the run's own, and as tiles
    return 4 * len(dataset) * (inputs + dataset.target.outputs + 1)
