import json

import numpy as np
import pandas as pd
import pytest

from tests.forked import WATCH, Command
from tests.tables import names_of, read, write


def balance(source, out, *options):
    done = Command("balance", source, "--target", "label", "--out", out, "--json", *options).wait(0)
    return json.loads(done.out), pd.read_csv(out)


def test_a_subsample_is_even_and_holds_source_rows_once_each(tmp_path):
    report, kept = balance(WATCH, tmp_path / "out.csv")
    source = pd.concat(pd.read_csv(path).assign(subject=path.stem) for path in WATCH.glob("*.csv"))
    assert len(kept.drop_duplicates().merge(source)) == len(kept) == report["after"]["rows"]
    counts = kept["label"].value_counts().sort_index()
    assert np.abs(np.diff(counts)).sum() / len(kept) == pytest.approx(report["after"]["imbalance"])
    assert report["after"]["imbalance"] <= 0.01


def test_weights_keep_every_labelled_row_with_all_its_digits_and_columns(tmp_path):
    table = "day;x;label\n1.5.2024;0,123456789012;a\n2.5.2024;5;\n3.5.2024;NA;b\n4.5.2024;3;b\n"
    balance(write(tmp_path / "a.csv", table), tmp_path / "out.csv", "--set", "data.balance=weights")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "day,x,label,weight",
        "1.5.2024,0.123456789012,a,1.5",
        "3.5.2024,,b,0.75",
        "4.5.2024,3,b,0.75",
    ]


def test_the_labels_are_those_that_were_balanced(tmp_path):
    source = write(tmp_path / "a.csv", "Label,x\njog,5\nsit,1\nrun,7\nsit,2\n")
    _, kept = balance(source, tmp_path / "out.csv", "--set", "data.rename_labels={jog: run}")
    assert kept.to_dict("list") == {"Label": ["run", "sit", "run", "sit"], "x": [5, 1, 7, 2]}


def test_a_stream_is_written_as_its_windows(tmp_path):
    source = write(tmp_path / "a.csv", "x,label\n1,a\n3,a\n5,b\n9,b\n")
    options = "--set", "data.windows={size: 2, statistics: mean}", "--set", "data.balance=none"
    assert balance(source, tmp_path / "out.csv", *options)[1].to_dict("list") == {"x_mean": [2, 7], "label": ["a", "b"]}


def test_the_output_keeps_a_small_signal_and_its_weights_are_no_feature(tmp_path):
    random = np.random.default_rng(0)
    columns = {"weight": random.integers(60, 65, 40), "hertz": random.normal(1e7, 0.1, 40).round(3)}
    pd.DataFrame(columns | {"label": list("aaab") * 10}).to_csv(tmp_path / "a.csv", index=False)
    _, kept = balance(tmp_path / "a.csv", tmp_path / "out.csv", "--set", "data.balance=weights")
    assert kept["hertz"].tolist() == columns["hertz"].tolist()
    assert list(kept) == ["weight", "hertz", "label", "weight_"]
    assert names_of(read(tmp_path / "out.csv")[0]) == ["weight", "hertz"]


def test_a_copied_file_is_left_out_and_shifts_no_row(tmp_path):
    (tmp_path / "data").mkdir()
    for name, source in ("p01", "p01"), ("p02", "p01"), ("p03", "p03"):
        write(tmp_path / "data" / f"{name}.csv", (WATCH / f"{source}.csv").read_bytes())
    _, kept = balance(tmp_path / "data", tmp_path / "out.csv", "--set", "data.balance=weights")
    last = pd.read_csv(WATCH / "p03.csv")
    assert kept.loc[kept["subject"] == "p03", list(last)].to_numpy().tolist() == last.to_numpy().tolist()


def test_rows_get_the_labels_of_their_stretches(tmp_path):
    source = write(tmp_path / "a.csv", "x\n5\n1\n7\n2\n")
    stretches = write(tmp_path / "stretches.csv", "first_row,last_row,label\n1,2,sit\n4,4,run\n")
    options = "--set", f"data.annotations={stretches}", "--set", "data.balance=none"
    assert balance(source, tmp_path / "out.csv", *options)[1].to_dict("list") == {
        "x": [5, 1, 2],
        "label": ["sit", "sit", "run"],
    }
    assert (
        "one of the inputs"
        in Command("balance", source, "--target", "label", "--out", stretches, "--force", *options).wait(2).err
    )
