"""predict and evaluate, on models whose answers are known."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.forked import Command
from tests.models import hand_model, logits, saved, window_model
from tests.tables import write


def run(tmp_path, command, table, *options, model=None, status=0):
    paths = saved(model or hand_model(), tmp_path), write(tmp_path / "table.csv", table)
    return Command(command, *paths, *options).wait(status)


def frame(done):
    return pd.read_csv(io.StringIO(done.out))


def test_predict_gives_one_row_for_each_data_row_in_order(tmp_path):
    done = run(tmp_path, "predict", "Title\nSide;X;label\nNA;0,5;\n\n?;?;\n;;\n1;-3;no\nup;1;no\n")
    assert done.out.startswith("prediction,p_no,p_yes\nyes,")
    assert logits(frame(done)[["p_no", "p_yes"]]) == [2.5, -1, -3, 1]
    assert "1 rows have a category in 'side' that the model never saw: up" in done.err


def test_predict_keeps_the_order_of_a_table_written_in_many_parts(tmp_path):
    x = np.random.default_rng(0).integers(-3, 4, 200_000)
    done = run(tmp_path, "predict", pd.DataFrame({"x": x, "side": "01"}).to_csv(index=False))
    assert logits(frame(done)[["p_no", "p_yes"]]) == x.tolist()


def test_predict_on_a_header_alone_gives_a_header_alone(tmp_path):
    assert run(tmp_path, "predict", "x,side\n").out == "prediction,p_no,p_yes\n"


def test_predict_gives_each_window_its_file_and_rows(tmp_path):
    rows = "".join(f"{x},01,{take}\n" for x, take in zip([0, 1, 2, 3, 4, 9, 1, 2, 6], "111111222", strict=True))
    other = write(tmp_path / "other.csv", "x,side\ng,\n1,01\n1,01\n1,01\n")
    table = "x,side,take\ng,,\n" + rows
    result = frame(run(tmp_path, "predict", table, other, "--set", "data.skip_rows=1", model=window_model()))
    assert logits(result[["p_no", "p_yes"]]) == [1, 3, 3, 1]
    assert result.iloc[:, 3:].fillna(0).to_dict("list") == {
        "first_row": [2, 4, 8, 2],
        "last_row": [4, 6, 10, 4],
        "file": ["table"] * 3 + ["other"],
        "recording": [1, 1, 2, 0],
    }


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.csv.gz", pd.read_csv),
        ("out.tsv", pd.read_table),
        ("out.parquet", pd.read_parquet),
        ("out.arrow", pd.read_feather),
    ],
)
def test_labels_come_back_as_written_but_never_as_a_formula(name, read, tmp_path):
    model = hand_model()
    model["target"]["classes"] = ['-ve, "左"', "=SUM(A1)"]
    run(tmp_path, "predict", "x,side\n-1,01\n1,01\n", "--out", tmp_path / name, model=model)
    formula = "'=SUM(A1)" if "sv" in name else "=SUM(A1)"
    assert read(tmp_path / name)["prediction"].tolist() == ['-ve, "左"', formula]


@pytest.mark.parametrize("out", ["table.csv", "model.json", "absent/out.csv", "."])
def test_predict_refuses_to_write_over_its_input_or_nowhere(out, tmp_path):
    assert "--out" in run(tmp_path, "predict", "x,side\n1,01\n", "--out", tmp_path / out, status=2).err
    assert (tmp_path / "table.csv").read_text() == "x,side\n1,01\n"


def test_a_refused_table_leaves_the_earlier_output(tmp_path):
    out = write(tmp_path / "out.csv", "prediction\n")
    assert "line 3, column 'x'" in run(tmp_path, "predict", "x,side\n1,01\noops,01\n", "--out", out, status=2).err
    assert out.read_text() == "prediction\n"


def test_predict_loads_neither_ray_nor_scikit_learn(tmp_path):
    paths = saved(hand_model(), tmp_path), write(tmp_path / "table.csv", "x,side\n1,01\n")
    command = [sys.executable, "-X", "importtime", "-m", "jobs", "predict", *paths]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"ray", "sklearn", "pandas.core", "scipy._lib"}


def test_evaluate_counts_an_unseen_label_as_wrong_and_skips_unlabelled_rows(tmp_path):
    table = "x,side,label,who\n1,01,YES,a\n1,01,no,a\n-1,01,no,b\n1,01,maybe,b\n1,01,,b\n"
    done = run(tmp_path, "evaluate", table, "--json", "--set", "data.subject=who")
    result = json.loads(done.out)
    assert (result["rows"], result["connections"], result["accuracy"]) == (4, 3, 0.5)
    assert result["recall_by_class"] == {"no": 0.5, "yes": 1, "maybe": 0}
    assert (result["balanced_accuracy"], result["unseen_labels"]) == (0.5, ["maybe"])
    assert list(result["by_subject"]) == ["a", "b"]
    assert "never saw" in done.err
    assert "1 unlabelled" in done.err


def test_evaluate_scores_windows_of_one_label(tmp_path):
    rows = "".join(f"1,01,1,{label}\n" for label in ["yes"] * 4 + ["no"] * 3)
    done = run(tmp_path, "evaluate", "x,side,take,label\n" + rows, model=window_model())
    assert "on 2 rows" in done.out
    assert "0.500" in done.out
    assert "1 windows that span two labels" in done.err


def test_a_regression_model_predicts_and_is_scored_in_the_targets_units(tmp_path):
    model = hand_model() | {"target": {"kind": "values", "columns": ["y"]}, "target_scale": [[10], [-2]]}
    table = "x,side,y\n1,01,12\n2,01,15\n"
    assert run(tmp_path, "predict", table, model=model).out == "prediction\n12\n14\n"
    assert json.loads(run(tmp_path, "evaluate", table, "--json", model=model).out)["mean_absolute_error"] == 0.5
