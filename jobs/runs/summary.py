"""What follows the last generation: the model, the front, the scores, summary.json and the report."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from cluster.errors import ClusterLost
from jobs.errors import Stopped
from jobs.report.run import write_report
from jobs.runs.run import Run
from jobs.runs.start import FORMAT
from jobs.runs.stopping import in_background
from jobs.storage.ending import ending_settings
from jobs.storage.files import write_atomically, write_json
from jobs.storage.folder import RunFolder
from jobs.storage.metrics import Tally
from jobs.storage.records import FrontEntry, Results, Summary
from neat_core.data.dataset import Column, Dataset
from neat_core.data.recipes import source_columns
from neat_core.data.splitting import Split
from neat_core.evaluation.assessment import assess, scored_rows, scores_on
from neat_core.evaluation.baselines import score_baselines
from neat_core.evaluation.excerpt import excerpt
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.scores import Scores
from neat_core.evolution.loop import Loop
from neat_core.model.model import Model
from neat_core.supervised.adaptation import Adaptation
from neat_core.supervised.finishing import FrontPoint
from neat_core.supervised.learner import Learner

Baselines = Callable[[Dataset, Split, int], dict[str, Scores]]


def conclude(
    run: Run, learner: Learner, tally: Tally, as_read: Dataset, fit_baselines: Baselines | None = None
) -> Summary:
    """The baselines get the dataset `as_read`, which has statistics where the model has evolved features."""
    began = time.perf_counter()
    dataset, split = learner.table.dataset, learner.table.split
    has_baselines = run.job.baselines and len(split.test) + len(split.validation) > 0
    baselines = in_background(fit_baselines or score_baselines, as_read, split, run.job.seed) if has_baselines else None
    model, front = learner.finish()
    assessment = assess(dataset, split, model, learner.problem.champion(), run.job.seed)
    # A comparison that fails must not keep a run from finishing.
    failure = run.stop.wait_for(baselines).exception() if baselines else None
    if isinstance(failure, Stopped | ClusterLost):
        raise failure
    results: Results = {
        **assessment,
        "baselines": baselines.result() if baselines and not failure else {},
        "baselines_failure": str(failure) if failure else None,
        "front": _write_front(run.folder, front),
        "warnings": run.folder.read_warnings(),
        "used": learner.problem.used_settings.model_dump(include={"training", "growth"}),
    }
    held_out = HeldOut(model, dataset, split.test)
    if not len(split.test):
        held_out = HeldOut(learner.problem.champion(), dataset, split.validation)
    channels = assessment.get("importance_by_channel", {})
    if len(held_out.rows) and (shown := excerpt([held_out], as_read.signal, channels)):
        write_json(run.folder.timeline, shown)
    if isinstance(learner.problem, Adaptation):
        saved = learner.problem.saved
        rows = scored_rows(dataset, split, run.job.seed)[assessment["scored_on"]]
        results["start_from"] = {"scores": scores_on(saved, dataset, rows), "is_returned": model is saved}
    conclusion = Conclusion(model, dataset.features.columns, results, time.perf_counter() - began)
    return write_summary(run, learner, tally, conclusion)


class Conclusion(NamedTuple):
    """What was made after the last generation, and how long that took."""

    model: Model
    offered: Sequence[Column]  # all the columns that the run could choose from
    results: Results
    seconds: float


def write_summary(run: Run, loop: Loop, tally: Tally, conclusion: Conclusion) -> Summary:
    model = conclusion.model
    inputs = _inputs(model)
    offered, needed = {column.name for column in conclusion.offered}, inputs
    if evolved := model.recipe.features:
        offered = {channel.name for channel in evolved.channels} | {c.name for c in conclusion.offered if c.categories}
        needed = [column.name for column in source_columns(model.used_columns, model.recipe)]
    summary: Summary = {
        "format": FORMAT,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "stop_reason": loop.stop_reason,
        "ending_settings": ending_settings(run.job),
        "generations": loop.generation,
        "connections": model.connections,
        "inputs": inputs,
        "unused_inputs": sorted(offered - set(needed)),
        **conclusion.results,
        "timings": {**tally.totals, "busy_share": tally.busy_share, "finish_seconds": conclusion.seconds},
        "shards_by_host": dict(tally.shards_by_host),
    }
    if evolved:
        summary["channels"] = needed
    write_atomically(run.folder.model, model.to_json().encode())
    write_json(run.folder.summary, summary)  # after the models, because it marks the run as finished
    listed = {run.folder.path / entry["file"] for entry in summary["front"]}
    for earlier in set(run.folder.front.glob("[0-9][0-9][0-9][0-9][0-9]*.json")) - listed:
        earlier.unlink()
    write_report(run.folder)
    return summary


def _write_front(folder: RunFolder, front: list[FrontPoint]) -> list[FrontEntry]:
    folder.front.mkdir(exist_ok=True)
    entries: list[FrontEntry] = []
    for point in front:
        path = folder.front / f"{point.connections:05d}.json"
        write_atomically(path, point.model.to_json().encode())
        entries.append(
            {
                "file": path.relative_to(folder.path).as_posix(),
                "connections": point.connections,
                "validation_loss": point.validation_loss,
                "validation_score": point.validation_score,
                "inputs": _inputs(point.model),
            }
        )
    return entries


def _inputs(model: Model) -> list[str]:
    return [column.name for column in model.used_columns]
