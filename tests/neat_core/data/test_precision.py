import numpy as np
import pytest

from neat_core.data.precision import needs_double

NOISE = np.random.default_rng(0).normal(size=20_000)
TICKS = np.arange(len(NOISE))
FINE = {
    "frequency": 1e7 + 0.1 * NOISE,
    "drifting offset": 8e6 + 500 * (TICKS // 100) + 0.2 * np.sin(TICKS),
    "seldom changes": -1e7 - 0.3 * (TICKS // 7001),
    "dropouts": np.where(TICKS % 7, 1e7 + 0.1 * NOISE, 0),
    "mostly markers of a gap": np.where(np.roll(NOISE, 50) < 0.5, -999, 1e7 + 0.1 * NOISE),
    "one subject in ten": np.where(TICKS < 2000, 8e6, 5) + 0.2 * np.sin(TICKS),
    "mostly gaps": np.where(TICKS % 100 == 3, 1e7 + 0.1 * NOISE, np.nan),
    "two rows": np.array([1e7 + 0.1, 1e7 + 0.2]),
}
ORDINARY = {
    "noise": NOISE,
    "pressure": (101_325 + 20 * NOISE).round(1),
    "counts": TICKS,
    "constant": np.full(100, 1e7 + 0.1),
    "left over from arithmetic": (NOISE + 0.3) - NOISE,
    "gaps and infinities": np.array([np.nan, np.inf, np.inf, 1]),
    "empty": np.empty(0),
}


@pytest.mark.parametrize("name", FINE | ORDINARY)
def test_only_a_small_signal_on_a_large_offset_needs_64_bits(name):
    assert needs_double((FINE | ORDINARY)[name]) == (name in FINE)
