"""Expressions on whole numbers. Each knows the least and the most that it can be, which proves that it fits its type.

Equal expressions are one and the same, so whatever two features have in common is computed once.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from inspect import signature

NARROW, WIDE = 2**31 - 1, 2**62  # the magnitudes that an int32 and, with a bit to spare, an int64 may reach


@dataclass(frozen=True, eq=False)
class Whole:
    operation: str
    operands: tuple[Whole, ...]
    low: int
    high: int
    name: str = ""  # of a variable, or of the routine that is called

    @cached_property
    def key(self) -> str:
        parts = self.operation, self.name, self.low, self.high, [operand.key for operand in self.operands]
        return blake2b(repr(parts).encode(), digest_size=12).hexdigest()

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Whole) and self.key == other.key

    @property
    def reach(self) -> int:
        return max(-self.low, self.high)

    @property
    def is_wide(self) -> bool:
        return self.reach > NARROW

    @property
    def is_constant(self) -> bool:
        return self.operation == "constant"

    def __add__(self, given: Operand) -> Whole:
        other = whole(given)
        if self.reach == 0 or other.reach == 0:
            return other if self.reach == 0 else self
        return _result("add", [self, other], self.low + other.low, self.high + other.high)

    def __sub__(self, given: Operand) -> Whole:
        other = whole(given)
        if other.reach == 0:
            return self
        return _result("subtract", [self, other], self.low - other.high, self.high - other.low)

    def __rsub__(self, other: int) -> Whole:
        return whole(other) - self

    def __neg__(self) -> Whole:
        return 0 - self

    def __mul__(self, given: Operand) -> Whole:
        other = whole(given)
        if other.low == other.high == 1:
            return self
        if not other.is_constant and other == self:
            return _result("multiply", [self, self], abs(self).low ** 2, self.reach**2)
        return _result("multiply", [self, other], *_extremes(int.__mul__, self, other))

    def __rshift__(self, given: Operand) -> Whole:
        """It rounds down, also below zero."""
        bits = whole(given)
        assert bits.low >= 0 and bits.high < (63 if self.is_wide else 32)
        return _result("shift_right", [self, bits], *_extremes(int.__rshift__, self, bits)) if bits.high else self

    def __and__(self, mask: int) -> Whole:
        return _result("mask", [self, whole(mask)], 0, mask)

    def __abs__(self) -> Whole:
        return self if self.low >= 0 else _result("absolute", [self], max(-self.high, 0), self.reach)

    def maximum(self, given: Operand) -> Whole:
        other = whole(given)
        if self.low >= other.high:
            return self
        return _result("maximum", [self, other], max(self.low, other.low), max(self.high, other.high))

    def minimum(self, given: Operand) -> Whole:
        other = whole(given)
        if self.high <= other.low:
            return self
        return _result("minimum", [self, other], min(self.low, other.low), min(self.high, other.high))

    def if_positive(self, then: Operand, otherwise: Operand) -> Whole:
        first, second = whole(then), whole(otherwise)
        return _result("if_positive", [self, first, second], min(first.low, second.low), max(first.high, second.high))

    def within(self, low: int, high: int) -> Whole:
        """The same value, for which the caller has a proof of tighter bounds."""
        return Whole("within", (self,), low, high)


Operand = Whole | int


def whole(operand: Operand) -> Whole:
    return operand if isinstance(operand, Whole) else Whole("constant", (), operand, operand)


def variable(name: str, low: int, high: int) -> Whole:
    return Whole("variable", (), low, high, name)


def _result(operation: str, operands: list[Whole], low: int, high: int) -> Whole:
    assert max(-low, high) < 2**63
    return whole(low) if low == high else Whole(operation, tuple(operands), low, high)


def _extremes(operation: Callable[[int, int], int], one: Whole, other: Whole) -> tuple[int, int]:
    corners = [operation(first, second) for first in (one.low, one.high) for second in (other.low, other.high)]
    return min(corners), max(corners)


def in_order(results: Iterable[Whole]) -> list[Whole]:
    """Every part of some expressions once, after its operands."""
    found: dict[Whole, None] = {}

    def visit(part: Whole) -> None:
        if part not in found:
            for operand in part.operands:
                visit(operand)
            found[part] = None

    for result in results:
        visit(result)
    return list(found)


@dataclass(frozen=True, eq=False)
class Routine:
    """An expression that becomes a function in C, so that its code is there only once."""

    name: str
    about: str
    parameters: tuple[Whole, ...]
    result: Whole

    @property
    def is_short(self) -> bool:
        """Then a call would take as much as its code."""
        return sum(bool(part.operands) for part in in_order([self.result])) <= 4 and self.name != "limited"

    def __call__(self, *given: Operand) -> Whole:
        arguments = tuple(map(whole, given))
        for argument, parameter in zip(arguments, self.parameters, strict=True):
            assert parameter.low <= argument.low and argument.high <= parameter.high
        return Whole("call", arguments, self.result.low, self.result.high, self.name)


ROUTINES: dict[str, Routine] = {}  # each after those that it calls


def routine(*bounds: tuple[int, int]) -> Callable[[Callable[..., Whole]], Routine]:
    """Record a function by running it on variables with these bounds."""

    def record(function: Callable[..., Whole]) -> Routine:
        names = signature(function).parameters
        parameters = tuple(variable(name, *own) for name, own in zip(names, bounds, strict=True))
        name = function.__name__
        ROUTINES[name] = Routine(name, function.__doc__ or "", parameters, function(*parameters))
        return ROUTINES[name]

    return record


def routines_in(results: Iterable[Whole]) -> list[Routine]:
    """Those that are called, directly or not."""
    called = {part.name for part in in_order(results) if part.operation == "call"}
    called |= {inner.name for name in called for inner in routines_in([ROUTINES[name].result])}
    return [each for name, each in ROUTINES.items() if name in called]
