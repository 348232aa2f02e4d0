import numpy as np

from tests.tables import as_text, names_of, read, refusal, write

WINDOWS = "data.windows={size: 3, stride: 2, statistics: [mean, max], recording: take}"


def stream(path, labels, takes=None, subjects=None):
    columns = range(len(labels)), takes or "1" * len(labels), subjects or "s" * len(labels), labels
    return write(path, as_text(list(zip(*columns, strict=True)), ["x", "take", "who", "label"]))


def test_no_window_spans_two_recordings_subjects_or_files(tmp_path):
    first = stream(tmp_path / "a.csv", "a" * 14, takes="11112222222233", subjects="ssssssssttttt" + "t")
    second = stream(tmp_path / "b.csv", "bbb", takes="333", subjects="ttt")
    dataset, notes = read([first, second], WINDOWS, "data.subject=who")
    assert names_of(dataset) == ["x_mean", "x_max"]
    assert dataset.window_starts.tolist() == [0, 4, 8, 14]
    assert dataset.features.values.tolist() == [[1, 5, 9, 1], [2, 6, 10, 2]]
    assert dataset.subjects.tolist() == [0, 0, 1, 1]
    assert "1 of 5 recordings" in notes


def test_a_window_with_two_labels_or_none_is_left_out(tmp_path):
    dataset, notes = read(stream(tmp_path / "a.csv", [*"aaacabbbb", "", "", "", ""]), WINDOWS)
    assert dataset.window_starts.tolist() == [0, 6]
    assert (dataset.target.classes, dataset.targets.tolist()) == (("a", "b"), [0, 1])
    assert "3 windows that span two labels" in notes
    assert "1 unlabelled windows" in notes


def test_a_numeric_target_is_averaged_and_text_is_taken_from_the_last_row(tmp_path):
    dataset, _ = read(stream(tmp_path / "a.csv", [0, 3, 6, 3, 3], subjects="lllrr"), WINDOWS, "task=regression")
    np.testing.assert_array_equal(dataset.targets, [[3], [4]])
    assert (dataset.features.columns[-1], dataset.features.values[-1].tolist()) == (("who", ("l", "r")), [0, 1])


def test_a_stream_too_short_for_a_window_is_refused(tmp_path):
    assert "longest recording has 2" in refusal(stream(tmp_path / "a.csv", "aabb", takes="1122"), WINDOWS)
