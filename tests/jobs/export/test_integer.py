"""The integer header gives what Python says that it will, whatever it is given."""

import json
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jobs.export import c, integer
from jobs.export.self_test import SelfTest
from neat_core.integer.costs import cost_of
from neat_core.integer.model import IntegerModel
from tests.chips import on_host
from tests.exported import compile_and_run
from tests.forked import Command
from tests.integers import NAMES, as_given, expected, extreme, table_model, window_model
from tests.models import hand_model, saved


def assert_agrees(model, signal, seed, folder, language="sanitized c"):
    twin = IntegerModel.like(model)
    length = 200 + (2 * model.recipe.windows.size if model.recipe.windows else 0)
    values = extreme(as_given(twin, signal)[:length], seed)
    np.testing.assert_array_equal(on_host(integer.export(model), values, folder, language), expected(twin, values))


def random_case(seed):
    random = np.random.default_rng(seed)
    shape = {"classes": int(random.choice([0, 2, 3, 5])), "members": int(random.choice([1, 1, 3]))}
    shape["hidden"] = int(random.choice([0, 10, 10, 130]))
    if seed % 5 == 4:
        return table_model(seed, **shape)
    size = int(random.choice([1, 2, 9, 64, 200, 700]))
    stride = int(random.choice([max(size // 40, 1), size // 3 + 1, size, size + 5]))
    features = int(random.choice([0, 1, 12, 30]))
    return window_model(seed, size, stride, features, is_wild=bool(random.integers(2)), **shape)


@pytest.mark.parametrize("seed", [0, 4, *(pytest.param(seed, marks=pytest.mark.system) for seed in range(5, 50))])
def test_random_models_and_extreme_samples_are_clean_under_the_sanitizers(seed, tmp_path):
    assert_agrees(*random_case(seed), seed, tmp_path)


def test_a_very_short_stride_keeps_a_ring_for_every_block_and_compiles_as_c_plus_plus(tmp_path):
    model, signal = window_model(1, size=101, stride=2, features=20)
    steps = IntegerModel.like(model).program.windows
    assert steps.ring_length == 100
    assert [stage.block for stage in steps.stages if stage.sources] == [1, 2, 4, 8]
    assert_agrees(model, signal, 1, tmp_path, "c++")


@pytest.mark.parametrize("export", [integer.export, c.export])
def test_an_answer_that_is_no_class_has_an_empty_name(export, tmp_path):
    (tmp_path / "model.h").write_bytes(export(table_model(0)[0]))
    source = """#include <stdio.h>
        #include "model.h"
        int main(void) { return printf("[%s%s]", model_class_name(-2), model_class_name(MODEL_CLASSES)) < 0; }
    """
    assert compile_and_run(tmp_path, source, language="sanitized c") == b"[]"


def test_the_header_has_no_floats_and_includes_only_stdint():
    header = integer.export(window_model(0)[0]).decode()
    assert re.findall(r"#include <(.*)>", header) == ["stdint.h", "avr/pgmspace.h"]
    assert not re.search(r"\b(float|double|malloc)\b", header)


@pytest.mark.parametrize(("make", "state"), [(window_model, "&state"), (table_model, "")])
def test_the_self_test_passes_unless_a_weight_is_changed(make, state, tmp_path):
    model, signal = make(1)
    self_test = SelfTest.of(IntegerModel.like(model), signal, np.arange(0, 500, 10))
    links = model.networks[0].links.copy()
    links["weight"] *= 1.1
    other = replace(model, networks=(model.networks[0]._replace(links=links),))
    (tmp_path / "right.h").write_bytes(integer.export(model, "right", self_test))
    (tmp_path / "wrong.h").write_bytes(integer.export(other, "wrong", self_test))
    source = f"""#include <stdio.h>
        #include "right.h"
        #include "wrong.h"
        int main(void) {{
            {{ {state and "right_state state;"} putchar('0' + right_self_test({state})); }}
            {{ {state and "wrong_state state;"} putchar('0' + wrong_self_test({state})); }}
            return 0;
        }}
    """
    assert compile_and_run(tmp_path, source) == b"01"


@pytest.mark.parametrize("make", [window_model, table_model])
def test_predict_and_evaluate_give_the_answers_of_the_header(make, tmp_path):
    model, signal = make(1)
    model.save(tmp_path / "model.json")
    signal.values[:4, 300:330] = np.nan
    labels = write_samples(signal, model.target.classes, tmp_path / "data.parquet")
    given = tmp_path / "model.json", tmp_path / "data.parquet", "--integer"
    Command("predict", *given, "--out", tmp_path / "answers.parquet").wait(0)
    printed = Command("export", given[0], "--format", "c", "--out", tmp_path / "m.h", "--integer").wait(0).out
    twin = IntegerModel.like(model)
    assert f"{cost_of(twin.program).flash:,} bytes of flash" in printed

    on_chip = on_host((tmp_path / "m.h").read_bytes(), as_given(twin, signal), tmp_path)
    answers = pq.read_table(tmp_path / "answers.parquet").to_pydict()
    names = [*model.target.classes, None, None]
    assert answers["prediction"] == [names[answer] for answer in on_chip[:, 0]]
    assert len(set(on_chip[:, 0])) > 2
    assert [novelty > 0.5 for novelty in answers["novelty"]] == list(on_chip[:, 0] == -2)
    np.testing.assert_array_equal([answers[f"p_{name}"] for name in names[:3]], on_chip[:, -3:].T / 32768)
    accuracy = json.loads(Command("evaluate", *given, "--json").wait(0).out)["accuracy"]
    assert accuracy == pytest.approx(np.mean([answer == labels for answer in answers["prediction"]]))


def write_samples(signal, classes, path):
    """They all have one label."""
    text = pa.array(signal.columns[4].categories).take(pa.array(signal.values[4], from_pandas=True).cast(pa.int8()))
    columns = [pa.array(values, from_pandas=True) for values in signal.values[:4]]
    pq.write_table(pa.table([*columns, text, [classes[1]] * len(signal)], names=[*NAMES, "y"]), path)
    return classes[1]


def test_a_model_of_version_0_1_is_told_what_to_do(tmp_path):
    arguments = saved(hand_model(), tmp_path), "--format", "c", "--integer", "--out", tmp_path / "m.h"
    assert "Train it again" in Command("export", *arguments).wait(2).err
    assert not (tmp_path / "m.h").exists()


def test_exporting_a_library_again_keeps_the_users_sketch_and_other_libraries(tmp_path):
    model, signal = window_model(0)
    model.save(tmp_path / "model.json")
    write_samples(signal, model.target.classes, tmp_path / "data.parquet")
    library = tmp_path / "library"
    arguments = "export", tmp_path / "model.json", "--format", "arduino", "--out", library
    Command(*arguments).wait(0)
    sketch = library / "examples" / "model_example" / "model_example.ino"
    sketch.write_text("mine")
    Command(*arguments, "--self-test", tmp_path / "data.parquet").wait(0)
    assert sketch.read_text() == "mine"
    assert "model_self_test" in (library / "src" / "model.h").read_text()
    (library / "library.properties").write_text("name=Servo")
    assert "is not an export" in Command(*arguments).wait(2).err
