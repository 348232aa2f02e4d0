"""One C99 header. The networks are tables that one short loop walks, so a connection costs 5 or 6 bytes."""

import hashlib
import re
import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from jobs.export.formulas import Term, activation_formula, input_formula, multiplications_in, parameters_of, spell_out
from jobs.export.source import ARITHMETIC, render, sample_rate
from neat_core.data.recipes import source_columns
from neat_core.errors import InputError
from neat_core.model.model import Model
from neat_core.names import shown
from neat_core.simd.activations import ACTIVATION_NAMES

_FORMS = ARITHMETIC | {
    "absolute": "fabsf({0})",
    "sqrt": "sqrtf({0})",
    "exp": "expf({0})",
    "tanh": "tanhf({0})",
    "sin": "sinf({0})",
    "isnan": "isnan({0})",
    "float32": "({0} ? 1.0f : 0.0f)",
    "where": "({0} ? {1} : {2})",
    "maximum": "({0} < {1} ? {1} : {0})",  # fmaxf would be a library call on many targets
    "minimum": "({0} > {1} ? {1} : {0})",
}
_NOT_FINITE = {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}


class Cost(NamedTuple):
    weight_bytes: int  # weights and biases
    multiplications: int  # and divisions, a prediction; not those inside math.h or for a window's statistics
    stack_bytes: int  # the arrays of `predict`


def cost(model: Model) -> Cost:
    activations = np.concatenate([network.nodes["activation"] for network in model.networks])
    in_activation = np.array([multiplications_in(activation_formula(name)) for name in ACTIVATION_NAMES])
    in_input = {kind: multiplications_in(input_formula(kind)) for kind in _kinds(model)}
    in_formulas = in_activation[activations].sum() + sum(in_input[each.kind] for each in model.encoding.inputs)
    classes, targets = len(model.target.classes), len(model.target.columns)
    in_answers = len(model.networks) * (classes + 1) if classes else 2 * targets
    return Cost(
        4 * (model.connections + len(activations)), int(model.connections + in_formulas + in_answers), 4 * _slots(model)
    )


def export(model: Model, prefix: str = "model") -> bytes:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise InputError(
            f"The prefix {shown(prefix)} is no C name. Start with a letter; go on with letters, digits, _."
        )
    encodings = {kind: input_formula(kind) for kind in _kinds(model)}
    codes = np.unique(np.concatenate([network.nodes["activation"] for network in model.networks]))
    activations = [ACTIVATION_NAMES[code] for code in codes]
    return render(
        "model.h.jinja",
        model,
        p=prefix,
        P=prefix.upper(),
        fingerprint=hashlib.sha256(model.to_json().encode()).hexdigest()[:16],
        sizes=_sizes(model),
        cost=cost(model),
        slots=_slots(model),
        parameters=list(dict.fromkeys(name for formula in encodings.values() for name in parameters_of(formula))),
        encodings={kind: _statements(formula) for kind, formula in encodings.items()},
        activations={name: _statements(activation_formula(name)) for name in activations},
        number=_number,
        exact=_double if model.recipe.double else _number,
        nan=np.nan,
        numbers=lambda values: _wrapped(map(_number, values)),
        string=_string,
        unsigned=_unsigned,
        wrapped=_wrapped,
    ).encode()


def _sizes(model: Model) -> dict[str, int | str]:
    """The header's macros, without their prefix."""
    target, windows = model.target, model.recipe.windows
    sizes: dict[str, int | str] = {"FEATURES": len(model.encoding.columns)}
    sizes["CLASSES" if target.classes else "TARGETS"] = len(target.classes or target.columns)
    if windows:
        channels = source_columns(model.encoding.columns, model.recipe)
        sizes |= {"CHANNELS": len(channels), "WINDOW_SIZE": windows.size, "WINDOW_STRIDE": windows.stride}
    if rate := sample_rate(model):
        sizes["SAMPLE_RATE"] = _number(rate)
    return sizes


def _kinds(model: Model) -> list[str]:
    return sorted({each.kind for each in model.encoding.inputs})


def _slots(model: Model) -> int:
    """The inputs, the nodes of the largest member, and the zero that stands for the second of two classes."""
    return len(model.encoding.inputs) + max(len(network.nodes) for network in model.networks) + 1


def _statements(formula: Term) -> list[str]:
    def leaf(term: Any) -> str:
        return _number(term) if isinstance(term, float) else term if term == "x" else f"input->{term}"

    steps, result = spell_out(formula, _FORMS, leaf)
    return [*(f"const float {name} = {text};" for name, text in steps), f"return {result};"]


def _number(value: float) -> str:
    return _NOT_FINITE.get(str(value), f"{np.float32(value)!s}f")


def _double(value: float) -> str:
    return repr(float(value)) if np.isfinite(value) else f"(double){_number(value)}"


def _string(text: str) -> str:
    """A literal that is harmless inside a comment too: it cannot open or close one, or form a trigraph."""

    def escape(character: str) -> str:
        is_safe = character.isprintable() and character not in '"\\?*'
        return character if is_safe else "".join(f"\\{byte:03o}" for byte in character.encode())

    return '"' + "".join(map(escape, text)) + '"'


def _unsigned(largest: int) -> str:
    """The smallest type that the C standard guarantees to hold this."""
    return "unsigned char" if largest < 2**8 else "unsigned short" if largest < 2**16 else "unsigned long"


def _wrapped(items: Iterable[Any]) -> str:
    return textwrap.fill(", ".join(map(str, items)), 116, initial_indent="    ", subsequent_indent="    ")
