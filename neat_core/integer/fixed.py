"""Real numbers as whole ones, so that the filters' and poolings' own formulas give their integer forms."""

import math
from dataclasses import dataclass, replace

from neat_core.integer.expressions import NARROW, Whole, whole
from neat_core.integer.functions import LARGEST, LOG_ONE, log2, root, wide_log2

FACTOR_BITS = 15
_LN_2 = 0.6931471805599453


@dataclass(frozen=True)
class Fixed:
    """The value is `steps × unit + offset`. A constant factor or term changes only those two, and so costs nothing.

    An operation whose result could pass `room` first drops low bits of its operands. So nothing overflows.
    """

    steps: Whole
    unit: float = 1.0
    offset: float = 0.0
    room: int = NARROW

    @property
    def reach(self) -> float:
        """Without the offset."""
        return self.steps.reach * abs(self.unit)

    def __add__(self, other: Fixed | float) -> Fixed:
        if not isinstance(other, Fixed):
            return replace(self, offset=self.offset + other)
        if self.steps.reach == 0 or other.steps.reach == 0:
            return other + self.offset if self.steps.reach == 0 else self + other.offset
        room = max(self.room, other.room)
        unit = min(abs(self.unit), abs(other.unit))
        while self.reach + other.reach > 0.999 * room * unit:
            unit *= 2
        first = Fixed(self.steps, self.unit, room=room).in_unit(math.copysign(unit, self.unit))
        second = Fixed(other.steps, other.unit, room=room).in_unit(math.copysign(unit, other.unit))
        steps = first.steps + second.steps if first.unit == second.unit else first.steps - second.steps
        return Fixed(steps, first.unit, self.offset + other.offset, room)

    def __neg__(self) -> Fixed:
        return self * -1

    def __sub__(self, other: Fixed | float) -> Fixed:
        return self + -other

    def __rsub__(self, other: float) -> Fixed:
        return -self + other

    def __mul__(self, other: Fixed | float) -> Fixed:
        if not isinstance(other, Fixed):
            return replace(self, unit=self.unit * other, offset=self.offset * other)
        first, second = self.plain(), other.plain()
        if first == second:
            first = second = first.rounded_into(math.isqrt(self.room))
        else:
            first = first.shifted_into(self.room // max(second.steps.reach, 1))
        return Fixed(first.steps * second.steps, first.unit * second.unit, room=self.room)

    def __abs__(self) -> Fixed:
        plain = self.plain()
        return replace(plain, steps=abs(plain.steps))

    def maximum(self, zero: int) -> Fixed:
        assert zero == 0
        plain = self.plain()
        return replace(plain, steps=plain.steps.maximum(0))

    def minimum(self, zero: int) -> Fixed:
        assert zero == 0
        plain = self.plain()
        return replace(plain, steps=plain.steps.minimum(0))

    def log(self) -> Fixed:
        plain = self.plain()
        steps = plain.steps if plain.steps.low > 0 else plain.steps + 1  # the floor was less than half a step
        logarithm = (wide_log2 if steps.is_wide else log2)(steps)
        return Fixed(logarithm, _LN_2 / LOG_ONE, natural_log(plain.unit))

    def sqrt(self) -> Fixed:
        square = self.maximum(0).shifted_into(NARROW)
        return Fixed(root(square.steps), math.sqrt(square.unit))

    def in_unit(self, unit: float) -> Fixed:
        """By one product and one shift."""
        if unit == self.unit:
            return self
        factor, shift = as_fraction(self.unit / unit, FACTOR_BITS)
        steps = self.steps
        dropped = 0
        while shift > dropped and ((steps.reach >> dropped) + 1) * abs(factor) > self.room:
            dropped += 1
        steps = (steps >> min(dropped, 62 if steps.is_wide else 31)) * factor
        return replace(self, steps=steps >> min(shift - dropped, 62 if steps.is_wide else 31), unit=unit)

    def plain(self) -> Fixed:
        """With a positive unit and no offset."""
        if self.unit > 0 and not self.offset:
            return self
        unit = abs(self.unit)
        while self.offset and self.reach + abs(self.offset) > 0.999 * self.room * unit:
            unit *= 2
        return Fixed(self.in_unit(unit).steps + round(self.offset / unit), unit, room=self.room)

    def shifted_into(self, reach: int) -> Fixed:
        """With so few low bits that the steps stay within `reach`."""
        bits = 0
        while (self.steps >> bits).reach > reach:
            bits += 1
        return replace(self, steps=self.steps >> bits, unit=self.unit * 2**bits)

    def rounded_into(self, reach: int) -> Fixed:
        """The same to the nearest step, for where rounding down would favour one sign."""
        bits = 0
        while (self.steps + 2**bits // 2 >> bits).reach > reach:
            bits += 1
        return replace(self, steps=self.steps + 2**bits // 2 >> bits, unit=self.unit * 2**bits)

    def counted_from(self, origin: int) -> Fixed:
        return replace(self, steps=self.steps - origin, offset=self.offset + origin * self.unit)

    def as_int16(self) -> Fixed:
        low, high = self.steps.low, self.steps.high
        is_lopsided = self.steps.reach > max(LARGEST, 2 * (high - low))
        return (self.counted_from((low + high) // 2) if is_lopsided else self).shifted_into(LARGEST)


ZERO = Fixed(whole(0))


def as_fraction(number: float, bits: int) -> tuple[int, int]:
    """The number to so many significant bits, as `factor / 2**shift` in its lowest terms."""
    mantissa, exponent = math.frexp(number)
    factor, denominator = math.ldexp(round(mantissa * 2**bits), exponent - bits).as_integer_ratio()
    return factor, denominator.bit_length() - 1


def power_of_two_above(number: float) -> float:
    return math.ldexp(1, math.frexp(number)[1])


def natural_log(number: float) -> float:
    """By the series of artanh, since the C library's last bit differs between machines."""
    mantissa, exponent = math.frexp(number)
    ratio = (mantissa - 1) / (mantissa + 1)
    total, power = 0.0, ratio
    for odd in range(1, 30, 2):
        total += power / odd
        power *= ratio * ratio
    return 2 * total + exponent * _LN_2
