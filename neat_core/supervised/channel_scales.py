"""The scale and the span of each channel, from the windows on which features evolve."""

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.encoding import shortest
from neat_core.errors import InputError
from neat_core.signals.features import Channel
from neat_core.signals.spans import channel_span
from neat_core.signals.windows import window_statistics

SCALE_SAMPLES = 2**18


def scaled_channels(dataset: Dataset, rows: np.ndarray, size: int) -> tuple[tuple[Channel, ...], list[int]]:
    """Every numeric channel, scaled by how much it varies within a window, and those that vary at all."""
    assert dataset.signal is not None and dataset.window_starts is not None
    starts = dataset.window_starts[rows]
    places = starts[:: -(-len(starts) * size // SCALE_SAMPLES), None] + np.arange(size)
    channels: list[Channel] = []
    varying = []
    for name, signal in dataset.signal.numbers().items():
        center, spread = _center_and_spread(signal[places].astype(np.float64))
        if spread == 0:  # those places may have missed a rare event
            extremes = window_statistics(signal, starts, size, ["min", "max"]).astype(np.float64)
            spread = float(np.abs(np.nan_to_num(extremes - center)).max())
        if spread > 0:
            varying.append(len(channels))
        gain = shortest(np.clip(1 / (spread or 1), 1e-36, 1e36))
        channels.append(Channel(name, center, gain, channel_span(signal, starts, size, dataset.labels(rows))))
    if not varying:
        raise InputError("Every channel is constant or empty in the training windows, so there is nothing to learn.")
    return tuple(channels), varying


def _center_and_spread(windows: np.ndarray) -> tuple[float, float]:
    known = np.sort(windows[~np.isnan(windows)])
    if len(known) == 0:
        return 0.0, 0.0
    center = float(known[len(known) // 2])
    low, high = known[len(known) // 500], known[-1 - len(known) // 500]
    if low < high:  # a few wild samples must not set the scale
        windows = windows.clip(low, high)
    deviations = np.nan_to_num(windows - center)
    within = np.sqrt(deviations.var(axis=1).mean())
    return center, float(max(within, deviations.std() / 1000))
