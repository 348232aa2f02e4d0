"""Arithmetic that writes LLVM instructions. It uses only exactly rounded operations, so no CPU differs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Union

from llvmlite import ir
from numba.core import cgutils

Operand = Union["Vector", float]

_ROUNDER = 1.5 * 2**23  # adding this to a float32 leaves the nearest integer in its low bits
_EXP_TERMS = [1, 0.99999953, 0.49999141, 0.16668114, 0.04189873, 0.00826153]  # fitted on ±ln(2) / 2, to 1e-7
_LOG_TERMS = [2 / power for power in (1, 3, 5, 7, 9)]
_SIN_TERMS = [(-1) ** term / math.factorial(2 * term + 1) for term in range(6)]
_PI_HEAD = 3.140625
_ROOT_HALF_BITS = 0x3F3504F3


@dataclass(frozen=True)
class Vector:
    """Some float32 lanes in a function that is being compiled."""

    builder: Any
    value: Any

    def __add__(self, other: Operand) -> Vector:
        return self._emit("fadd", other)

    def __sub__(self, other: Operand) -> Vector:
        return self._emit("fsub", other)

    def __mul__(self, other: Operand) -> Vector:
        return self._emit("fmul", other)

    def __truediv__(self, other: Operand) -> Vector:
        return self._emit("fdiv", other)

    def __rsub__(self, other: float) -> Vector:
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> Vector:
        return self.like(other) / self

    def __neg__(self) -> Vector:
        return self._emit("fneg")

    def __abs__(self) -> Vector:
        return self._call("fabs")

    def like(self, operand: Operand) -> Vector:
        if isinstance(operand, Vector):
            return operand
        return Vector(self.builder, self.value.type([float(operand)] * self.value.type.count))

    def multiply_add(self, factor: Operand, term: Operand) -> Vector:
        return self._call("fma", factor, term)

    def sqrt(self) -> Vector:
        return self._call("sqrt")

    def where(self, comparison: str, other: Operand, then: Operand, otherwise: Operand) -> Vector:
        holds = self.builder.fcmp_ordered(comparison, self.value, self.like(other).value)
        return Vector(self.builder, self.builder.select(holds, self.like(then).value, self.like(otherwise).value))

    def if_positive(self, then: Operand, otherwise: Operand) -> Vector:
        return self.where(">", 0, then, otherwise)

    def maximum(self, other: Operand) -> Vector:
        return self.where("<", other, other, self)

    def minimum(self, other: Operand) -> Vector:
        return self.where(">", other, other, self)

    def exp(self) -> Vector:
        """For arguments below 88. The result stays above 4e-18, whose square is still a normal float32."""
        x = self.maximum(-40)
        biased = x.multiply_add(1 / math.log(2), _ROUNDER + 127)
        rest = (biased - (_ROUNDER + 127)).multiply_add(-math.log(2), x)
        return rest._polynomial(_EXP_TERMS) * biased._on_bits("shl", 23)

    def log(self) -> Vector:
        """For positive arguments. NaN and infinity give NaN."""
        exponent = self._on_bits("sub", _ROOT_HALF_BITS)._on_bits("ashr", 23)
        mantissa = self._on_bits("sub", exponent._on_bits("shl", 23))
        ratio = (mantissa - 1) / (mantissa + 1)
        power = Vector(self.builder, self.builder.sitofp(exponent._bits(), self.value.type))
        near_one = ratio.multiply_add((ratio * ratio)._polynomial(_LOG_TERMS), self - self)
        return power.multiply_add(math.log(2), near_one)

    def tanh(self) -> Vector:
        return 1 - 2 / ((self + self).minimum(40).exp() + 1)

    def sin(self) -> Vector:
        rounded = self.multiply_add(1 / math.pi, _ROUNDER)
        half_turns = rounded - _ROUNDER
        rest = half_turns.multiply_add(_PI_HEAD - math.pi, half_turns.multiply_add(-_PI_HEAD, self))
        rest = rest.maximum(-1.6).minimum(1.6)  # beyond 2**22 half turns the reduction is meaningless
        return (rest * (rest * rest)._polynomial(_SIN_TERMS))._on_bits("xor", rounded._on_bits("shl", 31))

    def lanes(self, positions: Sequence[int], then: Vector | None = None) -> Vector:
        """The lanes at these positions, counting on into `then`."""
        mask = ir.VectorType(ir.IntType(32), len(positions))(list(positions))
        return Vector(self.builder, self.builder.shuffle_vector(self.value, (then or self).value, mask))

    def _polynomial(self, terms: Sequence[float]) -> Vector:
        total = self.like(terms[-1])
        for term in reversed(terms[:-1]):
            total = total.multiply_add(self, term)
        return total

    def _emit(self, instruction: str, *others: Operand) -> Vector:
        values = [self.like(operand).value for operand in (self, *others)]
        return Vector(self.builder, getattr(self.builder, instruction)(*values))

    def _call(self, name: str, *others: Operand) -> Vector:
        kind = self.value.type
        values = [self.like(operand).value for operand in (self, *others)]
        signature = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}.v{kind.count}f32")
        return Vector(self.builder, self.builder.call(function, values))

    def _bits(self) -> Any:
        return self.builder.bitcast(self.value, ir.VectorType(ir.IntType(32), self.value.type.count))

    def _on_bits(self, instruction: str, other: Vector | int) -> Vector:
        bits = self._bits()
        operand = other._bits() if isinstance(other, Vector) else bits.type([other] * bits.type.count)
        result = getattr(self.builder, instruction)(bits, operand)
        return Vector(self.builder, self.builder.bitcast(result, self.value.type))
