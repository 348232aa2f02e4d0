"""The tables, statements and costs of evolved features in C."""

from typing import Any, NamedTuple

import numpy as np

from jobs.export.c_text import statements, unsigned_bytes
from jobs.export.formulas import Symbol, multiplications_in, term_of, variables_in
from jobs.export.signals import (
    PoolingFormula,
    Program,
    Signals,
    Track,
    filter_formula,
    pooling_formula,
    step_formulas,
)
from neat_core.model.channels import window_channels
from neat_core.model.model import Model
from neat_core.signals.features import TERMS, Channel

STATE_BYTES = 4 * (2 * (2 * TERMS + 6) + 2)  # two tracks and two totals
_LARGEST = float(np.finfo(np.float32).max)
_IN_TRACK = {"x": "x", "low": "track->low", "band": "track->band"}
_IN_PROGRAM = {"frequency": "program->frequency", "damping": "program->damping"}
_IN_POOLING = {
    "value": "tracks[0].value",
    "change": "tracks[0].change",
    "partner": "tracks[1].value",
    "delayed_partner": "tracks[1].low",
    "level": "tracks[0].level",
    "position": "position",
    "share": "program->share",
    "first": "totals[0]",
    "second": "totals[1]",
}


class _Pooling(NamedTuple):
    reads_position: bool
    each_sample: list[str]
    at_end: list[str]


def template_values(model: Model) -> dict[str, Any]:
    if model.recipe.windows is None:
        return {}
    signals = Signals.of(model)
    sources = _sources(signals)
    starts = np.cumsum([0, *map(len, sources)]).tolist()
    low, band = step_formulas()
    return {
        "terms": [term for source in sources for term in source],
        "first_term": dict(zip(sources, starts, strict=False)),
        "largest_index": _largest_index(model, signals),
        "most_terms": TERMS,
        "center_in_floats": _center_in_floats,
        "step": statements({"const float low =": low, "const float band =": band}, (_IN_TRACK | _IN_PROGRAM).get),
        "filters": {name: statements({"value =": output}, _IN_TRACK.get) for name, output in signals.filters.items()},
        "poolings": {name: _pooling(formula) for name, formula in signals.poolings.items()},
    }


def table_bytes(model: Model) -> int:
    """Of the header's three tables of structs, with their padding."""
    signals = Signals.of(model)
    index = f"u{unsigned_bytes(_largest_index(model, signals))}"
    channel = f"f8,f8,{index}" if model.recipe.double else f"f4,f4,f4,{index}"
    term = f"f4,f4,{index}"
    program = f"f4,f4,f4,{index},(2,){index},(2,)u1,(2,)u1,u1,u1,u1"
    counts = {channel: len(signals.channels), term: sum(map(len, _sources(signals))), program: len(signals.programs)}
    return sum(np.dtype(fields, align=True).itemsize * count for fields, count in counts.items())


def multiplications(model: Model) -> int:
    """For the features of one window."""
    windows = model.recipe.windows
    return sum(_in_program(program, windows.size) for program in Signals.of(model).programs) if windows else 0


def _in_program(program: Program, size: int) -> int:
    output, pooling = filter_formula(program.filter), pooling_formula(program.pooling)
    each_block = sum(_in_track(track) + multiplications_in(output) for track in program.tracks)
    each_block += multiplications_in(*pooling.terms.values())
    if _reads_position(pooling):
        each_block += 1
    for_means = 0 if pooling.is_extreme else len(pooling.terms)
    for_gains = size * sum(len(track.terms) for track in program.tracks)
    return for_gains + size // program.tracks[0].block * each_block + for_means + multiplications_in(pooling.result)


def _in_track(track: Track) -> int:
    in_term = 2 if track.is_length else 1  # the weight and a square
    return in_term * len(track.terms) + (multiplications_in(*step_formulas()) if track.frequency else 0)


def _sources(signals: Signals) -> list[tuple[Any, ...]]:
    return list(dict.fromkeys(track.terms for track in signals.tracks))


def _largest_index(model: Model, signals: Signals) -> int:
    return max(len(window_channels(model)), len(model.encoding.columns), sum(map(len, _sources(signals))))


def _center_in_floats(channel: Channel) -> tuple[float, float]:
    """Two floats whose sum is the centre. One alone would shift a channel that has a large offset."""
    nearest = float(np.float32(np.clip(channel.center, -_LARGEST, _LARGEST)))
    return nearest, float(np.clip(channel.center - nearest, -_LARGEST, _LARGEST))


def _reads_position(pooling: PoolingFormula) -> bool:
    return "position" in variables_in(*pooling.terms.values())


def _pooling(pooling: PoolingFormula) -> _Pooling:
    updates, means = {}, {}
    for name, term in pooling.terms.items():
        total, target = Symbol(name), f"{_IN_POOLING[name]} ="
        if pooling.is_extreme:
            updates[target] = term_of(total.maximum(Symbol(term)))
        else:
            updates[target] = term_of(total + Symbol(term))
            means[target] = term_of(total * Symbol("share"))
    at_end = statements(means, _IN_POOLING.get) + statements({"return": pooling.result}, _IN_POOLING.get)
    return _Pooling(_reads_position(pooling), statements(updates, _IN_POOLING.get), at_end)
