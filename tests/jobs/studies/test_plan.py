import re

import pytest

from jobs.job import Job, load_job, read_given, to_yaml
from jobs.studies.plan import plan_runs, variants_of
from neat_core.errors import InputError
from neat_core.settings.messages import validated

SUBJECTS = tuple(f"p{number}" for number in range(7))


def plan(*overrides, subjects=SUBJECTS):
    given = read_given(["p*.csv"], ["label"], list(overrides))
    variants = variants_of(given)
    return plan_runs(validated(Job, given), variants, [subjects] * len(variants))


def test_every_combination_is_run_once():
    runs = plan("seed=5", "study.repeats=2", "study.targets=[a, b]", "study.grid={training.steps: [1, 2, 3]}")
    found = [(job.data.target, job.training.steps, job.data.test_subjects, job.seed) for _, job, _ in runs]
    assert sorted(found) == [(t, n, (p,), s) for t in "ab" for n in (1, 2, 3) for p in SUBJECTS for s in (5, 6)]
    assert len({planned.run.name for planned in runs}) == len(runs)


def test_groups_hold_out_each_subject_once_and_are_the_same_for_all_seeds():
    runs = [planned.run for planned in plan("study.folds=3", "study.repeats=2")]
    first, second = ([run.held_out for run in runs if run.seed == seed] for seed in (0, 1))
    assert first == second
    assert sorted(map(len, first)) == [2, 2, 3]
    assert sorted(sum(first, ())) == list(SUBJECTS)


def test_a_subject_without_labels_for_one_target_is_no_fold_of_it():
    given = read_given(["p*.csv"], None, ["study.targets=[a, b]"])
    runs = plan_runs(validated(Job, given), variants_of(given), [("p1", "p2", "p3"), ("p1", "p3")])
    assert [planned.run.held_out for planned in runs if planned.run.target == "b"] == [("p1",), ("p3",)]


def test_without_subjects_there_are_only_repeats():
    assert [planned.run.name for planned in plan("study.repeats=2", subjects=())] == ["seed0", "seed1"]


def test_a_preset_in_the_grid_brings_its_values_and_the_users_own_still_win():
    runs = plan("study.folds=null", "training.steps=7", "study.grid.preset=[shm, workwear]")
    assert [(job.evolution.population, job.training.steps) for _, job, _ in runs] == [(150, 7), (1000, 7)]


def test_a_generation_limit_in_the_grid_turns_patience_off_as_it_does_elsewhere():
    assert {job.evolution.patience for _, job, _ in plan("study.grid.evolution.generations=[5, 9]")} == {None}


def test_a_runs_job_survives_being_written_and_read(tmp_path):
    job = plan("study.targets=[a, [b, c]]", "study.grid={data.windows: [{size: 8}], data.ignore: [[no]]}")[-1].job
    (tmp_path / "job.yaml").write_text(to_yaml(job))
    assert load_job([str(tmp_path / "job.yaml")], None, []) == job


def test_awkward_subjects_get_safe_and_distinct_folders():
    subjects = ("a/b", "a_b", "a+b", "..", "-rf", "Åsa", "Ása", "x" * 300, "x" * 301)
    names = [planned.run.name for planned in plan(subjects=subjects)]
    assert len(set(names)) == len(subjects)
    assert all(re.fullmatch(r"\w[\w.+=-]{,200}", name, re.ASCII) for name in names)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("study.folds=8", "the data has 7 subjects"),
        ("data.test_subjects=[p1]", "study.folds chooses the test subjects"),
        ("study.targets=[back, Back]", "listed twice"),
        ("study.grid={training.steps: []}", "training.steps needs a list"),
        ("study.grid={training.step: [1]}", "nearest valid one is training.steps"),
        ("study.grid={training.steps: [1, -1]}", "with training.steps=-1"),
        ("study.grid={training.rate: [0.1, 1e-1]}", "come to the same settings"),
        ("study.grid={seed: [1, 2]}", "cannot vary seed"),
        ("study.grid={data: [{target: other}]}", "cannot vary data.target"),
        ("study.grid={" + ", ".join(f"k{n}: [1, 2]" for n in range(60)) + "}", "The limit is 1,000"),
    ],
)
def test_a_study_that_cannot_be_meant_is_refused(override, message):
    with pytest.raises(InputError, match=message):
        plan(override)


def test_too_many_runs_are_refused():
    with pytest.raises(InputError, match="The limit is 10,000"):
        plan("study.repeats=1000", subjects=tuple(map(str, range(11))))
