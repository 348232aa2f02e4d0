"""Measuring how busy the workers are, in the phases of a run that have no metrics."""

import time
from collections.abc import Callable
from threading import Lock
from typing import Any, TypedDict

from neat_core.evaluator import Done


class Usage(TypedDict):
    workers: int
    busy_share: float


class MeteredEvaluator:
    def __init__(self, evaluator: Any) -> None:
        self._evaluator = evaluator
        self._busy_seconds = 0.0
        self._lock = Lock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._evaluator, name)

    def map(self, *arguments: Any) -> list[Done]:
        done: list[Done] = self._evaluator.map(*arguments)
        with self._lock:
            self._busy_seconds += sum(each.seconds for each in done)
        return done

    def busy_share_from_now(self) -> Callable[[], float]:
        began, before = time.perf_counter(), self._busy_seconds
        return lambda: min((self._busy_seconds - before) / (time.perf_counter() - began) / self.workers, 1)
