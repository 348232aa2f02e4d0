"""A signal at other times than those of its samples."""

from functools import lru_cache

import numpy as np

from neat_core.signals.stretches import SAME_RATE

_ORDER = 12
_PASS_BAND = 0.8  # of the highest frequency that the new rate can hold; at that one, 0.5% is left
_SETTLING = 32  # new samples, within which the filter forgets how it began


def resampled(signal: np.ndarray, places: np.ndarray, pace: float) -> np.ndarray:
    """The signal at places that are about `pace` apart, without what is too fast for them.

    A place with no sample near it is a gap.
    """
    from scipy import ndimage  # slow to import, and most data needs no resampling

    known = np.flatnonzero(~np.isnan(signal))
    if not len(known):
        return np.full(len(places), np.nan, signal.dtype)
    origin = float(signal[known[0]])  # so that a constant stays constant, and an offset costs no digits
    bridged = np.interp(np.arange(len(signal)), known, signal[known].astype(np.float64) - origin)
    if pace > 1 + SAME_RATE:
        bridged = _low_passed(bridged, pace)
    result = ndimage.map_coordinates(bridged, [places], order=3, mode="nearest") + origin
    if len(known) < len(signal):
        reach = max(pace, 1) / 2
        result[known.searchsorted(places - reach) == known.searchsorted(places + reach, side="right")] = np.nan
    return result.astype(signal.dtype)


def _low_passed(signal: np.ndarray, pace: float) -> np.ndarray:
    from scipy.signal import sosfiltfilt

    if pace > len(signal):
        return np.full(len(signal), signal.mean())
    # Run both ways, the filter delays nothing, so labels and other sensors stay aligned.
    padding = min(int(_SETTLING * pace), len(signal) - 1)
    return sosfiltfilt(_sections(float(f"{pace:.3g}")), signal, padtype="even", padlen=padding)


@lru_cache
def _sections(pace: float) -> np.ndarray:
    from scipy.signal import butter

    return butter(_ORDER, _PASS_BAND / pace, output="sos")
