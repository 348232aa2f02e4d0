"""A study's findings as text, and the table and sentences that its report shares."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from jobs.report.verdict import verdict
from jobs.studies.findings import Contender, Finding
from jobs.studies.folder import StudyFolder
from jobs.text import text_table
from neat_core.evaluation.intervals import Interval
from neat_core.names import counted, listed

MOST_WARNINGS = 10


def describe_findings(findings: Sequence[Finding], folder: StudyFolder) -> str:
    lines = []
    for finding in findings:
        parts = " or ".join(finding.scored_on).replace("folds", "held-out")
        title = f"{listed([finding.target])}: {finding.key.replace('_', ' ')} on {parts} rows"
        lines += [f"{title}, {basis(finding)}\n"]
        lines += [*text_table(comparison(finding)), *(f"\n{remark}" for remark in remarks(finding)), ""]
        if finding.leads:
            lines += [*verdicts(finding), ""]
    return "\n".join([*lines, f"Results: {folder.results}", f"Report: {folder.report}"])


def basis(finding: Finding) -> str:
    if finding.unit == "seed":
        return f"mean over {counted(len(finding.quoted_results), 'seed')}"
    subjects = {subject for result in finding.quoted_results for subject in result.run.held_out}
    return f"{'pooled' if finding.is_pooled else 'mean'} over {counted(len(subjects), 'subject')}"


def comparison(finding: Finding) -> list[list[str]]:
    """With a header. The difference is paired, and is the row's score less the leading setting's."""
    header = [
        "",
        "runs",
        "validation",
        "mean",
        "95% interval",
        "difference",
        "95% interval",
        "better on",
        "connections",
    ]
    return [header, *map(_cells, finding.contenders)]


def verdicts(finding: Finding) -> list[str]:
    return [verdict("the method", name, lead.mean, lead.interval) for name, lead in finding.leads.items()]


def remarks(finding: Finding) -> Iterator[str]:
    if {"train", "validation"}.intersection(finding.scored_on):
        yield "Runs without folds or a test part were scored on rows that they had seen, which flatters them."
    yield from finding.warnings[:MOST_WARNINGS]
    if len(finding.warnings) > MOST_WARNINGS:
        yield f"results.csv has {len(finding.warnings) - MOST_WARNINGS:,} more warnings."
    summaries = [result.summary for result in finding.quoted_results if result.summary]
    windows = [summary["every_window"] for summary in summaries if summary["every_window"]]
    if any(found["mixed_rows"] for found in windows):
        mean = fmean(found["balanced_accuracy"] for found in windows)
        yield f"On every window, also those in which the label changes, the runs' mean score is {mean:.3f}."
    if finding.is_pooled:
        how = "their classes" if finding.key != "r2" else "the target more than their own rows do"
        yield f"The subjects differ in {how}, so all their rows are scored together."
    if finding.is_chosen:
        yield f"Chosen by validation score: {finding.leader.name}."
        if "folds" in finding.scored_on:
            yield "The rows that chose it also scored it, which flatters it. data.test_share sets others aside."
    elif len(finding.settings) > 1:
        yield "No setting is chosen: that takes validation scores of all of them. Differences are from the first."
    if nested := finding.chosen_by_fold:
        span = f" ({interval_text(nested.interval)})" if nested.interval else ""
        yield (
            f"Choosing within each fold, without its test rows, scores {_score_text(nested.mean)}{span}. "
            "Quote this figure for the method with its tuning: no test subject had a part in it."
        )
    if failed := [summary["baselines_failure"] for summary in summaries if summary["baselines_failure"]]:
        yield f"The baselines could not be fitted in {len(failed)} runs: {failed[0]}"


def interval_text(interval: Interval | None, sign: str = "") -> str:
    return f"{interval.low:{sign}.3f} to {interval.high:{sign}.3f}" if interval else "-"


def _score_text(score: float | None) -> str:
    return "-" if score is None else f"{score:.3f}"


def _cells(contender: Contender) -> list[str]:
    lead, validation, connections = contender.difference, contender.validation, contender.connections
    return [
        contender.name,
        str(contender.runs),
        _score_text(validation),
        _score_text(contender.mean),
        interval_text(contender.interval),
        f"{lead.mean:+.3f}" if lead else "-",
        interval_text(lead.interval if lead else None, "+"),
        f"{lead.ahead} of {lead.units}" if lead and lead.units else "-",
        "-" if connections is None else f"{connections:,.0f}",
    ]
