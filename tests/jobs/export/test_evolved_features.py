"""From raw windows to the model's own answers, in every export."""

import json
import re
from dataclasses import replace

import numpy as np
import onnx as onnx_package
import pytest

from jobs.export import c, onnx, python
from neat_core import Model
from neat_core.data.dataset import Column, Target
from neat_core.data.encoding import Encoding, Input
from neat_core.data.reading import Recipe
from neat_core.data.tiles import TargetScale
from neat_core.signals.features import BLOCKS, Channel, Feature, FeatureSet, Source
from neat_core.signals.poolings import FILTERS, POOLINGS, Pooling
from neat_core.signals.windows import WindowSettings
from neat_core.signals.words import named
from tests.awkward import AWKWARD_NAMES, random_network
from tests.exported import compile_and_run, imported, run_c, run_onnx
from tests.forked import Command
from tests.models import logits

pytestmark = pytest.mark.filterwarnings("error")

SIZE, UNREAD = 43, 1
ALONE, MIX, LENGTH = Source((2,), (8,)), Source((0, 2, 3), (8, -4, 2)), Source((0, 3))


def by_python(model, cases, folder):
    return imported(python.export(model), folder)["predict_proba" if model.target.classes else "predict"](cases)


def by_onnx(model, cases, _folder):
    return run_onnx(
        onnx.export(model), cases.astype(model.dtype), "probabilities" if model.target.classes else "values"
    )


def by_c(language):
    return lambda model, cases, folder: run_c(c.export(model), cases.transpose(0, 2, 1), folder, language)


RUNNERS = {"c": by_c("c"), "onnx": by_onnx, "python": by_python}
every_export = pytest.mark.parametrize("run", RUNNERS.values(), ids=RUNNERS)


def every_kind():
    """Each pooling after each filter, as a model file may have them."""
    sources = [ALONE, MIX, LENGTH]
    features = []
    for index, (pooling, kind) in enumerate((pooling, kind) for pooling in POOLINGS for kind in FILTERS):
        partner = sources[(index + 1) % 3] if POOLINGS[pooling].has_partner else None
        coefficients = (0, 0) if kind == "none" else (800 + 70 * index, 3000)
        features.append(Feature(pooling, sources[index % 3], partner, kind, *coefficients, BLOCKS[index // 3 % 4]))
    return features


def model_of(features, offset=0.0, double=False, size=SIZE):
    """An ensemble of three classes that reads every feature."""
    centers = offset + 0.1, 0.0, -1.0, 5.0
    channels = tuple(map(Channel, AWKWARD_NAMES[2:], centers, (1.0, 1.0, 4.0, 0.5), strict=False))
    evolved = FeatureSet(channels=channels, by_name=named(features, channels, size, None))
    recipe = Recipe(windows=WindowSettings(size=size), features=evolved, missing=("-999",), double=double)
    inputs = tuple(Input(index, "number", scale=0.2, limit=3) for index in range(len(features)))
    networks = tuple(random_network(len(inputs), hidden, 3, connections=3 * len(inputs)) for hidden in (0, 1))
    encoding = Encoding(tuple(map(Column, evolved.by_name)), inputs)
    model = Model(Target("label", ("y",), ("a", "b", "c")), encoding, networks, TargetScale(), recipe)
    return Model.from_json(model.to_json())


def hard_cases(offset=0.0, size=SIZE):
    cases = np.random.default_rng(0).normal(size=(30, 4, size))
    cases[:, 0] += offset
    cases[0] = np.nan
    cases[1] = cases[1, :, :1]
    cases[2, :, :3] = np.nan
    cases[3, :, 5::3] = -999
    cases[4, 2, ::2], cases[4, 2, 1::2] = 3e38, -3e38
    cases[5, 0, -1:] = 3e38
    cases[6:12, :, 7:20:2] = np.nan
    cases[:, UNREAD] = np.inf
    return cases


@pytest.mark.parametrize(
    "run", [by_c("sanitized c"), by_c("c++"), by_onnx, by_python], ids=["c", "c++", "onnx", "python"]
)
@pytest.mark.parametrize(("offset", "double"), [(0, False), (1e9, True)], ids=["float", "double"])
def test_every_pooling_after_every_filter_agrees(run, offset, double, tmp_path):
    model, cases = model_of(every_kind(), offset, double), hard_cases(offset)
    expected = model.predict_proba(cases)
    assert np.isfinite(expected).all()
    assert expected[12:].std(axis=0).max() > 0.05
    np.testing.assert_allclose(run(model, cases, tmp_path), expected, atol=1e-4)


def test_the_python_file_computes_features_in_the_layout_of_the_header(tmp_path):
    model, cases = model_of(every_kind()), hard_cases()[6:]
    module = imported(python.export(model), tmp_path)
    features = module["window_features"](cases.transpose(0, 2, 1))
    expected = model.observe(cases).observed.features
    np.testing.assert_allclose(features, expected.values.T, atol=1e-4)
    np.testing.assert_array_equal(module["predict_proba"](features), module["predict_proba"](cases))
    assert module["FEATURES"] == list(model.recipe.features.by_name)
    assert module["CHANNELS"] == list(AWKWARD_NAMES[2:6])
    assert module["predict"](cases[:0]).shape == (0,)
    for wrong in cases.transpose(0, 2, 1), {"x": [1.0]}:
        with pytest.raises(ValueError, match=r"\(cases, 4, 43\)"):
            module["predict"](wrong)


@every_export
@pytest.mark.parametrize("size", [1, SIZE])
def test_a_regression_on_the_level_of_a_float_channel_with_an_offset_agrees(run, size, tmp_path):
    model = model_of([Feature("mean", Source((0,), (8,)))], offset=1e5, size=size)
    model = replace(model, target=Target("values", ("a", "b", "c")), target_scale=TargetScale((0, 1, 2), (9, 9, 9)))
    cases = hard_cases(1e5, size)
    np.testing.assert_allclose(run(model, cases, tmp_path), model.predict(cases), atol=1e-4)


@every_export
@pytest.mark.parametrize("time", [9, SIZE - 1], ids=["in a block", "after the last block"])
def test_an_infinite_sample_gets_no_answer(run, time, tmp_path):
    model, cases = model_of([Feature("spread", ALONE, block=4)]), hard_cases()[-2:]
    cases[0, 2, time] = -np.inf
    if run is by_python:
        with pytest.raises(ValueError, match="infinite"):
            run(model, cases, tmp_path)
    else:
        assert np.isnan(run(model, cases, tmp_path)).tolist() == [[True] * 3, [False] * 3]


def one_feature_and_a_side(inputs):
    """The logit of `yes` is the sum of the inputs."""
    feature = {"pooling": "mean", "source": {"channels": [0], "weights": [8]}}
    evolved = {"channels": [{"name": "x", "center": 0, "gain": 1}], "by_name": {"mean of x": feature}}
    output = {"activation": "identity", "bias": 0, "sources": list(range(len(inputs))), "weights": [-1] * len(inputs)}
    return {
        "format": 2,
        "target": {"kind": "label", "columns": ["label"], "classes": ["no", "yes"]},
        "target_scale": [[], []],
        "recipe": {"windows": {"size": 3}, "features": evolved},
        "columns": [["mean of x", None], ["side", ["left", "right"]]],
        "inputs": inputs,
        "networks": [[output]],
    }


@every_export
@pytest.mark.parametrize(("first", "expected"), [(0, [3, 0.5]), (1, [1, 0])], ids=["both", "only the text"])
def test_a_text_column_is_a_last_channel_of_codes(run, first, expected, tmp_path):
    inputs = [{"column": 0, "kind": "number"}, {"column": 1, "kind": "category", "category": 1}]
    model = Model.from_json(json.dumps(one_feature_and_a_side(inputs[first:])))
    cases = np.array([[[1, 2, 3], [0, 0, 1]], [[0, 0, 1.5], [1, 1, 0]]])
    table = {"x": cases[:, 0].ravel(), "side": np.where(cases[:, 1].ravel(), "right", "left")}
    assert logits(run(model, cases, tmp_path)) == logits(model.predict_proba(table)) == expected


@every_export
def test_a_new_pooling_needs_only_its_declaration(run, monkeypatch, tmp_path):
    cubes = Pooling("", 1, ("none",), lambda s: (s.value * s.value * s.value, 0), lambda a, b, _: abs(a).sqrt())
    monkeypatch.setitem(POOLINGS, "cubes", cubes)
    content = one_feature_and_a_side([{"column": 0, "kind": "number"}])
    content["recipe"]["features"]["by_name"]["mean of x"]["pooling"] = "cubes"
    cases = np.array([[[1.0, 1, 4], [0, 0, 0]]])
    assert logits(run(Model.from_json(json.dumps(content)), cases, tmp_path)) == [3]


def test_only_the_kinds_in_use_are_written():
    model = model_of([Feature("energy", ALONE, None, "band", 2000, 1000)])
    assert set(re.findall(r"model_(?:POOLING|FILTER)_(\w+)", c.export(model).decode())) == {"ENERGY", "BAND"}
    assert set(re.findall(r"_(?:pool|pass)_(\w+)", python.export(model).decode())) == {"energy", "band"}


def test_the_onnx_file_is_valid_and_names_its_channels():
    package = onnx_package.load_from_string(onnx.export(model_of(every_kind())))
    onnx_package.checker.check_model(package, full_check=True)
    facts = {entry.key: json.loads(entry.value) for entry in package.metadata_props}
    assert facts["channels"] == list(AWKWARD_NAMES[2:6])
    assert run_onnx(package.SerializeToString(), np.zeros((0, 4, SIZE), np.float32)).shape == (0, 3)


_COUNTING = """
#include <math.h>
#include <stdio.h>
static long count;
struct Counted {
    float x;
    Counted() : x(0) {}
    template <class T> Counted(T given) : x(static_cast<float>(given)) {}
    Counted operator-() const { return -x; }
    Counted &operator+=(Counted other) { x += other.x; return *this; }
};
inline Counted operator*(Counted a, Counted b) { count++; return a.x * b.x; }
inline Counted operator+(Counted a, Counted b) { return a.x + b.x; }
inline Counted operator-(Counted a, Counted b) { return a.x - b.x; }
inline Counted operator/(Counted a, Counted b) { count++; return a.x / b.x; }
inline bool operator<(Counted a, Counted b) { return a.x < b.x; }
inline bool operator>(Counted a, Counted b) { return a.x > b.x; }
inline bool operator==(Counted a, Counted b) { return a.x == b.x; }
#define FUNCTION(name, type) inline type name(Counted a) { return name(a.x); }
FUNCTION(fabsf, Counted) FUNCTION(sqrtf, Counted) FUNCTION(logf, Counted) FUNCTION(expf, Counted)
FUNCTION(isnan, bool) FUNCTION(isinf, bool)
#define float Counted
#include "model.h"
int main() {
    float samples[MODEL_WINDOW_SIZE][MODEL_CHANNELS], features[MODEL_FEATURES], answers[MODEL_CLASSES];
    model_window_features(&samples[0][0], features);
    model_predict(features, answers);
    printf("%ld %zu %zu", count, sizeof model_channels + sizeof model_terms + sizeof model_programs,
           sizeof samples + sizeof features + sizeof answers);
}
"""


def test_the_printed_costs_are_those_of_the_compiled_header(tmp_path):
    model = model_of(every_kind())
    model.save(tmp_path / "model.json")
    printed = Command("export", tmp_path, "--format", "c", "--out", tmp_path / "model.h").wait(0).out
    multiplications, tables, buffers = map(int, compile_and_run(tmp_path, _COUNTING, language="c++").split())
    assert f" {multiplications:,} multiplications" in printed
    assert f"another {tables:,} bytes" in printed
    assert f"take {buffers:,} bytes" in printed
