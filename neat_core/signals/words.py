"""A feature in words, which are also its name."""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from neat_core.signals.features import Channel, Feature, Source, terms_of
from neat_core.signals.poolings import FILTERS, POOLINGS, filter_step

_GRID = 256


def named(
    features: Sequence[Feature], channels: tuple[Channel, ...], size: int, rate: float | None
) -> dict[str, Feature]:
    """Features that differ by less than the words can say are numbered."""
    by_name: dict[str, Feature] = {}
    for feature in features:
        words = describe(feature, channels, size, rate)
        names = chain([words], (f"{words} ({number})" for number in count(2)))
        by_name[next(name for name in names if name not in by_name)] = feature
    return by_name


def describe(feature: Feature, channels: tuple[Channel, ...], size: int, rate: float | None) -> str:
    """Without a rate, frequencies are in cycles a window."""
    sources = " with ".join(_source_words(source, channels) for source in feature.sources)
    words = f"{POOLINGS[feature.pooling].words} {sources}"
    if feature.filter != "none":
        words += f" {_band_words(feature, (rate or size) / feature.block)} {'Hz' if rate else 'cycles a window'}"
    return words if feature.block == 1 else f"{words}, in means of {feature.block}"


def passband(feature: Feature) -> tuple[float, float]:
    """Where the filter lets through at least half the power of its best frequency, in cycles a block."""
    frequency, damping = feature.coefficients
    # The filter is linear, so its step on unit vectors gives its matrices.
    entry, *columns = (filter_step(x, low, band, frequency, damping) for x, low, band in np.eye(3))
    (a, c), (b, d) = columns
    center = np.arcsin(frequency / 2) / np.pi
    around_center = center * np.r_[1.02 ** np.arange(-120, 120), np.linspace(0.9, 1.2, _GRID)]
    cycles = np.r_[np.linspace(0, 0.5, _GRID), around_center]
    cycles = np.sort(cycles[cycles <= 0.5])
    delay = np.exp(-2j * np.pi * cycles)
    determinant = (1 - a * delay) * (1 - d * delay) - b * c * delay**2
    low = ((1 - d * delay) * entry[0] + b * delay * entry[1]) / determinant
    band = (c * delay * entry[0] + (1 - a * delay) * entry[1]) / determinant
    power = np.abs(FILTERS[feature.filter].output(1, low, band)) ** 2
    passed = cycles[power >= power.max() / 2]
    return float(passed[0]), float(passed[-1])


def _band_words(feature: Feature, unit: float) -> str:
    """Near half the sampling rate, a low-pass or high-pass has too little damping, and passes only a band."""
    low, high = (edge * unit for edge in passband(feature))
    _, damping = feature.coefficients
    if low == 0:
        return f"below {_rounded(high)}"
    if feature.filter == "high" and damping >= 1:
        return f"above {_rounded(low)}"
    return f"between {_rounded(low)} and {_rounded(high)}"


def _source_words(source: Source, channels: tuple[Channel, ...]) -> str:
    names = [channels[channel].name for channel in source.channels]
    if source.is_length:
        return f"the length of ({', '.join(names)})"
    factors = [term.weight * channels[term.channel].gain for term in terms_of(source, channels)]
    largest = max(map(abs, factors))
    words = ""
    for name, factor in zip(names, factors, strict=True):
        size = f"{abs(factor) / largest:.2g}"
        sign = " − " if factor < 0 else " + "
        words += sign + (name if size == "1" else f"{size} {name}")
    return words.removeprefix(" + ") if factors[0] > 0 else "−" + words.removeprefix(" − ")


def _rounded(number: float) -> str:
    return np.format_float_positional(number, 3, fractional=False, trim="-")
