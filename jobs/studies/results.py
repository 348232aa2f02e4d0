"""What became of each of a study's runs, from the folders alone, and results.csv."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from jobs.report.importance import main_score
from jobs.runs import lock
from jobs.runs.folder import RunFolder
from jobs.runs.printout import headline_scores
from jobs.studies.folder import StudyFolder
from jobs.studies.plan import Run
from jobs.tables.writing import write_table

STATES = "finished", "running", "paused", "waiting", "failed"
# Names such as -2+3, which `write_table` leaves alone so that predicted labels stay as they were typed.
_CALCULATED = re.compile(r"\s*[-+@](?![\d.]*$)")


class Result(NamedTuple):
    run: Run
    state: str
    failure: str | None
    summary: dict[str, Any] | None

    @property
    def scores(self) -> dict[str, Any]:
        return self.summary["scores"][self.summary["scored_on"]] if self.summary else {}

    @property
    def score(self) -> float:
        return self.scores[main_score(self.scores)]

    @property
    def validation_score(self) -> float | None:
        found = self.summary["scores"].get("validation") if self.summary else None
        return found[main_score(found)] if found else None


def read_results(study: StudyFolder) -> list[Result]:
    failures, results = study.read_failures(), []
    for run in study.read_runs():
        folder, failure = study.run(run), failures.get(run.name)
        summary = folder.read(folder.summary) if folder.holds_run and not failure else None
        state = "failed" if failure else "finished" if summary else _unfinished_state(folder)
        results.append(Result(run, state, failure, summary and _trimmed(summary)))
    return results


def write_results(study: StudyFolder, results: Sequence[Result]) -> None:
    """It holds no timings, so equal studies give equal files."""
    rows = [_row(result) for result in results]
    names = dict.fromkeys(
        [*max(rows, key=len), *(name for row in rows for name in row), "balanced_accuracy", "failure"]
    )
    table = pa.table({name: [_inert(row.get(name)) for row in rows] for name in names})
    write_table(study.results, len(table), table.__getitem__)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _CALCULATED.match(cell) else cell


def _unfinished_state(folder: RunFolder) -> str:
    if not folder.holds_run:
        return "waiting"
    return "running" if lock.is_held(folder.lock) else "paused"


def _trimmed(summary: dict[str, Any]) -> dict[str, Any]:
    """A study may have thousands of summaries, and needs little of each."""
    kept = {key: summary[key] for key in ("scored_on", "connections", "generations", "baselines", "baselines_failure")}
    parts = {summary["scored_on"], "validation"}
    tested, trained = (summary["scores"].get(part, {}).get("by_subject", {}) for part in ("test", "train"))
    kept["unseen_subjects"] = [subject for subject in tested if subject not in trained]
    return kept | {"scores": {part: scores for part, scores in summary["scores"].items() if part in parts}}


def _row(result: Result) -> dict[str, Any]:
    run, summary = result.run, result.summary
    held_out = "; ".join(run.held_out or (summary["unseen_subjects"] if summary else ()))
    row = {"run": run.name, "target": run.target, **run.setting, "held_out": held_out, "seed": run.seed}
    row["state"] = result.state
    if summary is None:
        return row | ({"failure": result.failure.splitlines()[-1]} if result.failure else {})
    key = main_score(result.scores)
    return {
        **row,
        "scored_on": summary["scored_on"],
        "rows": result.scores["rows"],
        **headline_scores(result.scores),
        f"validation_{key}": result.validation_score,
        **{f"{name}_{key}": scores[key] for name, scores in summary["baselines"].items()},
        "connections": summary["connections"],
        "generations": summary["generations"],
    }
