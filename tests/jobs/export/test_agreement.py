"""Every export gives the model's own answers."""

import numpy as np
import pytest

from jobs.export import c, onnx, python
from neat_core.data.dataset import Features
from neat_core.simd.activations import ACTIVATION_NAMES
from tests.awkward import awkward_features, ensemble, evolved, random_model
from tests.exported import imported, run_c, run_onnx

pytestmark = pytest.mark.filterwarnings("error")


def by_python(model, rows, folder):
    module = imported(python.export(model), folder)
    return module["predict_proba" if model.target.classes else "predict_values"](rows)


RUNNERS = {
    "c": lambda model, rows, folder: run_c(c.export(model), rows, folder),
    "c++": lambda model, rows, folder: run_c(c.export(model), rows, folder, "c++"),
    "onnx": lambda model, rows, _: run_onnx(
        onnx.export(model), rows, "probabilities" if model.target.classes else "values"
    ),
    "python": by_python,
}
every_export = pytest.mark.parametrize("run", RUNNERS.values(), ids=RUNNERS)


def hard_rows():
    """New rows, among them one of gaps alone, two of extremes, and unseen categories."""
    rows = awkward_features(300, seed=1).values.T.copy()
    rows[0], rows[1, [0, 3]], rows[2, [0, 3]], rows[3:20, 4] = np.nan, (1030, 3e38), (970, -3e38), -1
    return rows


def expected(model, rows):
    return model.outputs(Features(model.encoding.columns, rows.T))


def test_the_evolved_models_have_every_activation_and_kind_of_input():
    for classes in 0, 2, 5:
        model = evolved(classes)
        assert set(model.networks[0].nodes["activation"]) == set(range(len(ACTIVATION_NAMES)))
        assert {each.kind for each in model.encoding.inputs} == {"number", "squashed", "category", "missing"}
        assert expected(model, hard_rows())[3:].std(axis=0).min() > 0.05


@every_export
@pytest.mark.parametrize("make", [evolved, ensemble])
@pytest.mark.parametrize("classes", [2, 5, 0], ids=["two classes", "five classes", "regression"])
def test_an_evolved_model_agrees(run, make, classes, tmp_path):
    model, rows = make(classes), hard_rows()
    np.testing.assert_allclose(run(model, rows, tmp_path), expected(model, rows), atol=1e-4, rtol=0)


@every_export
def test_a_deep_network_with_over_256_slots_agrees(run, tmp_path):
    model = random_model(inputs=200, hidden=90, classes=4, connections=3000)
    rows = np.random.default_rng(0).normal(size=(50, 200)).astype(np.float32)
    np.testing.assert_allclose(run(model, rows, tmp_path), expected(model, rows), atol=1e-4, rtol=0)


@every_export
@pytest.mark.parametrize("connections", [0, 1])
def test_outputs_without_connections_agree(run, connections, tmp_path):
    model = random_model(inputs=2, hidden=0, classes=3, connections=connections)
    rows = np.random.default_rng(0).normal(size=(5, 2)).astype(np.float32)
    np.testing.assert_allclose(run(model, rows, tmp_path), expected(model, rows), atol=1e-4, rtol=0)


@every_export
def test_an_unused_column_keeps_its_place_and_is_not_read(run, tmp_path):
    model, rows = evolved(5), hard_rows()
    assert model.encoding.columns[2] not in model.used_columns
    spoiled = rows.copy()
    spoiled[:, 2] = np.inf
    np.testing.assert_array_equal(run(model, spoiled, tmp_path), run(model, rows, tmp_path))
