"""What follows the last generation: the model, the front, the scores, summary.json and the report."""

import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from cluster.errors import ClusterLost
from jobs.errors import Stopped
from jobs.report.run import write_report
from jobs.runs.run import Run, RunData
from jobs.runs.start import FORMAT
from jobs.runs.teaching import teach
from jobs.runs.usage import MeteredEvaluator
from jobs.storage.ending import ending_settings
from jobs.storage.files import write_atomically, write_json
from jobs.storage.folder import RunFolder
from jobs.storage.metrics import Tally
from jobs.storage.records import FoldEntry, FrontEntry, Results, Summary
from neat_core.data.dataset import Column, Dataset
from neat_core.data.recipes import source_columns
from neat_core.data.splitting import Split
from neat_core.errors import InputError
from neat_core.evaluation.assessment import assess, held_out_parts, leads_over, scored_pieces, scores_on
from neat_core.evaluation.baselines import Baseline, pure_if_any, score_baselines
from neat_core.evaluation.excerpt import excerpt
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.scores import main_score
from neat_core.evolution.loop import Search
from neat_core.integer.costs import cost_of
from neat_core.integer.program import Program
from neat_core.model.model import Model
from neat_core.supervised.adaptation import Adaptation
from neat_core.supervised.finishing import FrontPoint
from neat_core.supervised.folds import Folds
from neat_core.supervised.learner import Learner
from neat_core.threads import in_background

Baselines = Callable[[Dataset, Split, int], dict[str, Baseline]]


def conclude(
    run: Run,
    search: Folds | Learner,
    tally: Tally,
    data: RunData,
    workers: MeteredEvaluator,
    fit_baselines: Baselines | None = None,
) -> Summary:
    """The baselines get the dataset as it was read, which has statistics where the model has evolved features."""
    began, busy_share = time.perf_counter(), workers.busy_share_from_now()
    split, seed = data.split, run.job.seed
    has_baselines = run.job.baselines and (split.folds or len(split.test) + len(split.validation))
    fitting = in_background(fit_baselines or score_baselines, data.dataset, split, seed) if has_baselines else None
    outcome = teach(run, search, workers) if isinstance(search, Folds) else search.finish()
    model, dataset = outcome.model, outcome.dataset
    parts = held_out_parts(dataset, split, model, outcome.held_out)
    assessment = assess(model, parts, seed)
    scored_on = assessment["scored_on"]
    # A comparison that fails must not keep a run from finishing.
    failure = run.stop.wait_for(fitting).exception() if fitting else None
    if isinstance(failure, Stopped | ClusterLost):
        raise failure
    baselines = fitting.result() if fitting and not failure else {}
    results: Results = {
        **assessment,
        "baselines": {name: baseline.scores for name, baseline in baselines.items()},
        "differences": leads_over(baselines, parts[scored_on]),
        "baselines_failure": str(failure) if failure else None,
        "front": _write_front(run.folder, outcome.front),
        "warnings": run.folder.read_warnings(),
        "used": search.problem.used_settings.model_dump(include={"training", "growth"}),
    }
    channels = assessment.get("importance_by_channel", {})
    if scored_on != "train" and (shown := excerpt(parts[scored_on], data.dataset.signal, channels)):
        write_json(run.folder.timeline, shown)
    if isinstance(search, Folds) and outcome.teaching:
        results["folds"] = list(map(_fold_entry, search.learners, outcome.held_out, strict=True))
        results["teaching"] = outcome.teaching
    if isinstance(search.problem, Adaptation):
        saved = search.problem.saved
        [piece] = scored_pieces(scored_on, parts[scored_on], seed)
        is_returned = model.networks is saved.networks
        results["start_from"] = {"scores": scores_on(saved, dataset, piece.rows), "is_returned": is_returned}
    conclusion = Conclusion(model, dataset.features.columns, results, time.perf_counter() - began, busy_share())
    return write_summary(run, search, tally, conclusion)


def _fold_entry(learner: Learner, held_out: HeldOut) -> FoldEntry:
    model, dataset, rows = held_out
    found = scores_on(model, dataset, pure_if_any(dataset, rows))
    return {
        "subjects": list(found.get("by_subject", ())),
        "rows": found["rows"],
        "score": main_score(found),
        "connections": model.connections,
        "generations": learner.generation,
    }


class Conclusion(NamedTuple):
    """What was made after the last generation, and how long that took."""

    model: Model
    offered: Sequence[Column]  # all the columns that the run could choose from
    results: Results
    seconds: float
    busy_share: float = 0.0


def write_summary(run: Run, loop: Search, tally: Tally, conclusion: Conclusion) -> Summary:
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
        "timings": {
            **tally.totals,
            "busy_share": tally.busy_share,
            "finish_seconds": conclusion.seconds,
            "finish_busy_share": conclusion.busy_share,
        },
        "shards_by_host": dict(tally.shards_by_host),
    }
    if evolved:
        summary["channels"] = needed
    write_atomically(run.folder.model, model.to_json().encode())
    write_json(run.folder.summary, summary)  # after the models, because it marks the run as finished
    listed = {run.folder.path / entry["file"] for entry in summary["front"]}
    for earlier in set(run.folder.front.glob("[0-9][0-9][0-9][0-9][0-9]*.json")) - listed:
        earlier.unlink()
    shutil.rmtree(run.folder.teaching, ignore_errors=True)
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
                "connections": point.model.connections,
                "validation_loss": point.validation_loss,
                "validation_score": point.validation_score,
                "inputs": _inputs(point.model),
            }
        )
        with suppress(InputError):
            entries[-1]["chip"] = cost_of(Program.of(point.model))._asdict()
    return entries


def _inputs(model: Model) -> list[str]:
    return [column.name for column in model.used_columns]
