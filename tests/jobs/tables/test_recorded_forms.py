"""Files as loggers and scientists write them: no header, spaces, header blocks, MATLAB and NumPy."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io

from neat_core.data.file_format import FileFormat
from tests.jobs.tables.test_forms import save_workbook
from tests.tables import as_text, assert_holds, random_rows, read, sheet_of, sheet_refusal, values_of, write

SIGNAL = np.random.default_rng(0).normal(size=(30, 3)).round(3)


def lines(template, mark="."):
    return "".join(template.format(*row) for row in SIGNAL).replace(".", mark)


def assert_signal(sheet, names="xyz"):
    assert sheet.names == list(names)
    np.testing.assert_array_equal(values_of(sheet), SIGNAL.astype(np.float32))


ROWS = {
    "commas": lines("{},{},{}\n"),
    "commas and spaces": lines("{}, {}, {}\n"),
    "single spaces": lines("{} {} {}\n"),
    "aligned": lines("{:9.3f}{:9.3f}{:16.7e}  \r\n"),
    "spaces and tabs": lines("{} \t{}  {}\n"),
    "trailing tabs": lines("{}\t{}\t{}\t\n"),
    "semicolons and decimal commas": lines("{};{};{}\n", ","),
    "spaces and decimal commas": lines("{} {} {}\n", ","),
    "below remarks": "# Trial 4\n# Sample rate: 50 Hz\n" + lines("{} {} {}\n"),
}


@pytest.mark.parametrize("form", ROWS)
def test_a_file_without_a_header_needs_names_and_loses_no_row(form, tmp_path):
    path = write(tmp_path / "a.txt", ROWS[form])
    assert "data.columns=c1..c3" in sheet_refusal(path)
    assert_signal(sheet_of(path, columns=["c1..c3"]), ["c1", "c2", "c3"])
    assert_signal(sheet_of(path, ("z",), columns=["x", "y", "z"]))
    assert "have 3 columns, and data.columns names 2" in sheet_refusal(path, columns=["x", "y"])


@pytest.mark.parametrize("stray", ["ERR,1,2", "ERR,ERR,ERR"])
def test_a_stray_cell_in_the_first_rows_is_not_taken_for_a_title_or_header(stray, tmp_path):
    for top, rows in ("x,y,z\n", 31), ("x,y,z\n1,2,3\n", 32), ("1,2,3\n", 32):
        sheet = sheet_of(write(tmp_path / "a.csv", f"{top}{stray}\n{ROWS['commas']}"), columns=list("xyz"))
        assert len(sheet) == rows
    assert len(sheet_of(write(tmp_path / "a.csv", f"ERR,1,2\n{ROWS['commas']}"), columns=list("xyz"))) == 31


def test_a_label_may_be_among_the_named_columns(tmp_path):
    rows = random_rows()
    path = write(tmp_path / "a.csv", as_text(rows).partition("\n")[2])
    assert_holds(read(path, "data.columns=[speed, größe, side, label]")[0], rows)
    with pytest.raises(ValueError, match="at most 20,000"):
        FileFormat(columns=["c1..c999999999"])


def test_a_header_in_another_order_wins_over_the_setting(tmp_path):
    assert_signal(sheet_of(write(tmp_path / "a.csv", "z,y,x\n" + ROWS["commas"]), columns=list("xyz")), "zyx")
    assert_signal(sheet_of(write(tmp_path / "a.csv", "a,b,z\n" + ROWS["commas"]), columns=list("xyz")))
    assert sheet_of(tmp_path / "a.csv", columns=list("xyz")).replaced_header == ("a", "b", "z")


XSENS = "// Start Time: 0\n// Sample rate: 50.0Hz\n// Firmware Version: 2.5.1\nx\ty\tz\n"
LABVIEW = (
    "LabVIEW Measurement\t\nSeparator\tTab\nTime\t09:51:39,19\n***End_of_Header***\t\n\t\nChannels\t3\t\t\t\n"
    "Samples\t30\t30\t30\t\nY_Unit_Label\tN\tm/s^2\tV\t\nX_Dimension\tTime\tTime\tTime\t\n"
    "Delta_X\t2,0E-2\t2,0E-2\t2,0E-2\t\n***End_of_Header***\t\t\t\t\nX_Value\tx\ty\tz\tComment\n"
)
UNITS = {"x": "N", "y": "m/s^2", "z": "V"}
LOGGERS = {
    "Xsens": (XSENS + lines(" {}\t{}\t{}\t\n"), 50, {}),
    "Shimmer": ('"sep=\t"\r\nx\ty\tz\t\r\nN\tm/s^2\tV\t\r\n' + lines("{}\t{}\t{}\t\r\n"), None, UNITS),
    "LabVIEW": (LABVIEW + lines("\t{}\t{}\t{}\n", ",").replace("\n", "\tstart\n", 1), 50, UNITS),
    "keys": ("Device,A,B\nSample Rate (kHz),2,\nGain,1,2\nx,y,z\n[N],[m/s^2],[V]\n" + ROWS["commas"], 2000, UNITS),
    "an interval": ("Sampling interval: 4 ms\nHeart rate: 72\n\nx;y;z\n" + lines("{};{};{}\n"), 250, {}),
    "two rates": ("Sample rate 10 Hz\nSample rate 20 Hz\nx,y,z\n" + ROWS["commas"], None, {}),
    "another separator": ("sep=:\nx:y:z\n" + lines("{}:{}:{}\n"), None, {}),
    "NumPy": ("# x y z\n" + ROWS["aligned"], None, {}),
}


@pytest.mark.parametrize("expected", [(), ("z",)])
@pytest.mark.parametrize("logger", LOGGERS)
def test_a_loggers_file_gives_its_columns_rate_and_units(logger, expected, tmp_path):
    text, rate, units = LOGGERS[logger]
    sheet = sheet_of(write(tmp_path / "a.txt.gz", gzip.compress(text.encode())), expected)
    assert_signal(sheet)
    assert (sheet.rate, {name: sheet.units[name] for name in sheet.names if name in sheet.units}) == (rate, units)


@pytest.mark.parametrize("skipped", [[], [1], [1, 3]])
def test_a_row_of_units_is_still_the_first_for_skip_rows(skipped, tmp_path):
    rows = [list("xyz"), ["g", "deg/s", "°C"], *SIGNAL.tolist()]
    for path in write(tmp_path / "a.csv", as_text(rows[1:], rows[0])), save_workbook(tmp_path / "a.xlsx", Data=rows):
        sheet = sheet_of(path, skip_rows=skipped)
        kept = np.delete(SIGNAL, 1, axis=0) if 3 in skipped else SIGNAL
        np.testing.assert_array_equal(values_of(sheet), kept.astype(np.float32))
        assert "line 3," in str(sheet.fault(0, "x", "bad"))


def test_single_spaces_may_leave_a_cell_empty(tmp_path):
    sheet = sheet_of(write(tmp_path / "a.txt", "x y z\n1 2 3\n4  6\n7 8 9\n"), delimiter=" ")
    np.testing.assert_array_equal(sheet.numbers("y"), [2, np.nan, 8])


ARRAYS = {
    "vectors.mat": lambda path: scipy.io.savemat(path, {"fs": 50, **dict(zip("xyz", SIGNAL.T, strict=True))}),
    "numbered.mat": lambda path: scipy.io.savemat(
        path, {"X097RPM": 1797, "Fs": 50.0} | {f"X097_{name}": SIGNAL[:, [at]] for at, name in enumerate("xyz")}
    ),
    "vectors.npz": lambda path: np.savez(path, sample_rate=50, **dict(zip("xyz", SIGNAL.T, strict=True))),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_variables_become_columns(name, tmp_path):
    ARRAYS[name](tmp_path / name)
    sheet = sheet_of(tmp_path / name)
    assert_signal(sheet)
    assert sheet.rate == 50


@pytest.mark.parametrize("array", [SIGNAL, SIGNAL.T, SIGNAL.astype(">f8")])
def test_a_matrix_is_read_along_its_longer_side(array, tmp_path):
    np.save(tmp_path / "a.npy", array)
    assert "data.columns=c1..c3" in sheet_refusal(tmp_path / "a.npy")
    assert_signal(sheet_of(tmp_path / "a.npy", columns=list("xyz")))
    scipy.io.savemat(tmp_path / "a.mat", {"trial": {"acc": array, "unit": "g", "gains": [1, 2]}})
    assert_signal(sheet_of(tmp_path / "a.mat"), [f"trial.acc_{at}" for at in (1, 2, 3)])


def test_a_target_shows_which_side_of_a_matrix_is_its_rows(tmp_path):
    np.savez(tmp_path / "a.npz", X=SIGNAL.T, label=["a", "b", "a"])
    dataset, _ = read(tmp_path / "a.npz")
    assert (dataset.features.values.shape, dataset.target.classes) == ((30, 3), ("a", "b"))


def test_variables_that_are_numbered_by_file_are_matched_by_pattern(tmp_path):
    paths = [tmp_path / f"{number}.mat" for number in (1, 2)]
    for path in paths:
        scipy.io.savemat(path, {f"run{path.stem}_x": SIGNAL[:, 0], f"run{path.stem}_y": SIGNAL[:, 1]})
    assert '{run_x: "run*_x", run_y: "run*_y"}' in sheet_refusal(paths)
    assert sheet_of(paths[1], variables={"b": "*_y"}).numbers("b")[0] == np.float32(SIGNAL[0, 1])
    assert "matches run1_x, run1_y" in sheet_refusal(paths[0], variables={"b": "run*"})


def test_arrays_that_are_no_table_are_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, {}]))
    np.savez(tmp_path / "objects.npz", x=np.array([{}, {}]))
    np.save(tmp_path / "cube.npy", np.zeros((4, 5, 6)))
    write(tmp_path / "new.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400))
    causes = {"objects.npy": "Python objects", "objects.npz": "Python objects", "cube.npy": "4 by 5", "new.mat": "-v7"}
    for name, cause in causes.items():
        assert cause in sheet_refusal(tmp_path / name)


def test_matlab_files_are_read_by_commands_that_start_quickly(tmp_path):
    ARRAYS["vectors.mat"](tmp_path / "a.mat")
    program = (
        "from jobs.commands.quick_start import start_quickly; start_quickly()\n"
        "from pathlib import Path; from jobs.tables.sheets import read_sheets, Request\n"
        "from neat_core.data.file_format import FileFormat\n"
        f"assert read_sheets([Path({str(tmp_path / 'a.mat')!r})], Request(FileFormat(), ()))[0][0].rate == 50"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.npz": lambda frame, path: np.savez(path, **frame),
    "a.mat": lambda frame, path: scipy.io.savemat(path, {name: frame[name].to_numpy() for name in frame}),
}


@pytest.mark.parametrize("name", SAVERS)
def test_only_columns_that_rounding_would_harm_keep_64_bits(name, tmp_path):
    frame = pd.DataFrame({"x": SIGNAL[:, 0], "strain": 8_400_000 + SIGNAL[:, 1] / 4, "level": 10_000_000.4})
    SAVERS[name](frame, tmp_path / name)
    sheet = sheet_of(tmp_path / name, missing=["10000000"])
    assert sheet.numbers("x").dtype == np.float32
    assert sheet.numbers("strain").tolist() == frame.strain.tolist()
    assert sheet.numbers("level").tolist() == frame.level.tolist()
