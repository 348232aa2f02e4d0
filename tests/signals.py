"""Windows, and a plain reference for their features."""

from random import Random

import numpy as np

from neat_core.signals.features import LARGEST_SAMPLE, Channel, terms_of
from neat_core.signals.poolings import FLOOR
from neat_core.signals.variation import Variation

CHANNELS = Channel("a", 0.0, 1.0), Channel("b", 5.0, 0.5), Channel("c", -1.0, 4.0)


def random_features(count, size, channels=3, seed=0):
    variation = Variation(range(channels), size, Random(seed), with_blocks=True)
    return [variation.mutated(variation.random_feature()) for _ in range(count)]


def tones(cases=240, size=64, seed=0):
    """Three channels of noise. In the second, a tone of like size whose pitch is the class."""
    random = np.random.default_rng(seed)
    labels = np.arange(cases) % 3
    X = random.normal(size=(cases, 3, size))
    cycles = np.array([0.1, 0.16, 0.25])[labels, None] * np.arange(size) + random.random((cases, 1))
    X[:, 1] = 0.5 * X[:, 1] + np.sin(2 * np.pi * cycles)
    return X.astype(np.float32), labels


def reference(feature, channels, window):
    """One feature of one window of (channels, time), written without the declarations that the product shares."""
    scaled = np.array([(row - each.center) * each.gain for row, each in zip(np.float64(window), channels, strict=True)])
    scaled = scaled.clip(-LARGEST_SAMPLE, LARGEST_SAMPLE)
    for time in range(scaled.shape[1]):
        scaled[:, time] = np.where(np.isnan(scaled[:, time]), scaled[:, time - 1] if time else 0, scaled[:, time])
    blocks = scaled.shape[1] // feature.block
    scaled = scaled[:, : blocks * feature.block].reshape(-1, blocks, feature.block).mean(axis=2)
    (level, x, _), *partner = (_filtered(feature, source, channels, scaled) for source in feature.sources)
    _, other, delayed = partner[0] if partner else (0, 0, 0)
    change, position = np.diff(x, prepend=0), (2 * np.arange(len(x)) + 1) / len(x) - 1

    def size(values):
        return np.log(np.abs(values).mean() + FLOOR)

    def root(mean_square):
        return np.log(mean_square + FLOOR**2) / 2

    return {
        "mean": x.mean() + level,
        "maximum": max(x.max(), 0) + level,
        "minimum": min(x.min(), 0) + level,
        "range": np.log(np.ptp(np.append(x, 0)) + FLOOR),
        "spread": root(x.var()),
        "energy": size(x),
        "roughness": size(change),
        "pitch": size(change) - size(x),
        "peakedness": root(np.mean(x**2)) - size(x),
        "skew": root(np.mean(x.clip(0) ** 2)) - root(np.mean(x.clip(None, 0) ** 2)),
        "trend": np.mean(x * position),
        "swell": size(x * (1 + position)) - size(x * (1 - position)),
        "correlation": size(x + other) - size(x - other),
        "phase": size(x + delayed) - size(x - delayed),
    }[feature.pooling]


def _filtered(feature, source, channels, scaled):
    parts = np.array([term.weight * scaled[term.channel] + term.shift for term in terms_of(source, channels)])
    signal = np.linalg.norm(parts, axis=0) if source.is_length else parts.sum(axis=0)
    x, (frequency, damping) = signal - signal[0], feature.coefficients
    lows, bands = [0.0], [0.0]
    for sample in x:
        lows.append(lows[-1] + frequency * bands[-1])
        bands.append(bands[-1] + frequency * (sample - lows[-1] - damping * bands[-1]))
    low, band = np.array(lows[1:]), np.array(bands[1:])
    return signal[0], {"none": x, "low": low, "band": band, "high": x - low}[feature.filter], low
