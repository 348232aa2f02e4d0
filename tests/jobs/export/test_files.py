"""What the exported files hold besides the arithmetic, and the command that writes them."""

import json
import subprocess
import sys
from dataclasses import replace
from typing import get_args

import numpy as np
import onnx as onnx_package
import pandas as pd
import pytest

from jobs.export import c, onnx, python
from neat_core import Model
from neat_core.signals.windows import Statistic
from tests.awkward import AWKWARD_NAMES, evolved, random_model
from tests.exported import compile_and_run, imported, run_c, run_onnx
from tests.forked import WATCH, Command, train
from tests.models import window_model


@pytest.fixture
def model_file(tmp_path):
    evolved(5).save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_two_headers_share_a_program_and_keep_their_class_names(tmp_path):
    models = {"first": evolved(5), "Second_2": evolved(0)}
    for prefix, model in models.items():
        (tmp_path / f"{prefix}.h").write_bytes(c.export(model, prefix))
    program = """
        #include <stdio.h>
        #include "first.h"
        #include "Second_2.h"
        #include "first.h"
        int main(void) {
            for (int i = 0; i < FIRST_CLASSES; i++) printf("%s|", first_class_name(i));
            for (int i = 0; i < SECOND_2_TARGETS; i++) printf("%s|", Second_2_target_name(i));
            return 0;
        }
    """
    names = [*models["first"].target.classes, *models["Second_2"].target.columns, ""]
    assert compile_and_run(tmp_path, program).decode().split("|") == names


def program_of(folder, prefixes, printed):
    """It includes a header for each prefix, of models with 2, 3, ... features."""
    for index, prefix in enumerate(prefixes):
        (folder / f"{index}.h").write_bytes(c.export(random_model(2 + index, 0, 3, connections=2), prefix))
    includes = "".join(f'#include "{index}.h"\n' for index in range(len(prefixes)))
    return f'#include <stdio.h>\n{includes}int main(void) {{ printf("%d %d %s", {printed}); return 0; }}\n'


@pytest.mark.parametrize("prefixes", [("Model", "MODEL"), ("MODEL", "Model"), ("model", "Model")])
def test_prefixes_that_differ_only_in_case_are_two(prefixes, tmp_path):
    program = program_of(tmp_path, prefixes, "{0}_FEATURES, {1}_FEATURES, {1}_class_name(0)".format(*prefixes))
    assert compile_and_run(tmp_path, program) == b"2 3 class 000"


@pytest.mark.parametrize(("second", "message"), [("model", "Another model has the prefix"), ("Model", "undeclared")])
def test_a_name_that_could_mean_either_of_two_models_does_not_compile(second, message, tmp_path, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        compile_and_run(tmp_path, program_of(tmp_path, ("model", second), 'MODEL_FEATURES, 0, ""'))
    assert message in capfd.readouterr().err


def test_the_header_lists_category_codes_and_includes_only_math():
    header = c.export(evolved(5)).decode()
    assert '0 = "$x$"' in header
    assert [line for line in header.splitlines() if line.startswith("#include")] == ["#include <math.h>"]


def test_the_cost_counts_weights_biases_and_every_multiplication():
    model = random_model(inputs=4, hidden=0, classes=3, connections=12)
    assert c.cost(model) == c.Cost(weight_bytes=4 * (12 + 3), multiplications=12 + 4 * 2 + 3 + 1, stack_bytes=4 * 8)


def test_the_python_file_keeps_names_and_checks_the_shape(tmp_path):
    model = replace(evolved(5), novelty=None)
    module = imported(python.export(model), tmp_path)
    assert module["FEATURES"] == list(AWKWARD_NAMES)
    assert module["CLASSES"] == list(model.target.classes)
    assert module["CATEGORIES"] == {AWKWARD_NAMES[4]: sorted(AWKWARD_NAMES[:4])}
    rows = np.random.default_rng(0).normal(size=(5000, 10))
    assert list(module["predict"](rows)) == [model.target.classes[i] for i in module["predict_proba"](rows).argmax(1)]
    assert module["predict"](rows[:0]).shape == (0,)
    with pytest.raises(ValueError, match=r"\(rows, 10\)"):
        module["predict"](rows[:, 1:])


def test_the_onnx_file_is_valid_and_keeps_names():
    package = onnx_package.load_from_string(onnx.export(evolved(2)))
    onnx_package.checker.check_model(package, full_check=True)
    facts = {entry.key: json.loads(entry.value) for entry in package.metadata_props}
    assert facts["features"] == list(AWKWARD_NAMES)
    assert facts["classes"] == list(evolved(2).target.classes)


def test_a_windowed_model_goes_from_samples_to_the_answers_of_predict(tmp_path):
    random, size, windows = np.random.default_rng(0), 8, 200
    label = np.repeat(random.integers(3, size=windows), size)
    signal = {
        "side": random.choice(["left", "right"], len(label)),
        "far_x": np.float32(random.normal(1e5, 1 + label)),
        "y": np.where(random.random(len(label)) < 0.2, np.nan, np.float32(random.normal(label))),
    }
    signal["y"][:size] = np.nan
    table = pd.DataFrame(signal | {"label": label})
    table.to_parquet(tmp_path / "raw.parquet")
    statistics = f"[{','.join(get_args(Statistic))}]"
    settings = {"data.windows.size": size, "data.windows.statistics": statistics, "evolution.generations": 1}
    settings["growth.prune_share"] = 0  # so that every statistic is used
    train(tmp_path / "run", settings, data=tmp_path / "raw.parquet").wait(0)
    model = Model.load(tmp_path / "run")
    assert len(model.used_columns) == 13

    module = imported(python.export(model), tmp_path)
    samples = table.assign(side=table["side"] == "right")[module["CHANNELS"]].to_numpy(np.float32)
    samples, expected = samples.reshape(windows, size, 3), model.predict_proba(table)
    np.testing.assert_allclose(module["predict_proba"](module["window_features"](samples)), expected, atol=1e-4)
    for language in "c", "c++":
        np.testing.assert_allclose(run_c(c.export(model), samples, tmp_path, language), expected, atol=1e-4)


def test_every_export_states_the_rate_of_its_windows(tmp_path):
    content = window_model()
    content["recipe"]["sampling"] = {"rate": 12.5}
    model = Model.from_json(json.dumps(content))
    assert imported(python.export(model), tmp_path)["SAMPLE_RATE"] == 12.5
    assert b"#define MODEL_SAMPLE_RATE 12.5f" in c.export(model)
    facts = onnx_package.load_from_string(onnx.export(model)).metadata_props
    assert [entry.value for entry in facts if entry.key == "sample_rate"] == ["12.5"]


def test_the_ensemble_of_a_run_agrees_with_predict(tmp_path):
    train(tmp_path / "run", {"model.ensemble": 3}).wait(0)
    model, table = Model.load(tmp_path / "run"), pd.read_csv(WATCH / "p01.csv")
    rows, expected = table.drop(columns="label").to_numpy(np.float32), model.predict_proba(table)
    assert len(model.networks) > 1
    by_python = imported(python.export(model), tmp_path)["predict_proba"](rows)
    for found in run_c(c.export(model), rows, tmp_path), run_onnx(onnx.export(model), rows), by_python:
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("form", [c, onnx, python], ids=["c", "onnx", "python"])
def test_the_command_writes_the_file(form, model_file, tmp_path):
    name, out = form.__name__.rpartition(".")[2], tmp_path / "new folder" / "exported"
    printed = Command("export", tmp_path, "--format", name, "--out", out).wait(0).out
    model = Model.load(model_file)
    assert out.read_bytes() == form.export(model)
    assert (f"{c.cost(model).weight_bytes:,} bytes of weights" in printed) == (form is c)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "c", "--out", "m.h", "--prefix", "a; int b"], "no C name"),
        (["--format", "python", "--out", "m.py", "--prefix", "a"], "only to --format c"),
        (["--format", "c", "--out", "model.json"], "is one of the inputs"),
        (["--format", "c", "--out", "."], "Cannot write"),
    ],
)
def test_a_bad_argument_is_refused_and_nothing_is_written(arguments, message, model_file, tmp_path):
    before, arguments = model_file.read_bytes(), [*arguments[:3], tmp_path / arguments[3], *arguments[4:]]
    assert message in Command("export", model_file, *arguments).wait(2).err
    assert list(tmp_path.iterdir()) == [model_file]
    assert model_file.read_bytes() == before


def test_exporting_loads_neither_ray_nor_scikit_learn(model_file, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "jobs", "export", model_file, "--format", "c"]
    log = subprocess.run([*command, "--out", tmp_path / "m.h"], capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "jinja2" in loaded
    assert not loaded & {"ray", "sklearn"}
