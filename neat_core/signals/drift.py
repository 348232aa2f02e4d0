"""How far a sensor whose rate wanders gets ahead of even steps, or behind them. Its jitter does not count."""

from typing import NamedTuple

import numpy as np

_STAMPS_A_KNOT = 32
_FEWEST_KNOTS, _MOST_KNOTS = 4, 1024


class Drift(NamedTuple):
    """Both are in steps. The lateness runs straight between the places, and is level beyond them."""

    places: np.ndarray
    lateness: np.ndarray

    def steps_until(self, places: np.ndarray | float) -> np.ndarray:
        return places + np.interp(places, self.places, self.lateness)

    def places_after(self, steps: np.ndarray | float) -> np.ndarray:
        return steps - np.interp(steps, self.places + self.lateness, self.lateness)


NO_DRIFT = Drift(np.zeros(1), np.zeros(1))


def drift_of(times: np.ndarray, places: np.ndarray, start: float, step: float) -> Drift:
    """Of the samples at these places, against a line. It takes more than a step and the jitter together."""
    knots = min(len(times) // _STAMPS_A_KNOT, _MOST_KNOTS)
    if knots < _FEWEST_KNOTS:
        return NO_DRIFT
    chosen = np.linspace(0, len(times) - _STAMPS_A_KNOT, knots, dtype=np.int64)[:, None] + np.arange(_STAMPS_A_KNOT)
    strays = (times[chosen] - start) / step - places[chosen]
    lateness = np.median(strays, axis=1)
    if np.ptp(lateness) < 1 + np.median(np.ptp(strays, axis=1)):
        return NO_DRIFT
    return Drift(places[chosen].mean(axis=1), lateness)
