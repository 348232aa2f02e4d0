"""A study's results.csv and report.html, from its folder alone."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote

from jobs.report.charts import Bar, Bars, Chart, Link, Matrix
from jobs.report.classes import class_charts
from jobs.report.page import Page, score_name
from jobs.studies.findings import Finding, find
from jobs.studies.folder import StudyFolder
from jobs.studies.printout import basis, comparison, remarks, verdicts
from jobs.studies.results import read_results, write_results
from jobs.studies.status import count_states


class Section(NamedTuple):
    """About one target."""

    finding: Finding
    basis: str
    verdicts: list[str]
    remarks: list[str]
    table: list[list[str]]
    contenders: list[Chart]
    charts: list[Chart]


def write_conclusions(folder: StudyFolder) -> list[Finding]:
    results = read_results(folder)
    findings = find(results)
    write_results(folder, results)
    page = Page(folder.report)
    targets = list(dict.fromkeys(result.run.target for result in results))
    prefixes = {target: f"target-{number}-" if len(targets) > 1 else "" for number, target in enumerate(targets, 1)}
    page.write(
        "study.html.jinja",
        name=folder.path.resolve().name,
        made=datetime.now(UTC).isoformat(timespec="seconds"),
        results=results,
        states=count_states(results),
        sections=[_section(folder, finding, page, prefixes[finding.target]) for finding in findings],
        job=folder.job.read_text(encoding="utf-8"),
    )
    return findings


def _section(folder: StudyFolder, finding: Finding, page: Page, prefix: str) -> Section:
    example = folder.run(finding.quoted_results[0].run)
    start = example.read_start()
    assert start
    subject = "held-out subject" if example.read_job().start_from else "unseen subject"
    charts = list(_by_unit(finding, prefix))
    if classes := start["data"]["target"]["classes"]:
        matrix = Matrix.of([result.scores for result in finding.quoted_results], classes)
        charts += class_charts(matrix, prefix, "The headline's runs are pooled: a row counts once for each seed.")
    return Section(
        finding,
        basis(finding).replace("subject", subject),
        verdicts(finding),
        list(remarks(finding)),
        comparison(finding),
        page.add(_contenders(finding, prefix)),
        page.add(charts),
    )


def _contenders(finding: Finding, prefix: str) -> Iterator[Chart]:
    rows = [
        Bar(each.name, each.mean, muted=each is not finding.quoted, interval=each.interval)
        for each in finding.contenders
        if each.mean is not None
    ]
    if rows:
        yield Chart(f"{prefix}scores", "Scores, with their intervals", Bars(rows, "model", score_name(finding.key), 1))


def _by_unit(finding: Finding, prefix: str) -> Iterator[Chart]:
    links = defaultdict(list)
    for run in (result.run for result in finding.quoted_results):
        for unit in run.held_out or [f"seed {run.seed}"]:
            links[unit].append(Link(str(run.seed), f"./{quote(run.name)}/report.html"))
    scores, measure = finding.quoted.by_unit, score_name(finding.key)
    if rows := [Bar(unit, scores[unit], links=links[unit]) for unit in sorted(scores, key=_natural_order)]:
        content = Bars(rows, finding.unit, measure, 1, most=60)
        caption = "For the runs behind the headline. Each name links to its run."
        yield Chart(f"{prefix}{finding.unit}s", f"{measure.capitalize()} by {finding.unit}", content, caption)


def _natural_order(name: str) -> str:
    """p2 comes before p10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold())
