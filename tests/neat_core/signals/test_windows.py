import warnings

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from neat_core.signals.windows import WindowSettings, window_starts, window_statistics

ORACLES = {
    "mean": np.nanmean,
    "std": np.nanstd,
    "min": np.nanmin,
    "max": np.nanmax,
    "range": lambda windows, axis: np.nanmax(windows, axis) - np.nanmin(windows, axis),
    "rms": lambda windows, axis: np.sqrt(np.nanmean(windows**2, axis)),
}


@pytest.mark.parametrize("seed", range(25))
def test_statistics_match_those_of_each_window_taken_alone(seed):
    random = np.random.default_rng(seed)
    rows, size = (70_000, 7) if seed == 0 else (random.integers(60, 500), random.integers(1, 60))
    signal = (random.normal(size=rows) + random.choice([0, 1e6])).astype(np.float32)
    signal[random.random(rows) < random.choice([0, 0.1, 0.9])] = np.nan
    starts = np.arange(0, rows - size + 1, random.integers(1, 80) if seed else 1)
    windows = sliding_window_view(signal.astype(float), size)[starts]
    with warnings.catch_warnings(action="ignore"):
        expected = [oracle(windows, axis=1) for oracle in ORACLES.values()]
    np.testing.assert_allclose(window_statistics(signal, starts, size, list(ORACLES)), expected, rtol=1e-6, atol=1e-7)


def test_a_still_signal_has_no_deviation_even_beside_a_huge_value():
    signal = np.float32([1e30, *[0.1] * 20, -1e30])
    mean, std = window_statistics(signal, np.arange(1, 15), 7, ["mean", "std"])
    assert set(mean) == {np.float32(0.1)}
    assert set(std) == {0}


def test_windows_start_afresh_in_each_recording_and_by_default_do_not_overlap():
    begins = np.isin(np.arange(16), [0, 7, 9])
    assert window_starts(begins, WindowSettings(size=3)).tolist() == [0, 3, 9, 12]
    assert window_starts(begins, WindowSettings(size=3, stride=2)).tolist() == [0, 2, 4, 9, 11, 13]
