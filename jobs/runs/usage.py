"""Measuring how busy the workers are, in the phases of a run that have no metrics."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, TypedDict

from jobs.storage.files import write_json
from neat_core.evaluator import Done

WRITE_SECONDS = 5


class Usage(TypedDict):
    workers: int
    busy_share: float | None  # None until some work has come back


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


class UsageFile:
    """For `status`: how busy the workers have been since this was made."""

    def __init__(self, path: Path, workers: MeteredEvaluator) -> None:
        self._path = path
        self._workers = workers
        self._busy_share = workers.busy_share_from_now()
        self._written_at = 0.0

    def write(self) -> None:
        self._path.parent.mkdir(exist_ok=True)
        write_json(self._path, Usage(workers=self._workers.workers, busy_share=self._busy_share() or None))
        self._written_at = time.monotonic()

    def write_if_due(self) -> None:
        if time.monotonic() - self._written_at >= WRITE_SECONDS:
            self.write()


def usage_words(workers: int | None, busy_share: float | None) -> str:
    return f"workers: {workers}" + ("" if busy_share is None else f", busy {busy_share:.0%} of the time")
