"""One run, from its newest checkpoint to its summary. Signals, Ray's start and the terminal are the caller's."""

import json
import os
import time
from pathlib import Path
from typing import IO, Any

from cluster.errors import ClusterLost, ShardFailed
from jobs.errors import Stopped
from jobs.job import Job
from jobs.runs import checkpoints
from jobs.runs.display import Display
from jobs.runs.files import write_json
from jobs.runs.folder import RunFolder
from jobs.runs.metrics import Tally, cut_metrics, read_metrics
from jobs.runs.start import changed_versions
from jobs.runs.stopping import Stop, StoppableEvaluator
from jobs.runs.summary import Baselines, conclude
from neat_core.adaptation import learner_for
from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.evaluator import Evaluator, Handle
from neat_core.progress import Loop

IDLE_AFTER_SECONDS = 10  # long enough for the workers' start not to count
IDLE_BELOW = 0.5


def drive(
    folder: RunFolder,
    job: Job,
    dataset: Dataset,
    split: Split,
    evaluator: Evaluator,
    shared: Handle = None,
    stop: Stop | None = None,
    display: Display | None = None,
    baselines: Baselines | None = None,
) -> dict[str, Any]:
    """Finish the run and return its summary, or raise with a checkpoint in place.

    The caller has claimed the folder and called `start.begin`.
    """
    stop, display = stop or Stop(), display or Display()
    learner = learner_for(dataset, split, job, StoppableEvaluator(evaluator, stop), shared)
    write_json(folder.balance, learner.balance_report)
    if "outcome" in learner.balance_report:
        display.note(_describe_subsampling(learner.balance_report))
    tally = run_generations(folder, job, learner, stop, display)
    display.note(f"Evolution ended: {learner.stop_reason}. Refitting and scoring.")
    return conclude(folder, job, dataset, split, learner, tally, baselines)


def run_generations(folder: RunFolder, job: Job, learner: Loop, stop: Stop, display: Display) -> Tally:
    """From the newest checkpoint to the last generation."""
    _restore(learner, folder, display)
    tally = Tally(read_metrics(folder.metrics))
    with folder.metrics.open("a") as metrics:
        _evolve(learner, job, _Journal(folder, metrics, learner), tally, stop, display)
    return tally


def _describe_subsampling(report: dict[str, Any]) -> str:
    before, after = report["before"], report["after"]
    return (
        f"Subsampling kept {after['rows']:,} of {before['rows']:,} training rows and took the imbalance "
        f"from {before['imbalance']:.3f} to {after['imbalance']:.3f}: {report['outcome']}."
    )


def _restore(learner: Loop, folder: RunFolder, display: Display) -> None:
    def discard(path: Path) -> None:
        display.note(f"The checkpoint {path} is damaged, so its generations are run again.")
        path.unlink()

    if checkpoint := checkpoints.load_newest(folder.checkpoints, on_damaged=discard):
        learner.restore(checkpoint.state)
        display.note(f"Resuming after generation {learner.generation}.")
        if changes := changed_versions(folder):
            display.note(f"Since the run began, {', '.join(changes)}. Its model may differ from an unbroken run's.")
    cut_metrics(folder.metrics, learner.generation)


class _Journal:
    """Writes metrics and checkpoints, such that a checkpoint's lines reach the disk before it does."""

    def __init__(self, folder: RunFolder, metrics: IO[str], learner: Loop) -> None:
        self._folder, self._metrics, self._learner = folder, metrics, learner
        self._saved_generation = learner.generation
        self._saved_at = self._logged_at = time.perf_counter()

    def log(self, line: dict[str, Any]) -> dict[str, Any]:
        before, self._logged_at = self._logged_at, time.perf_counter()
        line = {"generation": line["generation"], "seconds": round(self._logged_at - before, 6)} | line
        self._metrics.write(json.dumps(line) + "\n")
        self._metrics.flush()
        return line

    def checkpoint_is_due(self, interval: float) -> bool:
        """The first generation is saved too: a run that cannot checkpoint should fail now, not in an hour."""
        return self._saved_generation == 0 or time.perf_counter() - self._saved_at >= interval

    def checkpoint(self) -> None:
        generation = self._learner.generation
        if generation > self._saved_generation:
            os.fsync(self._metrics.fileno())
            checkpoints.save(self._folder.checkpoints, checkpoints.Checkpoint(generation, self._learner.state()))
            self._saved_generation, self._saved_at = generation, time.perf_counter()


def _evolve(learner: Loop, job: Job, journal: _Journal, tally: Tally, stop: Stop, display: Display) -> None:
    on_these_workers, told_idle = Tally(), False
    ended = learner.stop_reason is not None
    while not ended:
        try:
            stop.check()
            line = journal.log(learner.step())
        except (Stopped, ClusterLost, ShardFailed):
            journal.checkpoint()
            raise
        if journal.checkpoint_is_due(job.checkpoint.seconds):
            journal.checkpoint()
        tally.add(line)
        on_these_workers.add(line)
        ended = learner.stop_reason is not None
        display.progress(tally, job.evolution, last=ended)
        if not told_idle and (advice := idle_advice(on_these_workers)):
            display.advise(advice)
            told_idle = True
    journal.checkpoint()


def idle_advice(tally: Tally) -> str | None:
    workers = tally.last["workers"]
    if workers == 1 or tally.totals["seconds"] < IDLE_AFTER_SECONDS or tally.busy_share >= IDLE_BELOW:
        return None
    return (
        f"The {workers} workers are idle {1 - tally.busy_share:.0%} of the time: a generation is too little work for "
        "them. Fewer (cluster.workers) would be nearly as fast; a larger evolution.population would use them."
    )
