"""A model's unanswered rows, alarms, probabilities and events, as text for the terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jobs.text import cell_text, every_window_words, text_table
from neat_core.names import counted, listed

if TYPE_CHECKING:
    from neat_core.evaluation.detection import Detection
    from neat_core.evaluation.events import Events
    from neat_core.evaluation.operation import Deciding, Operation
    from neat_core.evaluation.reliability import Reliability
    from neat_core.evaluation.scores import Scores


def beside_headline(scores: Scores, operation: Operation) -> Iterator[str]:
    """What bears on the headline score."""
    if (share := scores.get("unanswered_share")) is not None:
        counted_as = "wrong" if "accuracy" in scores else "if the answer were the target's mean"
        unanswered = f"{round(share * scores['rows']):,} of these rows ({share:.2%})"
        yield f"No answer for {unanswered}, which count as {counted_as}." if share else "Every row got an answer."
    if (decision := operation.get("decision")) and decision["smoothing"] > 1:
        yield f"Each answer is a vote of the last {decision['smoothing']} windows."
    yield from every_window_words(operation.get("every_window"))


def operation_lines(operation: Operation, is_of_folds: bool = False) -> Iterator[str]:
    found = operation.get("detection")
    if found:
        yield from _detection(found, operation["decision"], is_of_folds)
    if calibration := operation.get("calibration"):
        yield from _calibration(calibration)
    if events := operation.get("events"):
        yield from _events(events, found["positive"] if found else None)


def class_table(scores: Scores) -> Iterator[str]:
    recalls, precisions = scores["recall_by_class"], scores.get("precision_by_class")
    if precisions is None:
        return text_table([("class", "recall"), *recalls.items()])
    rows = [(name, recall, precisions.get(name), scores["f1_by_class"][name]) for name, recall in recalls.items()]
    return text_table([("class", "recall", "precision", "F1"), *rows])


def _detection(found: Detection, decision: Deciding, is_of_folds: bool) -> Iterator[str]:
    yield f"\nDetecting {cell_text(found['positive'])}, which is {found['positive_share']:.1%} of these rows:\n"
    figures = {
        "sensitivity": found["sensitivity"],
        "specificity": found["specificity"],
        "precision": found["precision"],
        "F1": found["f1"],
        "ROC area": found["roc_auc"],
        "average precision": found["average_precision"],
    }
    yield from text_table([list(figures), list(figures.values())])
    if (rate := found["false_alarm_rate"]) is None:
        return
    achieved = f"\nThe false-alarm rate on these rows is {rate:.4f}."
    if decision["false_alarm_rate"] is None:
        yield f"{achieved} model.false_alarm_rate sets another."
    else:
        asked = f"model.false_alarm_rate is {decision['false_alarm_rate']:g}"
        whose = "the final model's" if is_of_folds else "the"
        yield f"{achieved} {asked}, which puts {whose} threshold at {decision['threshold']:.4g}."
        if is_of_folds:
            yield "Each population had its own threshold, set without the rows that scored it."


def _calibration(found: Reliability) -> Iterator[str]:
    shares = found["shares"]
    if shares is None:
        yield f"\nThe probabilities are off by {found['error']:.3f} on average."
    else:
        assumed = "that all classes are equally common"
        if max(shares.values()) - min(shares.values()) > 0.005:
            assumed = "these shares: " + listed(f"{name} {share:.1%}" for name, share in shares.items())
        yield f"\nThe probabilities assume {assumed}. Weighted so, they are off by {found['error']:.3f} on average."
    top = found["bins"][-1]
    if top["low"] >= 0.5:
        given = f"{top['low']:g} or more" + (f" for {cell_text(found['of'])}" if found["of"] else "")
        weighted = f", or {top['right']:.0%} at the assumed shares" if shares else ""
        right = f"{top['right_unweighted']:.0%} of the time{weighted}"
        yield f"In the {counted(top['rows'], 'row')} with {given}, that comes true {right}."


def _events(events: Events, positive: str | None) -> Iterator[str]:
    hours = events["hours"]
    yield f"\nBy event, in {hours:.3g} hours:\n" if hours else "\nBy event (data.rate would give seconds and hours):\n"
    header = "class", "found", f"median delay, {events['delay_unit']}", "false alarms", "an hour"
    rows = [
        (
            name,
            f"{own['found']:,} of {own['episodes']:,}",
            _rounded(own["median_delay"]),
            own["false_alarms"],
            _rounded(own["false_alarms_an_hour"]),
        )
        for name, own in events["by_class"].items()
        if positive in (None, name)
    ]
    yield from text_table([row if hours else row[:-1] for row in (header, *rows)])


def _rounded(value: float | None) -> str | None:
    if value is None:
        return None
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
