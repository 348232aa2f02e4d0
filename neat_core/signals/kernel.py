"""Features of 64 windows at a time, one in each lane."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neat_core.signals.features import BLOCKS, LARGEST_SAMPLE, TERMS, Channel, Feature, Source, terms_of
from neat_core.signals.poolings import FILTER_NAMES, FILTERS, POOLING_NAMES, POOLINGS, Sample, filter_step
from neat_core.simd.compiler import entry, inlined
from neat_core.simd.lanes import WIDTH, Lanes, aligned_zeros, formula, formula_by_kind, load, splat, store

SOURCE = np.dtype(
    [("count", "i4"), ("is_length", "i4"), ("channels", "i4", TERMS), ("weights", "f4", TERMS), ("shifts", "f4", TERMS)]
)
PROGRAM = np.dtype(
    [("row", "i4"), ("pooling", "u1"), ("filter", "u1"), ("frequency", "f4"), ("damping", "f4")], align=True
)


class Programs(NamedTuple):
    """Features as the kernel reads them."""

    steps: np.ndarray  # PROGRAM (features,)
    sources: np.ndarray  # SOURCE (2 × features,) each one's source and then its partner, whose count may be 0


def _total(pooling: Any, total: Any, term: Any) -> Any:
    return total.maximum(term) if pooling.is_extreme else total + term


def _result(kind: Any, first: Any, second: Any, level: Any, share: Any) -> Any:
    return kind.result(first, second, level) if kind.is_extreme else kind.result(first * share, second * share, level)


_FILTERS, _POOLINGS = list(FILTERS.values()), list(POOLINGS.values())
next_low = formula(lambda x, low, band, frequency, damping: filter_step(x, low, band, frequency, damping)[0])
next_band = formula(lambda x, low, band, frequency, damping: filter_step(x, low, band, frequency, damping)[1])
filtered = formula_by_kind(_FILTERS, lambda kind, x, low, band: kind.output(x, low, band))
level_through = formula_by_kind(_FILTERS, lambda kind, level: level if kind.keeps_level else 0)
add_first = formula_by_kind(
    _POOLINGS, lambda kind, total, a, b, c, d, e: _total(kind, total, kind.terms(Sample(a, b, c, d, e))[0])
)
add_second = formula_by_kind(
    _POOLINGS, lambda kind, total, a, b, c, d, e: _total(kind, total, kind.terms(Sample(a, b, c, d, e))[1])
)
pooled = formula_by_kind(_POOLINGS, _result)
square_root = formula(lambda x: x.sqrt())


@inlined
def source_at(source: Any, samples: np.ndarray, size: int, time: int) -> Lanes:
    total = splat(0)
    for term in range(source.count):
        weighted = load(samples, source.channels[term] * size + time) * splat(source.weights[term])
        if source.is_length:
            weighted = weighted + splat(source.shifts[term])
            weighted = weighted * weighted
        total = total + weighted
    return square_root(total) if source.is_length else total


@inlined
def feature_of(program: Any, source: Any, partner: Any, samples: np.ndarray, size: int) -> Lanes:
    frequency, damping = splat(program.frequency), splat(program.damping)
    level, partners_level = source_at(source, samples, size, 0), source_at(partner, samples, size, 0)
    low, band = splat(0), splat(0)
    partners_low, partners_band = splat(0), splat(0)
    before, other = splat(0), splat(0)
    first, second = splat(0), splat(0)
    for time in range(size):
        x = source_at(source, samples, size, time) - level
        if program.filter:
            low, band = next_low(x, low, band, frequency, damping), next_band(x, low, band, frequency, damping)
        value = filtered(program.filter, x, low, band)
        if partner.count:
            x = source_at(partner, samples, size, time) - partners_level
            partners_low, partners_band = (
                next_low(x, partners_low, partners_band, frequency, damping),
                next_band(x, partners_low, partners_band, frequency, damping),
            )
            other = filtered(program.filter, x, partners_low, partners_band)
        position = np.float32(2 * time + 1 - size) / np.float32(size)
        first = add_first(program.pooling, first, value, value - before, other, partners_low, position)
        second = add_second(program.pooling, second, value, value - before, other, partners_low, position)
        before = value
    return pooled(program.pooling, first, second, level_through(program.filter, level), 1 / size)


@entry
def features_of_tile(programs: Programs, samples: np.ndarray, size: int, results: np.ndarray, tile: int) -> None:
    """`samples` is float32 (channels × size, 64), and `results` (features, tiles × 64)."""
    for index in range(len(programs.steps)):
        program, source, partner = programs.steps[index], programs.sources[2 * index], programs.sources[2 * index + 1]
        store(results[program.row], tile, feature_of(program, source, partner, samples, size))


@entry
def gather(signal: np.ndarray, starts: np.ndarray, center: float, gain: float, lanes: np.ndarray) -> None:
    """Put up to 64 windows of one channel side by side, scaled and without gaps. `lanes` is (size, 64)."""
    for lane in range(len(starts)):
        window = signal[starts[lane] : starts[lane] + len(lanes)]
        last = 0.0
        for time in range(len(window)):
            scaled = (window[time] - center) * gain
            if not np.isnan(scaled):
                last = min(max(scaled, -LARGEST_SAMPLE), LARGEST_SAMPLE)
            lanes[time, lane] = last


def feature_values(
    features: Sequence[Feature],
    channels: tuple[Channel, ...],
    signals: Mapping[str, np.ndarray],
    starts: np.ndarray,
    size: int,
) -> np.ndarray:
    """float32 (features, windows). `signals` has the samples of each channel that they read.

    Only one tile of windows is ever copied.
    """
    used = sorted(set().union(*(feature.channels for feature in features)))
    largest = max((feature.block for feature in features), default=1)
    programs = {block: _programs(features, block, channels, used) for block in BLOCKS if block <= largest}
    rows = [_read_only(signals[channels[channel].name]) for channel in used]
    starts = _read_only(starts.astype(np.int64, copy=False))
    means = {block: aligned_zeros(len(used), size // block, WIDTH) for block in programs}
    results = aligned_zeros(len(features), -(-len(starts) // WIDTH) * WIDTH)
    for tile, first in enumerate(range(0, len(starts), WIDTH)):
        own = starts[first : first + WIDTH]
        for channel, row, lanes in zip(used, rows, means[1], strict=True):
            gather(row, own, channels[channel].center, channels[channel].gain, lanes)
        for block, samples in means.items():
            if block > 1:
                _halve(means[block // 2], samples)
            features_of_tile(programs[block], samples.reshape(-1, WIDTH), size // block, results, tile)
    return results[:, : len(starts)]


def _halve(samples: np.ndarray, means: np.ndarray) -> None:
    np.add(samples[:, :-1:2], samples[:, 1::2], out=means)
    means *= 0.5


def _read_only(array: np.ndarray) -> np.ndarray:
    """As arrays from Ray's object store are, so that the kernel compiles only once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _programs(features: Sequence[Feature], block: int, channels: tuple[Channel, ...], used: list[int]) -> Programs:
    """Of the features with that block."""
    own = [(row, feature) for row, feature in enumerate(features) if feature.block == block]
    place = {channel: index for index, channel in enumerate(used)}

    def packed(source: Source | None) -> tuple[Any, ...]:
        terms = terms_of(source, channels) if source else []
        cells = [(place[term.channel], term.weight, term.shift) for term in terms] + [(0, 0, 0)] * (TERMS - len(terms))
        return len(terms), bool(source and source.is_length), *zip(*cells, strict=True)

    steps = [(at, POOLING_NAMES.index(f.pooling), FILTER_NAMES.index(f.filter), *f.coefficients) for at, f in own]
    sources = [packed(source) for _, feature in own for source in (feature.source, feature.partner)]
    return Programs(np.array(steps, PROGRAM), np.array(sources, SOURCE))
