"""The Numba type `Lanes`: one float32 for each of a tile's 64 rows, held in registers.

LLVM lowers it to whatever the CPU has. `load` and `store` see any contiguous float32 array as rows of 64,
and check no bounds.
"""

import inspect
import operator
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from neat_core.simd.activations import ACTIVATIONS
from neat_core.simd.compiler import compiled, inlined, signed
from neat_core.simd.vector import Vector

WIDTH = 64
_LOW, _HIGH = range(WIDTH // 2), range(WIDTH // 2, WIDTH)
PARTS = 8  # a running dot product is kept as this many partial sums, on every CPU
Lanes = Any  # in annotations of compiled functions


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.VectorType(ir.FloatType(), WIDTH))


def _instruction(result: Any, **parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a Numba intrinsic of a function on Vectors. A number passed for an unlisted parameter fills all lanes."""

    def decorate(function: Callable[..., Any]) -> Any:
        names = list(inspect.signature(function).parameters)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def argument(name: str, kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return _Memory(builder, context.make_array(kind)(context, builder, value).data)
                if name in parameters:
                    return context.cast(builder, value, kind, parameters[name])
                if kind == _LANES:
                    return Vector(builder, value)
                number = context.cast(builder, value, kind, types.float32)
                return Vector(builder, builder.bitcast(number, ir.VectorType(number.type, 1))).lanes([0] * WIDTH)

            computed = function(*map(argument, names, signature.args, values, strict=True))
            if result == types.float32:
                return builder.extract_element(computed.value, ir.IntType(32)(0))
            return context.get_dummy_value() if computed is None else computed.value

        def define(_: Any, *kinds: Any) -> Any:
            return result(*kinds), generate

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        define.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in ["_", *names]])  # type: ignore[attr-defined]
        define.__name__ = function.__name__
        return intrinsic(define)

    return decorate


class _Memory:
    def __init__(self, builder: Any, data: Any) -> None:
        self.builder, self.data = builder, data

    def read(self, row: Any, width: int = WIDTH) -> Vector:
        return Vector(self.builder, self.builder.load(self._pointer(row, width), align=4))

    def write(self, row: Any, vector: Vector) -> None:
        self.builder.store(vector.value, self._pointer(row, vector.value.type.count), align=4)

    def _pointer(self, row: Any, width: int) -> Any:
        first = self.builder.gep(self.data, [self.builder.mul(row, row.type(width))])
        return self.builder.bitcast(first, ir.VectorType(ir.FloatType(), width).as_pointer())


formula = _instruction(_LANES)


def _define_operator(symbol: Callable[[Any, Any], Any]) -> None:
    type_callable(symbol)(lambda _: lambda left, right: _LANES if left == right == _LANES else None)
    lower_builtin(symbol, _LanesType, _LanesType)(
        lambda _, builder, __, values: symbol(*(Vector(builder, value) for value in values)).value
    )


for _symbol in operator.add, operator.sub, operator.mul, operator.truediv:
    _define_operator(_symbol)

splat = formula(lambda number: number)
multiply_add = formula(lambda left, right, term: left.multiply_add(right, term))
maximum = formula(lambda left, right: left.maximum(right))
absolute = formula(lambda x: abs(x))
exp = formula(lambda x: x.exp())
log = formula(lambda x: x.log())
if_equal = formula(lambda left, right, then, otherwise: left.where("==", right, then, otherwise))
if_greater = formula(lambda left, right, then, otherwise: left.where(">", right, then, otherwise))


def _keep_rolled(builder: Any) -> None:
    """Our loops are short, and LLVM would unroll them at a loss. It leaves a loop with a convergent call alone."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True).attributes.add("convergent")


@_instruction(_LANES, row=types.intp)
def load(array: _Memory, row: Any) -> Vector:
    _keep_rolled(array.builder)
    return array.read(row)


@_instruction(_LANES, row=types.intp, half=types.intp)
def load_half_twice(array: _Memory, row: Any, half: Any) -> Vector:
    _keep_rolled(array.builder)
    place = array.builder.add(array.builder.add(row, row), half)
    return array.read(place, WIDTH // 2).lanes([*_LOW, *_LOW])


low_halves = formula(lambda left, right: left.lanes([*_LOW, *(WIDTH + lane for lane in _LOW)], right))
high_halves = formula(lambda left, right: left.lanes([*_HIGH, *(WIDTH + lane for lane in _HIGH)], right))


@_instruction(types.none, row=types.intp)
def store(array: _Memory, row: Any, x: Vector) -> None:
    array.write(row, x)


def _folded(x: Vector, width: int) -> Vector:
    while (half := x.value.type.count // 2) >= width:
        x = x.lanes(range(half)) + x.lanes(range(half, 2 * half))
    return x


@_instruction(types.float32)
def sum_lanes(x: Vector) -> Vector:
    return _folded(x, 1)


@_instruction(types.none, index=types.intp)
def add_products(partial_sums: _Memory, index: Any, left: Vector, right: Vector) -> None:
    """Add to dot product `index`. Summing across lanes is slow, so that is left to `take_sums`."""
    total = left.lanes(_LOW).multiply_add(right.lanes(_LOW), left.lanes(_HIGH) * right.lanes(_HIGH))
    partial_sums.write(index, _folded(total, PARTS) + partial_sums.read(index, PARTS))


@_instruction(_LANES, row=types.intp)
def take_sums(partial_sums: _Memory, row: Any) -> Vector:
    """Return the 64 dot products from 64 × `row` on, and reset them."""
    builder = partial_sums.builder

    def totals(first: int, count: int) -> Vector:
        if count == 1:
            place = builder.add(builder.mul(row, row.type(PARTS)), row.type(first))
            parts = partial_sums.read(place)
            partial_sums.write(place, parts.like(0))
            return parts
        left, right = totals(first, count // 2), totals(first + count // 2, count // 2)
        return left.lanes(range(0, 2 * WIDTH, 2), right) + left.lanes(range(1, 2 * WIDTH, 2), right)

    return totals(0, PARTS)


def _switch(kind: Any, table: Sequence[Any], x: Vector, compute: Callable[[Any], Any]) -> Vector:
    builder = x.builder
    cases = [builder.append_basic_block() for _ in table]
    end = builder.append_basic_block()
    switch = builder.switch(kind, cases[0])
    builder.position_at_end(end)
    result = builder.phi(x.value.type)
    for number, (case, entry) in enumerate(zip(cases, table, strict=True)):
        switch.add_case(kind.type(number), case)
        builder.position_at_end(case)
        result.add_incoming(x.like(compute(entry)).value, case)
        builder.branch(end)
    builder.position_at_end(end)
    return Vector(builder, result)


def formula_by_kind(table: Sequence[Any], compute: Callable[..., Any]) -> Any:
    """A formula whose first argument is a position in `table`. `compute` gets that entry in its place."""

    @wraps(compute)
    def choose(kind: Any, *lanes: Vector) -> Vector:
        return _switch(kind, table, lanes[0], lambda entry: compute(entry, *lanes))

    return _instruction(_LANES, kind=types.uint8)(choose)


activate = formula_by_kind(list(ACTIVATIONS.values()), lambda kind, x: kind.value(x))
slope = formula_by_kind(list(ACTIVATIONS.values()), lambda kind, x, y: kind.slope(x, y))


@inlined
def rows_for(count: int) -> int:
    return (count + WIDTH - 1) // WIDTH


@compiled
def blank(rows: int) -> np.ndarray:
    """Rows of lanes, zeroed and aligned to a cache line."""
    spacious = np.zeros(rows * WIDTH + 16, np.float32)
    skip = -signed(spacious.ctypes.data) % 64 // 4
    return spacious[skip : skip + rows * WIDTH]


def aligned_zeros(*shape: int) -> np.ndarray:
    """A load that straddles two cache lines costs double, and NumPy aligns to 16 bytes only."""
    size = int(np.prod(shape))
    spacious = np.zeros(size + 16, np.float32)
    return spacious[-spacious.ctypes.data % 64 // 4 :][:size].reshape(shape)
