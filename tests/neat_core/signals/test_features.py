import re
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from neat_core.data.reading import Recipe
from neat_core.signals.features import Channel, Feature, FeatureSet, Source
from neat_core.signals.kernel import feature_values
from neat_core.signals.poolings import FILTERS, POOLINGS
from neat_core.signals.windows import WindowSettings
from neat_core.signals.words import describe, named, passband
from tests.signals import CHANNELS, random_features, reference

A, B = Source((0,), (8,)), Source((1,), (8,))


def values_of(features, signal, starts, size):
    return feature_values(features, CHANNELS, dict(zip("abc", signal, strict=True)), np.array(starts), size)


@pytest.mark.parametrize("size", [1, 2, 101])
def test_the_kernel_agrees_with_a_plain_reference_for_every_kind(size):
    random, features = np.random.default_rng(0), random_features(300, size)
    assert {each.pooling for each in features} == set(POOLINGS) and {each.filter for each in features} == set(FILTERS)
    signal = np.where(random.random((3, 250)) < 0.1, np.nan, random.normal(2, 1, (3, 250))).astype(np.float32)
    found = values_of(features, signal, np.arange(0, 140, 2), size)
    for window in 0, 63, 69:
        expected = [reference(each, CHANNELS, signal[:, 2 * window : 2 * window + size]) for each in features]
        np.testing.assert_allclose(found[:, window], expected, atol=2e-3)


@pytest.mark.parametrize("sample", [np.nan, 0, 3e38, -3e38, "swings"])
def test_gaps_constants_and_huge_samples_give_finite_features(sample):
    signal = np.resize(np.float32([3e38, -3e38] if sample == "swings" else [sample]), (3, 2000))
    assert np.isfinite(values_of(random_features(500, 2000), signal, [0], 2000)).all()


@pytest.mark.parametrize("size", [1, 8, 1024, 10**6])
def test_variation_gives_only_features_that_a_model_file_accepts(size):
    features = random_features(2000, size)
    text = FeatureSet(
        channels=CHANNELS, by_name=dict(zip(map(str, range(2000)), features, strict=True))
    ).model_dump_json()
    assert list(FeatureSet.model_validate_json(text).by_name.values()) == features


@pytest.mark.parametrize(
    ("feature", "problem"),
    [
        (Feature("mean", Source((3,), (8,))), "not listed"),
        (Feature("mean", Source((0, 1), (8,))), "one weight for each"),
        (Feature("median", A), "unknown pooling"),
        (Feature("correlation", A, None, "band", 1000, 1000), "do not fit its pooling"),
        (Feature("energy", A, None, "band", 8000, 8000), "unstable"),
        (Feature("mean", A, block=3), "block"),
    ],
)
def test_a_feature_that_the_kernel_could_not_compute_is_refused(feature, problem):
    with pytest.raises(ValidationError, match=problem):
        FeatureSet(channels=CHANNELS, by_name={"x": feature})


def test_a_block_that_no_window_fills_is_refused():
    evolved = FeatureSet(channels=CHANNELS, by_name={"x": Feature("mean", A, block=8)})
    with pytest.raises(ValidationError, match="longer than the window"):
        Recipe(windows=WindowSettings(size=7), features=evolved)


def test_the_band_in_a_features_name_is_the_one_that_it_hears():
    feature = Feature("energy", A, None, "band", 3000, 1000)
    low, high = passband(feature)
    tones = np.sin(2 * np.pi * np.array([low, (low + high) / 2, high])[:, None] * np.arange(5000))
    edge, middle, other_edge = np.exp(values_of([feature], [tones.ravel()] * 3, [0, 5000, 10_000], 5000)[0])
    assert (edge / middle, other_edge / middle) == pytest.approx((0.5**0.5, 0.5**0.5), abs=0.04)


def test_words_give_a_mix_in_the_channels_own_units_and_a_band_in_hertz():
    feature = Feature("energy", Source((0, 1), (8, -8)), None, "band", 1400, 2000)
    assert describe(feature, CHANNELS, 100, 50) == "energy of a − 0.5 b between 2.24 and 3.68 Hz"
    assert describe(Feature("mean", Source((0, 1, 2))), CHANNELS, 100, None) == "mean of the length of (a, b, c)"
    slow = replace(feature, block=4)
    assert describe(slow, CHANNELS, 100, 200) == "energy of a − 0.5 b between 2.24 and 3.68 Hz, in means of 4"
    twins = [Feature("correlation", A, B, "band", 1400, damping) for damping in (2000, 2001)]
    first, second = named(twins, CHANNELS, 100, None)
    assert first.endswith("cycles a window") and second == f"{first} (2)"


def test_every_filter_hears_the_frequencies_in_its_name_about_as_well_as_any():
    cycles = np.arange(1, 500) / 1000
    tones = np.sin(2 * np.pi * cycles[:, None] * np.arange(1000)).ravel()
    filters = [(each.filter, each.frequency, each.damping) for each in random_features(150, 64) if each.frequency]
    features = [Feature("spread", A, None, *each) for each in filters]
    for feature, heard in zip(features, values_of(features, [tones] * 3, 1000 * np.arange(499), 1000), strict=True):
        words = describe(feature, CHANNELS, 1000, 1)
        edges = [float(number) for number in re.findall(r"[\d.]+", words)]
        low, high = [0, *edges] if "below" in words else [*edges, 0.5][:2]
        assert np.exp(heard[(cycles > low) & (cycles < high)].min() - heard.max()) > 0.4, words


def test_a_channel_with_a_number_in_its_name_costs_no_feature_its_name():
    channels = Channel("a", 0, 1), Channel("a (2)", 0, 1)
    features = [Feature("mean", B), Feature("mean", A), Feature("mean", Source((0,), (4,)))]
    assert list(named(features, channels, 8, None)) == ["mean of a (2)", "mean of a", "mean of a (3)"]
