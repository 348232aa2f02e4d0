"""A finished run's summary as text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from jobs.runs.display import duration

_CAVEATS = {
    "test": "which the run never saw",
    "validation": "before the refit. They chose the champion, so these scores flatter it",
    "train": "which it learned from, so these scores flatter it",
}


def describe_summary(summary: dict[str, Any], path: Path) -> str:
    return "\n".join(_lines(summary, path))


def describe_scores(scores: dict[str, Any]) -> str:
    title = f"A model of {scores['connections']} connections, on {scores['rows']:,} rows:\n"
    return "\n".join([title, *_score_table("", {"all": scores}), *_breakdown(scores)])


def headline_scores(scores: dict[str, Any]) -> dict[str, float]:
    """The single figures among the scores, whichever the kind of target has."""
    return {name: value for name, value in scores.items() if isinstance(value, float) and name != "seconds"}


def _lines(summary: dict[str, Any], path: Path) -> Iterator[str]:
    part, inputs = summary["scored_on"], summary["inputs"]
    scores = summary["scores"][part]
    took = duration(summary["timings"].get("seconds", 0))
    yield f"Ended after {summary['generations']} generations in {took}: {summary['stop_reason']}."
    if "objective" in summary:
        yield f"The network has {summary['connections']} connections."
        yield f"Its mean fitness on {scores['trials']:,} fresh trials is {_cell(scores['fitness'])}."
        yield _files(path)
        return
    yield (
        f"The model has {summary['connections']} connections and needs "
        f"{len(inputs)} of {len(inputs) + len(summary['unused_inputs'])} columns."
    )
    yield f"\nOn {scores['rows']:,} {part} rows, {_CAVEATS[part]}:\n"
    models = {"this model": scores} | {_words(name): found for name, found in summary["baselines"].items()}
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


def _breakdown(scores: dict[str, Any]) -> Iterator[str]:
    if recalls := scores.get("recall_by_class"):
        yield ""
        yield from text_table([("class", "recall"), *recalls.items()])
    if subjects := scores.get("by_subject"):
        yield ""
        yield from _score_table("subject", subjects)


def _score_table(title: str, scores_by_name: dict[str, dict[str, Any]]) -> Iterator[str]:
    keys = list(headline_scores(next(iter(scores_by_name.values()))))
    rows = [(name, *(scores.get(key) for key in keys)) for name, scores in scores_by_name.items()]
    return text_table([(title, *map(_words, keys)), *rows])


def text_table(rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *figures in cells:
        yield "  ".join(["", name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e6 else f"{value:.3g}"  # errors have any unit
    text = "-" if value is None else str(value)
    return text if text.isprintable() else repr(text)  # a label must not steer the terminal


def _words(key: str) -> str:
    return key.replace("_", " ")
