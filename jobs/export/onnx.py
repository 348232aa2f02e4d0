"""An ONNX graph. Nodes of equal depth and activation become one matrix product, and inputs of one kind one formula."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import helper

from jobs.export.formulas import activation_formula, input_formula, parameters_of
from jobs.export.onnx_answers import prediction, smoothed
from jobs.export.onnx_graph import Graph, Places, element_type
from jobs.export.onnx_signals import features_of_windows
from jobs.export.source import gap_numbers, lowered_networks, network_inputs, remembered_slots, sample_rate
from neat_core.genome.arrays import Genome
from neat_core.genome.depths import depths
from neat_core.genome.lowering import STATE_LIMIT
from neat_core.model.channels import window_channels
from neat_core.model.decision import Decision
from neat_core.model.model import Model
from neat_core.simd.activations import ACTIVATION_NAMES

OPSET, IR_VERSION = 17, 8  # the onnx package's defaults are newer than runtimes accept


def export(model: Model) -> bytes:
    graph = Graph()
    classes = model.target.classes
    cells = _cells(graph, model)
    inputs = _encode(graph, cells, model)
    remembered = remembered_slots(model)
    inputs |= {len(inputs) + index: ("state", index) for index in range(len(remembered))}
    members = []
    for network in lowered_networks(model):
        places = _run(graph, network, inputs)
        members.append(graph.gather([places[slot] for slot in range(len(places) - network.outputs, len(places))]))
    if len(classes) == 2:  # the one output is the logit of the first class against the second
        members = [graph.add("Pad", logit, graph.constant([0, 0, 0, 1], np.int64)) for logit in members]
    if classes:
        members = [graph.add("Softmax", logits, axis=1) for logits in members]
    answer = graph.add("Mean", *members)
    if not classes:
        centers, spreads = (graph.constant(numbers, model.dtype) for numbers in model.target_scale)
        answer = graph.add("Add", graph.add("Mul", graph.cast(answer, model.dtype), spreads), centers)
    answer = graph.add("Where", _has_infinity(graph, cells), graph.constant(np.nan, _answer_type(model)), answer)
    shape: list[str | int] = ["rows", len(classes or model.target.columns)]
    outputs = [graph.output("probabilities" if classes else "values", answer, _answer_type(model), shape)]
    if model.recurrent:
        state = graph.gather([places[slot] for slot in remembered])
        state = graph.add("Clip", state, graph.constant(-STATE_LIMIT), graph.constant(STATE_LIMIT))
        outputs.append(graph.output("next_state", state, np.float32, ["rows", len(remembered)]))
    if model.novelty or model.decision != Decision():
        choices = prediction(graph, model, answer)
        outputs.append(graph.output("prediction", choices, np.int64, ["rows"]))
        if model.decision.smoothing > 1:
            outputs.append(graph.output("smoothed", smoothed(graph, model, choices), np.int64, ["rows"]))
    return _package(graph, model, outputs).SerializeToString()


def _answer_type(model: Model) -> type:
    return np.float32 if model.target.classes else model.dtype


def _has_infinity(graph: Graph, cells: str) -> str:
    """The model refuses such a row. A graph cannot, so it answers NaN."""
    is_infinite = graph.cast(graph.add("IsInf", cells), np.float32)
    return graph.cast(graph.add("ReduceMax", is_infinite, axes=[1]), np.bool_)


def _cells(graph: Graph, model: Model) -> str:
    """The feature of each input, with NaN for a marker of a gap. Statistics and the codes of categories mark none."""
    positions = [each.column for each in model.encoding.inputs]
    if model.recipe.windows and model.recipe.features:
        places = features_of_windows(graph, "windows", model, model.recipe.windows.size)
        return graph.gather([places[position] for position in positions])
    cells = graph.columns("features", positions)
    is_number = [model.encoding.columns[position].categories is None for position in positions]
    for marker in () if model.recipe.windows else gap_numbers(model):
        is_gap = graph.add("Equal", cells, graph.constant(np.where(is_number, marker, np.nan), model.dtype))
        cells = graph.add("Where", is_gap, graph.constant(np.nan, model.dtype), cells)
    return cells


def _encode(graph: Graph, cells: str, model: Model) -> Places:
    if model.recipe.double:
        origins = graph.constant([each.center for each in model.encoding.inputs], np.float64)
        cells = graph.cast(graph.add("Sub", cells, origins), np.float32)
    inputs = network_inputs(model)
    places: Places = {}
    for kind in sorted({each.kind for each in inputs}):
        group = {slot: each for slot, each in enumerate(inputs) if each.kind == kind}
        formula = input_formula(kind)
        variables = {
            name: graph.constant([getattr(each, name) for each in group.values()]) for name in parameters_of(formula)
        }
        variables["x"] = graph.columns(cells, list(group))
        tensor = graph.apply(formula, variables)
        places |= {slot: (tensor, column) for column, slot in enumerate(group)}
    return places


def _run(graph: Graph, network: Genome, given: Places) -> Places:
    """The places of all its slots, from those of its inputs."""
    links, nodes, inputs, _ = network
    places = dict(given)
    depth, activations = depths(network)[inputs:], nodes["activation"]
    for level, activation in sorted(set(zip(depth, activations, strict=True))):
        slots = inputs + np.flatnonzero((depth == level) & (activations == activation))
        own = links[np.isin(links["target"], slots)]
        # Nodes without a link still need the number of rows, which a weight of zero on the first input gives them.
        sources = sorted(set(own["source"].tolist()) or {0}, key=places.__getitem__)
        row_of = {source: row for row, source in enumerate(sources)}
        weights = np.zeros((len(sources), len(slots)), np.float32)
        rows = np.array([row_of[source] for source in own["source"].tolist()], np.int64)
        np.add.at(weights, (rows, slots.searchsorted(own["target"])), own["weight"])
        values = graph.gather([places[source] for source in sources])
        sums = graph.add("Gemm", values, graph.constant(weights), graph.constant(nodes["bias"][slots - inputs]))
        tensor = graph.apply(activation_formula(ACTIVATION_NAMES[activation]), {"x": sums})
        places |= {slot: (tensor, column) for column, slot in enumerate(slots.tolist())}
    return places


def _inputs(model: Model) -> list[Any]:
    kind, windows = element_type(model.dtype), model.recipe.windows
    if windows and model.recipe.features:
        return [helper.make_tensor_value_info("windows", kind, ["rows", len(window_channels(model)), windows.size])]
    features = helper.make_tensor_value_info("features", kind, ["rows", len(model.encoding.columns)])
    if model.recurrent:
        return [features, helper.make_tensor_value_info("state", kind, ["rows", len(remembered_slots(model))])]
    return [features]


def _package(graph: Graph, model: Model, outputs: list[Any]) -> Any:
    columns, target = model.encoding.columns, model.target
    package = helper.make_model(
        helper.make_graph(graph.nodes, "model", _inputs(model), outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="neat-cluster",
        producer_version=version("neat-cluster"),
    )
    facts: dict[str, object] = {
        "features": [column.name for column in columns],
        "categories": {column.name: column.categories for column in columns if column.categories is not None},
        "classes" if target.classes else "targets": target.classes or target.columns,
    }
    if model.recipe.windows:
        facts["windows"] = model.recipe.windows.model_dump(exclude={"statistics"} if model.recipe.features else None)
        facts["missing"] = list(map(str, gap_numbers(model)))
    if model.recipe.features:
        facts["channels"] = [channel.name for channel in window_channels(model)]
    if rate := sample_rate(model):
        facts["sample_rate"] = rate
    helper.set_model_props(package, {key: json.dumps(value) for key, value in facts.items()})
    return package
