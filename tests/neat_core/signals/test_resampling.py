import numpy as np
import pytest

from neat_core.signals.resampling import resampled

PLACES = np.arange(4000)


def tone(places, period):
    return np.sin(2 * np.pi * places / period)


@pytest.mark.parametrize("pace", [0.4, 1, 2, 2.56, 20])
def test_a_slow_tone_is_kept_without_delay(pace):
    count, period = int(3990 / pace), 10 * max(pace, 1)
    found = resampled(tone(PLACES, period), 0.3 + pace * np.arange(count), pace)
    np.testing.assert_allclose(found[30:-30], tone(0.3 + pace * np.arange(count), period)[30:-30], atol=0.002)


@pytest.mark.parametrize("pace", [2, 2.56, 20])
def test_a_tone_too_fast_for_the_new_rate_vanishes(pace):
    assert np.abs(resampled(tone(PLACES, 1.8 * pace), np.arange(0, 3990, pace), pace)[30:-30]).max() < 0.002


def test_gaps_stay_gaps_and_do_not_spread():
    signal = np.where((PLACES >= 1000) & (PLACES < 1100), np.nan, 5.0)
    found = resampled(signal, PLACES[::2], 2)
    assert np.flatnonzero(found != 5).tolist() == np.flatnonzero(np.isnan(found)).tolist() == list(range(501, 550))


def test_a_small_signal_on_a_large_offset_survives():
    found = resampled(1e9 + 1e-3 * tone(PLACES, 100), PLACES[::2], 2)
    np.testing.assert_allclose(found[30:-30] - 1e9, 1e-3 * tone(PLACES[::2], 100)[30:-30], atol=1e-6)
