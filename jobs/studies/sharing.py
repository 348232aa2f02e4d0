"""How a study's runs share one evaluator: its workers, one stored copy of the tables, and the baselines."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from jobs.runs.run import Table
from jobs.runs.stopping import Stop, StoppableEvaluator
from jobs.runs.usage import MeteredEvaluator
from jobs.studies.plan import Planned
from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluation.baselines import Baseline, baselines_task
from neat_core.evaluator import Done, Evaluator, Handle
from neat_core.evolution.scheduler import Scheduler
from neat_core.machine import free_memory
from neat_core.supervised.feature_search import MOST_FEATURES

_MEMORY_SHARE = 0.2  # for the runs' tiles, which must fit into Ray's object store


class TableHandle(NamedTuple):
    """Stands for one of the datasets that are stored together."""

    position: int


class SharedWorkers:
    def __init__(self, evaluator: Evaluator, tables: list[Table], populations: int, stop: Stop) -> None:
        """The datasets in `tables` are replaced by views of the stored ones, which frees the originals."""
        self.tables = tables
        stored = evaluator.share([table.dataset for table in tables])  # one value, so equal parts are stored once
        views = evaluator.fetch(stored)
        tables[:] = [table._replace(dataset=view) for table, view in zip(tables, views, strict=True)]
        self._stop = stop
        self._baselines: dict[tuple[Any, ...], dict[str, Baseline]] = {}
        largest = populations * max(_tiled_bytes(table.dataset) for table in tables)
        fit_in_memory = max(int(_MEMORY_SHARE * free_memory() / largest), 1)
        self.metered = MeteredEvaluator(_WithTables(evaluator, stored))
        self.scheduler = Scheduler(cast(Evaluator, self.metered), fit_in_memory)

    def baselines(self, planned: Planned, dataset: Dataset, split: Split, seed: int) -> dict[str, Baseline]:
        """Fitted on a worker, where they hold up no other run's driver, and once for all settings with this split."""
        data = planned.job.data
        key = id(dataset), seed, data.test_subjects, data.test_share, data.validation_share, data.folds
        if key not in self._baselines:
            evaluator = StoppableEvaluator(self.scheduler.evaluator, self._stop)
            _, self._baselines[key] = evaluator.submit(baselines_task, TableHandle(planned.table), split, seed)
        return self._baselines[key]


class _WithTables:
    """An evaluator whose tasks and shards can take a `TableHandle` like any other handle."""

    def __init__(self, evaluator: Evaluator, stored: Handle) -> None:
        self._evaluator = evaluator
        self._stored = stored

    def __getattr__(self, name: str) -> Any:
        return getattr(self._evaluator, name)

    def map(self, function: Callable[[Any, Any], Any], shared: Handle, shards: Sequence[Any]) -> list[Done]:
        if not isinstance(shared, TableHandle):
            return self._evaluator.map(function, shared, shards)
        position = shared.position
        return self._evaluator.map(lambda datasets, shard: function(datasets[position], shard), self._stored, shards)

    def submit(self, function: Callable[..., tuple[Any, Any]], *arguments: Any) -> tuple[Handle, Any]:
        tables = {place: each.position for place, each in enumerate(arguments) if isinstance(each, TableHandle)}
        others = [None if place in tables else each for place, each in enumerate(arguments)]

        def task(datasets: Sequence[Dataset], *given: Any) -> tuple[Any, Any]:  # local, so workers need not import jobs
            return function(*(datasets[tables[place]] if place in tables else each for place, each in enumerate(given)))

        return self._evaluator.submit(task, self._stored, *others)


def _tiled_bytes(dataset: Dataset) -> int:
    inputs = dataset.features.inputs
    if dataset.signal is not None:
        inputs += 2 * MOST_FEATURES  # as a dataset of the run's own, and as tiles
    return 4 * len(dataset) * (inputs + dataset.target.outputs + 1)
