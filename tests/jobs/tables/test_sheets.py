"""What a sheet knows beyond its cells."""

import numpy as np
import pandas as pd
import pytest

from jobs.tables.sheets import read_sheets
from jobs.tables.source import Request
from neat_core.data.file_format import FileFormat
from neat_core.errors import InputError
from tests.tables import write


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
