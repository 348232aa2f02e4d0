"""From probabilities to an answer in ONNX: the limits, the threshold and smoothing."""

from itertools import groupby

import numpy as np

from jobs.export.answers import UNKNOWN, Check, Rules
from jobs.export.onnx_graph import Graph
from jobs.export.source import gap_numbers
from neat_core.model.model import Model


def prediction(graph: Graph, model: Model, outputs: str) -> str:
    """int64 (rows,). A graph that takes window statistics never sees the samples, and so has no limits."""
    rules = Rules.of(model)
    is_unknown = graph.add("IsNaN", _column(graph, outputs, 0))
    if rules.watched and (model.recipe.features or not model.recipe.windows):
        is_unknown = graph.add("Or", is_unknown, _are_outside(graph, model, rules))
    return graph.add("Where", is_unknown, _whole(graph, UNKNOWN), _choices(graph, model, rules, outputs))


def smoothed(graph: Graph, model: Model, choices: str) -> str:
    """The rows are the windows of one recording, in order. Tensors are (classes, 1, rows), to slide along the last."""
    windows, classes = model.decision.smoothing, np.arange(len(model.target.classes)).reshape(-1, 1, 1)
    votes = graph.cast(graph.add("Equal", choices, graph.constant(classes, np.int64)), np.float32)
    votes = graph.add("Pad", votes, graph.constant([0, 0, windows, 0, 0, 0], np.int64))
    counts = graph.add("Conv", votes, graph.constant(np.ones((1, 1, windows))))
    places = graph.add("CumSum", graph.add("Max", votes, graph.constant(1)), _whole(graph, 2))
    latest = graph.add("MaxPool", graph.add("Mul", votes, places), kernel_shape=[windows])
    is_commonest = graph.add("Equal", counts, graph.add("ReduceMax", counts, axes=[0]))
    best = graph.add("ArgMax", graph.add("Where", is_commonest, latest, graph.constant(0)), axis=0)
    bounds = (graph.constant([bound], np.int64) for bound in (1, 2**62))
    best = graph.add("Slice", graph.add("Reshape", best, graph.constant([-1], np.int64)), *bounds)
    return graph.add("Where", graph.add("Equal", choices, _whole(graph, UNKNOWN)), choices, best)


def _choices(graph: Graph, model: Model, rules: Rules, outputs: str) -> str:
    if not model.target.classes:
        return _whole(graph, 0)
    if rules.odds is None:
        return graph.add("ArgMax", outputs, axis=1, keepdims=0)
    is_positive = graph.constant(np.arange(len(model.target.classes)) == rules.positive, np.bool_)
    others = graph.add("Where", is_positive, graph.constant(-1), outputs)
    odds = graph.add(
        "Div", _column(graph, outputs, rules.positive), graph.add("ReduceMax", others, axes=[1], keepdims=0)
    )
    is_chosen = graph.add("Greater", odds, graph.constant(rules.odds))
    return graph.add("Where", is_chosen, _whole(graph, rules.positive), graph.add("ArgMax", others, axis=1, keepdims=0))


def _are_outside(graph: Graph, model: Model, rules: Rules) -> str:
    low, high = _extremes(graph, model, rules)
    figures = {
        "level": graph.add("Mul", graph.add("Add", low, high), graph.constant(0.5, np.float64)),
        "range": graph.add("Sub", high, low),
        "size": graph.add("Max", graph.add("Neg", low), high),
    }
    is_gap = graph.add("IsNaN", figures["range"])
    faults = [graph.add("Greater", _sum(graph, graph.cast(is_gap, np.float32), 1), graph.constant(rules.most_gaps))]
    nan = graph.constant(np.nan, np.float64)
    for (figure, *_), checks in groupby(sorted(rules.checks, key=_shape), _shape):
        faults.append(_fail(graph, graph.add("Where", is_gap, nan, figures[figure]), list(checks)))
    counts = graph.add("Sum", *(graph.cast(each, np.float32) for each in faults))
    return graph.cast(counts, np.bool_)


def _shape(check: Check) -> tuple[str, int, int]:
    return check.figure, len(check.columns), len(check.over)


def _fail(graph: Graph, figures: str, checks: list[Check]) -> str:
    """How many of some checks of one shape each row fails."""
    _, columns, over, lows, highs = zip(*checks, strict=True)
    sums = _sum(graph, graph.columns(figures, columns), 2)
    if over[0]:
        sums = graph.add("Div", sums, _sum(graph, graph.columns(figures, over), 2))
    is_low = graph.add("Less", sums, graph.constant(lows, np.float64))
    is_high = graph.add("Greater", sums, graph.constant(highs, np.float64))
    return _sum(graph, graph.cast(graph.add("Or", is_low, is_high), np.float32), 1)


def _extremes(graph: Graph, model: Model, rules: Rules) -> tuple[str, str]:
    """float64 (rows, watched), with NaN where there are only gaps."""
    has_windows = bool(model.recipe.windows)
    values = graph.columns("windows" if has_windows else "features", rules.watched)
    is_number = [has_windows or model.encoding.columns[place].categories is None for place in rules.watched]
    for marker in gap_numbers(model):
        markers = marker if has_windows else np.where(is_number, marker, np.nan)
        is_marked = graph.add("Equal", values, graph.constant(markers, model.dtype))
        values = graph.add("Where", is_marked, graph.constant(np.nan, model.dtype), values)
    values = graph.cast(values, np.float64)
    if not has_windows:
        return values, values
    is_gap = graph.add("IsNaN", values)
    low, high = (
        graph.add(reduce, graph.add("Where", is_gap, graph.constant(never, np.float64), values), axes=[2], keepdims=0)
        for reduce, never in (("ReduceMin", np.inf), ("ReduceMax", -np.inf))
    )
    return graph.add("Where", graph.add("Greater", low, high), graph.constant(np.nan, np.float64), low), high


def _sum(graph: Graph, tensor: str, axis: int) -> str:
    return graph.add("ReduceSum", tensor, graph.constant([axis], np.int64), keepdims=0)


def _column(graph: Graph, tensor: str, position: int) -> str:
    return graph.add("Gather", tensor, _whole(graph, position), axis=1)


def _whole(graph: Graph, number: int) -> str:
    return graph.constant(number, np.int64)
