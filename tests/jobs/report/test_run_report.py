import re
import shutil
import signal
from xml.etree import ElementTree

import pytest

from tests.forked import Command, generations_logged, model_of, sets, summary_of, train, wait_until
from tests.reports import NAMES, numbers_of, table, text_of


def test_a_run_ends_with_a_report_that_opens_with_the_answer(run):
    summary = summary_of(run)
    score, interval = summary["scores"]["test"]["balanced_accuracy"], summary["interval"]
    opening = text_of(run).partition("Scores on the test rows")[0]
    assert interval["low"] < score < interval["high"]
    assert f"{score:.3f} balanced accuracy on 2 unseen subjects" in opening
    assert f"over subjects: {interval['low']:.3f} to {interval['high']:.3f}" in opening
    assert f"gradient boosting {summary['baselines']['gradient_boosting']['balanced_accuracy']:.3f}" in opening
    assert f"chance {1 / len(NAMES):.3f}" in opening
    assert f"{summary['connections']} connections" in opening
    assert all(name in opening for name in summary["inputs"])


def test_the_page_needs_no_other_file_and_each_chart_has_its_two(run):
    page = (run / "report.html").read_text()
    charts = {
        "baselines", "confusion", "mistakes", "classes", "subjects", "importance", "network", "front", "front-bytes",
        "fitness", "loss", "connections", "species", "calibration", "rows-by-class", "rows-by-subject", "time",
    }  # fmt: skip
    files = {f"report-charts/{chart}.{kind}" for chart in charts for kind in ("svg", "csv")}
    assert set(re.findall(r'<[^>]*href="([^#"]+)"', page)) == files
    assert {path.relative_to(run).as_posix() for path in run.glob("report-charts/*")} == files
    assert not re.search(r"<[^>]*\bsrc=|<(script|link|img)|url\([^#]|@import", re.sub('title="[^"]*"', "", page))
    assert " ".join((run / "job.yaml").read_text().split()) in text_of(run)


def test_a_chart_stands_alone_with_its_legend_and_names_as_text(run):
    def texts(chart):
        return set(ElementTree.parse(run / "report-charts" / f"{chart}.svg").getroot().itertext())

    assert texts("connections") >= {"champion", "mean", "generation", "connections"}
    assert texts("confusion") >= {"true class", "answer", *NAMES[:3]}
    assert texts("classes") >= {"recall", "precision", "F1", *NAMES[:-1]}


def test_a_charts_numbers_are_those_of_the_summary_and_no_name_is_a_formula(run):
    scores = summary_of(run)["scores"]["test"]
    found = {row["class"]: row for row in numbers_of(run, "classes")}
    assert set(found) == {name.replace("=1+1", "'=1+1") for name in NAMES}
    for key, column in {"recall_by_class": "recall", "precision_by_class": "precision", "f1_by_class": "F1"}.items():
        assert float(found["$x$"][column]) == pytest.approx(scores[key]["$x$"])


def test_a_run_on_recordings_shows_which_sensor_matters_and_a_timeline(stream_run):
    first, second = numbers_of(stream_run, "importance-sensors")
    assert first["sensor"] == "ankle"
    assert float(first["fall in balanced accuracy"]) > 0.3
    assert second["sensor"] == "wrist"
    assert [row["channel"] for row in numbers_of(stream_run, "importance-channels")][0::4] == ["ankle_y"]
    assert "ankle_y" in numbers_of(stream_run, "reliance")[0]["feature"]
    timeline = numbers_of(stream_run, "timeline")
    assert [row["truth"] for row in timeline[:15]] == 10 * ["walk"] + 5 * ["freeze"]
    assert next(row["channel"] for row in timeline if row["channel"]) == "ankle_y"


def test_a_run_with_folds_says_what_its_score_estimates_and_whether_it_beats_the_baselines(stream_run):
    summary, text = summary_of(stream_run), text_of(stream_run).replace("−", "-")
    score, lead = summary["scores"]["folds"]["balanced_accuracy"], summary["differences"]["gradient_boosting"]
    assert f"{score:.3f} balanced accuracy on 5 subjects (750 rows), each scored by a population that never" in text
    assert f"the difference is {lead['mean']:+.3f} (95% interval {lead['low']:+.3f} to {lead['high']:+.3f})" in text
    assert [float(row["score"]) for row in numbers_of(stream_run, "folds")] == [f["score"] for f in summary["folds"]]
    assert "front folder, scored on rows that it has learned" in text


def test_a_detector_gets_its_curves_and_its_scores_by_event(stream_run):
    summary = summary_of(stream_run)
    [point] = [row for row in numbers_of(stream_run, "roc") if row["line"] == "as set"]
    assert float(point["sensitivity"]) == summary["scores"]["folds"]["recall_by_class"]["freeze"]
    assert float(point["false-alarm rate"]) == summary["detection"]["false_alarm_rate"]
    freezes = numbers_of(stream_run, "events")[0]
    assert (freezes["class"], freezes["episodes"]) == ("freeze", "50")


def test_the_methods_give_the_values_that_were_used(stream_run):
    methods = text_of(stream_run).partition("Methods")[2].partition("To repeat")[0]
    assert "at 10 Hz were cut into 750 windows of 20 samples (2 s), one every 20 samples (2 s)" in methods
    assert "The subjects were dealt into 2 folds" in methods
    assert "300 steps of Adam" in methods
    assert "auto" not in methods


def test_a_huge_run_stays_under_two_megabytes(large_run):
    assert (large_run / "report.html").stat().st_size < 2_000_000
    assert "2,970 more lie between these" in text_of(large_run)
    assert len(numbers_of(large_run, "subjects")) == 3000
    assert "Commonest mistakes" in text_of(large_run)


def test_a_live_and_a_stopped_run_report_their_best_so_far(tmp_path):
    run = tmp_path / "run"
    driver = train(run, {"evolution.generations": 10**6})
    wait_until(lambda: generations_logged(run) > 2)
    assert Command("report", run).wait(0).out == f"{run / 'report.html'}\n"
    assert "running after" in text_of(run)
    driver.send(signal.SIGTERM).wait(75)
    Command("report", run).wait(0)
    assert f"stopped after {generations_logged(run):,} generations" in text_of(run)
    assert "hidden nodes" in text_of(run)

    shutil.rmtree(run / "checkpoints")
    (run / "metrics.jsonl").unlink()
    (run / "balance.json").unlink()
    Command("report", run).wait(0)
    assert "after 0 generations" in text_of(run)
    (run / "start.json").unlink()
    assert "has not read its data yet" in Command("report", run).wait(2).err
    assert "not a run folder" in Command("report", tmp_path).wait(2).err


@pytest.mark.parametrize(
    ("settings", "target", "expected"),
    [
        ({"data.test_share": 0}, "<i>label", "chose the champion, so the score flatters it"),
        ({"data.test_share": 0, "data.validation_share": 0, "evolution.generations": 1}, "<i>label", "learned from"),
        ({"data.subject": "who"}, "<i>label", "95% interval over subjects"),
        ({"data.subject": "who", "data.balance": "subsample"}, "<i>label", "Subsampling ended"),
        ({"data.folds": 2}, "<i>label", "It estimates the score on new rows from the same source"),
        ({"data.folds": 2, "data.subject": "who", "data.test_share": 0.2}, "<i>label", "their fold's population"),
        ({"task": "regression"}, "$x$", "R² by target"),
    ],
)
def test_the_report_says_what_its_score_is_worth(settings, target, expected, tmp_path):
    train(tmp_path / "run", {"data.folds": 1} | settings, data=table(tmp_path), target=target).wait(0)
    assert expected in text_of(tmp_path / "run")


def test_the_advice_for_repeating_a_timed_run_gives_the_same_model(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    train(first, {"evolution.generations": 10**6, "evolution.seconds": 0.05, "data.folds": 1}).wait(0)
    advice = re.search("For the same model, add (.*?) \\.", text_of(first))[1].split()
    Command("train", first / "job.yaml", "--out", second, *advice).wait(0)
    assert model_of(second) == model_of(first)


@pytest.mark.parametrize(("target", "words"), [(-9, "target of -9 was met"), (1, "target of 1 was not met")])
def test_a_run_on_a_fitness_function_reports_its_fresh_trials_and_its_target(target, words, tmp_path):
    (tmp_path / "goal.py").write_text("def fitness(network, random):\n    return -abs(network([1.0])[0] - 3)\n")
    (tmp_path / "job.yaml").write_text("objective: {function: 'goal:fitness', inputs: 1, outputs: 1}")
    quick = sets({"cluster.address": "inline", "evolution.generations": 3, "evolution.target_fitness": target})
    Command("train", tmp_path / "job.yaml", "--out", tmp_path / "run", *quick).wait(0)
    fitness = summary_of(tmp_path / "run")["scores"]["test"]["fitness"]
    assert "Maximising goal:fitness. Evolution ended after" in text_of(tmp_path / "run")
    assert f"{fitness:.4g} fitness" in text_of(tmp_path / "run")
    assert words in text_of(tmp_path / "run")
