"""However a table is saved, the same values come back."""

import csv
import gzip
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from tests.tables import HEADER, as_text, assert_holds, names_of, random_rows, read, refusal, write


def numbered(rows, first):
    return [[number, *row] for number, row in enumerate(rows, first)]


TEXT_FORMS = {
    "clean": as_text,
    "semicolons": lambda rows: as_text(rows, delimiter=";"),
    "tabs": lambda rows: as_text(rows, delimiter="\t"),
    "bars": lambda rows: as_text(rows, delimiter="|"),
    "decimal commas": lambda rows: as_text(rows, delimiter=";", mark=","),
    "quoted decimal commas": lambda rows: as_text(rows, mark=","),
    "byte-order mark": lambda rows: "\ufeff" + as_text(rows),
    "Windows line ends": lambda rows: as_text(rows, line_end="\r\n"),
    "old Mac line ends": lambda rows: as_text(rows, line_end="\r"),
    "doubled line ends": lambda rows: "Title\r\r\n" + as_text(rows, line_end="\r\r\n"),
    "no last line end": lambda rows: as_text(rows).rstrip(),
    "title rows": lambda rows: "Trial 4; exported 1 May\n\nTarget:,label\n,,,\n" + as_text(rows),
    "Excel's separator line": lambda rows: "sep=;\n" + as_text(rows, delimiter=";"),
    "NumPy's header": lambda rows: "# " + as_text(rows),
    "empty lines": lambda rows: as_text(rows, line_end="\n\n") + "  \n",
    "rows of empty cells": lambda rows: as_text([*rows[:5], [""] * 4, *rows[5:], [""] * 4]),
    "trailing empty columns": lambda rows: as_text(rows, line_end=",,\n"),
    "trailing delimiter in rows only": lambda rows: as_text([[*row, ""] for row in rows]),
    "trailing delimiter in some rows": lambda rows: as_text([row + [""] * (at % 3) for at, row in enumerate(rows)]),
    "trailing delimiter in the header": lambda rows: as_text(rows, [*HEADER, ""]),
    "spaces round cells": lambda rows: as_text(rows, pad=" "),
    "spaces round quotes": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "all quoted": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL),
    "upper-case names": lambda rows: as_text(rows, [name.upper() for name in HEADER]),
    "row numbers from pandas": lambda rows: as_text(numbered(rows, 0), ["", *HEADER]),
    "row numbers saved twice": lambda rows: as_text(numbered(numbered(rows, 0), 0), ["", "Unnamed: 0", *HEADER]),
    "row numbers from write.csv": lambda rows: as_text(numbered(rows, 1), ["", *HEADER], quoting=csv.QUOTE_ALL),
    "row numbers from write.table": lambda rows: as_text(numbered(rows, 1), delimiter="\t"),
    "decomposed accents": lambda rows: as_text(rows).replace("café", unicodedata.normalize("NFD", "café"), 2),
    "typographic minus": lambda rows: as_text(rows).replace("-", "−"),
    **{f"{gap} for a gap": lambda rows, gap=gap: as_text(rows, gap=gap) for gap in ("NA", "NaN", "?", "#N/A")},
}


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_a_text_form_gives_the_values_written(form, tmp_path):
    rows = random_rows()
    assert_holds(read(write(tmp_path / "table.csv", TEXT_FORMS[form](rows)))[0], rows)


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_survive_random_mixtures_of_forms(seed, tmp_path):
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    rows = written = random_rows(seed, one_of(12, 60, 400))
    header = [one_of(str.lower, str.upper, str.title)(name) for name in HEADER]
    if random.random() < 0.5:
        written, header = numbered(written, 0), ["", *header]
    if random.random() < 0.5:
        written, header = [[*row, ""] for row in written], [*header, ""]
    if random.random() < 0.5:
        written = [*written[:7], one_of([], [""] * len(header)), *written[7:]]
    line_end = one_of("\n", "\r\n", "\r")
    forms = one_of(*",;\t"), line_end, one_of("", "NA", "NaN", "?"), one_of(*".,"), one_of("", " ")
    text = one_of("", "\ufeff") + one_of("", "A title" + 2 * line_end) + as_text(written, header, *forms)
    name, content = one_of(("table.csv", text), ("table.tsv.gz", gzip.compress(text.encode())))
    assert_holds(read(write(tmp_path / name, content))[0], rows)


def save_workbook(path, **pages):
    workbook = openpyxl.Workbook(write_only=True)
    for title, rows in pages.items():
        page = workbook.create_sheet(title)
        for row in rows:
            page.append(row)
    workbook.save(path)
    return path


def save_stream(frame, path):
    table = pa.table(frame)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write(table)


BINARY_FORMS = {
    "table.parquet": lambda frame, path: frame.to_parquet(path),
    "indexed.parquet": lambda frame, path: frame.set_axis(list(frame.index * 3 % 41)).to_parquet(path),
    "categories.PARQUET": lambda frame, path: frame.astype({"side": "category", "label": "category"}).to_parquet(path),
    "table.arrow": lambda frame, path: frame.to_feather(path),
    "table.arrows": save_stream,
    "table.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", BINARY_FORMS)
def test_a_binary_form_gives_the_values_written(name, seed, tmp_path):
    rows = random_rows(seed)
    BINARY_FORMS[name](pd.DataFrame(rows, columns=HEADER), tmp_path / name)
    assert_holds(read(tmp_path / name)[0], rows)


def test_files_may_differ_in_format_column_order_and_case(tmp_path):
    rows = random_rows()
    write(tmp_path / "p1.csv", as_text(rows[:10]))
    write(tmp_path / "p2.tsv", as_text([row[::-1] for row in rows[10:20]], [n.upper() for n in HEADER[::-1]], "\t"))
    pd.DataFrame(rows[20:], columns=HEADER).to_parquet(tmp_path / "p3.parquet")
    dataset, _ = read(tmp_path)
    assert_holds(dataset, rows)
    assert dataset.subject_names == ("p1", "p2", "p3")
    assert np.bincount(dataset.subjects).tolist() == [10, 10, 20]


def test_patterns_folders_and_repeats_name_each_file_once(tmp_path):
    folder = tmp_path / "trial [1]"
    for name in ("a/p.csv", "b/p.csv", "a/.hidden.csv", "a/~$lock.xlsx", "a/notes.md"):
        write(folder / name, as_text(random_rows(len(name))))
    dataset, _ = read([folder / "*" / "p.csv", folder / "a", folder / "b" / ".." / "a" / "p.csv"])
    assert (len(dataset), dataset.subject_names) == (80, ("a/p.csv", "b/p.csv"))
    assert "No file matches" in refusal(folder / "q*.csv")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_read_only_when_named(encoding, tmp_path):
    rows = [row for row in random_rows() if row[2] != "左"]
    path = write(tmp_path / "table.csv", as_text(rows).encode(encoding))
    assert "data.encoding" in refusal(path)
    assert_holds(read(path, f"data.encoding={encoding}")[0], rows)


def test_a_bad_byte_far_down_is_found_by_line(tmp_path):
    path = write(tmp_path / "table.csv", as_text(random_rows(count=3000)).encode() + b"1,2,left,caf\xe9\n")
    assert "line 3002" in refusal(path)


def test_a_workbook_with_two_tables_needs_the_sheet_named(tmp_path):
    first, second = random_rows(1), random_rows(2)
    path = save_workbook(tmp_path / "one.xlsx", Notes=[["About", "this"]], Data=[["Title"], [], HEADER, *first])
    assert_holds(read(path)[0], first)
    path = save_workbook(tmp_path / "two.xlsx", Monday=[HEADER, *first], Tuesday=[HEADER, *second])
    assert "data.sheet" in refusal(path)
    assert_holds(read(path, "data.sheet=tuesday")[0], second)


def test_a_stray_cell_in_a_workbook_is_found_by_sheet_and_line(tmp_path):
    rows = [[None, *row] for row in [[], HEADER, *random_rows(), ["broken", 1, "left", "Walk"]]]
    assert "sheet 'Data', line 43, column 'speed'" in refusal(save_workbook(tmp_path / "a.xlsx", Data=rows))


def test_truth_values_are_the_same_numbers_in_text_and_parquet(tmp_path):
    frame = pd.DataFrame({"on": [True, None, False, True], "label": [1, 10, 2, 1]})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    for name in ("a.csv", "a.parquet"):
        dataset, _ = read(tmp_path / name)
        np.testing.assert_array_equal(dataset.features.values, [[1, np.nan, 0, 1]])
        assert dataset.target.classes == ("1", "2", "10")


def test_a_cell_of_free_text_may_span_lines(tmp_path):
    path = write(tmp_path / "a.csv", 'x,note,label\n1,"two\nlines",a\n2,,b\nbad,,a\n')
    assert "line 5, column 'x'" in refusal(path, "data.ignore=note")
    dataset, _ = read(path, "data.ignore=note", "data.missing=bad")
    assert (len(dataset), names_of(dataset)) == (3, ["x"])


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet", "a.arrow", "a.xlsx"])
@pytest.mark.parametrize("content", [b"", b"\x00\x01\xff" * 50])
def test_an_empty_or_foreign_file_is_refused_by_name(name, content, tmp_path):
    assert name in refusal(write(tmp_path / name, content))


def test_a_file_cut_short_is_refused(tmp_path):
    content = gzip.compress(as_text(random_rows(count=5000)).encode())
    assert "a.csv.gz" in refusal(write(tmp_path / "a.csv.gz", content[:-2000]))
    pyarrow.parquet.write_table(pa.table({"x": [1, 2], "label": [1, 2]}), tmp_path / "a.parquet")
    assert "a.parquet" in refusal(write(tmp_path / "a.parquet", (tmp_path / "a.parquet").read_bytes()[:-9]))


def test_a_label_merged_over_rows_belongs_to_each(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [[], [None, "x", "label"], [None, 1, "a"], [None, 2], [None, 3, "b"], [None, "#DIV/0!", "b"]]:
        workbook.active.append(row)
    workbook.active.merge_cells("C3:C4")
    workbook.save(tmp_path / "a.xlsx")
    dataset, notes = read(tmp_path / "a.xlsx")
    assert dataset.targets.tolist() == [0, 0, 1, 1]
    assert "Missing values: x (1)" in notes
