"""Exported models on an emulated Cortex-M0 and a simulated ATmega328P."""

import subprocess

import numpy as np
import pyarrow.csv
import pytest

from jobs.export import arduino, integer
from jobs.export.self_test import SelfTest
from neat_core import Model
from neat_core.integer.costs import cost_of
from neat_core.integer.model import IntegerModel
from tests.chips import on_avr, on_cortex
from tests.forked import QUICK, WATCH, Command
from tests.integers import as_given, expected, extreme, table_model, window_model

pytestmark = pytest.mark.system

CASES = {
    "evolved": lambda: window_model(1, size=50, stride=35, features=14),
    "a ring": lambda: window_model(2, size=30, stride=2, features=6, classes=2),
    "statistics": lambda: window_model(3, features=0, members=2, hidden=2),
    "wild filters": lambda: window_model(5, size=40, stride=45, is_wild=True, classes=0),
    "a table": lambda: table_model(1),
    "long links": lambda: table_model(4, hidden=130, classes=5),
}
every_case = pytest.mark.parametrize("make", CASES.values(), ids=CASES)


def prepared(make):
    model, signal = make()
    twin, length = IntegerModel.like(model), 90 if model.recipe.windows else 20
    values = extreme(as_given(twin, signal)[:length], seed=0)
    return twin, values, expected(twin, values)[:, : 1 + twin.program.outputs]


@every_case
def test_a_cortex_m0_gives_the_same_answers_at_the_printed_costs(make, tmp_path):
    twin, values, answers = prepared(make)
    found = on_cortex(integer.export(twin), values, tmp_path)
    np.testing.assert_array_equal(found.answers, answers)
    assert not {name for name in found.symbols if name.startswith(("__aeabi_f", "__aeabi_d", "mem")) or "div" in name}
    cost, windows = cost_of(twin.program), twin.recipe.windows
    instructions = found.instructions[90 - windows.stride : 90].sum() if windows else found.instructions[:20].mean()
    assert 1 <= cost.flash / found.flash <= 1.15
    assert 1 <= cost.ram / found.ram <= 1.15
    assert 0.85 <= cost.operations / instructions <= 1.15


@every_case
def test_an_atmega_gives_the_same_answers_with_its_tables_in_flash(make, tmp_path):
    twin, values, answers = prepared(make)
    found, constants_in_ram = on_avr(integer.export(twin), values, tmp_path)
    np.testing.assert_array_equal(found, answers)
    assert constants_in_ram == 0


def test_a_run_keeps_its_budgets_and_both_chips_answer_as_predict_does(tmp_path):
    recordings, run = WATCH.parent / "watch-raw", tmp_path / "run"
    settings = QUICK | {"data.windows": "{size: 100, stride: 25}", "data.folds": 2, "features.rounds": 3}
    settings |= {"model.max_flash_bytes": 2560, "model.max_ram_bytes": 1024, "model.smoothing": 3}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    Command(
        "train", recordings / "{subject}/{label}_{recording}.csv", "--target", "label", "--out", run, *options
    ).wait(0)
    file = recordings / "p01" / "ROW_1.csv"
    Command("predict", run, file, "--integer", "--out", tmp_path / "answers.csv").wait(0)
    Command("export", run, "--format", "c", "--integer", "--out", tmp_path / "m.h").wait(0)
    twin, table = IntegerModel.like(Model.load(run)), pyarrow.csv.read_csv(file)
    values = np.zeros((len(table), len(twin.program.columns)), np.int16)
    for place, (offset, scale, *_) in twin.program.read.items():
        values[:, place] = np.rint((table[twin.program.columns[place].name].to_numpy() - offset) * scale)

    header, names = (tmp_path / "m.h").read_bytes(), np.array([*twin.target.classes, "", ""])
    predicted = pyarrow.csv.read_csv(tmp_path / "answers.csv")["prediction"].to_pylist()
    cortex, (avr, _) = on_cortex(header, values, tmp_path), on_avr(header, values, tmp_path)
    assert names[cortex.answers[:, 0]].tolist() == names[avr[:, 0]].tolist() == predicted
    assert cortex.flash <= 2560
    assert cortex.ram <= 1024
    assert cortex.instructions.max() < cortex.instructions[-25:].sum() / 3


@pytest.mark.parametrize("name", ["evolved", "a table", "wild filters"])
def test_the_example_sketch_builds_for_an_uno_and_passes_its_self_test(name, tmp_path):
    model, signal = CASES[name]()
    self_test = SelfTest.of(IntegerModel.like(model), signal, np.arange(0, 500, 5))
    library, build = tmp_path / "libraries" / "moves", tmp_path / "build"
    for path, content in arduino.export(model, "moves", self_test).items():
        (library / path).parent.mkdir(parents=True, exist_ok=True)
        (library / path).write_bytes(content)
    build.mkdir()
    command = [
        "arduino-builder", "-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder",
        "-tools", "/usr/bin", "-libraries", library.parent, "-fqbn", "arduino:avr:uno", "-build-path", build,
        "-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=17",  # Debian's core does not build without it
        library / arduino.sketch_of("moves"),
    ]  # fmt: skip
    subprocess.run(command, check=True)
    command = ["timeout", "60", "simavr", "-m", "atmega328p", "-f", "16000000", build / "moves_example.ino.elf"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as chip:
        verdict = next(line for line in chip.stderr if "self-test" in line)
        chip.terminate()
    assert "self-test passed" in verdict
