import json
import re
import shutil
import signal
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

from jobs.report.run import write_report
from jobs.storage.folder import RunFolder
from tests.awkward import random_model
from tests.browser import ask
from tests.forked import Command, generations_logged, metrics_of, model_of, sets, summary_of, train, wait_until

NAMES = [
    "</script>",
    "$x$",
    "*/",
    "<img src=x onerror=alert(1)>",
    "</style></svg>&amp;",
    "{{ 7*7 }}",
    "日本" + "w" * 90,
]


def text_of(run):
    page = re.sub("<style>.*?</style>", "", (run / "report.html").read_text(), flags=re.DOTALL)
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


def table(folder, rows=700):
    """The same awkward names for columns, classes and subjects."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, len(NAMES))), columns=NAMES)
    frame["<i>label"] = np.array(NAMES)[frame.to_numpy().argmax(axis=1)]
    frame["who"] = random.choice(NAMES, rows)
    frame.to_parquet(folder / "table.parquet")
    return folder / "table.parquet"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    settings = {"data.subject": "who", "data.test_share": 0.3, "baselines": "true", "training.steps": 50}
    train(folder / "<b>run", settings, data=table(folder), target="<i>label").wait(0)
    return folder / "<b>run"


def enlarge(run, generations=5000, subjects=3000, classes=300):
    """Rewrite a run folder as a far larger run would have left it."""
    random, lines = np.random.default_rng(0), metrics_of(run)
    with (run / "metrics.jsonl").open("w") as file:
        for generation in range(1, generations + 1):
            sizes = {str(generation // 3 + species): int(random.integers(1, 30)) for species in range(100)}
            print(
                json.dumps(lines[generation % 7] | {"generation": generation, "species_sizes": sizes}),
                file=file,
            )
    model = random_model(inputs=400, hidden=400, classes=classes, connections=10_000)
    model = replace(model, networks=model.networks * 4)
    (run / "model.json").write_text(model.to_json())
    names, people = model.target.classes, [f"person {number}" for number in range(subjects)]
    start, summary, balance = (
        json.loads((run / f"{name}.json").read_text()) for name in ("start", "summary", "balance")
    )
    start["data"]["target"]["classes"], start["data"]["subjects"], start["split"]["test"]["subjects"] = (
        names,
        people,
        people,
    )
    summary["scores"]["test"] |= {
        "confusion": random.integers(50, size=(classes, classes)).tolist(),
        "recall_by_class": {name: random.random() for name in names},
        "by_subject": {name: {"balanced_accuracy": random.random()} for name in people},
    }
    for moment in "before", "after":
        balance[moment]["counts"] = {person: {names[index % classes]: index + 1} for index, person in enumerate(people)}
    for name, content in {"start": start, "summary": summary, "balance": balance}.items():
        (run / f"{name}.json").write_text(json.dumps(content))
    write_report(RunFolder(run))
    return run


@pytest.fixture(scope="module")
def large_run(run, tmp_path_factory):
    return enlarge(shutil.copytree(run, tmp_path_factory.mktemp("large") / "run"))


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


def test_the_report_has_every_part_and_needs_no_other_file(run):
    page = (run / "report.html").read_text()
    assert [title.split("\n")[0].strip() for title in re.findall("<h3>([^<]*)", page)] == [
        "Beside the baselines and chance", "The columns it needs", "Confusion matrix", "Recall by class",
        "Balanced accuracy by subject", "Input importance", "Size against score", "Best fitness",
        "The champion&#39;s validation loss", "Connections", "Genomes in each species", "Training rows by class",
        "Training rows by subject",
    ]  # fmt: skip
    assert not re.search(r"<[^>]*\b(src|href)=|<(script|link|img)|url\(|@import", re.sub('title="[^"]*"', "", page))
    assert " ".join((run / "job.yaml").read_text().split()) in text_of(run)


def test_a_huge_run_stays_under_two_megabytes(large_run):
    assert (large_run / "report.html").stat().st_size < 2_000_000
    assert "2,970 more lie between these" in text_of(large_run)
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
        ({"task": "regression"}, "$x$", "R² by target"),
    ],
)
def test_the_report_says_what_its_score_is_worth(settings, target, expected, tmp_path):
    train(tmp_path / "run", settings, data=table(tmp_path), target=target).wait(0)
    assert expected in text_of(tmp_path / "run")


def test_the_advice_for_repeating_a_timed_run_gives_the_same_model(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    train(first, {"evolution.generations": 10**6, "evolution.seconds": 0.05}).wait(0)
    advice = re.search("For the same model, add (.*?) \\.", text_of(first))[1].split()
    Command("train", first / "job.yaml", "--out", second, *advice).wait(0)
    assert model_of(second) == model_of(first)


def test_a_run_on_a_fitness_function_reports_its_fresh_trials(tmp_path):
    (tmp_path / "goal.py").write_text("def fitness(network, random):\n    return -abs(network([1.0])[0] - 3)\n")
    (tmp_path / "job.yaml").write_text("objective: {function: 'goal:fitness', inputs: 1, outputs: 1}")
    quick = sets({"cluster.address": "inline", "evolution.generations": 3})
    Command("train", tmp_path / "job.yaml", "--out", tmp_path / "run", *quick).wait(0)
    fitness = summary_of(tmp_path / "run")["scores"]["test"]["fitness"]
    assert "Maximising goal:fitness. Evolution ended after 3 generations" in text_of(tmp_path / "run")
    assert f"{fitness:.4g} fitness" in text_of(tmp_path / "run")


@pytest.mark.system
@pytest.mark.parametrize("width", [360, 1300])
def test_chromium_shows_names_as_text_and_nothing_sticks_out(run, large_run, width):
    question = """{
        texts: ['.confusion tbody th', '#answer .names span', '.drawing .node title', '#data .names span'].map(
            selector => [...page.querySelectorAll(selector)].map(element => element.textContent)),
        strays: page.querySelectorAll('script, img, h1 b, header i').length,
        width: page.documentElement.scrollWidth,
        empty: [...page.querySelectorAll('svg')].filter(svg => svg.getBBox().width < 100).length,
        title: page.title,
    }"""
    small, large = (ask(folder / "report.html", width, question) for folder in (run, large_run))
    classes, columns, nodes, subjects = small["texts"]
    assert set(classes) == set(columns) == set(subjects) == set(NAMES)
    assert set(nodes) >= set(NAMES)
    assert small["title"].startswith("<b>run")
    for seen in small, large:
        assert (seen["strays"], seen["empty"], seen["width"]) == (0, 0, width)
