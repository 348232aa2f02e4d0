"""What each piece of a program takes on a Cortex-M0, compiled by GCC 12 with -Os.

The prices were fitted to linked and emulated headers. tests/jobs/export/test_chips.py holds their sums to the truth.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from neat_core.integer.expressions import ROUTINES, Whole, in_order


class Price(NamedTuple):
    flash: float  # bytes
    instructions: float  # each time that it runs


PRICES = {
    # The parts of expressions
    "add": Price(2.2, 1.1),
    "shift": Price(2.8, 1.1),
    "multiply": Price(2.3, 1.9),
    "absolute": Price(5.6, 2),
    "choice": Price(4.5, 2),
    "large constant": Price(4.5, 1.1),
    "wide": Price(6.5, 4.8),
    "wide product": Price(10.4, 21),
    "call": Price(6.8, 6.7),
    "bit_length": Price(24, 33),
    "leading_bits": Price(8, 3.9),
    "root": Price(6.7, 159),
    "load": Price(1.5, 1.3),
    "store": Price(3.9, 1.6),
    "far load": Price(4.5, 1.7),
    # Library code and loops, each there once
    "wide product's code": Price(78, 0),
    "root's code": Price(27, 0),
    "start-up code and network": Price(590, 58),
    "windows": Price(132, 0),
    "ring": Price(175, 19),
    "stage": Price(6, 8),
    "blocks": Price(72, 0),
    "halving": Price(20, 15.5),
    "overlap": Price(35, 0),
    "limits of windows": Price(341, 0),
    "limits of a table": Price(272, 0),
    "ensemble": Price(145, 0),
    "smoothing": Price(112, 0),
    "threshold": Price(24, 0),
    "activation": Price(4.7, 0),
    # Turns of those loops
    "sample": Price(0, 62),
    "step": Price(0, 2),
    "channel": Price(0, 7),
    "halved channel": Price(0, 11.1),
    "watched channel": Price(0, 16),
    "variable": Price(0, 3.7),
    "input": Price(0, 37),
    "node": Price(0, 40),
    "link": Price(0, 10.8),
    "check": Price(0, 55),
    "term": Price(0, 27),
    "extreme": Price(0, 9.5),
    "vote": Price(0, 23),
}
_KINDS = {"subtract": "add", "mask": "add", "shift_right": "shift"} | dict.fromkeys(
    ["maximum", "minimum", "if_positive"], "choice"
)


def items_of(part: Whole) -> Counter[str]:
    """Of one part of an expression, without its operands or the routine that it calls."""
    if part.operation in ("constant", "within"):
        return Counter()
    if part.operation == "variable":
        return Counter(["load"])
    constants = [operand.low for operand in part.operands if operand.is_constant]
    is_shift = part.operation == "multiply" and any(each > 0 and each.bit_count() == 1 for each in constants)
    items = Counter(["shift" if is_shift else _KINDS.get(part.operation, part.operation)])
    if not is_shift:
        items["large constant"] += sum(abs(each) > 255 for each in constants)
    if part.is_wide or any(operand.is_wide for operand in part.operands):
        items["wide product" if "multiply" in items else "wide"] += 1
    return items


def code_of(parts: Iterable[Whole]) -> Counter[str]:
    """What is in flash for these parts."""
    items: Counter[str] = Counter()
    for part in parts:
        items.update(items_of(part))
    return items


def work_of(parts: Iterable[Whole]) -> Counter[str]:
    """What runs for these parts, with the routines that they call."""
    parts = list(parts)
    items = code_of(parts)
    for part in parts:
        if part.operation == "call":
            items.update(_work_in(part.name))
    return items


def body_of(result: Whole) -> list[Whole]:
    """A routine's parameters come in registers."""
    return [part for part in in_order([result]) if part.operands]


def flash_of(items: Counter[str]) -> float:
    return sum(PRICES[name].flash * count for name, count in items.items())


def instructions_of(items: Counter[str]) -> float:
    return sum(PRICES[name].instructions * count for name, count in items.items())


@cache
def _work_in(routine: str) -> Counter[str]:
    return work_of(body_of(ROUTINES[routine].result))
