"""A finished run's summary as text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from jobs.answer_text import beside_headline, class_table, operation_lines
from jobs.storage.folder import RunFolder
from jobs.storage.records import Summary, are_of_subjects
from jobs.text import cell_text, duration, text_table, words
from neat_core.evaluation.intervals import ScoreInterval
from neat_core.evaluation.scores import Scores, main_key, main_score, single_figures
from neat_core.names import counted, listed

MOST_FEATURES = 8
_CAVEATS = {
    "test": "which the run never saw",
    "folds": "each answered by a population that never met {it}",
    "validation": "before the refit. They chose the champion, so these scores flatter it",
    "train": "which it learned from, so these scores flatter it",
}


def describe_summary(summary: Summary, folder: RunFolder) -> str:
    took = duration(summary["timings"].get("seconds", 0))
    ended = f"Ended after {counted(summary['generations'], 'generation')} in {took}: {summary['stop_reason']}."
    if "teaching" in summary:
        ended += f" Teaching and scoring took {duration(summary['timings']['finish_seconds'])} more."
    result = _objective_result(summary) if "objective" in summary else _table_result(summary, folder)
    return "\n".join([ended, *result, f"\nModel: {folder.model}", f"Report: {folder.report}"])


def describe_scores(scores: Scores, connections: int, remarks: Iterable[str]) -> str:
    title = f"A model of {counted(connections, 'connection')}, on {scores['rows']:,} rows:\n"
    return "\n".join([title, *_score_table("", {"all": scores}), "", *remarks, *_breakdown(scores)])


def headline(scores: Scores, interval: ScoreInterval | None) -> str:
    name = "R²" if main_key(scores) == "r2" else "Balanced accuracy"
    if (score := main_score(scores)) is None:
        return f"{name} is undefined, because the target is the same in all of these rows."
    return f"{name} {score:.3f}, {interval_words(interval)}."


def interval_words(interval: ScoreInterval | None) -> str:
    if interval is None:
        return "from too few rows for an interval"
    return f"95% interval over {interval['over']} {interval['low']:.3f} to {interval['high']:.3f}"


def _objective_result(summary: Summary) -> Iterator[str]:
    scores = summary["scores"]["test"]
    yield f"The network has {counted(summary['connections'], 'connection')}."
    yield f"Its mean fitness on {counted(scores['trials'], 'fresh trial')} is {cell_text(scores['fitness'])}."


def _table_result(summary: Summary, folder: RunFolder) -> Iterator[str]:
    part = summary["scored_on"]
    scores = summary["scores"][part]
    yield from _size(summary)
    models = {"the populations" if part == "folds" else "this model": scores}
    if start := summary.get("start_from"):
        models["before adapting"] = start["scores"]
        if start["is_returned"]:
            yield "Adapting did not do better, so this is the model that the run started from."
    by_subject = are_of_subjects(summary.get("folds", []))
    caveat = _CAVEATS[part].format(it="its subject" if by_subject else "it")
    if part == "test" and folder.read_job().start_from:
        caveat = "which this run never saw, though the model that it started from may have"
    yield f"\nOn {scores['rows']:,} {'rows' if part == 'folds' else f'{part} rows'}, {caveat}:\n"
    models |= {words(name): found for name, found in summary["baselines"].items()}
    yield from _score_table("", models)
    if any(found["rows"] != scores["rows"] for found in models.values()):
        yield "  The baselines were scored on a sample of these rows."
    if summary["baselines"] and "channels" in summary:
        yield "  The baselines have each channel's mean, deviation, minimum and maximum."
    if failure := summary["baselines_failure"]:
        yield f"  The baselines could not be fitted: {failure}"
    yield f"\n{headline(scores, summary['interval'])}"
    if part == "folds":
        new = "new subjects" if by_subject else "new rows from the same source"
        yield f"It estimates the score on {new}, cautiously: the final model has more rows, and teachers."
    elif (in_folds := main_score(summary["scores"].get("folds", scores))) is not None and "folds" in summary:
        yield f"Within the other rows, the folds' populations scored {in_folds:.3f}."
    yield from _differences(summary)
    yield from beside_headline(scores, summary)
    yield from folder.read_warnings()
    yield from _breakdown(scores)
    yield from operation_lines(summary, is_of_folds=part == "folds")
    yield from _features(summary)
    yield from _front(summary, folder.path)


def _differences(summary: Summary) -> Iterator[str]:
    for name, lead in summary.get("differences", {}).items():
        if lead:
            verdict = "better" if lead["low"] > 0 else "worse" if lead["high"] < 0 else "no clear difference"
            interval = f"95% interval {lead['low']:+.3f} to {lead['high']:+.3f}, paired over {lead['over']}"
            yield f"Against {words(name)}: {lead['mean']:+.3f} ({interval}): {verdict}."


def _size(summary: Summary) -> Iterator[str]:
    needed, unused = summary.get("channels", summary["inputs"]), summary["unused_inputs"]
    share = f"{len(needed)} of {len(needed) + len(unused)}"
    size = counted(summary["connections"], "connection")
    if "channels" not in summary:
        yield f"The model has {size} and needs {share} columns."
        return
    features = counted(len(summary["inputs"]), "feature")
    yield f"The model has {size} and computes {features} from {share} channels."
    if unused:
        yield f"It does not need {listed(unused, most=50)}."


def _features(summary: Summary) -> Iterator[str]:
    if "channels" not in summary:
        return
    sensors = {name: group["fall"] for name, group in summary.get("importance_by_sensor", {}).items()}
    parts = ("sensor", sensors) if sensors else ("channel", summary.get("importance_by_channel"))
    for kind, falls in parts, ("feature", summary["importance"]):
        if falls:
            yield f"\nThe {kind}s that matter most (summary.json and the report have them all):\n"
            yield from text_table([(kind, "importance"), *list(falls.items())[:MOST_FEATURES]])
    if falls := summary.get("reliance"):
        yield "\nThe features that the model relies on most, in rows that it has learned (summary.json has them all):\n"
        yield from text_table([("feature", "reliance"), *list(falls.items())[:MOST_FEATURES]])


def _front(summary: Summary, path: Path) -> Iterator[str]:
    if front := summary["front"]:
        inputs = "features" if "channels" in summary else "columns"
        yield f"\nSizes to pick from (summary.json names their {inputs}):\n"
        judged_on = "validation" if "validation" in summary["scores"] else "training"
        sizes = {"flash": "flash bytes", "ram": "RAM bytes"} if all("chip" in point for point in front) else {}
        rows = []
        for point in front:
            counts = point["connections"], len(point["inputs"]), *(point["chip"][key] for key in sizes)
            rows.append((str(path / point["file"]), *counts, point["validation_score"]))
        yield from text_table([("model", "connections", inputs, *sizes.values(), f"{judged_on} score"), *rows])


def _breakdown(scores: Scores) -> Iterator[str]:
    if "recall_by_class" in scores:
        yield ""
        yield from class_table(scores)
    if subjects := scores.get("by_subject"):
        yield ""
        yield from _score_table("subject", subjects)


def _score_table(title: str, scores_by_name: dict[str, Scores]) -> Iterator[str]:
    keys = list(single_figures(next(iter(scores_by_name.values()))))
    rows = [(name, *(scores.get(key) for key in keys)) for name, scores in scores_by_name.items()]
    return text_table([(title, *map(words, keys)), *rows])
