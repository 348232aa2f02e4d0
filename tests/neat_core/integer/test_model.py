"""Whole numbers come close to the model's own answers."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from neat_core.errors import InputError
from neat_core.integer.features import FeatureBuilder
from neat_core.integer.model import IntegerModel
from neat_core.integer.samples import Conversion
from neat_core.integer.windows import WindowSteps
from neat_core.signals.features import Channel, Feature, Source
from neat_core.signals.spans import Span
from neat_core.signals.windows import WindowSettings, window_statistics
from tests.integers import NAMES, STATISTICS, table_model, window_model

CASES = {
    "evolved": lambda: window_model(1, size=100, features=80, hidden=0),
    "statistics": lambda: window_model(3, features=0, hidden=7),
    "an ensemble on a table": lambda: table_model(5, members=3, hidden=4),
    "two classes": lambda: table_model(1, classes=2, hidden=7),
    "regression": lambda: table_model(0, classes=0, members=2, hidden=4),
}


def table_of(signal):
    text = [None if np.isnan(code) else signal.columns[4].categories[int(code)] for code in signal.values[4]]
    return pa.table([*(pa.array(own, from_pandas=True) for own in signal.values[:4]), text], names=NAMES)


@pytest.mark.parametrize("make", CASES.values(), ids=CASES)
def test_outputs_and_answers_are_nearly_those_of_floats(make):
    model, signal = make()
    real, whole = (each.answers(each.observe(table_of(signal)).observed) for each in (model, IntegerModel.like(model)))
    assert np.abs(real.outputs - whole.outputs).mean() < 0.005 * (1 if model.target.classes else 4)
    assert np.mean(real.choices == whole.choices) > 0.97
    assert 0 < real.is_unknown.mean() < 0.2
    assert np.mean(real.is_unknown != whole.is_unknown) < 0.02


def test_window_statistics_keep_a_small_signal_on_a_large_offset():
    span, starts = Span(1e6 - 4, 1e6 + 4), np.arange(0, 1000, 50)
    signal = 1e6 + np.random.default_rng(0).normal(size=1000)
    builder = FeatureBuilder([Channel("x", 0, 1, span)], 50)
    features = [builder.steps_of(Feature(f"window {name}", Source((0,), (8,)))) for name in STATISTICS]
    steps = WindowSteps.of(features, 50, 50).values({0: Conversion.of(span).samples(signal, starts)}, starts)
    found = [own * feature.value.unit + feature.value.offset for own, feature in zip(steps, features, strict=True)]
    np.testing.assert_allclose(found, window_statistics(signal, starts, 50, STATISTICS), atol=0.005, rtol=0)


def test_the_mean_of_a_block_keeps_its_fraction_of_a_count():
    span = Span(0, 1, is_int16=True)
    feature = FeatureBuilder([Channel("x", 0, 1, span)], 17).steps_of(Feature("maximum", Source((0,), (8,)), block=8))
    samples = np.int16([0] * 13 + [1] * 4)  # the last fills no block
    [[steps]] = WindowSteps.of([feature], 17, 17).values({0: samples}, np.array([0]))
    assert steps * feature.value.unit + feature.value.offset == pytest.approx(3 / 8, abs=1e-3)


@pytest.mark.parametrize(("features", "length"), [(4, 0), (40, 76)])
def test_with_a_long_stride_only_many_features_are_worth_a_ring(features, length):
    model, _ = window_model(0, size=100, stride=25, features=features, hidden=0)
    assert IntegerModel.like(model).program.windows.ring_length == length


def test_whole_numbers_are_given_as_they_are_and_others_get_a_scale():
    assert Conversion.of(Span(-100, 300, is_int16=True)) == Conversion(0, 1, -300, 500)
    assert Conversion.of(Span(-1.5, 1.5)) == Conversion(0, 4096, -12288, 12288)
    assert Conversion.of(Span(1e9, 1e9 + 3)) == Conversion(1e9 + 1.5, 4096, -12288, 12288)


def test_a_gap_repeats_the_sample_before_it_within_its_recording_and_extremes_saturate():
    values = np.array([np.nan, 1e30, np.nan, np.nan, -1e30, np.nan])
    samples = Conversion(low=0, high=10).samples(values, firsts=np.array([0, 3, 6]))
    assert samples.tolist() == [5, 32767, 32767, 5, -32768, -32768]
    assert Conversion().cells(values[3:5]).tolist() == [-32768, -32767]


def test_too_long_a_window_is_refused():
    model, _ = window_model(0)
    recipe = model.recipe.model_copy(update={"windows": WindowSettings(size=20_000)})
    with pytest.raises(InputError, match="up to 16,384 samples"):
        IntegerModel.like(replace(model, recipe=recipe))
