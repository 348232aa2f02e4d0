"""The command line, `Model`, the estimators and every export give the same answer for the same cells."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from jobs.export import c, onnx, python
from neat_core import Model, NEATClassifier, NEATRegressor
from neat_core.errors import InputError
from tests.exported import imported, run_c, run_onnx
from tests.forked import Command, train
from tests.models import hand_model, logits, window_model

pytestmark = pytest.mark.filterwarnings("ignore:.*(Left out as|never saw)")

ROWS = 300
COLORS = ["green", "red", "é"]
SETTINGS = {"training.steps": 30, "training.final_steps": 200, "growth.prune_share": 0}
QUICK = {"population": 8, "generations": 2, "random_state": 0}


def clean_table(random):
    """Features as an array for the exports would hold them: categories as codes, and gaps as NaN."""
    table = pd.DataFrame(
        {
            "load": random.normal(size=ROWS).round(3),
            "is_on": random.integers(2, size=ROWS),
            "color": random.integers(3, size=ROWS),
            "mass": random.integers(2, size=ROWS),
        },
        dtype=float,
    )
    return table.mask(random.random(table.shape) < 0.1)


def spelled(table, random, is_varied):
    """The same cells as people write them, among columns that are no features."""

    def column(name, spellings, gaps=("", "?", "NA", " n/a", "-999", None)):
        choices = [gaps if np.isnan(value) else spellings(value) for value in table[name]]
        return [each[random.integers(len(each)) if is_varied else 0] for each in choices]

    colors = [["green", " GREEN"], ["red", "Red", "red."], ["é", "e\u0301", "É"], ["blue"]]
    cells = {
        "day": pd.date_range("2024", periods=ROWS).strftime("%d.%m.%Y"),
        "load": column("load", lambda x: [x, f" {x} ", f"{x:e}"], ("?", -999, "-999.0", np.inf, "None", np.nan)),
        "is_on": column("is_on", lambda x: ["true", "TRUE", True] if x else ["false", "False", False]),
        "serial": [f"unit-{number}" for number in random.permutation(ROWS)],
        "color": column("color", lambda x: colors[int(x)]),
        "mass": column("mass", lambda x: [f"{5 + x:g} kg", f"{5 + x:g} KG"]),
    }
    return pd.DataFrame(cells, dtype=object)


def by_command(model_file, table, folder):
    table.to_csv(folder / "new.csv", index=False)
    answers = pd.read_csv(io.StringIO(Command("predict", model_file, folder / "new.csv").wait(0).out))
    return answers.filter(regex="^p_") if "p_" in "".join(answers) else answers[["prediction"]]


def by_exports(model, rows, folder):
    name = "probabilities" if model.target.classes else "values"
    module = imported(python.export(model), folder)
    yield module["predict_proba" if model.target.classes else "predict"](rows)
    yield run_onnx(onnx.export(model), rows.astype(model.dtype), name)
    yield run_c(c.export(model), rows, folder)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """An estimator, and the folder of a run on the same cells."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("trained")
    table = clean_table(random)
    cells, labels = spelled(table, random, is_varied=False), np.where(table.sum(axis=1) > 2, "high", "low")
    cells.assign(label=labels).to_csv(folder / "table.csv", index=False)
    run = train(folder / "run", {"data.missing": "[-999, inf]", "evolution.generations": 1}, data=folder / "table.csv")
    classifier = NEATClassifier(**QUICK, settings=SETTINGS | {"data.missing": [-999, np.inf]}).fit(cells, labels)
    classifier.save(folder / "model.json")
    run.wait(0)
    return classifier, folder


def test_a_file_and_a_data_frame_get_the_same_types(trained):
    classifier, folder = trained
    expected = ("load", None), ("is_on", None), ("color", tuple(COLORS)), ("mass", ("5 kg", "6 kg"))
    assert classifier.model_.used_columns == Model.load(folder / "run").encoding.columns == expected


@pytest.mark.parametrize("seed", range(1, 4))
def test_awkward_cells_get_the_answer_of_clean_ones_everywhere(seed, trained, tmp_path):
    classifier, folder = trained
    model, random = classifier.model_, np.random.default_rng(seed)
    table = clean_table(random)
    table.loc[:5, "color"] = -1
    expected = run_onnx(onnx.export(model), table.to_numpy(np.float32))
    assert expected[:, 0].std() > 0.2

    cells = spelled(table, random, is_varied=True).assign(extra=1).sample(frac=1, axis=1, random_state=seed)
    cells = cells.rename(columns=lambda name: random.choice([name, name.upper(), f" {name.title()}"]))
    arrow = pa.table({name: [None if cell is None else str(cell) for cell in cells[name]] for name in cells})
    exported = imported(python.export(model), tmp_path)["predict_proba"]
    answers = [by_command(folder / "model.json", cells, tmp_path), exported(cells.to_dict("list"))]
    for predict in classifier.predict_proba, model.predict_proba, exported:
        answers += [predict(cells), predict(arrow)]
    marked = table.fillna({"load": -999, "is_on": np.inf})
    for found in *answers, *by_exports(model, marked.to_numpy(), tmp_path):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("cell", [-np.inf, -1e39, "5 kg", "1_0"])
def test_a_cell_that_is_no_number_gets_no_answer_anywhere(cell, trained, tmp_path):
    classifier, _ = trained
    row = pd.DataFrame({"load": [cell], "is_on": [1], "color": ["red"], "mass": ["5 kg"]})
    for predict in classifier.predict, classifier.model_.predict:
        with pytest.raises(InputError, match="'load'"):
            predict(row)
    with pytest.raises(ValueError, match="'load'"):
        imported(python.export(classifier.model_), tmp_path)["predict"](row)


def test_exports_that_cannot_refuse_an_infinity_answer_nan(trained, tmp_path):
    model, rows = trained[0].model_, np.float32([[-np.inf, 1, 1, 0], [0, 1, 1, 0]])
    for found in run_c(c.export(model), rows, tmp_path), run_onnx(onnx.export(model), rows):
        assert np.isnan(found).tolist() == [[True, True], [False, False]]


def test_the_code_of_a_category_is_no_marker_of_a_gap(tmp_path):
    model = Model.from_json(json.dumps(hand_model() | {"recipe": {"missing": ["1"]}}))
    for found in by_exports(model, np.array([[0, 1, 1], [0, 3, 1]]), tmp_path):
        assert logits(found) == [1, 5]


@pytest.mark.parametrize("offset", [0, 8e6])
def test_the_windows_of_exports_leave_out_markers_and_keep_a_small_signal(offset, tmp_path):
    content = window_model()
    content["recipe"]["double"] = offset > 0
    content["inputs"][0] |= {"center": offset + 0.1, "fill": offset + 0.1}
    content["columns"][0][0] = "unused_mean"
    model = Model.from_json(json.dumps(content))
    samples = np.zeros((2, 3, 3))
    samples[:, :, 1] = [[offset + 0.2, -999, offset + 0.4], [-999] * 3]
    module = imported(python.export(model), tmp_path)
    assert logits(module["predict_proba"](module["window_features"](samples))) == [0.2, -1]
    for language in "c", "c++":
        assert logits(run_c(c.export(model), samples, tmp_path, language)) == [0.2, -1]


def test_a_small_signal_on_a_large_offset_survives_everywhere(tmp_path):
    random = np.random.default_rng(0)
    is_cracked = random.random(ROWS) < 0.5
    table = pd.DataFrame({"t": random.normal(size=ROWS), "hertz": random.normal(1e7 + 0.55 + 0.3 * is_cracked, 0.04)})
    classifier = NEATClassifier(**QUICK, settings=SETTINGS).fit(table, is_cracked)
    assert classifier.score(table, is_cracked) > 0.97
    classifier.save(tmp_path / "model.json")
    model, expected = Model.load(tmp_path), classifier.predict_proba(table)
    for found in model.predict_proba(table), *by_exports(model, table.to_numpy(), tmp_path):
        np.testing.assert_allclose(found, expected, atol=1e-4)
    for found in model.predict_proba(table[:1]), by_command(tmp_path / "model.json", table[:1], tmp_path):
        np.testing.assert_allclose(found, expected[:1], atol=1e-4)


def test_a_target_on_a_large_offset_survives_everywhere(tmp_path):
    rows = np.random.default_rng(0).normal(size=(ROWS, 2))
    values = 1e9 + 0.3 + rows[:, 0]
    regressor = NEATRegressor(**QUICK, settings=SETTINGS).fit(rows, values)
    assert regressor.score(rows, values) > 0.97
    regressor.save(tmp_path / "model.json")
    model, table = Model.load(tmp_path), pd.DataFrame(rows).add_prefix("x")
    for found in by_command(tmp_path / "model.json", table, tmp_path), *by_exports(model, rows, tmp_path):
        np.testing.assert_allclose(np.ravel(found), regressor.predict(rows), atol=1e-4, rtol=0)
