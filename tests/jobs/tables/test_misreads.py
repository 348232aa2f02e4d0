"""What could be misread is read rightly, or refused with its place and the setting that resolves it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tests.tables import HEADER, as_text, assert_holds, names_of, random_rows, read, refusal, write


def with_column(path, cells, delimiter=",", name="x", other=0.5):
    rows = [[cell, other * (index % 7), "ab"[index % 2]] for index, cell in enumerate(cells)]
    return write(path / "table.csv", as_text(rows, [name, "y", "label"], delimiter))


def assert_mentions(message, *parts):
    assert [part for part in parts if part not in message] == [], message


@pytest.mark.parametrize("row", [3, 2500])
@pytest.mark.parametrize("stray", ["#DIV/0!", "<0.1", "-", "inf", "-inf"])
def test_a_stray_cell_among_numbers_is_refused_until_it_is_declared_a_gap(row, stray, tmp_path):
    rows = random_rows(count=3000)
    rows[row][0] = stray
    path = write(tmp_path / "table.csv", "Title\n\n" + as_text(rows))
    assert_mentions(refusal(path), "table.csv", f"line {row + 4}, column 'speed'", "data.missing")
    rows[row][0] = None
    assert_holds(read(path, f"data.missing={stray}")[0], rows)


def test_a_number_too_large_for_the_kernels_is_refused(tmp_path):
    assert "line 3, column 'x'" in refusal(with_column(tmp_path, [1, 1e300, 2]))
    pd.DataFrame({"x": [1, 1e300], "label": ["a", "b"]}).to_parquet(tmp_path / "a.parquet")
    assert "row 2, column 'x'" in refusal(tmp_path / "a.parquet")


def test_a_number_can_mark_a_gap_however_it_is_spelled(tmp_path):
    dataset, notes = read(with_column(tmp_path, ["1", "-999", "-999.0", "2"]), "data.missing=-999")
    np.testing.assert_array_equal(dataset.features.values[0], [1, np.nan, np.nan, 2])
    assert "Missing values: x (2)" in notes


@pytest.mark.parametrize(
    ("cells", "delimiter", "as_point", "as_comma"),
    [(["12", "1,234"], ",", 1234, 1.234), (["12", "1,234"], "\t", 1234, 1.234), (["12", "1.234"], ";", 1.234, 1234)],
)
def test_an_ambiguous_separator_is_refused_until_the_decimal_mark_is_named(
    cells, delimiter, as_point, as_comma, tmp_path
):
    path = with_column(tmp_path, cells, delimiter, other=1)
    assert_mentions(refusal(path), "line 3, column 'x'", "data.decimal")
    assert read(path, "data.decimal=.")[0].features.values[0, 1] == np.float32(as_point)
    assert read(path, "data.decimal=,")[0].features.values[0, 1] == np.float32(as_comma)


@pytest.mark.parametrize(
    "cells", [["1,234.5", "2,000"], ["1.234,5", "2.000"], ["1 234,5", "2 000"], ["1'234.5", "2e3"]]
)
def test_thousands_are_read_where_the_column_settles_them(cells, tmp_path):
    assert read(with_column(tmp_path, cells, ";", other=1))[0].features.values[0].tolist() == [1234.5, 2000]


@pytest.mark.parametrize("typo", ["1,234", "0,5"])
def test_one_cell_with_the_other_decimal_mark_is_refused(typo, tmp_path):
    assert_mentions(refusal(with_column(tmp_path, ["0.5", typo, "0.25"])), "line 3", "data.decimal")


@pytest.mark.parametrize("form", ["{}%", "${}", "{} kg"])
def test_numbers_with_units_are_not_taken_for_categories(form, tmp_path):
    assert "line 2, column 'x'" in refusal(with_column(tmp_path, [form.format(n / 4) for n in range(50)]))


def test_mostly_numeric_categories_can_be_declared(tmp_path):
    path = with_column(tmp_path, ["2", "04", "5more", "2"])
    assert_mentions(refusal(path), "line 4", "data.categorical")
    assert read(path, "data.categorical=X")[0].features.columns[0].categories == ("2", "04", "5more")


def test_a_column_that_is_text_in_one_file_only_is_refused(tmp_path):
    paths = [with_column(tmp_path / "a", [1, 2]), with_column(tmp_path / "b", ["low", "high"])]
    assert "b/table.csv, line 2, column 'x'" in refusal(paths)


def test_a_row_of_unknown_units_is_refused_until_it_is_skipped(tmp_path):
    rows = random_rows()
    path = write(tmp_path / "table.csv", as_text([["knots", "fathoms", "", ""], *rows]))
    assert_mentions(refusal(path), "line 2, column 'speed'", "add 1 to data.skip_rows")
    assert_holds(read(path, "data.skip_rows=1")[0], rows)


@pytest.mark.parametrize("ending", [["", "Total"], ["Sum:", "Walk"], ["", ""], []])
def test_a_totals_row_is_refused_until_it_is_skipped(ending, tmp_path):
    rows = random_rows()
    sums = [sum(row[column] or 0 for row in rows) for column in (0, 1)]
    path = write(tmp_path / "table.csv", as_text([*rows, sums + ending]))
    assert_mentions(refusal(path), "line 42", "data.skip_rows")
    assert_holds(read(path, "data.skip_rows=-1")[0], rows)


def test_lines_are_counted_rightly_after_a_skipped_row(tmp_path):
    assert "line 5," in refusal(with_column(tmp_path, ["kg", 1, 2, "oops", 3]), "data.skip_rows=1")


@pytest.mark.parametrize("ragged", [[1.5, 2, "Walk"], [1, 5, 2, "left", "Walk"]])
@pytest.mark.parametrize("line_end", ["\n", ",\n"])
def test_a_ragged_row_is_refused_until_it_is_skipped(ragged, line_end, tmp_path):
    rows = random_rows()
    lines = as_text(rows, line_end=line_end).splitlines(keepends=True)
    lines.insert(6, ",".join(map(str, ragged)) + "\n")
    path = write(tmp_path / "table.csv", "".join(lines))
    assert_mentions(refusal(path), "line 7")
    assert_holds(read(path, "data.skip_rows=6")[0], rows)


def test_an_unclosed_quote_does_not_swallow_rows(tmp_path):
    path = write(tmp_path / "table.csv", 'x,label,note\n1,a,\n2,b,"oops\n3,a,\n4,b,\n')
    assert_mentions(refusal(path), "line 3", "quote")


def test_a_column_that_appears_twice_is_refused_unless_ignored(tmp_path):
    path = write(tmp_path / "table.csv", "Title\nx,y,x,label\n1,2,3,a\n4,5,6,b\n")
    assert_mentions(refusal(path), "line 2", "'x' appears twice", "data.ignore")
    assert names_of(read(path, "data.ignore=x")[0]) == ["y"]


def test_an_absent_column_is_named_with_the_nearest(tmp_path):
    path = write(tmp_path / "a.csv", as_text(random_rows(), delimiter=";"))
    assert_mentions(refusal(path, target=["lable"]), "no column 'lable'", "nearest is 'label'")
    assert_mentions(refusal(path, target=["[label, speed]"]), "repeat --target")
    assert_mentions(refusal(path, "data.ignore=sped"), "data.ignore", "nearest is 'speed'")
    other = write(tmp_path / "b.csv", as_text([row[1:] for row in random_rows()], HEADER[1:]))
    assert_mentions(refusal([other, path]), "b.csv has no column 'speed'", "data.ignore")


@pytest.mark.parametrize(("usual", "rare"), [("Walk", "walk"), ("1", "1.0"), (">50K", ">50K.")])
def test_two_spellings_of_a_label_are_refused_until_merged_or_declared_distinct(usual, rare, tmp_path):
    path = write(tmp_path / "table.csv", f"x,label\n1,{usual}\n2,7\n3,{rare}\n4,{usual}\n")
    assert_mentions(refusal(path), "line 4, column 'label'", "data.rename_labels", "data.exact_labels")
    assert set(read(path, f"data.rename_labels={{'{rare}': '{usual}'}}")[0].target.classes) == {"7", usual}
    assert len(read(path, "data.exact_labels=true")[0].target.classes) == 3


def test_unlabelled_rows_are_left_out_and_counted(tmp_path):
    path = write(tmp_path / "table.csv", "x,label\n1,None\n2,\n3,NA\n4,EU\n")
    dataset, notes = read(path)
    assert (dataset.features.values.tolist(), dataset.target.classes) == ([[1, 4]], ("EU", "None"))
    assert "Left out 2 unlabelled rows" in notes
    assert read(path, "data.not_missing=NA")[0].target.classes == ("EU", "NA", "None")


@pytest.mark.parametrize(
    ("cells", "name", "reason"),
    [
        ([f"2024-05-01 10:{n // 60 % 60:02}:{n % 60:02}" for n in range(3000)], "x", "dates or times"),
        ([f"{n % 28 + 1}.5.2024" for n in range(60)], "x", "dates or times"),
        ([f"row-{n:x}" for n in range(3000)], "x", "identifiers"),
        ([1.7e9 + n for n in range(3000)], "Timestamp", "a clock"),
        (range(60), "sample_id", "a clock"),
        ([7] * 60, "x", "constant"),
        (["same"] * 60, "x", "constant"),
        ([None] * 60, "x", "empty"),
    ],
)
def test_a_column_that_teaches_nothing_is_left_out_and_named(cells, name, reason, tmp_path):
    dataset, notes = read(with_column(tmp_path, cells, name=name))
    assert names_of(dataset) == ["y"]
    assert dataset.features.values[0, :3].tolist() == [0, 0.5, 1]
    assert_mentions(notes, f"Left out as {reason}", f": {name}.")


def test_features_are_taken_as_chosen_and_in_that_order(tmp_path):
    path = with_column(tmp_path, range(60), name="time")
    assert names_of(read(path, "data.features=[Y, time]")[0]) == ["y", "time"]
    assert "cannot be a feature" in refusal(path, "data.features=[y, label]")
    assert "No column is left" in refusal(path, "data.ignore=y")


def test_class_probabilities_are_checked_and_scaled(tmp_path):
    def table(last):
        return write(tmp_path / "table.csv", f"x,b+1,a\n1,0.33,0.66\n2,,\n3,1,\n4,{last}\n")

    dataset, notes = read(table("0,1"), target=["b+1", "a"])
    assert (dataset.target.kind, dataset.target.classes) == ("probabilities", ("b+1", "a"))
    np.testing.assert_allclose(dataset.targets, [[1 / 3, 2 / 3], [1, 0], [0, 1]], rtol=1e-6)
    assert "1 unlabelled" in notes
    assert_mentions(refusal(table("1.1,-0.1"), target=["b+1", "a"]), "line 5, column 'a'", "negative")
    assert_mentions(refusal(table("25,75"), target=["b+1", "a"]), "line 5", "sum to 100", "normalize_probabilities")
    dataset, _ = read(table("25,75"), "data.normalize_probabilities=true", target=["b+1", "a"])
    assert dataset.targets[-1].tolist() == [0.25, 0.75]


def test_measurements_are_never_silently_classes(tmp_path):
    path = with_column(tmp_path, [n % 50 / 4 for n in range(500)])
    assert "regression" in refusal(path, target=["x"])
    assert len(read(path, "data.categorical=x", target=["x"])[0].target.classes) == 50
    dataset, _ = read(path, "task=regression", target=["x", "y"])
    assert (dataset.target.kind, dataset.targets[3].tolist()) == ("values", [0.75, 1.5])
    assert "set task to regression" in read(with_column(tmp_path, [n % 50 for n in range(500)]), target=["x"])[1]


def test_a_numeric_target_keeps_the_digits_in_which_it_varies(tmp_path):
    path = with_column(tmp_path, [1e9 + n / 4 for n in range(50)])
    assert read(path, "task=regression", target=["x"])[0].targets[1] == 1e9 + 0.25
    path = with_column(tmp_path, [101_325 + n / 4 for n in range(50)])
    assert read(path, "task=regression", target=["x"])[0].targets[1] == 101_325.25


def test_the_first_note_says_what_was_read():
    notes = read("examples/watch-small")[1]
    assert notes.startswith("Read 4,677 rows from 10 files: 10 subjects, 7 classes, 14 features.")
    assert "Warning" not in notes


def test_a_subject_id_in_each_subjects_file_is_not_a_feature(tmp_path):
    paths = [with_column(tmp_path / str(n), [n] * 30, name="Participant ID") for n in range(3)]
    assert names_of(read(paths)[0]) == ["y"]
    paths = [with_column(tmp_path / str(n), [n] * 30, name="height") for n in range(3)]
    assert "height tells the subjects apart" in read(paths)[1]


def test_a_warning_about_windows_names_the_channel_which_can_be_ignored(tmp_path):
    rows = [[row // 40 % 2 + row % 3 / 10, row * row % 11, "ab"[row // 40 % 2]] for row in range(400)]
    path = write(tmp_path / "table.csv", as_text(rows, ["left_x", "y", "label"]))
    assert "Warning: left_x gives the label away" in read(path, "data.windows.size=8")[1]
    assert "gives the label away" not in read(path, "data.windows.size=8", "data.ignore=left_x")[1]


@pytest.mark.parametrize("cells", [[0, 1] * 40, ["walking", "running"] * 40, [n % 2 + n / 1000 for n in range(80)]])
def test_a_column_that_gives_the_label_away_is_pointed_out(cells, tmp_path):
    assert "Warning: x gives the label away" in read(with_column(tmp_path, cells))[1]


def test_two_spellings_of_a_category_are_pointed_out(tmp_path):
    assert "categories of 'x' differ only in case" in read(with_column(tmp_path, ["Left", "left", "right"]))[1]


def test_tables_past_a_limit_are_refused(tmp_path, monkeypatch):
    wide = write(tmp_path / "wide.csv", as_text([range(20_002)], [*range(20_001), "label"]))
    assert "limit is 20,000" in refusal(wide)
    path = with_column(tmp_path, [f"kind {n % 1200}" for n in range(4000)])
    assert_mentions(refusal(path), "line 1002, column 'x'", "1,000 categories", "data.ignore")
    assert "1,200 classes" in refusal(path, target=["x"])
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=50_000))
    assert "of memory" in refusal(path)


def test_a_table_without_rows_or_with_one_class_is_refused(tmp_path):
    assert "no rows" in refusal(write(tmp_path / "a.csv", "x,label\n"))
    assert "no rows" in refusal(write(tmp_path / "a.csv", "x,label"))
    assert "two classes" in refusal(write(tmp_path / "a.csv", "x,label\n1,a\n2,a\n"))
    assert "No row has a value" in refusal(write(tmp_path / "a.csv", "x,label\n1,\n2,\n"))
