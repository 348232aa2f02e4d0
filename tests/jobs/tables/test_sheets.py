"""What a sheet knows beyond its cells."""

import os
from contextlib import redirect_stderr

import numpy as np
import pandas as pd
import pytest

from jobs.tables.progress import ReadingBar
from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request
from neat_core.data.file_format import FileFormat
from neat_core.data.stacked import joined_text
from neat_core.errors import InputError
from tests.tables import sheets_of, values_of, write


def sheet_of(path, expected=(), **options):
    return read_sheets([path], Request(FileFormat(), expected, **options))[0][0]


def test_fields_become_columns_and_must_agree_with_those_of_the_file(tmp_path):
    path = write(tmp_path / "a.csv", "x,Subject\n1,1\n2,\n3,1\n")
    sheet = sheet_of(path, ("label",), fields_of=lambda path: {"label": "walk", "subject": "01"})
    assert sheet.names == ["x", "Subject", "label"]
    assert sheet.text("label").to_pylist() == ["walk"] * 3
    assert sheet.text("subject").to_pylist() == ["01"] * 3
    with pytest.raises(InputError, match=r"line 2, column 'Subject'.* path is '2'"):
        sheet_of(path, fields_of=lambda path: {"subject": "2"})


@pytest.mark.parametrize("save", ["csv", "parquet"])
def test_exact_columns_keep_their_digits(save, tmp_path):
    frame = pd.DataFrame({"ms": 1_700_000_000_001 + 10**9 * np.arange(9), "x": np.arange(9) / 3})
    getattr(frame, f"to_{save}")(tmp_path / f"a.{save}", index=False)
    sheet = sheet_of(tmp_path / f"a.{save}", exact="ms".__eq__)
    assert sheet.numbers("ms").tolist() == frame.ms.tolist()
    assert sheet.numbers("x").dtype == np.float32


def test_a_sheet_of_taken_rows_names_the_lines_of_the_file(tmp_path):
    sheet = sheet_of(write(tmp_path / "a.csv", "x,y\n1,2\n\n3,4\n5,6\n"))
    taken = sheet.take(np.array([2, 0, 1])).take(np.array([2, 0])).with_columns({"z": np.array([7.0, 8.0])})
    assert [taken.numbers(name).tolist() for name in "xz"] == [[3, 5], [7, 8]]
    assert "line 4, column 'x'" in str(taken.fault(0, "x", "bad"))


def test_small_files_that_share_a_parse_keep_their_own_rows_rates_and_lines(tmp_path):
    bodies = ["1,a\n2,a\n", "3,b\r\n4,b", "5,c\n\n6,c\n", "7,d\n8,d\n\n", "9,e\noops,e\n"]
    paths = [write(tmp_path / f"{at}.csv", f"# Fs={at + 1}\nx,label\n{body}") for at, body in enumerate(bodies)]
    *sheets, last = sheets_of(paths, ("label",))[0]
    assert [sheet.numbers("x").tolist() for sheet in sheets] == [[1, 2], [3, 4], [5, 6], [7, 8]]
    assert [sheet.rate for sheet in sheets] == [1, 2, 3, 4]
    assert joined_text(sheets, "label")[0].tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert "2.csv, line 5," in str(sheets[2].fault(1, "x", "bad"))
    with pytest.raises(InputError, match=r"4\.csv, line 4, column 'x'"):
        last.numbers("x")


def test_files_of_alternating_layouts_keep_their_order_and_names(tmp_path):
    paths = [write(tmp_path / f"{at}.csv", f"{['x,y', 'y,x'][at % 2]}\n{at},9\n") for at in range(5)]
    assert [sheet.numbers("x")[0] for sheet in sheets_of(paths)[0]] == [0, 9, 2, 9, 4]


def test_a_lone_header_among_small_files_is_no_row(tmp_path):
    paths = [write(tmp_path / "a.csv", "x,y"), write(tmp_path / "b.csv", "x,y\n1,2\n")]
    assert list(map(len, sheets_of(paths)[0])) == [0, 1]


def test_a_file_of_several_blocks_loses_no_row_or_digit(tmp_path):
    flat, varied = "10000000.25,{}\n".format("a" * 999) * 17_000, "10000000.5,b\n10000000.75,b\n" * 9
    sheet = sheet_of(write(tmp_path / "a.csv", "x,note\n" + flat + varied))
    assert sheet.numbers("x").tolist() == [10000000.25] * 17_000 + [10000000.5, 10000000.75] * 9


def test_a_run_of_the_first_release_gets_the_bits_that_it_had(tmp_path):
    # Rounded twice, through a float64, this number becomes 1. The release did that only below a row of units.
    rows = "1.00000005960464477539062500001,8400000.25\n2,8400000.5\n"
    for units, first in ("", 1 + 2.0**-23), ("m,s\n", 1):
        request = Request(FileFormat(skip_rows=[1] if units else []).as_format_1(), ("x",), exact=lambda name: True)
        [sheet], _ = read_sheets([write(tmp_path / "a.csv", f"x,y\n{units}{rows}")], request)
        assert values_of(sheet).tolist() == [[first, 8400000], [2, 8400000]]


@pytest.mark.parametrize(("quiet_seconds", "is_shown"), [(0, True), (60, False)])
def test_only_long_reading_shows_a_bar(quiet_seconds, is_shown, tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = os.openpty()
    with os.fdopen(terminal, "w") as stderr, redirect_stderr(stderr):
        with ReadingBar([tmp_path] * 2, quiet_seconds) as bar:
            bar.next_file()
        print("done", file=stderr, flush=True)
        shown = b""
        while b"done" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert (b"50%" in shown) == is_shown
