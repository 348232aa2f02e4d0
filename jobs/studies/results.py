"""What became of each of a study's runs, from the folders alone, and results.csv."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import pyarrow as pa

from jobs.storage import lock
from jobs.storage.folder import RunFolder
from jobs.storage.records import Summary
from jobs.studies.folder import StudyFolder
from jobs.studies.plan import PlanEntry
from jobs.tables.writing import write_table
from neat_core.evaluation.every_window import EveryWindow
from neat_core.evaluation.scores import Part, Scores, main_key, main_score, single_figures

STATES = "finished", "running", "paused", "waiting", "failed"
# Names such as -2+3, which `write_table` leaves alone so that predicted labels stay as they were typed.
_CALCULATED = re.compile(r"\s*[-+@](?![\d.]*$)")


class Abstract(TypedDict):
    """A study may have thousands of summaries, and needs only this of each."""

    scored_on: Part
    scores: dict[Part, Scores]
    baselines: dict[str, Scores]
    baselines_failure: str | None
    connections: int
    generations: int
    unseen_subjects: list[str]
    warnings: list[str]
    every_window: EveryWindow | None


class Result(NamedTuple):
    run: PlanEntry
    state: str
    failure: str | None
    summary: Abstract | None

    @property
    def scores(self) -> Scores:
        return self.summary["scores"][self.summary["scored_on"]] if self.summary else {}

    @property
    def score(self) -> float | None:
        return main_score(self.scores)

    @property
    def validation_score(self) -> float | None:
        scores = self.summary["scores"] if self.summary else {}
        found = scores.get("folds") or scores.get("validation")
        return main_score(found) if found else None


def read_results(study: StudyFolder) -> list[Result]:
    failures = study.read_failures()
    results = []
    for run in study.read_runs():
        folder = study.run(run)
        failure = failures.get(run.name)
        summary = folder.read_summary() if folder.holds_run and folder.is_finished and not failure else None
        state = "failed" if failure else "finished" if summary else _unfinished_state(folder)
        results.append(Result(run, state, failure, _abstract(summary, folder) if summary else None))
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


def _abstract(summary: Summary, folder: RunFolder) -> Abstract:
    scores = summary["scores"]
    tested = scores.get("test", {}).get("by_subject", {})
    trained = scores["train"].get("by_subject", {})
    return {
        "scored_on": summary["scored_on"],
        "scores": {part: found for part, found in scores.items() if part != "train" or len(scores) == 1},
        "baselines": summary["baselines"],
        "baselines_failure": summary["baselines_failure"],
        "connections": summary["connections"],
        "generations": summary["generations"],
        "unseen_subjects": [subject for subject in tested if subject not in trained],
        "every_window": summary.get("every_window"),
        "warnings": folder.read_warnings(),
    }


def _row(result: Result) -> dict[str, Any]:
    run, summary = result.run, result.summary
    held_out = "; ".join(run.held_out or (summary["unseen_subjects"] if summary else ()))
    row = {"run": run.name, "target": run.target, **run.setting, "held_out": held_out, "seed": run.seed}
    row["state"] = result.state
    if summary is None:
        return row | ({"failure": result.failure.splitlines()[-1]} if result.failure else {})
    key = main_key(result.scores)
    windows = summary["every_window"]
    return {
        **row,
        "scored_on": summary["scored_on"],
        "rows": result.scores["rows"],
        **single_figures(result.scores),
        **({f"every_window_{key}": windows["balanced_accuracy"]} if windows else {}),
        f"validation_{key}": result.validation_score,
        **{f"{name}_{key}": scores[key] for name, scores in summary["baselines"].items()},
        "connections": summary["connections"],
        "generations": summary["generations"],
        "warnings": " ".join(summary["warnings"]) or None,
    }
