"""The functions of the integer arithmetic. A number in Qn counts steps of 2⁻ⁿ. Their docstrings go into the C header.

None divides, since the smallest chips cannot: a quotient is a difference of logarithms.
"""

from math import isqrt

from neat_core.integer.expressions import NARROW, WIDE, Whole, routine

LARGEST = 2**15 - 1  # of an int16
MISSING = -(2**15)  # marks a gap in a table
ONE = 2**8  # networks work in Q8
LOG_ONE = 2**10
CERTAIN = 2**15  # a probability of 1

INT16, INT32 = (MISSING, LARGEST), (-NARROW, NARROW)
_SQUASH_LIMIT = 1000 * ONE


def root(x: Whole) -> Whole:
    """Rounded down."""
    assert x.low >= 0 and not x.is_wide
    return Whole("root", (x,), isqrt(x.low), isqrt(x.high))


@routine(INT32, INT32, INT32)
def limited(x: Whole, low: Whole, high: Whole) -> Whole:
    """Saturation."""
    return x.maximum(low).minimum(high)


def clamped_to(x: Whole, low: int, high: int) -> Whole:
    return x if low <= x.low and x.high <= high else limited(x, low, high).within(low, high)


@routine(INT16, INT16, INT16, (0, 16))
def above(sample: Whole, low: Whole, high: Whole, fineness: Whole) -> Whole:
    """A sample saturates, and is counted from its least value, in steps that still fit 16 bits."""
    return ((sample.maximum(low).minimum(high) - low) * fineness).within(0, 2**16 - 1)


@routine((1, NARROW))
def log2(x: Whole) -> Whole:
    """In Q10. A polynomial in Q15 follows the curve between two powers of 2, to within 0.0008."""
    bits = Whole("bit_length", (x,), 1, 31)
    fraction = Whole("leading_bits", (x, bits), 2**15, 2**16 - 1) - 2**15
    slope = fraction * -2624 >> 15
    for coefficient in 10336, -22083:
        slope = (slope + coefficient) * fraction >> 15
    rise = (slope + 47139) * fraction + 2**19 >> 20
    return ((bits - 1) * LOG_ONE + rise).within(0, 31 * LOG_ONE)


@routine((0, NARROW), (0, NARROW), (1, NARROW))
def log_ratio(first: Whole, second: Whole, floor: Whole) -> Whole:
    """In Q10. Each of the two still fits 31 bits with the floor."""
    over, under = (Whole("add", (each, floor), 1, NARROW) for each in (first, second))
    return log2(over) - log2(under)


def shortened(x: Whole) -> Whole:
    """Most features are such a ratio, and one call takes half the code."""
    sums = [part.operands[0] for part in x.operands if part.name == "log2" and part.operands[0].operation == "add"]
    if x.operation != "subtract" or len(sums) < 2:
        return x
    (first, floor), (second, other_floor) = (each.operands for each in sums)
    is_such = floor == other_floor and floor.low > 0 and min(first.low, second.low) >= 0
    return log_ratio(first, second, floor) if is_such else x


@routine((1, WIDE))
def wide_log2(x: Whole) -> Whole:
    """Of a sum of squares, which has 64 bits."""
    dropped = (x >> 46).if_positive(32, (x >> 31).if_positive(16, 0))
    return log2((x >> dropped).within(1, NARROW)) + dropped * LOG_ONE


@routine((0, NARROW))
def halved(times: Whole) -> Whole:
    """2 to the power of minus `times`, from Q10 to Q15, to within 0.0002."""
    fraction = times & LOG_ONE - 1
    slope = (fraction * -1295 >> 10) + 7566
    slope = (slope * fraction >> 10) - 22655
    return (((slope * fraction >> 10) + CERTAIN) >> (times >> 10).minimum(16)).within(0, CERTAIN)


def _halvings(x: Whole) -> Whole:
    """How often to halve for a factor of exp(−x), from Q8 to Q10."""
    return x * 5909 >> 10


@routine((0, 2**16))
def decay(x: Whole) -> Whole:
    """exp(-x), from Q8 to Q15."""
    return halved(_halvings(x))


@routine((0, 2**16), (CERTAIN, NARROW))
def share(gap: Whole, total: Whole) -> Whole:
    """A probability in Q15: decay(gap) as a share of `total`."""
    return halved((_halvings(gap) + log2(total) - 15 * LOG_ONE).within(0, 2**20))


@routine(INT16, INT16, (-(2**30) + 1, 2**30 - 1), (0, 31))
def scaled(x: Whole, gain: Whole, bias: Whole, shift: Whole) -> Whole:
    """An input from its feature. The product and the bias each have 30 bits."""
    return x * gain + bias >> shift


@routine(INT32)
def squashed(x: Whole) -> Whole:
    """x / sqrt(1 + |x|) in Q8, which tames heavy tails. x saturates at 1000, and the factor is in Q13."""
    x = clamped_to(x, -_SQUASH_LIMIT, _SQUASH_LIMIT)
    factor = halved((log2(abs(x) + ONE) - 8 * LOG_ONE >> 1).within(0, 5 * LOG_ONE)) >> 2
    return (x * factor + 2**12 >> 13).within(-32 * ONE, 32 * ONE)


@routine((-(2**30), 2**30), (0, 31), (-(2**30) + 1, 2**30 - 1))
def node_sum(products: Whole, shift: Whole, bias: Whole) -> Whole:
    """The magnitudes of a node's weights add up to less than 2^15, so its products with int16 slots fit 30 bits."""
    return clamped_to((products >> shift) + bias, -LARGEST, LARGEST)


@routine((-2 * LARGEST, 2 * LARGEST))
def logistic(x: Whole) -> Whole:
    """From Q8 to Q15."""
    return share((-x).maximum(0), decay(abs(x)) + CERTAIN)


@routine((0, NARROW - 1))
def score_of(total: Whole) -> Whole:
    """An ensemble's score in Q8, from the sum of its members' probabilities: their natural logarithm."""
    return log2(total + 1) * 11357 >> 16


@routine((0, 2**27 - 1))
def magnitude(total: Whole) -> Whole:
    """A logarithm in Q10 that zero has too, so that one int16 is a limit of any size."""
    return log2(total * 16 + 1)


def _to_q8(x: Whole) -> Whole:
    return x + 64 >> 7


def _gaussian(x: Whole) -> Whole:
    size = abs(x).minimum(4 * ONE)
    return _to_q8(decay(size * size >> 8))


def _sine(x: Whole) -> Whole:
    """The angle is folded into ±1 quarter turn, in Q12."""
    angle = abs(((x * 41722 >> 12) - 2**12 & 2**14 - 1) - 2**13) - 2**12
    square = angle * angle >> 12
    return (((square * 295 >> 12) - 2632) * square + 6433 * 2**12 >> 12) * angle + 2**15 >> 16


SLOT = Whole("variable", (), -LARGEST, LARGEST, "x")
# From Q8 to Q8. Those of `SCALE_FREE` work in any unit.
ACTIVATIONS = {
    "identity": SLOT,
    "relu": SLOT.maximum(0),
    "elu": SLOT.if_positive(SLOT, _to_q8(decay(abs(SLOT))) - ONE),
    "sigmoid": _to_q8(logistic(SLOT)),
    "tanh": _to_q8(logistic(SLOT * 2) * 2) - ONE,
    "gaussian": _gaussian(SLOT),
    "clamped": clamped_to(SLOT, -ONE, ONE),
    "step": SLOT.if_positive(ONE, 0),
    "sine": _sine(SLOT),
    "abs": abs(SLOT),
}
SCALE_FREE = "identity", "relu", "abs"
