"""A folder is inspected, and training's reader then reads the job that was printed."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from jobs.inspection.findings import inspect_files
from jobs.inspection.printout import printout
from jobs.job import load_job, read_given
from jobs.tables import load_dataset
from neat_core.errors import InputError
from tests.forked import Command
from tests.tables import write

PEOPLE = "p01", "p02", "p03"
NAMES = "anna", "bob", "carl"
HALVES = ["sit"] * 100 + ["walk"] * 100


@pytest.fixture
def record(tmp_path):
    """Writes 200 samples of noise under data/, at 50 Hz unless `clock` says otherwise."""
    random = np.random.default_rng(0)

    def record(name, header="t,x,y", clock=None, extra=(), rows=200):
        clock = np.arange(rows) / 50 if clock is None else clock
        columns = [*([clock] if len(clock) else []), *random.normal(size=(2, rows)).round(4), *extra]
        lines = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
        return write(tmp_path / "data" / name, "\n".join([*filter(None, [header]), *lines, ""]))

    return record


def inspected(tmp_path, *overrides, source="data"):
    return inspect_files(read_given([str(tmp_path / source)], None, list(overrides)))


def dataset_of(findings, tmp_path, answer="FILL_IN"):
    job = write(tmp_path / "elsewhere" / "job.yaml", printout(findings).replace("FILL_IN", answer))
    return load_dataset(load_job([str(job)], None, []))[0]


@pytest.mark.parametrize(
    "layout",
    [
        "{subject}/{label}_{trial}.csv",
        "{label}/{subject}/trial{trial}.txt",
        "{label}_{subject}_{trial}.csv",
        "{subject}_{label}_{trial}.csv",
        "day{trial}/{label}/{subject}.csv",
        "sub-{subject}/ses-{trial}/sub-{subject}_{label}.csv",
        "a: [b] {{c}} #d\x85/{subject}/{label} \"'\n- *{trial}: é.csv",
    ],
)
def test_subjects_and_labels_are_found_in_the_paths(tmp_path, record, layout):
    for subject, label, trial in product(PEOPLE, ["sit_down", "sit_up", "walk"], [1, 2]):
        record(layout.format(subject=subject, label=label, trial=trial))
    dataset = dataset_of(inspected(tmp_path), tmp_path)
    assert [name[-2:] for name in dataset.subject_names] == ["01", "02", "03"]
    assert dataset.target.classes == ("sit_down", "sit_up", "walk")
    assert (dataset.recipe.windows.size, len(dataset)) == (100, 18 * 3)


@pytest.mark.parametrize("layout", ["{name}_{other}.csv", "{name}/{other}.csv", "{name}/rec_{name}{other}.csv"])
def test_a_doubtful_subject_stops_training_until_it_is_confirmed(tmp_path, record, layout):
    for name, other in product(NAMES, "ab"):
        record(layout.format(name=name, other=other), "t,x,y,label", extra=[HALVES])
    findings = inspected(tmp_path)
    with pytest.raises(InputError, match=r"data\.subjects"):
        dataset_of(findings, tmp_path)
    assert dataset_of(findings, tmp_path, "auto").subject_names == NAMES


@pytest.mark.parametrize(
    "layout", ["{name}/p{number}.csv", "p{number}_s{name_length}.csv", "2024-0{name_length}-0{number}.csv"]
)
def test_no_subject_is_taken_for_sure_beside_a_rival_or_from_dates(tmp_path, record, layout):
    for name, number in product(("anna", "bob"), [1, 2, 3]):
        record(layout.format(name=name, name_length=len(name), number=number), "t,x,y,label", extra=[HALVES])
    assert inspected(tmp_path).draft.proposals["subjects"].status == "to fill in"


def test_a_pattern_that_would_give_one_person_two_names_is_not_trusted(tmp_path, record):
    for label, name in product(["sit_down", "walk"], NAMES):
        record(f"{label}_{name}.csv")
    assert "gives some of them several" in inspected(tmp_path).draft.proposals["subjects"].reason


def test_a_column_of_subjects_wins_over_names_that_look_like_subjects(tmp_path, record):
    for session in range(6):
        record(f"walks/s{session}.csv", "t,x,y,label,patient", extra=[HALVES, [NAMES[session // 2]] * 200])
    assert dataset_of(inspected(tmp_path), tmp_path).subject_names == NAMES


def test_columns_without_a_header_get_their_roles_and_a_possible_subject_is_asked_about(tmp_path, record):
    record("all.txt", None, np.arange(600) * 20, [np.repeat([7, 8, 9], 200), HALVES * 3], rows=600)
    findings = inspected(tmp_path)
    guesses = {key: proposal.value for key, proposal in findings.draft.proposals.items()}
    assert (guesses["columns"], guesses["time_unit"]) == (["time", "c2..c4", "label"], "ms")
    with pytest.raises(InputError, match="FILL_IN"):
        dataset_of(findings, tmp_path)
    assert dataset_of(findings, tmp_path, "c4").subject_names == ("7", "8", "9")


def test_sensors_are_joined_and_labelled_from_a_list_of_rows(tmp_path, record):
    for sensor, (run, person) in product(["acc", "gyro"], [(1, 1), (2, 1), (3, 2)]):
        record(f"{sensor}_exp0{run}_user0{person}.txt", None, clock=[])
    write(tmp_path / "data/labels.txt", "1 1 1 1 80\n1 1 2 81 200\n1 2 2 11 90\n2 3 1 101 190\n")
    write(tmp_path / "data/label_names.txt", "1 SIT\n2 WALK\n")
    findings = inspected(tmp_path)
    assert findings.overview.channels == ["acc_c1", "acc_c2", "gyro_c1", "gyro_c2"]
    assert {each.name: each.samples for each in findings.overview.classes} == {"SIT": 170, "WALK": 200}
    assert dataset_of(findings, tmp_path).subject_names == ("user01", "user02")


@pytest.mark.parametrize("is_one_list", [True, False])
def test_stretches_in_seconds_are_matched_to_a_clock_since_1970(tmp_path, record, is_one_list):
    for person in PEOPLE:
        record(f"{person}_data.csv", "timestamp,x,y", 1_700_000_000_000 + np.arange(200) * 20)
        if not is_one_list:
            write(tmp_path / f"data/{person}_events.csv", "onset,offset,activity\n0,1,sit\n1,4,walk\n")
    if is_one_list:
        lines = (f"{person}_data.csv,0,1,sit\n{person}_data.csv,1,4,walk\n" for person in PEOPLE)
        write(tmp_path / "data/what.csv", "name,from,to,doing\n" + "".join(lines))
    classes = inspected(tmp_path).overview.classes
    assert [(each.name, each.seconds) for each in classes] == [("sit", 3), ("walk", 9)]


def test_rates_breaks_copies_and_bad_lines_are_shown_without_a_label(tmp_path, record):
    first = record("p01.csv")
    record("p02.csv", clock=np.arange(200) / 25)
    damaged = record("p03.csv", clock=np.arange(200) / 50 + np.repeat([0, 60], 100))
    damaged.write_text(damaged.read_text() + "battery low\n")
    write(tmp_path / "data/p04.csv", first.read_text())
    findings = inspected(tmp_path)
    overview = findings.overview
    assert (overview.rates, overview.breaks, overview.copied_rows) == ([25, 50], {"hole": 1}, 200)
    assert [(each.name, each.seconds) for each in overview.subjects] == [("p01", 4), ("p02", 8), ("p03", 4)]
    assert findings.draft.proposals["drop_bad_lines"].status == "guess"
    assert findings.draft.proposals["target"].status == "to fill in"


def test_other_files_are_named_and_kept_out_of_the_job(tmp_path, record):
    for person in PEOPLE:
        record(f"{person}.csv", "t,x,y,Tätigkeit", extra=[HALVES])
    write(tmp_path / "data/people.csv", "who,age\np01,30\np02,41\n")
    write(tmp_path / "data/broken.parquet", "no table")
    findings = inspected(tmp_path)
    assert "people.csv" in findings.passed_over[0]
    assert "broken.parquet" in findings.passed_over[1]
    assert dataset_of(findings, tmp_path).subject_names == PEOPLE


def test_rows_whose_labels_do_not_last_stay_a_table(tmp_path, record):
    record("table.csv", "t,x,y,label", extra=[["a", "b"] * 100])
    assert len(dataset_of(inspected(tmp_path), tmp_path)) == 200


def test_given_settings_are_kept_and_a_whole_job_gets_no_guess(tmp_path, record):
    for person, label in product(PEOPLE, ["sit", "walk"]):
        record(f"{person}/{label}.csv")
    findings = inspected(tmp_path, "data.windows.size=1s", "seed=5")
    assert load_job([str(write(tmp_path / "job.yaml", printout(findings)))], None, []).seed == 5
    again = inspected(tmp_path, source="job.yaml")
    assert (again.draft.proposals, again.overview.windows) == ({}, 24)


def test_what_training_would_refuse_ends_with_status_2_after_the_job(tmp_path, record):
    record("one.csv", "t,x,y,label", extra=[["Walk"] * 100 + ["walk"] * 100])
    command = Command("inspect", tmp_path / "data").wait(2)
    assert "target: label" in command.out
    assert "data.rename_labels" in command.err


def test_the_example_is_inspected_without_the_kernels_or_ray():
    root = Path(__file__).parents[3]
    command = [sys.executable, "-X", "importtime", "-m", "jobs", "inspect", "examples/watch-raw", "--json"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)
    found = json.loads(done.stdout)
    assert (len(found["subjects"]), len(found["classes"]), found["rate"], found["seconds"]) == (10, 7, 50, 700)
    assert found["guesses"]["files"]["value"] == [f"{root}/examples/watch-raw/{{subject}}/{{label}}_*.csv"]
    assert not {"numba", "ray"} & {line.split()[-1] for line in done.stderr.splitlines()}


def test_stretches_that_lie_with_other_recordings_do_not_label_these(tmp_path, record):
    for person, label in product(PEOPLE, ["sit", "walk"]):
        record(f"ours/{person}_{label}.csv")
    record("theirs/run.csv", "when,left,right")
    write(tmp_path / "data/theirs/events.csv", "start,end,label\n0,1,a\n1,4,b\n")
    assert dataset_of(inspected(tmp_path), tmp_path).target.classes == ("sit", "walk")


def test_the_only_channel_is_not_taken_for_the_label(tmp_path):
    write(tmp_path / "data/pulse.csv", "t,pulse\n" + "".join(f"{row / 50},{60 + row // 50}\n" for row in range(200)))
    overview = inspected(tmp_path).overview
    assert (overview.channels, overview.rate, overview.classes) == (["pulse"], 50, [])
