"""Whole-number expressions and tables as C."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from neat_core.integer.expressions import Whole, in_order
from neat_core.integer.tables import Table, Type

_FORMS = {
    "add": "({0} + {1})",
    "subtract": "({0} - {1})",
    "multiply": "({0} * {1})",
    "shift_right": "({0} >> {1})",
    "mask": "({0} & {1})",
    "absolute": "({0} < 0 ? -{0} : {0})",
    "maximum": "({0} < {1} ? {1} : {0})",
    "minimum": "({0} > {1} ? {1} : {0})",
    "if_positive": "(int32_t)({0} > 0 ? {1} : {2})",  # two constants would make an int, which may have 16 bits
    "within": "{0}",
    "bit_length": "{p}_bit_length({0})",
    "leading_bits": "{p}_leading_bits({0}, {1})",
    "root": "{p}_root({0})",
}


class Assignment(NamedTuple):
    start: str  # such as `return ` or `slots[3] = (int16_t)`
    value: Whole
    replaces: Whole | None = None  # the variable that is written


def statements(assignments: Sequence[Assignment], variables: Mapping[str, str], prefix: str) -> list[str]:
    """Every value is that from before the first assignment. What is needed twice gets a name.

    `variables` has the C for each variable's name, unless that is C already.
    """
    uses = Counter(each.value for each in assignments)
    for part in in_order(list(uses)):
        for position, operand in enumerate(part.operands):
            uses[operand] += _form(part).count(f"{{{position}}}")
    spelled: dict[Whole, str] = {}
    lines: list[str] = []

    def name(part: Whole, text: str) -> str:
        lines.append(f"const {type_of(part)} v{len(lines)} = {text};")
        return f"v{len(lines) - 1}"

    def spell(part: Whole) -> str:
        if part not in spelled:
            operands = list(map(spell, part.operands))
            text = _leaf(part, variables) if not operands else _operation(part, operands, prefix)
            is_simple = part.is_constant or text.isidentifier()
            spelled[part] = text if is_simple or uses[part] < 2 else name(part, text)
        return spelled[part]

    for start, value, replaced in assignments:
        text = spell(value)
        if replaced is not None and replaced in uses and replaced not in spelled:
            spelled[replaced] = name(replaced, _leaf(replaced, variables))
        lines.append(f"{start}{text};")
    return lines


def type_of(part: Whole) -> str:
    return "int64_t" if part.is_wide else "int32_t"


def type_name(kind: Type) -> str:
    return f"{'' if kind.is_signed else 'u'}int{8 * kind.size}_t"


def rows_of(table: Table) -> list[str]:
    return ["{" + ",".join(map(str, row)) + "}" for row in table.rows]


def _leaf(part: Whole, variables: Mapping[str, str]) -> str:
    if part.is_constant:
        return str(part.low) if part.low >= 0 else f"({part.low})"
    return variables.get(part.name, part.name)


def _form(part: Whole) -> str:
    if part.operation != "call":
        return _FORMS[part.operation]
    return f"{{p}}_{part.name}(" + ", ".join(f"{{{position}}}" for position in range(len(part.operands))) + ")"


def _operation(part: Whole, operands: list[str], prefix: str) -> str:
    has_wide_operand = any(operand.is_wide for operand in part.operands)
    if part.is_wide and not has_wide_operand:
        operands[0] = f"(int64_t){operands[0]}"
    text = _form(part).format(*operands, p=prefix)
    return f"(int32_t){text}" if has_wide_operand and not part.is_wide else text
