"""The charts of what a model reads and learned from: importance, size against score, and balancing."""

from collections import Counter
from collections.abc import Iterator

from jobs.report.charts import Bar, Bars, Chart, Column, Lines, bars
from jobs.storage.records import Summary
from neat_core.data.balancing import BalanceReport
from neat_core.evaluation.importance import Group
from neat_core.evaluation.sensors import channels_of
from neat_core.model.model import Model

MOST_CHANNELS = 64
MOST_COLUMNS = 20


def importance_charts(summary: Summary, model: Model, measure: str) -> Iterator[Chart]:
    needed = {channel for column in model.used_columns for channel in channels_of(column, model.recipe)}
    fall = f"fall in {measure}"

    def grouped(groups: dict[str, Group], kind: str) -> Bars:
        rows = [
            Bar(name, group["fall"], "not needed" if needed.isdisjoint(group["channels"]) else "")
            for name, group in groups.items()
        ]
        return Bars(rows, kind, fall, most=MOST_CHANNELS, shows_lowest=False)

    if sensors := summary.get("importance_by_sensor"):
        caption = "All that is computed from a sensor's channels is shuffled together."
        yield Chart("importance-sensors", "Importance by sensor", grouped(sensors, "sensor"), caption)
    if words := summary.get("importance_by_word"):
        caption = "All the channels with that word in their names are shuffled together."
        yield Chart("importance-words", "Importance by place or kind", grouped(words, "word"), caption)
    if channels := summary.get("importance_by_channel"):
        alone: dict[str, Group] = {name: {"fall": value, "channels": [name]} for name, value in channels.items()}
        caption = "All that is computed from a channel is shuffled together."
        if model.recipe.features:
            caption += " A feature that mixes channels counts for each of them."
        if "folds" in summary and not needed.issuperset(channels):
            caption += " “Not needed” is said of the final model: a fold's network may have used the channel."
        yield Chart("importance-channels", "Importance by channel", grouped(alone, "channel"), caption)
    if columns := bars(summary["importance"]):
        kind = "feature" if model.recipe.features else "column"
        caption = f"{kind.capitalize()}s that carry the same information stand in for each other, and then seem idle."
        if unmeasured := len(summary["inputs"]) - len(columns):
            caption += f" The version that made this run left {unmeasured:,} of them unmeasured."
        content = Bars(columns, kind, fall, most=MOST_COLUMNS, shows_lowest=False)
        yield Chart("importance", f"Importance by {kind}", content, caption)
    if features := bars(summary.get("reliance", {})):
        caption = "This one is for the final model, on rows that it has learned, since no other model has its features."
        content = Bars(features, "feature", fall, most=MOST_COLUMNS, shows_lowest=False)
        yield Chart("reliance", "The features that the model relies on", content, caption)


def importance_basis(summary: Summary) -> str:
    """Which model was measured, and on which rows."""
    if summary["format"] == 1:
        return "on rows that the model has learned, so that most seem to matter little"
    if "folds" in summary:
        return "for each fold's network, on the rows that it never met"
    if "validation" in summary["scores"]:
        return "for the champion before the refit, on validation rows"
    return "on test rows"


def front_charts(summary: Summary, measure: str) -> Iterator[Chart]:
    scored = [point for point in summary["front"] if point["validation_score"] is not None]
    if points := sorted((point["connections"], point["validation_score"]) for point in scored):
        part = "validation" if "validation" in summary["scores"] else "training"
        caption = (
            f"The score on the {part} rows, before the refit. "
            "Each point is a model in the run's front folder, which is chosen by loss."
        )
        if "folds" in summary:
            caption = (
                "Each point is a model in the run's front folder, scored on rows that it has learned. "
                "That compares the sizes, but flatters them all."
            )
        lines = Lines({"front": points}, "connections", measure, log_x=True)
        yield Chart("front", "Size against score", lines, caption)
        if all("chip" in point for point in scored):
            points = sorted((point["chip"]["flash"], point["validation_score"]) for point in scored)
            lines = Lines({"front": points}, "bytes of flash", measure)
            caption = "The same models, exported with --integer and linked for a Cortex-M0, by an estimate."
            yield Chart("front-bytes", "Bytes against score", lines, caption)


def balance_charts(report: BalanceReport) -> Iterator[Chart]:
    for kind in "class", "subject":
        before: Counter[str] = Counter()
        after: Counter[str] = Counter()
        for totals, census in (before, report["before"]), (after, report["after"]):
            for subject, counts in census["counts"].items():
                totals.update(counts if kind == "class" else {subject: sum(counts.values())})
        if len(before) > 1:
            rows = [Bar(name, count, more=[after[name]]) for name, count in before.items()]
            content = Bars(rows, kind, "rows", form="{:,.0f}", more=[Column("after balancing", "{:,.0f}")])
            yield Chart(f"rows-by-{kind}", f"Training rows by {kind}", content)
