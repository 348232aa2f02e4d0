"""Telling the few columns that need 64 bits from the many that 32 serve as well."""

import numpy as np

_PROBES = 1024
_FINE = 2.0**-18  # a change by this share of a value is 32 to 64 steps of a float32
_LOST = 2.0**-22  # 2 to 4 steps
_ROUNDING = 2.0**-46  # less is left over from arithmetic, as in 0.1 + 0.2


def needs_double(values: np.ndarray) -> bool:
    """Whether a column holds a small signal on a large offset, which float32 would round away. It reads a sample.

    Neighbouring rows show a signal on an offset that drifts, and distant rows one that seldom changes.
    """
    step = len(values) // _PROBES + 1
    distant = values[::step]
    if np.isnan(distant).any():
        values = values[~np.isnan(values)]
        step = len(values) // _PROBES + 1
        distant = values[::step]
    return _change_finely(values[:-1:step], values[1::step]) or _change_finely(distant[:-1], distant[1:])


def _change_finely(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether a third of the changes are too fine for a float32, or one in 32 would be all but lost.

    The others may be jumps, dropouts, or those of subjects whose sensors have a smaller offset.
    """
    sizes = np.abs(before, dtype=np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        changes = np.abs(np.subtract(after, before, dtype=np.float64))
    is_change = changes > _ROUNDING * sizes
    fine = np.count_nonzero(is_change & (changes < _FINE * sizes))
    lost = np.count_nonzero(is_change & (changes < _LOST * sizes))
    return bool(max(3 * fine, 32 * lost) > np.count_nonzero(is_change))
