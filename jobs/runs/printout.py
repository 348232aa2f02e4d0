"""A finished run's summary as text."""

from collections.abc import Iterator
from pathlib import Path

from jobs.storage.records import Summary
from jobs.text import cell_text, duration, text_table, words
from neat_core.evaluation.scores import Scores, single_figures

_CAVEATS = {
    "test": "which the run never saw",
    "validation": "before the refit. They chose the champion, so these scores flatter it",
    "train": "which it learned from, so these scores flatter it",
}


def describe_summary(summary: Summary, path: Path) -> str:
    return "\n".join(_lines(summary, path))


def describe_scores(scores: Scores, connections: int) -> str:
    title = f"A model of {connections} connections, on {scores['rows']:,} rows:\n"
    return "\n".join([title, *_score_table("", {"all": scores}), *_breakdown(scores)])


def _lines(summary: Summary, path: Path) -> Iterator[str]:
    part, inputs = summary["scored_on"], summary["inputs"]
    scores = summary["scores"][part]
    took = duration(summary["timings"].get("seconds", 0))
    yield f"Ended after {summary['generations']} generations in {took}: {summary['stop_reason']}."
    if "objective" in summary:
        yield f"The network has {summary['connections']} connections."
        yield f"Its mean fitness on {scores['trials']:,} fresh trials is {cell_text(scores['fitness'])}."
        yield _files(path)
        return
    yield (
        f"The model has {summary['connections']} connections and needs "
        f"{len(inputs)} of {len(inputs) + len(summary['unused_inputs'])} columns."
    )
    yield f"\nOn {scores['rows']:,} {part} rows, {_CAVEATS[part]}:\n"
    models = {"this model": scores} | {words(name): found for name, found in summary["baselines"].items()}
    yield from _score_table("", models)
    if any(found["rows"] != scores["rows"] for found in models.values()):
        yield "  The baselines were scored on a sample of these rows."
    if failure := summary["baselines_failure"]:
        yield f"  The baselines could not be fitted: {failure}"
    yield from _breakdown(scores)
    if front := summary["front"]:
        yield "\nSizes to pick from, scored before the refit (summary.json names their columns):\n"
        judged_on = "validation" if "validation" in summary["scores"] else "training"
        rows = [(str(path / p["file"]), p["connections"], len(p["inputs"]), p["validation_score"]) for p in front]
        yield from text_table([("model", "connections", "columns", f"{judged_on} score"), *rows])
    yield _files(path)


def _files(path: Path) -> str:
    return f"\nModel: {path / 'model.json'}\nReport: {path / 'report.html'}"


def _breakdown(scores: Scores) -> Iterator[str]:
    if recalls := scores.get("recall_by_class"):
        yield ""
        yield from text_table([("class", "recall"), *recalls.items()])
    if subjects := scores.get("by_subject"):
        yield ""
        yield from _score_table("subject", subjects)


def _score_table(title: str, scores_by_name: dict[str, Scores]) -> Iterator[str]:
    keys = list(single_figures(next(iter(scores_by_name.values()))))
    rows = [(name, *(scores.get(key) for key in keys)) for name, scores in scores_by_name.items()]
    return text_table([(title, *map(words, keys)), *rows])
