"""The limits, the threshold and smoothing in the exports that use floats."""

from importlib.metadata import version

import numpy as np
import onnxruntime
import pytest

from jobs.export import c, integer, onnx, python
from neat_core.data.extremes import Extremes
from neat_core.data.observed import Observed
from neat_core.data.recipes import window_features
from tests.exported import compile_and_run, imported
from tests.integers import table_model, window_model

_ANSWER = """
#include <stdio.h>
#include "model.h"
int main(void) {
    float outputs[3], features[MODEL_FEATURES];
#ifdef MODEL_CHANNELS
    float given[MODEL_WINDOW_SIZE * MODEL_CHANNELS];
    model_history history = {{0}};
    while (fread(given, sizeof given, 1, stdin) == 1) {
        model_window_features(given, features);
        model_predict(features, outputs);
        printf("%d ", model_smoothed(&history, model_answer(given, outputs)));
#else
    while (fread(features, sizeof features, 1, stdin) == 1) {
        model_predict(features, outputs);
        printf("%d ", model_answer(features, outputs));
#endif
    }
    return 0;
}
"""


def by_c(model, given, folder):
    (folder / "model.h").write_bytes(c.export(model))
    given = given.transpose(0, 2, 1) if model.recipe.windows else given
    return list(map(int, compile_and_run(folder, _ANSWER, given.tobytes()).split()))


def by_python(model, given, folder):
    module = imported(python.export(model), folder)
    answers = module["predict"](given)
    if not model.target.classes:
        return np.where(np.isnan(answers[:, 0]), -2, 0).tolist()
    answers = module["smoothed"](answers) if model.recipe.windows else answers
    return [model.target.classes.index(name) if name else -2 for name in answers]


def by_onnx(model, given, _folder):
    names = ("smoothed", "windows") if model.recipe.windows else ("prediction", "features")
    return onnxruntime.InferenceSession(onnx.export(model)).run([names[0]], {names[1]: given})[0].tolist()


@pytest.mark.parametrize("run", [by_c, by_python, by_onnx])
@pytest.mark.parametrize("classes", [3, 0], ids=["classes", "regression"])
def test_rows_get_the_models_own_answers(run, classes, tmp_path):
    model, cells = table_model(1, classes)
    choices = model.answers(Observed(cells)).choices
    assert -1 in choices
    assert run(model, cells.values.T.copy(), tmp_path) == np.where(choices < 0, -2, choices).tolist()


@pytest.mark.parametrize("run", [by_c, by_python, by_onnx])
def test_windows_get_the_models_own_answers(run, tmp_path):
    model, signal = window_model(1)
    signal.values[0, 500:560], signal.values[1, 700:760], signal.values[:4, 900:960] = 7, np.nan, np.nan
    starts = np.arange(0, len(signal) - 24, 10)
    features = window_features(signal, model.used_columns, starts, 24, model.recipe.features)
    choices = model.answers(Observed(features, Extremes.of_windows(signal.numbers(), starts, 24), starts == 0)).choices
    assert set(choices) == {-1, 0, 2}
    windows = signal.values[:, starts[:, None] + np.arange(24)].transpose(1, 0, 2).copy()
    assert run(model, windows, tmp_path) == np.where(choices < 0, -2, choices).tolist()


@pytest.mark.parametrize("form", [c, integer, python, onnx])
def test_every_export_names_the_version_that_made_it(form):
    assert version("neat-cluster").encode() in form.export(table_model(0)[0])[:60]


def test_a_header_with_window_statistics_has_no_double():
    assert b"double" not in c.export(window_model(1, features=0)[0])
