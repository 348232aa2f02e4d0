"""What a generation reports, and the measuring of its work."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from neat_core.evaluator import Done, Evaluator, Handle


class ChampionMetrics(TypedDict):
    validation_loss: float | None
    champion_fitness: NotRequired[float | None]  # only for a fitness function
    champion_connections: int
    mean_novelty: NotRequired[float | None]  # this and the next only in a novelty search
    archive: NotRequired[int]


class WorkMetrics(TypedDict):
    driver_seconds: float
    busy_seconds: float
    workers: int
    bytes_moved: int
    shards_by_host: dict[str, int]


class Metrics(ChampionMetrics, WorkMetrics):
    generation: int
    best_fitness: float | None
    species: int
    species_sizes: dict[str, int]
    mean_connections: float
    evaluated: int
    populations: NotRequired[int]  # with folds, those that still evolve


class Work:
    """The workers, as one generation uses them. It measures whatever is sent through it."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.workers = evaluator.workers
        self._evaluator = evaluator
        self._started = time.perf_counter()
        self._waited = 0.0
        self._shards: list[Any] = []
        self._done: list[Done] = []

    def map[Shard, Result](
        self, function: Callable[[Any, Shard], Result], shared: Handle, shards: Sequence[Shard]
    ) -> list[Result]:
        sent = time.perf_counter()
        done = self._evaluator.map(function, shared, shards)
        self._waited += time.perf_counter() - sent
        self._shards += shards
        self._done += done
        return [each.result for each in done]

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def busy_seconds(self) -> float:
        return sum(each.seconds for each in self._done)

    def metrics(self) -> WorkMetrics:
        return {
            "driver_seconds": self.seconds - self._waited,
            "busy_seconds": self.busy_seconds,
            "workers": self.workers,
            "bytes_moved": _bytes_in([self._shards, self._done]),
            "shards_by_host": dict(Counter(each.host for each in self._done)),
        }


def finite(number: float) -> float | None:
    """JSON has no infinity."""
    return float(number) if np.isfinite(number) else None


def _bytes_in(value: Any) -> int:
    return sum(map(_bytes_in, value)) if isinstance(value, tuple | list) else getattr(value, "nbytes", 0)
