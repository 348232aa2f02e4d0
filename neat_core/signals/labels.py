"""The labels of windows, from those of their samples. A label is a code, with -1 for none."""

import numpy as np

from neat_core.signals.windows import changes


def is_uniform(codes: np.ndarray, starts: np.ndarray, size: int) -> np.ndarray:
    """Which windows hold one code throughout."""
    borders = np.flatnonzero(changes(codes))
    return borders.searchsorted(starts, side="right") == borders.searchsorted(starts + size)


def window_labels(codes: np.ndarray, starts: np.ndarray, size: int, rule: str) -> np.ndarray:
    """That of the last sample if the rule is `last`, else that of the most samples, with a tie going to the last."""
    labels = codes[starts + size - 1]
    mixed = np.flatnonzero(~is_uniform(codes, starts, size))
    if rule == "last" or not len(mixed):
        return labels
    bounds = np.concatenate([[0], np.flatnonzero(changes(codes)), [len(codes)]])
    run_codes, lengths = codes[bounds[:-1]], np.diff(bounds)
    last = labels[mixed]
    most = np.zeros(len(mixed))
    for code in np.unique(run_codes):
        so_far = np.append(0, np.cumsum(np.where(run_codes == code, lengths, 0)))
        votes = np.interp(starts[mixed] + size, bounds, so_far) - np.interp(starts[mixed], bounds, so_far)
        votes[last == code] += 0.5
        labels[mixed[votes > most]] = code
        most = np.maximum(most, votes)
    return labels
