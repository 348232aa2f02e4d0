"""Lines that a logger damaged are counted in one message, and dropped by one setting."""

import numpy as np
import pytest

from tests.tables import sheet_of, sheet_refusal, sheets_of, write

HEADER = "n,x,label\n"
LINES = [f"{n},{n % 7 / 4:.3f},walk\n" for n in range(40)]

# What stands in place of the samples 20 and 21, and which of them are lost.
DAMAGE = {
    "spliced": (LINES[20][:-3] + LINES[21], [20, 21]),
    "cut short": ("20,1.5\n" + LINES[21], [20]),
    "numbers run together": ("20,1.50.000,walk\n", [20, 21]),
    "NULs": ("20,1." + "\0" * 200_000 + "00,walk\n" + LINES[21], [20]),
    "NULs in a label": ("20,1.500,wa\0\0\n" + LINES[21], [20]),
    "noise": ("2\udcff\udcfe,1.500,walk\n" + LINES[21], [20]),
    "a message": ("sensor timeout, retrying\n" + LINES[21], [20]),
    "a message as wide as a row": ("sensor timeout, retrying, now\n" + LINES[21], [20]),
    "a restart": (HEADER + LINES[20] + LINES[21], []),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_dropped_line_keeps_the_place_of_its_samples(kind, tmp_path):
    damage, lost = DAMAGE[kind]
    text = "".join([HEADER, *LINES[:20], damage, *LINES[22:]])
    path = write(tmp_path / "a.csv", text.encode(errors="surrogateescape"))
    assert "a.csv, line 22:" in sheet_refusal(path)
    sheet = sheet_of(path, drop_bad_lines=True)
    assert sheet.numbers("n").tolist() == sheet.sample_numbers().tolist() == [n for n in range(40) if n not in lost]
    assert f"line {len(text.splitlines())}," in str(sheet.fault(len(sheet) - 1, "x", "bad"))


def test_one_message_counts_the_bad_lines_of_all_files(tmp_path):
    bad = "".join([HEADER, *LINES[:9], "1,2\n" * 4, *LINES[9:]])
    paths = [write(tmp_path / f"{at}.csv", text) for at, text in enumerate([bad, HEADER + "".join(LINES), bad])]
    message = sheet_refusal(paths)
    assert message.startswith("Found 8 bad lines in 2 files")
    assert all(part in message for part in ("2.csv, line 11: 2 cells", "3 more", "data.drop_bad_lines=true"))
    sheets, notes = sheets_of(paths, drop_bad_lines=True)
    assert list(map(len, sheets)) == [40] * 3
    assert notes[0].startswith("Dropped 8 bad lines")


@pytest.mark.parametrize(("order", "cut"), [(1, 2), (1, 1), (-1, 0)])
def test_a_last_line_that_is_cut_short_is_bad_and_a_whole_one_is_not(order, cut, tmp_path):
    rows = [["label", "x"], *(["walk", f"{n / 8:.3f}"] for n in range(1, 30))]
    text = "\n".join(",".join(row[::order]) for row in rows)
    paths = [write(tmp_path / "a.csv", text), write(tmp_path / "b.csv", text[: -cut - 1])]
    assert sheet_refusal(paths).startswith("Found 1 bad line in 1 file")
    assert list(map(len, sheets_of(paths, drop_bad_lines=True)[0])) == [29, 28]


def test_a_last_number_that_is_merely_short_is_kept(tmp_path):
    cells = [*np.random.default_rng(0).random(50).round(5), 0.5]
    assert len(sheet_of(write(tmp_path / "a.csv", "\n".join(map(str, ["x", *cells]))))) == 51


def test_a_header_that_fits_few_rows_is_not_mended_by_dropping_them(tmp_path):
    path = write(tmp_path / "a.csv", "n,x,y,label\n1,2,3,walk\n" + "".join(LINES))
    assert "most rows" in sheet_refusal(path, ("label",), drop_bad_lines=True)


def test_a_row_of_only_commas_is_named_and_one_of_gaps_is_kept(tmp_path):
    [sheet], notes = sheets_of(write(tmp_path / "a.csv", "x,y\n1,2\n,\nNA,NA\n\n3,4\n,\n"))
    assert len(sheet) == 3
    assert notes == [f"Passed over 1 row of empty cells: {tmp_path / 'a.csv'} line 3."]
