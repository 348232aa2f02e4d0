"""Telling a sensor's glitch from a feature's usual values, so that it does not set their scale."""

import numpy as np

WILD = 10  # times the range of the middle 98%, beyond its ends


def without_glitches(cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Wild cells move to the end of the usual range. `weights` keep a rare class from counting as a glitch."""
    low, high = np.quantile(cells, [0.01, 0.99], method="inverted_cdf", weights=weights)
    room = WILD * (high - low)
    is_wild = (cells < low - room) | (cells > high + room)
    return np.where(is_wild, cells.clip(low, high), cells) if room else cells
