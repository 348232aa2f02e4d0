"""One C99 header. The networks are tables that one short loop walks, so a connection costs 5 or 6 bytes."""

from typing import NamedTuple

import numpy as np

from jobs.export import c_signals
from jobs.export.answers import UNKNOWN
from jobs.export.c_text import check_prefix, double, fingerprint, number, statements, string, unsigned, wrapped
from jobs.export.formulas import Term, activation_formula, input_formula, multiplications_in, parameters_of
from jobs.export.source import lowered_networks, remembered_slots, render, sample_rate
from neat_core.model.channels import window_channels
from neat_core.model.model import Model
from neat_core.simd.activations import ACTIVATION_NAMES


class Cost(NamedTuple):
    weight_bytes: int  # weights and biases
    multiplications: int  # and divisions, a prediction; not those inside math.h or for a window's statistics
    stack_bytes: int  # the arrays of `predict`, and the state of one evolved feature
    table_bytes: int = 0  # what describes the evolved features
    buffer_bytes: int = 0  # for a model of windows, the caller's arrays: samples, features and answers


def cost(model: Model) -> Cost:
    networks = lowered_networks(model)
    connections = sum(len(network.links) for network in networks)
    activations = np.concatenate([network.nodes["activation"] for network in networks])
    in_activation = np.array([multiplications_in(activation_formula(name)) for name in ACTIVATION_NAMES])
    in_input = {kind: multiplications_in(input_formula(kind)) for kind in _kinds(model)}
    in_formulas = in_activation[activations].sum() + sum(in_input[each.kind] for each in model.encoding.inputs)
    classes, targets = len(model.target.classes), len(model.target.columns)
    in_answers = len(model.networks) * (classes + 1) if classes else 2 * targets
    in_features = c_signals.multiplications(model)
    table_bytes = c_signals.table_bytes(model)
    return Cost(
        weight_bytes=4 * (connections + len(activations)),
        multiplications=int(connections + in_formulas + in_answers + in_features),
        stack_bytes=4 * _slots(model) + (c_signals.STATE_BYTES if table_bytes else 0),
        table_bytes=table_bytes,
        buffer_bytes=_buffer_bytes(model),
    )


def export(model: Model, prefix: str = "model") -> bytes:
    check_prefix(prefix)
    encodings = {kind: input_formula(kind) for kind in _kinds(model)}
    codes = np.unique(np.concatenate([network.nodes["activation"] for network in lowered_networks(model)]))
    activations = [ACTIVATION_NAMES[code] for code in codes]
    return render(
        "model.h.jinja",
        model,
        p=prefix,
        P=prefix.upper(),
        fingerprint=fingerprint(model),
        sizes=_sizes(model),
        cost=cost(model),
        slots=_slots(model),
        parameters=list(dict.fromkeys(name for formula in encodings.values() for name in parameters_of(formula))),
        encodings={kind: _statements(formula) for kind, formula in encodings.items()},
        activations={name: _statements(activation_formula(name)) for name in activations},
        number=number,
        exact=double if model.recipe.double else number,
        nan=np.nan,
        numbers=lambda values: wrapped(map(number, values)),
        string=string,
        unsigned=unsigned,
        wrapped=wrapped,
        **c_signals.template_values(model),
    ).encode()


def _sizes(model: Model) -> dict[str, int | str]:
    """The header's macros, without their prefix."""
    target, windows = model.target, model.recipe.windows
    sizes: dict[str, int | str] = {"FEATURES": len(model.encoding.columns)}
    sizes["CLASSES" if target.classes else "TARGETS"] = len(target.classes or target.columns)
    sizes["UNKNOWN"] = f"({UNKNOWN})"
    if model.recurrent:
        sizes["STATE_SIZE"] = len(remembered_slots(model))
    if windows:
        channels = window_channels(model)
        sizes |= {"CHANNELS": len(channels), "WINDOW_SIZE": windows.size, "WINDOW_STRIDE": windows.stride}
    if rate := sample_rate(model):
        sizes["SAMPLE_RATE"] = number(rate)
    return sizes


def _buffer_bytes(model: Model) -> int:
    if model.recipe.windows is None:
        return 0
    real = np.dtype(model.dtype).itemsize
    answers = 4 * len(model.target.classes) if model.target.classes else real * len(model.target.columns)
    return real * (model.recipe.windows.size * len(window_channels(model)) + len(model.encoding.columns)) + answers


def _kinds(model: Model) -> list[str]:
    return sorted({each.kind for each in model.encoding.inputs})


def _slots(model: Model) -> int:
    """The inputs and state, the nodes of the largest member, and the zero that stands for the second of two classes."""
    return max(network.inputs + len(network.nodes) for network in lowered_networks(model)) + 1


def _statements(formula: Term) -> list[str]:
    return statements({"return": formula}, lambda name: name if name == "x" else f"input->{name}")
