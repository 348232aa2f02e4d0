"""One Python file that needs only NumPy."""

import ast
import inspect
from typing import Any, NamedTuple

from jobs.export.formulas import Term, activation_formula, input_formula, parameters_of, spell_out
from jobs.export.signals import PoolingFormula, Signals, step_formulas
from jobs.export.source import ARITHMETIC, lowered_networks, render
from neat_core.data.recipes import gap_markers
from neat_core.model.model import Model
from neat_core.model.nodes import NodeEntry
from neat_core.names import Names, folded, meaning
from neat_core.signals.poolings import Sample
from neat_core.simd.activations import ACTIVATION_NAMES

_FORMS = ARITHMETIC | {
    "absolute": "np.abs({0})",
    "sqrt": "np.sqrt({0})",
    "log": "np.log({0})",
    "exp": "np.exp({0})",
    "tanh": "np.tanh({0})",
    "sin": "np.sin({0})",
    "isnan": "np.isnan({0})",
    "float32": "{0}.astype(np.float32)",
    "where": "np.where({0}, {1}, {2})",
    "maximum": "np.maximum({0}, {1})",
    "minimum": "np.minimum({0}, {1})",
}


class _Function(NamedTuple):
    parameters: list[str]
    body: list[str]


def export(model: Model) -> bytes:
    codes = {code for network in lowered_networks(model) for code in network.nodes["activation"]}
    formulas = {kind: input_formula(kind) for kind in sorted({each.kind for each in model.encoding.inputs})}
    activations = {ACTIVATION_NAMES[code]: activation_formula(ACTIVATION_NAMES[code]) for code in sorted(codes)}
    functions = {
        name: _Function(parameters_of(formula), _lines({"return": formula}))
        for name, formula in (formulas | activations).items()
    }
    return render(
        "model.py.jinja",
        model,
        functions=functions,
        signal_functions=_signal_functions(Signals.of(model)),
        gap_texts=sorted(gap_markers(model.recipe, model.used_columns)),
        matching=map(inspect.getsource, (folded, meaning, Names)),  # so that it matches names just as the model does
        literal=repr,
        weights_by_slot=_weights_by_slot,
    ).encode()


def _signal_functions(signals: Signals) -> dict[str, _Function]:
    low, band = step_formulas()
    step = _lines({"next_low =": low, "next_band =": band})
    functions = {
        "filter_step": _Function(["x", "low", "band", "frequency", "damping"], [*step, "return next_low, next_band"])
    }
    for name, output in signals.filters.items():
        functions[f"pass_{name}"] = _Function(["x", "low", "band"], _lines({"return": output}))
    for name, pooling in signals.poolings.items():
        functions[f"pool_{name}"] = _Function([*Sample._fields, "level"], _pooling_lines(pooling))
    return functions


def _pooling_lines(pooling: PoolingFormula) -> list[str]:
    over_time = "max(axis=0, initial=0)" if pooling.is_extreme else "mean(axis=0)"
    terms = _lines({f"{total} =": term for total, term in pooling.terms.items()})
    totals = [f"{total} = {total}.{over_time}" for total in pooling.terms]
    return terms + totals + _lines({"return": pooling.result})


def _lines(formulas: dict[str, Term]) -> list[str]:
    """Each formula follows its key, such as `return` or `y =`."""

    def leaf(term: Any) -> str:
        return term if isinstance(term, str) else repr(term).removesuffix(".0")

    steps, results = spell_out(list(formulas.values()), _FORMS, leaf)
    lines = [f"{name} = {text}" for name, text in steps]
    lines += [f"{start} {result}" for start, result in zip(formulas, results, strict=True)]
    return [ast.unparse(ast.parse(line)) for line in lines]  # drops spare brackets


def _weights_by_slot(node: NodeEntry) -> dict[int, float]:
    weights = dict.fromkeys(sorted(node.sources), 0.0)
    for source, weight in zip(node.sources, node.weights, strict=True):
        weights[source] += weight
    return weights
