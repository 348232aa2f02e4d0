import shutil

import numpy as np
import pandas as pd
import pytest

from jobs.job import load_job
from jobs.tables import load_dataset
from jobs.tables.applying import load_labelled
from neat_core.data.reading import Reading
from neat_core.errors import InputError
from tests.recordings import assert_same, labelled, model_of, people, predicted, recording, save
from tests.tables import names_of, read, refusal, write

CLOCK = "Time (s)"
MEANS = "data.windows={size: 1s, statistics: mean}"
STRETCHES = [(1, 1, 5, 21, 180), (1, 1, 2, 181, 390), (3, 2, 2, 1, 200), (3, 2, 5, 261, 400), (9, 7, 5, 1, 50)]
JOB = """data:
  files: "{sensor}_exp{recording}_user{subject}.txt"
  columns: [x, y]
  rate: 50
  join: sensor
  annotations: {file: labels.txt, columns: [recording, subject, label, first_row, last_row], names: names.txt}
  windows: {size: 0.8s, stride: 0.4s, statistics: mean}
"""


def from_job(path, *overrides, start=None):
    return load_dataset(load_job([str(path)], None, list(overrides)), start)[0]


@pytest.fixture
def study(tmp_path):
    """No header and no clock, a file for each sensor, and the labels in a file of stretches that spells 01 as 1."""
    random = np.random.default_rng(0)
    write(tmp_path / "study/labels.txt", "".join(" ".join(map(str, row)) + "\n" for row in STRETCHES))
    write(tmp_path / "study/names.txt", "2 sit down    \n5 WALK\n7 absent\n")
    for name in ("acc_exp01_user01", "gyro_exp01_user01", "acc_exp03_user02", "gyro_exp03_user02"):
        np.savetxt(tmp_path / f"study/{name}.txt", random.normal(size=(400, 2)), "%.4f")
    return write(tmp_path / "study/job.yaml", JOB).parent


def test_joined_files_with_annotations_give_the_windows_of_a_plain_script(study):
    means, labels = [], []
    for take, user in (1, 1), (3, 2):
        signal = np.hstack([np.loadtxt(study / f"{each}_exp0{take}_user0{user}.txt") for each in ("acc", "gyro")])
        for start in range(0, 361, 20):
            for own, _, code, first, last in STRETCHES:
                if own == take and first <= start + 1 and start + 40 <= last:
                    means.append(signal[start : start + 40].mean(axis=0))
                    labels.append({2: "sit down", 5: "WALK"}[code])
    dataset = from_job(study / "job.yaml")
    assert names_of(dataset) == ["acc_x_mean", "acc_y_mean", "gyro_x_mean", "gyro_y_mean"]
    np.testing.assert_allclose(dataset.features.values.T, means, atol=1e-6)
    assert [dataset.target.classes[code] for code in dataset.targets] == labels
    assert dataset.subject_names == ("01", "02")


def test_the_model_is_the_same_wherever_the_files_lie_and_reads_them_with_no_setting(study, tmp_path):
    dataset = from_job(study / "job.yaml")
    model = model_of(dataset)
    moved = shutil.move(study, tmp_path / "else/where")
    assert model_of(from_job(moved / "job.yaml")).to_json() == model.to_json()
    assert_same(labelled(model, [moved]), dataset)
    table = predicted(model, sorted(moved.glob("*.txt")))
    assert table.loc[20, ["start", "end", "subject", "recording", "label"]].tolist() == [
        0.4,
        1.18,
        "02",
        "03",
        "sit down",
    ]
    (moved / "labels.txt").unlink()
    assert predicted(model, [moved / "*user*.txt"]).prediction.equals(table.prediction)


def test_a_run_that_starts_from_a_model_takes_its_windows_rate_and_reading(study):
    dataset = from_job(study / "job.yaml")
    job = load_job([str(study / "*user*.txt")], ["label"], [])
    again, _ = load_dataset(job, model_of(dataset))
    assert_same(again, dataset)
    assert again.recipe == dataset.recipe


def test_a_model_of_joined_files_takes_one_table_with_all_channels(study, tmp_path):
    model = model_of(from_job(study / "job.yaml"))
    signal = np.hstack([np.loadtxt(study / f"{sensor}_exp01_user01.txt") for sensor in ("acc", "gyro")])
    frame = pd.DataFrame(signal, columns=["acc_x", "acc_y", "gyro_x", "gyro_y"])
    expected = predicted(model, [study / "*01.txt"]).p_WALK
    np.testing.assert_allclose(model.predict_proba(frame)[:, 0], expected, rtol=1e-5)
    np.testing.assert_allclose(
        predicted(model, [save(frame, tmp_path / "all_exp1_user1.txt")]).p_WALK, expected, rtol=1e-5
    )


def test_files_that_cannot_be_aligned_are_named(study):
    lines = (study / "gyro_exp03_user02.txt").read_text().splitlines(keepends=True)
    write(study / "gyro_exp03_user02.txt", "".join(lines[::2]))
    assert "have 400 and 200 rows" in refusal(study / "job.yaml")
    (study / "gyro_exp03_user02.txt").unlink()
    assert "acc_exp03_user02.txt has no partner for gyro" in read(study / "job.yaml")[1]


def sensor_files(folder):
    """Each sensor measures the time itself. One has the labels, the other is faster, starts later and has a hole."""
    for person in range(2):
        slow, fast = np.arange(150) / 12.5, np.delete(0.33 + np.arange(600) / 50, range(200, 250))
        frame = pd.DataFrame({"time_s": slow, "x": slow + person, "label": np.where(slow < 5, "no", "yes")})
        save(frame, folder / f"p{person}_pressure.csv")
        save(
            pd.DataFrame({"time_ms": fast * 1000, "x": fast + person, "y": np.sin(fast)}), folder / f"p{person}_acc.csv"
        )
    return folder / "{subject}_{sensor}.csv"


def test_sensors_at_different_rates_and_starts_are_brought_to_one_clock(tmp_path):
    dataset, _ = read(sensor_files(tmp_path), MEANS, "data.join=sensor", "data.ignore=acc_y")
    assert (names_of(dataset), dataset.recipe.sampling.rate) == (["pressure_x_mean", "acc_x_mean"], 50)
    starts = np.array([0.33, 1.33, 2.33, 3.33, 5.33, 6.33, 7.33, 8.33, 9.33, 10.33])
    np.testing.assert_allclose(dataset.features.values[:, :10], [starts + 0.49] * 2, atol=1e-3)
    assert dataset.targets[:10].tolist() == [0] * 4 + [1] * 6
    model = model_of(dataset)
    np.testing.assert_allclose(predicted(model, [tmp_path / "p0*"]).start, starts)
    save(pd.read_csv(tmp_path / "p0_pressure.csv")[::2], tmp_path / "p0_pressure.csv")
    with pytest.raises(InputError, match=r"at 6\.25 Hz, and the model needs 12\.5 Hz"):
        predicted(model, [tmp_path])


@pytest.mark.parametrize("jitter", [0, 0.004])
@pytest.mark.parametrize(("fast_wander", "slow_wander"), [(0.01, 0), (0, 0.01), (0.01, -0.01), (0.0004, 0)])
def test_sensors_whose_rates_wander_stay_aligned_by_their_clocks(fast_wander, slow_wander, jitter, tmp_path):
    """Each measures the time itself. Evenly spaced, they would be up to two seconds apart."""
    for sensor, rate, wander in ("fast", 50, fast_wander), ("slow", 20, slow_wander):
        steps = 1 + wander * np.cos(np.linspace(0, np.pi, 600 * rate))
        seconds = 1 / rate + steps.cumsum() / rate
        stamps = seconds + np.random.default_rng(rate).uniform(-jitter, jitter, len(seconds))
        frame = pd.DataFrame({"time_s": stamps, "x": seconds, "label": np.where(seconds // 60 % 2, "yes", "no")})
        save(frame, tmp_path / f"p1_{sensor}.csv")
    dataset, notes = read(tmp_path / "{subject}_{sensor}.csv", MEANS, "data.join=sensor", "data.features=[x]")
    assert len(dataset) > 580
    assert "break" not in notes
    np.testing.assert_allclose(*dataset.features.values, atol=0.005)


def in_turns(codes, stamps):
    """An accelerometer and a gyroscope in one table, with a row for each reading."""
    seconds = np.arange(len(codes)) / 100
    x = np.where(codes == codes[0], 9.8 + np.sin(3 * seconds), np.cos(2 * seconds))
    x += np.random.default_rng(0).normal(0, 0.05, len(x))
    return pd.DataFrame({CLOCK: stamps, "sensorType": codes, "x": x, "label": np.where(seconds < 6, "no", "yes")})


@pytest.mark.parametrize("stamps", [np.arange(1200) // 2 / 50, np.arange(1200) / 100], ids=["shared", "own"])
@pytest.mark.parametrize("turn", [["acc", "gyro"], [1, 4], ["acc", "acc", "gyro"], ["acc"] * 10 + ["gyro"] * 10])
def test_sensors_that_take_turns_in_one_file_are_not_read_as_one_signal(turn, stamps, tmp_path):
    path = save(in_turns(np.resize(turn, 1200), stamps), tmp_path / "both.csv")
    assert "several sensors in turn, which 'sensorType' tells apart" in refusal(path, MEANS)
    assert names_of(read(path, MEANS, "data.ignore=sensorType")[0]) == ["x_mean"]


def test_a_text_that_changes_often_or_with_a_signal_is_no_sensor(tmp_path):
    frame = recording(rows=2000).assign(x=np.sin(np.arange(2000) / 5))
    frame = frame.assign(side=np.where(frame.x > 0, "up", "down"), foot=np.resize(["left", "right"], 2000))
    frame.y += 100 * (frame.side == "up")
    assert {"side", "foot"} < set(names_of(read(save(frame, tmp_path / "one.csv"), MEANS)[0]))


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_stretches_in_time_label_the_rows_from_their_start_to_their_end(origin, tmp_path):
    expected, _ = read(people(tmp_path / "labelled"), MEANS)
    folder = tmp_path / "bare"
    people(folder, lambda frame, _: frame.drop(columns="label").assign(**{CLOCK: frame[CLOCK] + origin}))
    rows = "".join(f"p{n}.csv,4,8,yes\np{n},0,4,no\nbare/p{n}.csv,8,11.98,no\n" for n in range(3))
    path = write(folder / "labels.csv", f"file,start,end,label\n{rows}")
    dataset, _ = read(folder, MEANS, f"data.annotations.file={path}", f"data.annotations.from_start={origin > 0}")
    assert_same(dataset, expected)
    assert_same(labelled(model_of(dataset), [folder]), expected)
    if origin:
        assert "from_start" in refusal(folder, MEANS, f"data.annotations={path}")


def test_each_recording_may_have_a_file_of_stretches_with_dates(tmp_path):
    expected, _ = read(people(tmp_path / "labelled"), MEANS)
    for person in range(3):
        frame = recording(person)
        frame[CLOCK] = pd.Timestamp("2024-01-01 10:00") + pd.to_timedelta(np.arange(600) * 20, unit="ms")
        save(frame.drop(columns="label"), tmp_path / f"signals/p{person}.csv")
        rows = [
            f"2024-01-01 10:00:{at:02},2024-01-01 10:00:{at + 4:02},{label}"
            for at, label in [(0, "no"), (4, "yes"), (8, "no")]
        ]
        write(tmp_path / f"labels/p{person}.csv", "\n".join(["start,end,label", *rows]))
    dataset, _ = read(
        tmp_path / "signals/{subject}.csv", MEANS, f"data.annotations='{tmp_path}/labels/{{subject}}.csv'"
    )
    assert_same(dataset, expected)
    assert_same(labelled(model_of(dataset), [tmp_path / "signals"]), expected)


@pytest.mark.parametrize(
    ("listing", "problem"),
    [
        ("first_row,last_row,label\n1,300,a\n301,600,b\n", "does not say to which file"),
        (
            "file,first_row,last_row,label\np0,1,300,a\np0,200,600,b\n",
            "line 3, column 'first_row': the stretch overlaps",
        ),
        ("file,first_row,last_row,label\np0,0,300,a\n", "count from 1"),
        ("file,first_row,last_row,label\np0,9,3,a\n", "ends before it starts"),
        ("file,from,to,label\np0,1,300,a\n", "data.annotations.columns"),
    ],
)
def test_annotations_that_could_mislabel_are_refused(listing, problem, tmp_path):
    path = write(tmp_path / "labels.csv", listing)
    assert problem in refusal(people(tmp_path / "data"), MEANS, f"data.annotations={path}")


def test_the_stretches_of_one_file_are_not_laid_over_another(tmp_path):
    first, second, _ = people(tmp_path, lambda frame, _: frame.drop(columns="label"))
    path = write(tmp_path / "labels.csv", "first_row,last_row,label\n1,300,a\n301,600,b\n")
    model = model_of(read(first, MEANS, f"data.annotations={path}")[0])
    assert "label" not in predicted(model, [second])
    with pytest.raises(InputError, match="does not say to which file"):
        labelled(model, [second])


def test_dropped_and_renamed_labels_are_remembered_and_break_no_recording(tmp_path):
    codes = np.repeat([0, 1, 2, 3], [75, 125, 200, 200])
    paths = people(tmp_path, lambda frame, _: frame.assign(label=codes))
    dataset, _ = read(paths, MEANS, "data.drop_labels=[0]", "data.rename_labels={1: up, 2: down, 3: up}")
    assert (dataset.target.classes, dataset.window_starts[:2].tolist()) == (("down", "up"), [100, 150])
    assert_same(labelled(model_of(dataset), paths), dataset)
    assert "0" in labelled(model_of(dataset), paths, "data.drop_labels=[]").target.classes


def test_labels_and_subjects_come_from_folders_also_for_a_model(tmp_path):
    for index, name in enumerate(["walk/ann/1", "walk/bo/1", "sit down/ann/2", "sit down/bo/1"]):
        save(recording(index)[["x", "y"]], tmp_path / f"study/{name}.csv", header=False)
    job = load_job(
        [str(tmp_path / "study/{label}/{subject}/{recording}.csv")],
        None,
        ["data.columns=[x, y]", "data.rate=50", MEANS],
    )
    dataset, _ = load_dataset(job)
    assert (names_of(dataset), dataset.target.classes) == (["x_mean", "y_mean"], ("sit down", "walk"))
    assert_same(labelled(model_of(dataset), [tmp_path / "study"]), dataset)
    ordinary = recording(2).assign(label="sit down")[["label", "y", "x"]]
    found = labelled(model_of(dataset), [save(ordinary, tmp_path / "any/other/file.csv")])
    np.testing.assert_array_equal(found.features.values, dataset.features.values[:, :12])
    assert found.targets.tolist() == [0] * 12


def test_a_remembered_format_serves_its_own_files_and_spoils_no_other(tmp_path):
    frame = recording().drop(columns=CLOCK).replace({"no": "café"})
    header, rows = frame.to_csv(index=False).split("\n", 1)
    own = write(tmp_path / "own.csv", f"{header}\nwarming up,0,café\n{rows}".encode("cp1252"))
    dataset, _ = read(own, "data.encoding=cp1252", "data.skip_rows=1")
    assert len(dataset) == 600
    assert_same(labelled(model_of(dataset), [own]), dataset)
    assert_same(labelled(model_of(dataset), [save(frame, tmp_path / "plain.csv")]), dataset)


def test_remembered_names_are_not_laid_over_another_header(tmp_path):
    frame = recording().drop(columns=CLOCK)
    dataset, _ = read(save(frame, tmp_path / "own.csv", header=False), "data.columns=[x, y, label]")
    with pytest.raises(InputError, match="has no column 'x'"):
        predicted(model_of(dataset), [save(frame.rename(columns={"x": "speed", "y": "load"}), tmp_path / "other.csv")])


def test_remembered_names_replace_the_header_that_they_replaced_in_training(tmp_path):
    paths = people(tmp_path, lambda frame, _: frame.drop(columns=CLOCK).set_axis(["A0", "A1", "what"], axis=1))
    dataset, _ = read(paths, "data.columns=[x, y, label]")
    assert_same(labelled(model_of(dataset), paths), dataset)


@pytest.mark.parametrize(
    "stamps",
    [
        np.arange(600) / 50 + 3,
        1_700_000_000_000_000_001 + np.arange(600) * 20_000_000,
        pd.date_range("2024-01-01", periods=600, freq="20ms", tz="UTC"),
    ],
)
def test_predict_gives_times_in_the_clocks_own_terms_and_python_the_same_table(stamps, tmp_path):
    model = model_of(read(people(tmp_path), MEANS)[0])
    frame = recording().drop(columns=CLOCK).assign(stamp=stamps, subject="ann")
    table = predicted(model, [save(frame, tmp_path / "new.csv")])
    assert (table.start.tolist(), table.end.tolist()) == (list(stamps[::50]), list(stamps[49::50]))
    assert (table.label.tolist(), set(table.subject)) == (frame.label[::50].tolist(), {"ann"})
    pd.testing.assert_frame_equal(model.predict_table(frame).to_pandas(), table)


def test_files_with_equal_fields_find_their_partners_by_the_clock(tmp_path):
    for take, (first, second) in enumerate(["ab", "ba"]):
        frame = recording(take)
        frame[CLOCK] += 100 * take
        save(frame[[CLOCK, "x", "label"]], tmp_path / f"acc-{first}.csv")
        save(frame[[CLOCK]].assign(x=frame.y), tmp_path / f"gyro-{second}.csv")
    dataset, _ = read(tmp_path / "{sensor}-*.csv", MEANS, "data.join=sensor", "data.subjects=none")
    whole = people(tmp_path / "whole")[:2]
    np.testing.assert_array_equal(dataset.features.values, read(whole, MEANS)[0].features.values)


def test_one_table_may_hold_the_subjects_that_training_had_in_files(tmp_path):
    dataset, _ = read(people(tmp_path), MEANS)
    table = pd.concat(recording(person).assign(subject=person) for person in range(3)).sort_values([CLOCK, "subject"])
    assert_same(labelled(model_of(dataset), [save(table, tmp_path / "all.csv")]), dataset)
    assert predicted(model_of(dataset), [save(table[:0], tmp_path / "none.csv")]).empty


def test_a_remembered_decimal_comma_settles_only_what_a_file_leaves_open(tmp_path):
    frame = recording().drop(columns=CLOCK).assign(x=lambda frame: frame.x / 10 + 5, y=lambda frame: frame.y / 10 + 5)
    own = save(frame, tmp_path / "own.tsv", sep="\t", float_format="%.3f")
    dataset, _ = read(own, 'data.decimal=","')
    model = model_of(dataset)
    assert dataset.features.values.min() > 4000
    assert_same(labelled(model, [own]), dataset)
    for other in save(frame, tmp_path / "a.csv", float_format="%.3f"), save(frame, tmp_path / "b.tsv", sep="\t"):
        assert labelled(model, [other]).features.values.max() < 6


def test_a_row_that_training_skipped_is_not_kept_in_silence(tmp_path):
    path = save(recording().drop(columns=CLOCK), tmp_path / "own.csv")
    model = model_of(read(path, "data.skip_rows=1")[0])
    assert "data.skip_rows=[1]" in " ".join(load_labelled(model, [path], Reading())[1])


def test_annotated_rows_count_dropped_lines_and_no_row_of_units(tmp_path):
    frame = recording(rows=200).drop(columns=[CLOCK, "label"]).assign(subject=np.repeat(["ann", "bob"], 100))
    lines = frame.to_csv(index=False).splitlines()
    lines[130] = "0.1"
    path = write(tmp_path / "all.csv", "\n".join([lines[0], "g,g,", *lines[1:], ""]))
    rows = "".join(f"{name},1,50,a\n{name},51,100,b\n" for name in ("ann", "bob"))
    listing = write(tmp_path / "labels.csv", f"subject,first_row,last_row,label\n{rows}")
    settings = f"data.annotations={listing}", "data.drop_bad_lines=true", "data.subjects=none"
    assert read(path, *settings)[0].targets.tolist() == [0] * 50 + [1] * 50 + [0] * 49 + [1] * 50
    write(path, "\n".join([lines[0], "g,g,", *lines[1:101], ""]))
    assert read(path, *settings)[0].targets.tolist() == [0] * 50 + [1] * 50
    write(path, "\n".join([*lines[:20], ",,", *lines[21:101], ""]))
    assert "line 21: the annotations may or may not count" in refusal(path, *settings)


def test_annotated_dates_need_a_zone_if_the_clock_has_one(tmp_path):
    frame = recording().drop(columns=[CLOCK, "label"]).assign(stamp=1_704_103_200_000 + np.arange(600) * 20)
    path = save(frame, tmp_path / "signal.csv")
    rows = "start,end,label\n@11:00:00{0},@11:00:04{0},a\n@11:00:04{0},@12:00:00{0},b\n".replace("@", "2024-01-01T")
    listing = write(tmp_path / "labels.csv", rows.format("+01:00"))
    assert read(path, MEANS, f"data.annotations={listing}")[0].targets.tolist() == [0] * 4 + [1] * 8
    write(listing, rows.format(""))
    assert "do not compare" in refusal(path, MEANS, f"data.annotations={listing}")


def test_a_row_of_units_shifts_no_row_number_of_the_predictions(tmp_path):
    header, rows = recording().to_csv(index=False).split("\n", 1)
    path = write(tmp_path / "units.csv", f"{header}\ns,g,g,\n{rows}")
    assert predicted(model_of(read(path, MEANS)[0]), [path]).first_row.tolist() == list(range(1, 600, 50))
