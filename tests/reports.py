"""Runs to report on, and reading their reports."""

import csv
import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd

from jobs.report.run import write_report
from jobs.storage.folder import RunFolder
from tests.awkward import random_model
from tests.forked import metrics_of

NAMES = [
    "</script>",
    "$x$",
    "=1+1",
    "*/",
    "<img src=x onerror=alert(1)>",
    "</style></svg>&amp;",
    "{{ 7*7 }}",
    "日本" + "w" * 90,
]


def text_of(run):
    page = re.sub("<style>.*?</style>", "", (run / "report.html").read_text(), flags=re.DOTALL)
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


def numbers_of(run, chart):
    with (run / "report-charts" / f"{chart}.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def table(folder, rows=700):
    """The same awkward names for columns, classes and subjects."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, len(NAMES))), columns=NAMES)
    frame["<i>label"] = np.array(NAMES)[frame.to_numpy().argmax(axis=1)]
    frame["who"] = random.choice(NAMES, rows)
    frame.to_parquet(folder / "table.parquet")
    return folder / "table.parquet"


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
        "unanswered_by_class": [1] * classes,
        "recall_by_class": {name: random.random() for name in names},
        "by_subject": {name: {"balanced_accuracy": random.random()} for name in people},
    }
    for moment in "before", "after":
        balance[moment]["counts"] = {person: {names[index % classes]: index + 1} for index, person in enumerate(people)}
    for name, content in {"start": start, "summary": summary, "balance": balance}.items():
        (run / f"{name}.json").write_text(json.dumps(content))
    write_report(RunFolder(run))
    return run
