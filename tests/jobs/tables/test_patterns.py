import pytest

from jobs.job import load_job
from jobs.job_text import parse_yaml
from jobs.tables.files import find_files, passed_over
from jobs.tables.patterns import fields_of, portable
from neat_core.errors import InputError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


@pytest.mark.parametrize(
    ("pattern", "name", "fields"),
    [
        ("{subject}/{label}_*.csv", "p1/walk_fast_2.csv", {"subject": "p1", "label": "walk"}),
        ("*_{subject}.csv", "a_b_c.csv", {"subject": "b_c"}),
        ("**/{subject}/**/*.csv", "a/b/c/d.csv", {"subject": "a"}),
        ("{label}/?30hz{subject}.csv", "broken tooth/b30hz10.csv", {"label": "broken tooth", "subject": "10"}),
        ("{subject}/{subject}_{label}.csv", "a_b/a_b_c.csv", {"subject": "a_b", "label": "c"}),
        ("[!x]{subject}.csv", "p1.csv", {"subject": "1"}),
        ("{subject}", "p1/a.csv", {"subject": "p1"}),
        ("{subject}/raw[1]/a.csv", "p1/raw[1]/a.csv", {"subject": "p1"}),
        ("{old}/{subject}.csv", "{old}/p1.csv", {"subject": "p1"}),
    ],
)
def test_fields_match_as_little_as_they_can_here_and_on_another_machine(tmp_path, pattern, name, fields):
    [file] = touch(tmp_path / "a [copy] {of}" / "study", name)
    patterns = [str(tmp_path / "a [copy] {of}" / "study" / pattern)]
    assert find_files(patterns) == [file]
    assert fields_of(file, patterns) == fields
    assert "copy" not in portable(patterns)[0]
    assert fields_of(f"/elsewhere/study/{name}", portable(patterns)) == fields


def test_a_field_stays_within_one_name(tmp_path):
    assert fields_of(tmp_path / "a/b.csv", [f"{tmp_path}/{{subject}}.csv"]) == {}


def test_files_that_nearly_match_are_named(tmp_path):
    touch(tmp_path, "p1/walk_1.csv", "p1/notes.md", "p2/walk-1.csv", "p3/walk_1.CSV")
    patterns = [f"{tmp_path}/{{subject}}/{{label}}_*.csv"]
    assert passed_over(patterns, find_files(patterns)) == [
        "Passed over 2 files that the pattern does not match: p2/walk-1.csv, p3/walk_1.CSV."
    ]


def test_a_setting_may_start_with_a_field():
    assert load_job([], ["label"], ["data.files={subject}/*.csv"]).data.files[0].endswith("/{subject}/*.csv")
    with pytest.raises(InputError, match="in quotes"):
        parse_yaml("files: [study/{subject}/a.csv]", "job.yaml")
