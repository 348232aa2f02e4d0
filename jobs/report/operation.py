"""What a model does at work: its alarms, probabilities and events."""

from collections.abc import Iterator

from jobs.answer_text import operation_lines
from jobs.report.charts import Bar, Bars, Chart, Column, Lines, Point
from jobs.report.page import score_text
from neat_core.evaluation.detection import Detection
from neat_core.evaluation.events import Events
from neat_core.evaluation.operation import Deciding, Operation
from neat_core.evaluation.reliability import Reliability

_DIAGONAL: list[Point] = [(0, 0), (1, 1)]


def operation_charts(operation: Operation, is_of_folds: bool) -> Iterator[Chart]:
    """An older summary has none of these."""
    if found := operation.get("detection"):
        yield from _curves(found, operation["decision"], is_of_folds)
    if calibration := operation.get("calibration"):
        yield _calibration(calibration)
    if events := operation.get("events"):
        yield from _events(events)


def _curves(found: Detection, decision: Deciding, is_of_folds: bool) -> Iterator[Chart]:
    if (curves := found["curves"]) is None:
        return
    positive, share = found["positive"], found["positive_share"]
    roc: dict[str, list[Point]] = {
        "thresholds": [(0, 0), *zip(curves["false_alarm_rate"], curves["sensitivity"], strict=True)],
        "as set": [(found["false_alarm_rate"] or 0, found["sensitivity"])],
    }
    lines = Lines(roc, "false-alarm rate", "sensitivity", {"chance": _DIAGONAL}, are_shares=True)
    caption = f"The area is {score_text(found['roc_auc'])}. The false-alarm rate is {found['false_alarm_rate']:.4f}"
    asked = decision["false_alarm_rate"]
    caption += "." if asked is None else f", where model.false_alarm_rate asks for {asked:g}."
    if is_of_folds:
        caption += " The curves pool the answers of the folds' networks."
        caption += "" if asked is None else " Each has its own threshold, so the point may lie off them."
    if decision["smoothing"] > 1:
        caption += " Only the point is smoothed."
    yield Chart("roc", f"ROC curve of {positive}", lines, caption)
    precisions: dict[str, list[Point]] = {
        "thresholds": list(zip(curves["sensitivity"], curves["precision"], strict=True)),
        "as set": [(found["sensitivity"] or 0, found["precision"])],
    }
    lines = Lines(precisions, "recall", "precision", {"chance": [(0, share), (1, share)]}, are_shares=True)
    caption = f"The average precision is {score_text(found['average_precision'])}, and chance is {share:.3f}."
    yield Chart("precision-recall", f"Precision and recall of {positive}", lines, caption)


def _calibration(found: Reliability) -> Chart:
    series = {"in these rows": [(each["said"], each["right_unweighted"]) for each in found["bins"]]}
    if found["shares"]:
        series = {"as assumed": [(each["said"], each["right"]) for each in found["bins"]]} | series
    said = "probability of the class" if found["of"] else "probability of the answer"
    lines = Lines(series, said, "share that came true", {"ideal": _DIAGONAL}, are_shares=True)
    title = f"Calibration of {found['of']}" if found["of"] else "Calibration"
    return Chart("calibration", title, lines, " ".join(map(str.strip, operation_lines({"calibration": found}))))


def _events(events: Events) -> Iterator[Chart]:
    hours = events["hours"]
    columns = (
        Column("episodes", "{:,}"),
        Column(f"delay, {events['delay_unit']}", "{:,.2f}" if hours else "{:,.0f}"),
        Column("false alarms an hour", "{:,.1f}") if hours else Column("false alarms", "{:,}"),
    )
    rows = []
    for name, own in events["by_class"].items():
        alarms = own["false_alarms_an_hour"] if hours else own["false_alarms"]
        if own["found_share"] is not None:
            rows.append(Bar(name, own["found_share"], more=(own["episodes"], own["median_delay"], alarms)))
    caption = "An episode is an unbroken run of one label. The delay is the median from its start to its first answer."
    if hours:
        caption += f" These rows cover {hours:.3g} hours."
    if rows:
        yield Chart("events", "Scores by event", Bars(rows, "class", "share found", 1, more=columns), caption)
