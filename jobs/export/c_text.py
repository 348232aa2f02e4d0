"""Numbers, text and formulas as C."""

import hashlib
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from jobs.export.formulas import Term, spell_out
from jobs.export.source import ARITHMETIC
from neat_core.errors import InputError
from neat_core.model.model import Model
from neat_core.names import shown

_FORMS = ARITHMETIC | {
    "absolute": "fabsf({0})",
    "sqrt": "sqrtf({0})",
    "log": "logf({0})",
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


def statements(formulas: Mapping[str, Term], variable: Callable[[str], Any]) -> list[str]:
    """Each formula follows its key, such as `return` or `y =`."""

    def leaf(term: Any) -> str:
        return number(term) if isinstance(term, float) else variable(term)

    steps, results = spell_out(list(formulas.values()), _FORMS, leaf)
    lines = [f"const float {name} = {text};" for name, text in steps]
    return lines + [f"{start} {result};" for start, result in zip(formulas, results, strict=True)]


def check_prefix(prefix: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise InputError(
            f"The prefix {shown(prefix)} is no C name. Start with a letter; go on with letters, digits, _."
        )


def fingerprint(model: Model) -> str:
    return hashlib.sha256(model.to_json().encode()).hexdigest()[:16]


def number(value: float) -> str:
    return _NOT_FINITE.get(str(value), f"{np.float32(value)!s}f")


def double(value: float) -> str:
    return repr(float(value)) if np.isfinite(value) else f"(double){number(value)}"


def string(text: str) -> str:
    """A literal that is harmless inside a comment too: it cannot open or close one, or form a trigraph."""

    def escape(character: str) -> str:
        is_safe = character.isprintable() and character not in '"\\?*'
        return character if is_safe else "".join(f"\\{byte:03o}" for byte in character.encode())

    return '"' + "".join(map(escape, text)) + '"'


def unsigned(largest: int) -> str:
    """The smallest type that the C standard guarantees to hold this."""
    return {1: "unsigned char", 2: "unsigned short", 4: "unsigned long"}[unsigned_bytes(largest)]


def unsigned_bytes(largest: int) -> int:
    return 1 if largest < 2**8 else 2 if largest < 2**16 else 4


def wrapped(items: Iterable[Any]) -> str:
    return textwrap.fill(", ".join(map(str, items)), 116, initial_indent="    ", subsequent_indent="    ")
