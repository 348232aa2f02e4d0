"""Formulas as expression trees, recorded by running their one definition on symbols."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from numpy.lib.mixins import NDArrayOperatorsMixin

from neat_core.data.encoding import Input
from neat_core.simd.activations import ACTIVATIONS

_PARAMETERS = [field.name for field in fields(Input) if field.name not in ("column", "kind", "span")]


class Call(NamedTuple):
    operation: str  # NumPy's name for it
    operands: tuple[Term, ...]


Term = Call | str | float  # a string is a variable, such as `x` or a field of Input


def activation_formula(name: str) -> Term:
    return ACTIVATIONS[name].value(Symbol("x")).term


def input_formula(kind: Any) -> Term:
    symbols: dict[str, Any] = {name: Symbol(name) for name in ["x", *_PARAMETERS]}
    x = symbols.pop("x")
    return term_of(Input(0, kind, **symbols).formula(x))


def parameters_of(formula: Term) -> list[str]:
    """The fields of Input that a formula reads."""
    return [name for name in _PARAMETERS if name in _parts(formula)]


def variables_in(*formulas: Term) -> list[str]:
    return sorted({part for part in _parts(*formulas) if isinstance(part, str)})


def multiplications_in(*formulas: Term) -> int:
    return sum(isinstance(part, Call) and part.operation in ("multiply", "divide") for part in set(_parts(*formulas)))


def spell_out(
    formulas: Sequence[Term], forms: Mapping[str, str], leaf: Callable[[Any], str]
) -> tuple[list[tuple[str, str]], list[str]]:
    """Source code: named steps for what is needed more than once, and the expressions that follow them."""
    uses: Counter[Term] = Counter(formulas)
    for call in {part for part in _parts(*formulas) if isinstance(part, Call)}:
        for position, operand in enumerate(call.operands):
            uses[operand] += forms[call.operation].count(f"{{{position}}}")
    steps: dict[Term, tuple[str, str]] = {}

    def spell(term: Term) -> str:
        if not isinstance(term, Call):
            return leaf(term)
        if term not in steps:
            text = forms[term.operation].format(*map(spell, term.operands))
            if uses[term] < 2 or term.operation == "negative":
                return text
            steps[term] = f"u{len(steps) + 1}", text
        return steps[term][0]

    results = list(map(spell, formulas))
    return list(steps.values()), results


def _parts(*terms: Term) -> Iterator[Term]:
    for term in terms:
        yield term
        if isinstance(term, Call):
            yield from _parts(*term.operands)


def term_of(operand: Any) -> Term:
    return operand.term if isinstance(operand, Symbol) else float(operand)


def _record(operation: str, *operands: Any) -> Symbol:
    return Symbol(Call(operation, tuple(map(term_of, operands))))


def _method(operation: str) -> Callable[..., Symbol]:
    return lambda *operands: _record(operation, *operands)


class Symbol(NDArrayOperatorsMixin):
    """Passes for an array in `Input.formula`, and for a vector in an activation, a filter or a pooling."""

    def __init__(self, term: Term) -> None:
        self.term = term

    def __array_ufunc__(self, function: Any, _method: Any, *operands: Any, **_options: Any) -> Symbol:
        return _record(function.__name__, *operands)

    def __array_function__(self, function: Any, _types: Any, operands: Any, _options: Any) -> Symbol:
        return _record(function.__name__, *operands)

    exp, log, sqrt, tanh, sin = map(_method, ["exp", "log", "sqrt", "tanh", "sin"])
    maximum, minimum = map(_method, ["maximum", "minimum"])

    def if_positive(self, then: Any, otherwise: Any) -> Symbol:
        return _record("where", self > 0, then, otherwise)

    def astype(self, _float32: Any) -> Symbol:
        return _record("float32", self)

    def clip(self, low: Any, high: Any, out: Symbol | None = None) -> Symbol:
        result = Symbol(self.term) if out is None else out
        result.term = self.maximum(low).minimum(high).term
        return result
