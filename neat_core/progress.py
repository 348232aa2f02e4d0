"""What every generation loop reports, and the limits that end it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from neat_core.evaluator import Done
from neat_core.settings import EvolutionSettings
from neat_core.state import State


class Loop(Protocol):
    """What it takes to run generations, checkpoint them and resume, on a table or for a fitness function."""

    @property
    def generation(self) -> int: ...

    @property
    def stop_reason(self) -> str | None: ...

    def step(self) -> dict[str, Any]: ...

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


def limit_reached(limits: EvolutionSettings, generation: int, improved_at: int, seconds: float) -> str | None:
    if generation >= limits.generations:
        return f"it reached {limits.generations} generations"
    if limits.patience is not None and generation - improved_at >= limits.patience:
        return f"nothing improved for {limits.patience} generations"
    if limits.seconds is not None and seconds >= limits.seconds:
        return f"it used its {limits.seconds:g} seconds"
    return None


def work_metrics(shards: Sequence[Any], done: Sequence[Done], workers: int, driver_seconds: float) -> dict[str, Any]:
    return {
        "driver_seconds": driver_seconds,
        "busy_seconds": sum(each.seconds for each in done),
        "workers": workers,
        "bytes_moved": _bytes_in([shards, done]),
        "shards_by_host": dict(Counter(each.host for each in done)),
    }


def finite(number: float) -> float | None:
    return float(number) if np.isfinite(number) else None


def _bytes_in(value: Any) -> int:
    return sum(map(_bytes_in, value)) if isinstance(value, tuple | list) else getattr(value, "nbytes", 0)
