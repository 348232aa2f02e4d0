"""What follows the last generation: the model, the front, the scores, summary.json and the report."""

import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from cluster.errors import ClusterLost
from jobs.errors import Stopped
from jobs.job import Job
from jobs.report.importance import input_importance
from jobs.report.intervals import score_interval
from jobs.report.run import write_report
from jobs.runs.files import write_atomically, write_json
from jobs.runs.folder import RunFolder
from jobs.runs.metrics import Tally
from jobs.runs.start import ending_settings
from neat_core.baselines import sample, score_baselines
from neat_core.data.dataset import Column, Dataset
from neat_core.data.splitting import Split
from neat_core.learner import FrontPoint, Learner, champion_of
from neat_core.model import Model
from neat_core.progress import Loop
from neat_core.scores import scores

MAX_SEEN_ROWS = 200_000  # scores on rows that the run has seen are only a guide, so a sample will do

Baselines = Callable[[Dataset, Split, int], dict[str, dict[str, Any]]]


def conclude(
    folder: RunFolder,
    job: Job,
    dataset: Dataset,
    split: Split,
    learner: Learner,
    tally: Tally,
    fit_baselines: Baselines | None = None,
) -> dict[str, Any]:
    began = time.perf_counter()
    held_out = len(split.test) or len(split.validation)
    with ThreadPoolExecutor(1) as background:
        fit = fit_baselines or score_baselines
        baselines = background.submit(fit, dataset, split, job.seed) if job.baselines and held_out else None
        model, front = learner.finish()
        write_atomically(folder.model, model.to_json().encode())
        front_entries = _write_front(folder, front)
        scored = _scored(dataset, split, model, champion_of(learner.state()), job.seed)
    failure = baselines and baselines.exception()  # a comparison that fails must not keep a run from finishing
    if isinstance(failure, Stopped | ClusterLost):
        raise failure
    results = {
        **scored,
        "baselines": baselines.result() if baselines and not failure else {},
        "baselines_failure": str(failure) if failure else None,
        "front": front_entries,
    }
    return write_summary(folder, job, learner, tally, model, results, began, dataset.features.columns)


def write_summary(
    folder: RunFolder,
    job: Job,
    learner: Loop,
    tally: Tally,
    model: Model,
    results: dict[str, Any],
    began: float,
    columns: Sequence[Column],
) -> dict[str, Any]:
    """`began` is when the work after the last generation did, and `columns` are all that the run was offered."""
    inputs = _inputs(model)
    summary = {
        "format": 1,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "stop_reason": learner.stop_reason,
        "ending_settings": ending_settings(job),
        "generations": learner.generation,
        "connections": model.connections,
        "inputs": inputs,
        "unused_inputs": sorted({column.name for column in columns} - set(inputs)),
        **results,
        "timings": {**tally.totals, "busy_share": tally.busy_share, "finish_seconds": time.perf_counter() - began},
        "shards_by_host": dict(tally.shards_by_host),
    }
    write_json(folder.summary, summary)  # after the models, because it marks the run as finished
    write_report(folder)
    return summary


def _scored(dataset: Dataset, split: Split, model: Model, before_refit: Model, seed: int) -> dict[str, Any]:
    parts = {
        "train": (model, sample(split.train, MAX_SEEN_ROWS, seed)),
        "validation": (before_refit, sample(split.validation, MAX_SEEN_ROWS, seed)),  # the refit learns these rows
        "test": (model, split.test),
    }
    results = {part: (rows, by.outputs(dataset.features, rows)) for part, (by, rows) in parts.items() if len(rows)}
    headline = list(results)[-1]
    probed = split.validation if len(split.validation) else split.train  # people choose columns by their importance
    return {
        "scored_on": headline,
        "scores": {part: scores(dataset, *result) for part, result in results.items()},
        "interval": score_interval(dataset, *results[headline]),
        "importance": input_importance(model, dataset, probed, seed),
    }


def _write_front(folder: RunFolder, front: list[FrontPoint]) -> list[dict[str, Any]]:
    if folder.front.exists():
        shutil.rmtree(folder.front)
    folder.front.mkdir()
    entries = []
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
