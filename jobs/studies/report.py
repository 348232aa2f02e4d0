"""A study's results.csv and report.html, from its folder alone."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from jobs.report.page import Bar, render
from jobs.storage.files import write_atomically
from jobs.studies.findings import Finding, find
from jobs.studies.folder import StudyFolder
from jobs.studies.printout import basis, comparison, remarks
from jobs.studies.results import Result, read_results, write_results
from jobs.studies.status import count_states


def write_conclusions(folder: StudyFolder) -> list[Finding]:
    results = read_results(folder)
    findings = find(results)
    write_results(folder, results)
    # A name of its own, since the driver of a live study writes to the same folder.
    write_atomically(
        folder.report,
        _page(folder, results, findings).encode(errors="surrogateescape"),
        partial_name=f".report-{os.getpid()}",
    )
    return findings


def _page(folder: StudyFolder, results: list[Result], findings: Sequence[Finding]) -> str:
    return render(
        "study.html.jinja",
        name=folder.path.resolve().name,
        made=datetime.now(UTC).isoformat(timespec="seconds"),
        results=results,
        states=count_states(results),
        sections=[_section(folder, finding) for finding in findings],
        job=folder.job.read_text(encoding="utf-8"),
    )


def _section(folder: StudyFolder, finding: Finding) -> dict[str, Any]:
    example = folder.run(finding.leader_results[0].run)
    confusion = finding.confusion
    start = example.read_start()
    assert start
    classes = start["data"]["target"]["classes"]
    return {
        "finding": finding,
        "basis": basis(finding),
        "is_unseen": not example.read_job().start_from,
        "table": comparison(finding),
        "remarks": list(remarks(finding)),
        "contenders": [
            Bar(each.name, each.mean, muted=each is not finding.leader, interval=each.interval)
            for each in (*finding.settings, *finding.baselines)
            if each.mean is not None
        ],
        "by_unit": [Bar(*item) for item in finding.leader.by_unit.items()],
        "classes": classes,
        "confusion": confusion,
        "recalls": [Bar(classes[at], row[at] / sum(row)) for at, row in enumerate(confusion or ()) if sum(row)],
    }
