"""From raw windows to evolved features in ONNX. Within this module, tensors are (time, columns, rows).

Gaps and filters are each one Scan over time. As convolutions, filters would cost the square of the window's size.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jobs.export.formulas import variables_in
from jobs.export.onnx_graph import Graph, Places
from jobs.export.signals import Program, Signals, Track, filter_formula, pooling_formula, step_formulas
from jobs.export.source import gap_numbers, window_features
from neat_core.model.model import Model
from neat_core.signals.features import LARGEST_SAMPLE
from neat_core.signals.poolings import FILTERS

_ROWS_LAST = [2, 1, 0]
_LAST = 2**31 - 1  # for a slice to the end


def features_of_windows(graph: Graph, windows: str, model: Model, size: int) -> Places:
    """By position, the features that the model reads, in its type. They are infinite if a sample that is read is."""
    signals = Signals.of(model)
    places = _evolved(graph, windows, model, signals, size) if signals.programs else {}
    for position, channel, _ in window_features(model):  # text columns
        last = graph.add("Gather", graph.columns(windows, [channel]), graph.constant(size - 1, np.int64), axis=2)
        places[position] = last, 0
    return places


def _evolved(graph: Graph, windows: str, model: Model, signals: Signals, size: int) -> Places:
    samples = graph.add("Transpose", graph.columns(windows, list(signals.channels)), perm=_ROWS_LAST)
    for marker in gap_numbers(model):
        is_gap = graph.add("Equal", samples, graph.constant(marker, model.dtype))
        samples = graph.add("Where", is_gap, graph.constant(np.nan, model.dtype), samples)
    is_infinite = graph.cast(graph.add("IsInf", samples), np.float32)
    is_refused = graph.cast(graph.add("ReduceMax", is_infinite, axes=[0, 1], keepdims=0), np.bool_)

    sums, block = _scaled(graph, samples, signals), 1
    pooled: dict[str, list[Program]] = {}
    for wanted in signals.blocks:
        while block < wanted:
            sums, block = _paired(graph, sums), 2 * block
        pooled |= _in_blocks(graph, sums, signals.in_blocks_of(block), size // block)
    values = graph.add("Where", is_refused, graph.constant(np.inf), graph.add("Concat", *pooled, axis=0))
    features = graph.cast(graph.add("Transpose", values), model.dtype)
    in_order = (program for programs in pooled.values() for program in programs)
    return {program.position: (features, column) for column, program in enumerate(in_order)}


def _paired(graph: Graph, samples: str) -> str:
    """The sums of pairs in time."""

    def every_other(start: int, end: int) -> str:
        return graph.add("Slice", samples, *(graph.constant([number], np.int64) for number in (start, end, 0, 2)))

    return graph.add("Add", every_other(0, -1), every_other(1, _LAST))


def _in_blocks(graph: Graph, sums: str, signals: Signals, size: int) -> dict[str, list[Program]]:
    """Tensors of (programs, rows), with their programs. These all have one block."""
    tracks = signals.tracks
    sources = _sources(graph, sums, list(signals.channels), tracks)
    level = graph.add("Gather", sources, graph.constant(0, np.int64))
    x = graph.add("Sub", sources, level)
    low, band = _filter_states(graph, x, tracks)
    states = {"x": x, "low": low, "band": band}

    kinds: dict[tuple[str, str], list[Program]] = defaultdict(list)
    for program in signals.programs:
        kinds[program.pooling, program.filter].append(program)
    return {_pooled(graph, programs, tracks, states, level, size): programs for programs in kinds.values()}


def _for_columns(graph: Graph, values: Sequence[float], kind: type = np.float32) -> str:
    return graph.constant(np.reshape(values, (-1, 1)), kind)


def _scaled(graph: Graph, samples: str, signals: Signals) -> str:
    centers = _for_columns(graph, [channel.center for channel in signals.channels.values()], np.float64)
    gains = _for_columns(graph, [channel.gain for channel in signals.channels.values()], np.float64)
    scaled = graph.cast(graph.add("Mul", graph.add("Sub", graph.cast(samples, np.float64), centers), gains), np.float32)

    def hold(body: Graph, x: str, held: str) -> list[str]:
        clipped = body.add("Clip", x, body.constant(-LARGEST_SAMPLE), body.constant(LARGEST_SAMPLE))
        return [body.add("Where", body.add("IsNaN", x), held, clipped)]

    return graph.scan(scaled, 1, hold)[0]


def _sources(graph: Graph, scaled: str, channels: list[int], tracks: list[Track]) -> str:
    """One for each track. Those of one shape are computed together."""
    shapes: dict[tuple[int, bool], list[Track]] = defaultdict(list)
    for track in tracks:
        shapes[len(track.terms), track.is_length].append(track)
    groups = []
    for (_, is_length), group in shapes.items():
        parts = []
        for terms in zip(*(track.terms for track in group), strict=True):
            part = graph.columns(scaled, [channels.index(term.channel) for term in terms])
            part = graph.add("Mul", part, _for_columns(graph, [term.weight for term in terms]))
            if is_length:
                part = graph.add("Add", part, _for_columns(graph, [term.shift for term in terms]))
                part = graph.add("Mul", part, part)
            parts.append(part)
        total = graph.add("Sum", *parts)
        groups.append(graph.add("Sqrt", total) if is_length else total)
    computed = [track for group in shapes.values() for track in group]
    return graph.columns(graph.add("Concat", *groups, axis=1), list(map(computed.index, tracks)))


def _filter_states(graph: Graph, x: str, tracks: list[Track]) -> list[str]:
    def step(body: Graph, x: str, low: str, band: str) -> list[str]:
        frequency = _for_columns(body, [track.frequency for track in tracks])
        damping = _for_columns(body, [track.damping for track in tracks])
        variables = {"x": x, "low": low, "band": band, "frequency": frequency, "damping": damping}
        return body.apply_all(step_formulas(), variables)

    return graph.scan(x, 2, step)


def _pooled(
    graph: Graph, programs: list[Program], tracks: list[Track], states: dict[str, str], levels: str, size: int
) -> str:
    """(programs, rows), for programs of one pooling and one filter."""
    pooling, output = pooling_formula(programs[0].pooling), filter_formula(programs[0].filter)
    own, partners = ([tracks.index(program.tracks[side]) for program in programs] for side in (0, -1))

    def filtered(columns: list[int]) -> str:
        return graph.apply(output, {name: graph.columns(states[name], columns) for name in variables_in(output)})

    value = filtered(own)
    sample = {
        "value": lambda: value,
        "change": lambda: graph.add("Sub", value, _delayed(graph, value)),
        "partner": lambda: filtered(partners),
        "delayed_partner": lambda: graph.columns(states["low"], partners),
        "position": lambda: _position(graph, size),
    }
    terms = list(pooling.terms.values())
    tensors = graph.apply_all(terms, {name: sample[name]() for name in variables_in(*terms)})
    totals = {name: _total(graph, each, pooling.is_extreme) for name, each in zip(pooling.terms, tensors, strict=True)}
    if "level" in variables_in(pooling.result):
        level = graph.add("Gather", levels, graph.constant(own, np.int64))
        totals["level"] = level if FILTERS[programs[0].filter].keeps_level else graph.constant(0)
    return graph.apply(pooling.result, totals)


def _delayed(graph: Graph, tensor: str) -> str:
    """By one sample, with 0 first."""
    padded = graph.add("Pad", tensor, graph.constant([1, 0, 0, 0, 0, 0], np.int64))
    return graph.add("Slice", padded, graph.constant([0], np.int64), graph.constant([-1], np.int64))


def _position(graph: Graph, size: int) -> str:
    odd = graph.add("Range", *(graph.constant(number) for number in (1 - size, size, 2)))
    return graph.add("Unsqueeze", graph.add("Div", odd, graph.constant(size)), graph.constant([1, 2], np.int64))


def _total(graph: Graph, term: str, is_extreme: bool) -> str:
    if is_extreme:
        return graph.add("Max", graph.add("ReduceMax", term, axes=[0], keepdims=0), graph.constant(0))
    return graph.add("ReduceMean", term, axes=[0], keepdims=0)
