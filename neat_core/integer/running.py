"""Computing expressions with NumPy, for many rows at once."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from neat_core.integer.expressions import ROUTINES, Routine, Whole, in_order

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "shift_right": np.right_shift,
    "mask": np.bitwise_and,
    "absolute": np.abs,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "if_positive": lambda x, then, otherwise: np.where(x > 0, then, otherwise),
    "within": lambda x: x,
    # These are loops in C. A float64 holds every int32 exactly.
    "bit_length": lambda x: np.frexp(x)[1].astype(np.int64),
    "leading_bits": lambda x, bits: x << 16 >> bits,
    "root": lambda x: np.sqrt(x).astype(np.int64),
}


class Runner:
    def __init__(self, results: Sequence[Whole]) -> None:
        parts = in_order(results)
        place = {part: index for index, part in enumerate(parts)}
        self._start = [np.int64(part.low) if part.is_constant else None for part in parts]
        self._variables = {place[part]: part.name for part in parts if part.operation == "variable"}
        self._steps = [
            (place[part], _function_of(part), [place[operand] for operand in part.operands])
            for part in parts
            if part.operands
        ]
        self._results = [place[result] for result in results]

    def __call__(self, variables: Mapping[str, Any]) -> list[Any]:
        """Variables and results are int64 arrays, or single numbers."""
        values: list[Any] = list(self._start)
        for index, name in self._variables.items():
            values[index] = variables[name]
        for index, function, operands in self._steps:
            values[index] = function(*[values[operand] for operand in operands])
        return [values[index] for index in self._results]


@cache
def in_numpy(routine: Routine) -> Callable[..., Any]:
    runner = Runner([routine.result])
    names = [parameter.name for parameter in routine.parameters]
    return lambda *arguments: runner(dict(zip(names, arguments, strict=True)))[0]


def _function_of(part: Whole) -> Callable[..., Any]:
    return in_numpy(ROUTINES[part.name]) if part.operation == "call" else _OPERATIONS[part.operation]
