"""A recording that stands twice is read once."""

import numpy as np
import pandas as pd
import pytest

from jobs.job import load_job
from jobs.tables import load_dataset
from tests.tables import read, refusal, write

WINDOWS = "data.windows.size=10"


def recording(seed, count=400):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(count, 3)).round(3), columns=["ax", "ay", "az"])
    return frame.assign(label=np.arange(count) // 100 % 2)


def save(folder, **frames):
    def timed(frame, start):
        return frame.assign(time=start + np.arange(len(frame)) / 50).to_csv(index=False)

    return [write(folder / f"{name}.csv", timed(frames[name], 7 * n)) for n, name in enumerate(frames)]


@pytest.mark.parametrize(
    "copy",
    [
        recording(1),
        recording(1)[33:301],
        recording(1).iloc[:, ::-1],
        pd.concat([recording(1), recording(2), recording(3)]),
    ],
    ids=["shifted clock", "trimmed", "columns reversed", "all in one"],
)
def test_a_copy_under_another_name_changes_nothing(tmp_path, copy):
    paths = save(tmp_path, p1=recording(1), p2=recording(2), p3=recording(3), p4=copy)
    (clean, _), (found, notes) = read(paths[:3], WINDOWS), read(paths, WINDOWS)
    np.testing.assert_array_equal(found.features.values, clean.features.values)
    assert found.subject_names == ("p1", "p2", "p3")
    assert "p4 repeats p" in notes


def test_subjects_who_share_much_of_a_recording_are_one(tmp_path):
    whole = recording(1, 600)
    dataset, notes = read(save(tmp_path, p1=whole[:400], p2=recording(2), p3=whole[200:]), WINDOWS)
    assert (dataset.subject_names, np.bincount(dataset.subjects).tolist()) == (("p1+p3", "p2"), [60, 40])
    assert "count as one: p1+p3" in notes


def test_a_recording_that_stands_twice_in_one_table_is_read_once(tmp_path):
    table = pd.concat([recording(1), recording(2), recording(1)[3:], recording(3)])
    assert "Left out 397 rows of copied recordings" in read(save(tmp_path, all=table), WINDOWS)[1]


def test_a_recording_pasted_three_times_is_read_once(tmp_path):
    assert len(read(save(tmp_path, all=pd.concat([recording(1)] * 3)), WINDOWS)[0]) == 40


def test_a_class_that_stands_only_on_a_copy_is_named(tmp_path):
    paths = save(tmp_path, p1=recording(1), p2=recording(2), p3=recording(1).assign(label="fall"))
    assert "all rows labelled fall repeat" in read(paths, WINDOWS)[1]


def test_a_subject_made_of_two_others_is_left_out_even_if_they_come_first(tmp_path):
    save(tmp_path, A_1=recording(1), A_2=recording(3), **{f"{'BC'[n // 2]}_{n}": recording(n + 1) for n in range(4)})
    pattern = tmp_path / "{subject}_*.csv"
    dataset, notes = read(pattern, WINDOWS)
    assert (dataset.subject_names, len(dataset)) == (("B", "C"), 160)
    assert "A mostly repeats B, C" in notes
    assert "'A', who mostly repeats B, C" in refusal(pattern, WINDOWS, "data.test_subjects=[A]")


def test_a_file_in_two_formats_is_one_subject_except_in_a_run_of_format_1(tmp_path):
    for path in save(tmp_path, p1=recording(1), p2=recording(2)):
        pd.read_csv(path).to_parquet(path.with_suffix(".parquet"))
    assert read(tmp_path)[0].subject_names == ("p1", "p2")
    stored, _ = load_dataset(load_job([str(tmp_path)], ["label"], []).as_format_1())
    assert stored.subject_names == ("p1.csv", "p1.parquet", "p2.csv", "p2.parquet")


@pytest.mark.parametrize("shared", [np.zeros(300), np.tile([0, 4095], 150), np.sin(np.arange(300) * np.pi / 10)])
def test_flat_saturated_and_periodic_stretches_are_no_copies(tmp_path, shared):
    frames = {f"p{seed}": recording(seed) for seed in range(3)}
    for frame in frames.values():
        frame.iloc[50:350, :3] = np.tile(shared.round(3), (3, 1)).T
    assert len(read(save(tmp_path, **frames), WINDOWS)[0]) == 120


def test_subjects_who_rate_the_same_items_are_no_copies(tmp_path):
    ratings = np.random.default_rng(0).integers(2, size=(3, 400))
    paths = save(tmp_path, **{f"p{n}": recording(0).assign(label=own) for n, own in enumerate(ratings)})
    assert len(read(paths)[0]) == 1200


@pytest.mark.parametrize(("count", "still"), [(1500, 1001), (101_000, 0)])
def test_specimens_on_one_shaker_are_no_copies(tmp_path, count, still):
    for seed in 1, 2:
        own = recording(seed, count).ax.where(np.arange(count) >= still, seed)
        recording(0, count).assign(top=own).to_parquet(tmp_path / f"s{seed}.parquet")
    dataset, _ = read(tmp_path, "data.windows.size=100")
    assert (dataset.subject_names, len(dataset)) == (("s1", "s2"), count // 50)


def test_a_copy_is_found_though_its_packet_counter_differs(tmp_path):
    frames = {f"p{n}": recording(n % 2, 30_000).assign(packet=(np.arange(30_000) + 9 * n) % 256) for n in range(3)}
    assert read(save(tmp_path, **frames), WINDOWS)[0].subject_names == ("p0", "p1")


def test_a_simulated_signal_that_returns_to_a_tone_is_read_whole(tmp_path):
    tick = np.arange(2000)
    label = tick // 500 % 2
    waves = {name: np.sin(tick * (1 + label) * np.pi / 25 + phase).round(4) for phase, name in enumerate("abc")}
    assert len(read(save(tmp_path, all=pd.DataFrame(waves).assign(label=label)), WINDOWS)[0]) == 200


def test_a_copy_within_one_table_is_named_by_its_subjects(tmp_path):
    table = pd.concat(recording(n % 2).assign(subject=f"p{n}") for n in range(3))
    assert "p2 repeats p0" in read(save(tmp_path, all=table), WINDOWS)[1]
