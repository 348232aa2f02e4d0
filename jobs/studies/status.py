"""Where a study stands, from its folder alone."""

from collections import Counter
from typing import TypedDict

from jobs.runs.usage import Usage, usage_words
from jobs.storage import lock
from jobs.storage.files import read_json
from jobs.storage.metrics import Tally, read_metrics
from jobs.studies.findings import find
from jobs.studies.folder import StudyFolder
from jobs.studies.printout import MOST_WARNINGS, interval_text
from jobs.studies.results import STATES, Result, read_results
from jobs.text import figures
from neat_core.evaluation.intervals import Interval
from neat_core.names import listed


class StudyStatus(TypedDict):
    state: str
    reason: str | None
    host: str | None
    pid: int | None
    runs: int
    runs_by_state: dict[str, int]
    generation_by_running_run: dict[str, int]
    usage: Usage | None  # since its driver last started
    failures: dict[str, str]
    scores: dict[str, dict[str, float | None]]  # by target
    intervals: dict[str, Interval | None]
    warnings: list[str]


def read_status(folder: StudyFolder) -> StudyStatus:
    results = read_results(folder)
    driver = lock.last_driver(folder.lock)
    findings = find(results)
    return {
        "state": _state(folder, results),
        "reason": driver["ended"],
        "host": driver["host"],
        "pid": driver["pid"],
        "runs": len(results),
        "runs_by_state": count_states(results),
        "generation_by_running_run": {
            result.run.name: Tally(read_metrics(folder.run(result.run).metrics)).generation
            for result in results
            if result.state == "running"
        },
        "usage": read_json(folder.usage),
        "failures": folder.read_failures(),
        "scores": {finding.target: {finding.key: finding.quoted.mean} for finding in findings},
        "intervals": {finding.target: finding.quoted.interval for finding in findings},
        "warnings": list(dict.fromkeys(warning for finding in findings for warning in finding.warnings)),
    }


def count_states(results: list[Result]) -> dict[str, int]:
    counts = Counter(result.state for result in results)
    return {state: counts[state] for state in STATES}


def describe_status(status: StudyStatus, folder: StudyFolder) -> str:
    driver = f"process {status['pid']} on {status['host']}"
    state = status["state"]
    detail = {"running": driver, "dead": f"{driver} ended without a word", "stopped": status["reason"]}.get(state)
    counts = ", ".join(f"{count:,} {name}" for name, count in status["runs_by_state"].items() if count)
    facts = [
        ("State", f"{state} ({detail.rstrip('.')})" if detail else state),
        ("Runs", f"{status['runs']:,}: {counts}"),
        *([("Speed", usage_words(**status["usage"]))] if status["usage"] else []),
        *(("Running", f"{name}, generation {done}") for name, done in status["generation_by_running_run"].items()),
        *(("Failed", f"{name}: {failure.splitlines()[-1]}") for name, failure in status["failures"].items()),
    ]
    for target, scores in status["scores"].items():
        score = f"{listed([target])}: {figures(scores) or 'undefined'} ({interval_text(status['intervals'][target])})"
        facts.append(("Score" if state == "finished" else "So far", score))
    if state not in ("running", "finished"):
        facts.append(("Go on with", folder.resume_command))
    return "\n".join([*(f"{name:<14}{fact}" for name, fact in facts), *status["warnings"][:MOST_WARNINGS]])


def _state(folder: StudyFolder, results: list[Result]) -> str:
    if lock.is_held(folder.lock):
        return "running"
    if not lock.last_driver(folder.lock)["ended"]:
        return "dead"
    states = {result.state for result in results}
    return "finished" if states == {"finished"} else "failed" if states <= {"finished", "failed"} else "stopped"
