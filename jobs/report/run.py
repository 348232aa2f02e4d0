"""A run's report.html, from its folder alone."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

from jobs.report.charts import Chart, line_chart, stacked_chart
from jobs.report.page import Bar, bars, render
from jobs.storage.files import write_atomically
from jobs.storage.folder import RunFolder
from jobs.storage.metrics import Line, Tally, read_metrics
from jobs.storage.records import Start, Summary
from jobs.text import every_window_words, words
from neat_core.data.balancing import BalanceReport
from neat_core.errors import InputError
from neat_core.evaluation.scores import main_key, main_score
from neat_core.model.drawing import draw

MAX_POINTS = 400  # on a curve


def write_report(folder: RunFolder) -> None:
    # A name of its own, since the driver of a live run writes to the same folder.
    write_atomically(
        folder.report, report_page(folder).encode(errors="surrogateescape"), partial_name=f".report-{os.getpid()}"
    )


def report_page(folder: RunFolder) -> str:
    start = folder.read_start()
    summary = folder.read_summary()
    if start is None:
        raise InputError(f"The run in {folder.path} has not read its data yet, so there is nothing to report.")
    model = folder.champion()
    tally = Tally()
    lines, shard_seconds = _thinned(read_metrics(folder.metrics), tally)
    return render(
        "table_run.html.jinja" if "data" in start else "objective_run.html.jinja",
        name=folder.path.resolve().name,
        made=datetime.now(UTC).isoformat(timespec="seconds"),
        state="finished" if folder.is_finished else folder.state,
        start=start,
        summary=summary,
        answer=_answer(summary, start, folder) if summary and "data" in start else None,
        model=model,
        drawing=Markup(draw(model)) if model else None,
        balance=_balance(folder.read_balance()),
        tally=tally,
        curves=_curves(lines),
        times=_times(tally, shard_seconds, summary),
        job=folder.job.read_text(encoding="utf-8"),
    )


def _thinned(lines: Iterable[Line], tally: Tally) -> tuple[list[Line], float]:
    """Evenly spaced lines and the last one, and how long the shards would take on evenly loaded workers."""
    kept: list[Line] = []
    stride, shard_seconds = 1, 0.0
    for index, line in enumerate(lines):
        tally.add(line)
        shard_seconds += line["busy_seconds"] / max(line["workers"], 1)
        if index % stride == 0:
            kept.append(line)
        if len(kept) > MAX_POINTS:
            kept = kept[::2]
            stride *= 2
    if tally.last and kept[-1] is not tally.last:
        kept.append(tally.last)
    return kept, shard_seconds


def _answer(summary: Summary, start: Start, folder: RunFolder) -> dict[str, Any]:
    part = summary["scored_on"]
    scores = summary["scores"][part]
    subjects = start["split"][part]["subjects"]
    is_held_out = part != "train" and bool(subjects) and set(subjects).isdisjoint(start["split"]["train"]["subjects"])
    by_subject = []
    for shown in reversed(summary["scores"]) if is_held_out else [part]:
        found = summary["scores"][shown].get("by_subject", {})
        by_subject += bars({subject: main_score(own) for subject, own in found.items()}, shown, muted=shown != part)
    front = [(point["connections"], point["validation_score"]) for point in summary["front"]]
    return {
        "part": part,
        "key": main_key(scores),
        "scores": scores,
        "interval": summary["interval"],
        "held_out_subjects": subjects if is_held_out else [],
        "is_adapted": bool(folder.read_job().start_from),
        "every_window": list(every_window_words(summary.get("every_window"))),
        "warnings": folder.read_warnings(),
        "rivals": _rivals(summary),
        "by_class": bars(scores["recall_by_class"] if "recall_by_class" in scores else scores["r2_by_target"]),
        "by_subject": by_subject,
        "importance": bars(summary["importance"]),
        "front": line_chart({"": sorted(front)}, log_x=True),
    }


def _rivals(summary: Summary) -> list[Bar]:
    scores = summary["scores"][summary["scored_on"]]
    if (score := main_score(scores)) is None:
        return []
    interval = summary["interval"]
    others = {words(name): main_score(found) for name, found in summary["baselines"].items()}
    if "start_from" in summary:
        others = {"before adapting": main_score(summary["start_from"]["scores"])} | others
    recalls = scores.get("recall_by_class")
    others |= {"chance": 1 / len(recalls)} if recalls else {"the mean of these rows": 0}
    own = Bar("this model", score, interval=(interval["low"], interval["high"]) if interval else None)
    return [own, *bars(others, muted=True)]


def _balance(report: BalanceReport | None) -> dict[str, Any] | None:
    """Adds the margins: for each subject and each class, its rows before and after."""
    if report is None:
        return None
    margins: dict[str, dict[str, dict[str, float]]] = {"class": {}, "subject": {}}
    for moment, census in ("before", report["before"]), ("after", report["after"]):
        for subject, counts in census["counts"].items():
            for label, count in counts.items():
                margins["subject"].setdefault(subject, defaultdict(int))[moment] += count
                margins["class"].setdefault(label, defaultdict(int))[moment] += count
    return {**report, "margins": {kind: rows for kind, rows in margins.items() if len(rows) > 1}}


def _curves(lines: list[Line]) -> dict[str, Chart | None]:
    rows: Sequence[Mapping[str, Any]] = lines

    def chart(**keys: str) -> Chart | None:
        return line_chart({name: [(row["generation"], row.get(key)) for row in rows] for name, key in keys.items()})

    return {
        "Best fitness": chart(generation="best_fitness", champion="champion_fitness"),
        "The champion's validation loss": chart(champion="validation_loss"),
        "Connections": chart(champion="champion_connections", mean="mean_connections"),
        "Genomes in each species": stacked_chart({line["generation"]: line["species_sizes"] for line in lines}),
    }


def _times(tally: Tally, shard_seconds: float, summary: Summary | None) -> list[Bar]:
    driver = tally.totals["driver_seconds"]
    times = [
        Bar("training and scoring, on the workers", shard_seconds),
        Bar("selection and breeding, on the driver", driver),
        Bar("transfers, idling and checkpoints", max(tally.totals["seconds"] - shard_seconds - driver, 0)),
    ]
    return times + ([Bar("refit, baselines and scores", summary["timings"]["finish_seconds"])] if summary else [])
