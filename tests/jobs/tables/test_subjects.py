"""One person is one subject, wherever they are named and however that is spelled."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from neat_core.data.splitting import split
from neat_core.settings.schema import DataSettings
from tests.tables import names_of, read, refusal, write

PEOPLE = "ann", "bo", "cy", "di"


def rows_of(person, seed=0, count=12, **columns):
    """The column `mark` tells the test whose a row is."""
    random = np.random.default_rng([person, seed])
    marks = person + random.random(count) / 2
    return pd.DataFrame({"mark": marks, "y": random.normal(size=count), "label": np.arange(count) % 2} | columns)


def save(path, frame):
    return write(path, frame.to_parquet() if path.suffix == ".parquet" else frame.to_csv(index=False))


def layout(folder, name, takes=3, **columns):
    def named(person, take):
        return name.format(p=person + 1, name=PEOPLE[person], t=take + 1, n=takes * person + take + 1, x="abc"[take])

    def cells(person):
        return {column: value(person) for column, value in columns.items()}

    return [save(folder / named(p, t), rows_of(p, t, **cells(p))) for p in range(4) for t in range(takes)]


def assert_knows_the_people(dataset):
    people = dataset.features.values[names_of(dataset).index("mark")].astype(int)
    assert len(set(zip(people, dataset.subjects, strict=True))) == len(set(people)) == len(dataset.subject_names)


def pasted(message):
    """The first setting that a message offers, as a shell reads it."""
    return shlex.split(re.search(r"--set ('[^']*'|\S+[^\s.])", message)[1])[0]


@pytest.mark.parametrize(
    "name",
    [
        "subject{p:02}_trial{t}.csv",
        "subject_{p}_trial_{t}.csv",
        "sub-{p:02}/ses-{t}/data.csv",
        "day{t}/p{p}.csv",
        "s{p:02}t{t}.csv",
        "p{p}{x}.csv",
        "{name}{t}.csv",
        "{name}_{n:03}.csv",
        "{name}/run{n}.csv",
        "{name} 2024-03-{n:02}.csv",
        "2024-03-{n:02}T10.15.00_{name}.csv",
        "acc_exp{n:02}_user{p:02}.csv",
        "clinic{p}-V11{p}-visit{t}.csv",
        "{p}-{t}.csv",
        "{name}_data_{n}.csv",
    ],
)
def test_paths_that_repeat_a_person_are_refused_with_a_pattern_that_works(tmp_path, name):
    paths = layout(tmp_path / "a [b]", name)
    assert_knows_the_people(read(paths, pasted(refusal(paths)))[0])
    assert len(read(paths, "data.subjects=files")[0].subject_names) == 12
    assert read(paths, "data.subjects=none")[0].subjects is None


@pytest.mark.parametrize(
    "second", ["p01_retest.csv", "P1.csv", "p01 (2).csv", "p01b.csv", "p01.parquet", "again/p01.csv"]
)
def test_one_second_file_of_a_person_is_noticed(tmp_path, second):
    paths = [*layout(tmp_path, "p{p:02}.csv", takes=1), save(tmp_path / second, rows_of(0, seed=1))]
    assert_knows_the_people(read(paths, pasted(refusal(paths)))[0])


@pytest.mark.parametrize("name", ["trial{n}.csv", "2024-03-{n:02}.csv", "part-{n:04}.csv"])
def test_files_named_only_by_occasion_are_not_taken_for_people(tmp_path, name):
    assert "Nothing says whose" in refusal(layout(tmp_path, name))


@pytest.mark.parametrize(
    "names",
    [
        "clinic2-V117 clinic2-V118 clinic3-V204 clinic3-V009",
        "london/ann london/bo paris/cy paris/di",
        "p01_2024-03-01 p02_2024-03-01 p03_2024-03-02 p04_2024-03-02",
        "control_017 control_018 patient_019 patient_020",
        "HC01 HC02 PD03 PD04",
        "20240001 20240002 20240003 20240004",
        "K7Q2ZP 9XB1AA K7B33C 9X0Q2Z",
        "p1_walk p2_walk p3_run p4_run",
    ],
)
def test_one_file_a_person_needs_no_setting(tmp_path, names):
    paths = [save(tmp_path / f"{name}.csv", rows_of(person)) for person, name in enumerate(names.split())]
    assert_knows_the_people(read(paths)[0])


def test_a_label_in_the_name_is_not_taken_for_the_person(tmp_path):
    labels = "walk", "run", "sit", "lie", "jump"
    paths = [
        save(tmp_path / f"{label}_{name}.csv", rows_of(person, seed, label=label))
        for seed, label in enumerate(labels)
        for person, name in enumerate(PEOPLE)
    ]
    for sources in paths, tmp_path / "{label}_*.csv":
        assert_knows_the_people(read(sources, pasted(refusal(sources)))[0])


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("setting", ["seed=0", "data.features=[mark]", "data.ignore={}"])
@pytest.mark.parametrize(
    ("column", "first"), [("ID", 0), ("Subject", 1), ("patient_id", 4_100_000_001), ("pid", 2**60)]
)
def test_a_subject_column_is_used_whatever_the_other_settings(tmp_path, suffix, setting, column, first):
    paths = layout(tmp_path, "{n}" + suffix, **{column: lambda person: first + person})
    dataset, _ = read(paths, setting.format(column))
    assert_knows_the_people(dataset)
    assert dataset.subject_names[0] == str(first)
    assert column not in names_of(dataset)


def test_long_ids_do_not_merge_the_people_of_separate_files(tmp_path):
    dataset, _ = read(layout(tmp_path, "s{p}.csv", takes=1, patient_id=lambda person: 20_240_001 + person))
    assert (dataset.subject_names, names_of(dataset)) == (("s1", "s2", "s3", "s4"), ["mark", "y"])


@pytest.mark.parametrize("column", ["worker", "animal", "specimen", "structure", "id", "who"])
def test_a_column_that_may_name_subjects_is_refused_with_a_setting_that_works(tmp_path, column):
    path = save(tmp_path / "all.csv", pd.concat(rows_of(person, **{column: f"p{person}"}) for person in range(4)))
    assert_knows_the_people(read(path, pasted(refusal(path)))[0])
    assert column in names_of(read(path, "data.subjects=none")[0])


def test_any_id_that_settles_the_label_is_in_doubt(tmp_path):
    path = save(tmp_path / "all.csv", pd.concat(rows_of(n, tag_id=n, label=n % 2) for n in range(4)))
    assert_knows_the_people(read(path, pasted(refusal(path)))[0])
    assert read(save(path, pd.concat(rows_of(n, tag_id=n) for n in range(4))))[0].subjects is None


def test_an_id_of_each_row_names_no_subject(tmp_path):
    ids = np.random.default_rng(0).permutation(60)
    dataset, _ = read(save(tmp_path / "all.csv", rows_of(0, count=60, patient_id=ids)))
    assert (dataset.subjects, names_of(dataset)) == (None, ["mark", "y"])


def test_all_spellings_of_an_id_are_one_subject(tmp_path):
    forms = "{}", "00{}", "{}.0", "P{}", "p0{}", "p {}", "Subject-{}"
    text = pd.concat(rows_of(p, seed, subject=form.format(p + 1)) for p in range(4) for seed, form in enumerate(forms))
    numbers = pd.concat(rows_of(person, 9, subject=person + 1.0) for person in range(4))
    assert_knows_the_people(read([save(tmp_path / "a.csv", text), save(tmp_path / "b.parquet", numbers)])[0])


def test_a_row_without_its_subject_is_named(tmp_path):
    path = save(tmp_path / "all.csv", rows_of(0, count=2, who=["p1", None]))
    assert "line 3, column 'who'" in refusal(path, "data.subject=who")


def test_a_recording_column_ends_windows_and_is_no_feature(tmp_path):
    frame = rows_of(0, count=10, trial=[1] * 5 + [2] * 5, label=[0] * 7 + [1] * 3)
    dataset, _ = read(save(tmp_path / "a.csv", frame), "data.windows={size: 2, statistics: [mean]}")
    assert (dataset.window_starts.tolist(), names_of(dataset)) == ([0, 2, 5, 7], ["mark_mean", "y_mean"])


@pytest.mark.parametrize(
    ("name", "order"), [("timestamp", "falling"), ("timestamp", "shuffled"), ("frameNo", "shuffled"), ("n", "falling")]
)
def test_a_clock_is_no_feature_in_any_order(tmp_path, name, order):
    frame = rows_of(0, count=200, **{name: 10 * np.arange(200)})
    path = save(tmp_path / "a.csv", frame[::-1] if order == "falling" else frame.sample(frac=1, random_state=0))
    assert names_of(read(path)[0]) == ["mark", "y"]
    assert names_of(read(path, f"data.features=[{name}]")[0]) == [name]


def test_shuffled_rows_of_a_recording_are_held_out_in_stretches_of_their_clock(tmp_path):
    drift = np.convolve(np.random.default_rng(0).normal(size=1019), np.ones(20), "valid")
    frame = pd.DataFrame({"time": np.arange(1000) / 50, "x": drift, "label": np.arange(1000) // 250 % 2})
    frame = frame.sample(frac=1, random_state=0)
    parts = split(read(save(tmp_path / "a.csv", frame))[0], DataSettings(folds=1, test_share=0.1), 0)
    recorded = frame.index.to_numpy()
    assert np.abs(recorded[parts.train, None] - recorded[parts.test]).min() > 5


def test_measured_times_and_sorted_columns_stay_features(tmp_path):
    times = np.random.default_rng(0).normal(300, 30, 2000).round()
    frame = rows_of(0, count=2000, reaction_time=times).sort_values("y")
    assert names_of(read(save(tmp_path / "a.csv", frame))[0]) == ["mark", "y", "reaction_time"]
