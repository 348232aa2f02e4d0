"""What a fitness function returns: a fitness, and perhaps a behaviour."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from neat_core.errors import InputError
from neat_core.names import counted, shown

MAX_BEHAVIOUR = 10_000  # numbers
_NO_BEHAVIOUR = np.zeros(0)


class Outcome(NamedTuple):
    fitness: float
    behaviour: np.ndarray  # float64, and empty if there is none


class Outcomes(NamedTuple):
    fitness: np.ndarray
    behaviours: np.ndarray  # float64 (calls, numbers)

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Outcomes:
        check_lengths([len(each.behaviour) for each in outcomes])
        return cls(np.array([each.fitness for each in outcomes]), np.array([each.behaviour for each in outcomes]))

    @classmethod
    def joined(cls, parts: Sequence[Outcomes]) -> Outcomes:
        check_lengths([part.behaviours.shape[1] for part in parts])
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def as_outcome(value: Any) -> Outcome:
    if isinstance(value, tuple) and len(value) == 2:
        return Outcome(as_fitness(value[0]), _as_behaviour(value[1]))
    return Outcome(as_fitness(value), _NO_BEHAVIOUR)


def as_fitness(value: Any) -> float:
    """A number, or an array that holds one. NaN becomes the worst there is."""
    try:
        number = float(value if isinstance(value, float) else np.asarray(value).item())
    except TypeError, ValueError, OverflowError:
        raise InputError(
            f"A fitness must be one number, not {shown(value)}. With a behaviour, give the tuple (fitness, behaviour)."
        ) from None
    return -math.inf if math.isnan(number) else number


def check_lengths(lengths: Sequence[int]) -> None:
    if min(lengths) != max(lengths):
        raise InputError(
            f"Every behaviour must have the same length, but one has {counted(max(lengths), 'number')} and another "
            f"{min(lengths) or 'none'}. If an episode can end early, repeat its last values."
        )


def _as_behaviour(value: Any) -> np.ndarray:
    try:
        behaviour = np.array(value, np.float64).ravel()  # a copy, since a simulator may use its array again
    except TypeError, ValueError, OverflowError:
        raise InputError(f"A behaviour must be an array of numbers, not {shown(value)}.") from None
    if not 0 < len(behaviour) <= MAX_BEHAVIOUR:
        raise InputError(f"A behaviour must have from 1 to {MAX_BEHAVIOUR:,} numbers, not {len(behaviour):,}.")
    if not np.isfinite(behaviour).all():
        raise InputError(f"A behaviour cannot hold NaN, None or infinity, as {shown(value)} does.")
    return behaviour
