import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import r2_score

from jobs.studies import status
from jobs.studies.findings import find
from jobs.studies.folder import StudyFolder
from jobs.studies.plan import PlanEntry
from jobs.studies.printout import remarks, verdicts
from jobs.studies.results import Result
from neat_core.data.dataset import Dataset, Features, Target
from neat_core.evaluation.scores import scores


def result(subject, test, validation=None, setting="a", seed=0, baseline=None):
    def scored(score):
        by_subject = {subject: {"balanced_accuracy": score}}
        return {"balanced_accuracy": score, "by_subject": by_subject, "confusion": [[3, 1], [0, 1 + seed]]}

    summary = {
        "scored_on": "test",
        "scores": {"test": scored(test)} | ({} if validation is None else {"validation": scored(validation)}),
        "baselines": {} if baseline is None else {"line": scored(baseline)},
        "baselines_failure": None,
        "connections": 10,
        "warnings": [],
        "every_window": None,
    }
    return Result(PlanEntry("", "y", {"k": setting}, (subject,) if subject else (), seed), "finished", None, summary)


def test_the_interval_is_over_subjects_however_many_seeds_there_are():
    means = {"p": 0.6, "q": 0.62, "r": 0.7}
    [found] = find(result(p, mean + seed / 100, seed=seed + 1) for p, mean in means.items() for seed in (-1, 0, 1))
    assert found.leader.mean == pytest.approx(0.64)
    assert found.leader.interval == pytest.approx(stats.ttest_1samp(list(means.values()), 0).confidence_interval())


def test_an_interval_keeps_to_the_scores_that_are_possible():
    [found] = find([result("p", 0.1), result("q", 0.9)])
    assert found.leader.interval == (0, 1)


def test_differences_are_paired():
    ours, theirs = [0.5, 0.7, 0.9, 0.8], [0.48, 0.67, 0.89, 0.81]
    [found] = find(result(p, a, baseline=b) for p, a, b in zip("pqrs", ours, theirs, strict=True))
    difference = found.baselines[0].difference
    assert difference.interval == pytest.approx(stats.ttest_rel(theirs, ours).confidence_interval())
    assert (difference.ahead, difference.units) == (1, 4)


def test_the_validation_score_chooses_even_against_the_test_score():
    [found] = find([result(p, *scores) for p in "pq" for scores in ((0.9, 0.6, "a"), (0.5, 0.7, "b"))])
    assert (found.leader.name, found.leader.mean, found.is_chosen) == ("k=b", 0.5, True)


def test_without_validation_scores_nothing_is_chosen():
    [found] = find([result(p, *scores) for p in "pq" for scores in ((0.5, None, "a"), (0.9, None, "b"))])
    assert (found.leader.name, found.is_chosen, found.chosen_by_fold) == ("k=a", False, None)


def test_a_setting_gains_nothing_by_failing_on_the_hard_fold():
    [found] = find([result("easy", 0.9, 0.90, "a"), result("easy", 0.8, 0.91, "b"), result("hard", 0.2, 0.3, "b")])
    assert found.leader.name == "k=b"
    assert found.settings[0].difference.mean == pytest.approx(0.1)


def test_the_choice_within_a_fold_uses_no_other_folds_validation():
    runs = [("p", 0.1, 0.9, "a"), ("p", 0.2, 0.5, "b"), ("q", 0.3, 0.5, "a"), ("q", 0.4, 0.6, "b")]
    [found] = find(result(*run) for run in runs)
    assert found.leader.by_unit == {"p": 0.1, "q": 0.3}
    assert found.chosen_by_fold.by_unit == {"p": 0.1, "q": 0.4}


def test_status_gives_the_figure_to_quote(tmp_path, monkeypatch):
    runs = [("p", 0.1, 0.9, "a"), ("p", 0.2, 0.5, "b"), ("q", 0.3, 0.5, "a"), ("q", 0.4, 0.6, "b")]
    monkeypatch.setattr(status, "read_results", lambda _: [result(*run) for run in runs])
    (tmp_path / "study.lock").touch()
    [scores] = status.read_status(StudyFolder(tmp_path))["scores"].values()
    assert scores == {"balanced_accuracy": pytest.approx(0.25)}


def test_the_figure_to_quote_is_the_one_compared_with_the_baselines():
    runs = [("p", 0.1, 0.9, "a"), ("p", 0.2, 0.5, "b"), ("q", 0.3, 0.5, "a"), ("q", 0.4, 0.6, "b")]
    [found] = find(result(*run, baseline=0.2) for run in runs)
    assert (found.quoted.mean, found.leader.mean) == (0.25, 0.2)
    assert verdicts(found)[0].startswith("Whether the method beats line is unclear: the difference is +0.050 (95%")


@pytest.mark.parametrize(("baseline", "words"), [(0.5, "The method beats line"), (0.9, "The method loses to line")])
def test_a_clear_difference_is_called_so(baseline, words):
    [found] = find(result(p, score, baseline=baseline) for p, score in {"p": 0.7, "q": 0.71, "r": 0.72}.items())
    assert verdicts(found)[0].startswith(words)


def test_without_folds_the_unit_is_the_seed():
    [found] = find([result(None, 0.5, seed=0), result(None, 0.7, seed=1)])
    assert (found.unit, found.leader.by_unit) == ("seed", {"seed 0": 0.5, "seed 1": 0.7})


@pytest.mark.parametrize(
    ("part", "settings", "is_seen", "has_chosen"),
    [("folds", "a", False, False), ("folds", "ab", False, True), ("validation", "a", True, False)],
)
def test_only_rows_that_were_learned_or_made_a_choice_flatter(part, settings, is_seen, has_chosen):
    results = [result(None, 0.5, setting=setting) for setting in settings]
    for each in results:
        each.summary.update(scored_on=part, scores={part: each.scores})
    said = " ".join(remarks(*find(results)))
    assert ("had seen" in said, "rows that chose it" in said) == (is_seen, has_chosen)


def test_always_answering_healthy_is_chance_where_each_patient_has_one_class():
    healthy, ill = [result(p, 1.0) for p in "pqrs"], result("t", 0.0)
    for each in healthy:
        each.scores["confusion"] = [[5, 0], [0, 0]]
        each.scores["by_subject"][each.run.held_out[0]]["recall_by_class"] = {"healthy": 1.0}
    ill.scores["confusion"] = [[0, 0], [5, 0]]
    ill.scores["by_subject"]["t"]["recall_by_class"] = {"ill": 0.0}
    [found] = find([*healthy, ill])
    assert found.leader.mean == 0.5 and found.leader.interval.low < 0.1
    assert next(remarks(found)).endswith("so all their rows are scored together.")
    assert not list(remarks(find(healthy)[0]))


def test_subjects_who_all_score_the_same_do_not_make_the_score_certain():
    results = [result(p, 1.0) for p in "pqr"]
    for each in results:
        each.scores["confusion"] = [[50, 0], [0, 50]]
    assert find(results)[0].leader.interval.low < 0.7


def test_where_each_subject_has_one_value_r2_is_that_of_all_their_rows():
    ages, guesses = np.repeat([20, 30, 45, 50], 10), np.repeat([24, 29, 40, 55], 10)
    subjects = np.repeat(np.arange(4), 10)
    dataset = Dataset(Features((), np.zeros((0, 40))), Target("values", ("y",)), ages[:, None], subjects, tuple("pqrs"))
    results = [result(p, None) for p in "pqrs"]
    for index, each in enumerate(results):
        rows = np.flatnonzero(subjects == index)
        each.summary["scores"]["test"] = scores(dataset, rows, guesses[rows, None])
    [found] = find(results)
    assert found.leader.mean == pytest.approx(r2_score(ages, guesses))
    assert found.leader.interval.low < found.leader.mean - 0.1 and not found.leader.by_unit


def test_a_pooled_score_has_no_warning_of_a_class_that_another_fold_supplies():
    results = [result("p", 0.7), result("q", 0.9)]
    results[0].scores["confusion"] = [[3, 1], [0, 0]]
    results[0].summary["warnings"] = ["Warning: the test part has no row labelled b.", "Odd"]
    assert find(results)[0].warnings == ["Odd"]
    assert len(find(results[:1])[0].warnings) == 2
