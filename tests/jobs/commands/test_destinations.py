"""No command loses a file."""

import json

import numpy as np
import pandas as pd
import pytest

from neat_core import Model
from neat_core.errors import InputError
from tests.awkward import random_model
from tests.forked import QUICK, WATCH, Command, sets
from tests.models import hand_model, saved
from tests.tables import write

ROWS = "x,side,label\n1,01,yes\n2,01,no\n"


@pytest.fixture(params=["predict", "export", "balance"])
def command(request, tmp_path):
    """The words before `--out`."""
    model, data = saved(hand_model(), tmp_path), write(tmp_path / "data.csv", ROWS)
    arguments = {
        "predict": [model, data],
        "export": [model, "--format", "c"],
        "balance": [data, "--target", "label", "--set", "data.balance=weights"],
    }
    return [request.param, *arguments[request.param]]


def test_a_data_file_is_replaced_only_by_force_and_the_commands_own_output_without(command, tmp_path):
    out = write(tmp_path / "p01.csv", ROWS.replace("2", "3"))
    assert "--force" in Command(*command, "--out", out).wait(2).err
    assert out.read_text() == ROWS.replace("2", "3")
    Command(*command, "--out", out, "--force").wait(0)
    written = out.read_text()
    Command(*command, "--out", out).wait(0)
    assert out.read_text() == written != ROWS.replace("2", "3")


def test_an_input_is_not_replaced_even_by_force_through_a_link(command, tmp_path):
    (tmp_path / "link.csv").symlink_to(command[1])
    assert "one of the inputs" in Command(*command, "--out", tmp_path / "link.csv", "--force").wait(2).err


def test_predict_does_not_replace_the_annotations_that_it_reads(tmp_path):
    stretches = write(tmp_path / "stretches.csv", "first_row,last_row,label\n1,2,yes\n")
    words = "predict", saved(hand_model(), tmp_path), write(tmp_path / "data.csv", "x,side\n1,01\n2,01\n"), "--force"
    assert (
        "one of the inputs" in Command(*words, "--set", f"data.annotations={stretches}", "--out", stretches).wait(2).err
    )


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("prediction,p_no,p_yes,checked", 2),
        ("prediction,p_no,p_yes,label", 2),
        ("prediction_id,p_value", 2),
        ("prediction_a,prediction_b", 0),
        ("prediction,p_no,p_yes,first_row,last_row,subject,label", 0),
    ],
)
def test_predictions_with_a_column_of_the_users_own_are_another_kind(header, status, tmp_path):
    out = write(tmp_path / "out.csv", header + "\n")
    Command("predict", saved(hand_model(), tmp_path), write(tmp_path / "data.csv", ROWS), "--out", out).wait(status)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet", "out.arrow"])
def test_balance_replaces_its_own_subsample_of_another_seed(name, tmp_path):
    words = "balance", WATCH, "--target", "label", "--out", tmp_path / name
    Command(*words).wait(0)
    first = (tmp_path / name).read_bytes()
    Command(*words, "--set", "seed=5").wait(0)
    assert (tmp_path / name).read_bytes() != first


@pytest.mark.parametrize(
    ("rows", "added"),
    [(slice(None), {}), (slice(60), {}), (slice(None), {"weight": 70}), (slice(None), {"weight": "heavy"})],
    ids=["a copy", "a selection", "weights of bodies", "weights in words"],
)
def test_balance_keeps_the_users_own_rows_of_the_same_table(rows, added, tmp_path):
    table = pd.DataFrame({"x": np.random.default_rng(0).permutation(200), "label": list("aaab") * 50})
    table.to_csv(tmp_path / "all.csv", index=False)
    table[rows].assign(**added).to_csv(tmp_path / "some.csv", index=False)
    Command("balance", tmp_path / "all.csv", "--target", "label", "--out", tmp_path / "some.csv").wait(2)


def test_no_file_of_a_study_or_its_runs_is_ever_replaced(tmp_path):
    settings = sets(QUICK | {"evolution.generations": 2})
    Command("study", *sorted(WATCH.glob("p0[123].csv")), "--target", "label", "--out", tmp_path / "s", *settings).wait(
        0
    )
    model = Model.from_json(json.dumps(hand_model()))
    files = [file for file in (tmp_path / "s").rglob("*") if file.is_file()]
    assert {"results.csv", "model.json"} < {file.name for file in files}
    for index, file in enumerate(files):
        (tmp_path / f"link{index}").symlink_to(file)
        for path in file, tmp_path / f"link{index}":
            with pytest.raises(InputError, match="belongs to the run or study"):
                model.save(path, force=True)
    words = "export", saved(hand_model(), tmp_path), "--format", "c", "--force", "--out"
    assert "belongs to" in Command(*words, tmp_path / "s" / "results.csv").wait(2).err
    Command(*words, tmp_path / "s" / "model.h").wait(0)


def test_an_export_that_does_not_fit_on_the_disk_leaves_the_old_one(tmp_path):
    random_model(4, 2, 3, connections=12).save(tmp_path / "model.json")
    words = "export", tmp_path / "model.json", "--format", "c", "--out", tmp_path / "out" / "model.h"
    Command(*words).wait(0)
    before = words[-1].read_bytes()
    assert "(File too large), so it stays as it was" in Command(*words, max_file_bytes=1024).wait(1).err
    assert [file.read_bytes() for file in words[-1].parent.iterdir()] == [before]
