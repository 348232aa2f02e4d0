"""One run, from its newest checkpoint to its summary. Signals, Ray's start and the terminal are the caller's."""

import json
import os
import shutil
import time
from pathlib import Path
from typing import IO

from cluster.errors import ClusterLost, ShardFailed
from jobs.errors import Stopped
from jobs.runs.run import Run, RunData
from jobs.runs.start import changed_versions
from jobs.runs.stopping import StoppableEvaluator
from jobs.runs.summary import Baselines, conclude
from jobs.runs.usage import MeteredEvaluator
from jobs.storage import checkpoints
from jobs.storage.files import write_json
from jobs.storage.folder import RunFolder
from jobs.storage.metrics import Line, Tally, cut_metrics, read_metrics
from jobs.storage.records import Summary
from neat_core.data.balancing import BalanceReport
from neat_core.errors import InputError
from neat_core.evaluator import Evaluator
from neat_core.evolution.loop import Search
from neat_core.evolution.metrics import Metrics
from neat_core.evolution.state import State
from neat_core.names import counted
from neat_core.supervised.folds import open_search

IDLE_AFTER_SECONDS = 10
IDLE_BELOW = 0.5


def drive(run: Run, data: RunData, evaluator: Evaluator, baselines: Baselines | None = None) -> Summary:
    """Finish the run, or raise with a checkpoint in place. The caller has claimed the folder and called `begin`."""
    metered = MeteredEvaluator(StoppableEvaluator(evaluator, run.stop))
    saved = newest_state(run)
    search = open_search(data.dataset, data.split, run.job, metered, data.shared, data.table.start_model, saved)
    table = search.problem.table
    if data.dataset.signal is not None and table.dataset.recipe.features and not saved:
        count = counted(len(table.dataset.recipe.features.by_name), "feature")
        run.display.note(f"Evolved {'features for each fold' if data.split.folds else count} on the training windows.")
    del saved  # a copy of the population
    balance = table.prepared.balance_report
    write_json(run.folder.balance, balance)
    if "outcome" in balance:
        run.display.note(_describe_subsampling(balance))
    if search.stop_reason is None:  # an extension outdates any teaching that had begun
        shutil.rmtree(run.folder.teaching, ignore_errors=True)
    tally = run_generations(run, search)
    next_step = "Teaching the final network" if data.split.folds else "Refitting and scoring"
    run.display.note(f"Evolution ended: {search.stop_reason}. {next_step}.")
    return conclude(run, search, tally, data, metered, baselines)


def newest_state(run: Run) -> State | None:
    def discard(path: Path) -> None:
        run.display.note(f"The checkpoint {path} is damaged, so its generations are run again.")
        path.unlink()

    checkpoint = checkpoints.load_newest(run.folder.checkpoints, on_damaged=discard)
    return checkpoint.state if checkpoint else None


def run_generations(run: Run, loop: Search) -> Tally:
    """From where the loop stands to the last generation."""
    if loop.generation:
        run.display.note(f"Resuming after generation {loop.generation}.")
        if changes := ", ".join(changed_versions(run.folder)):
            run.display.note(f"Since the run began, {changes}. Its model may differ from an unbroken run's.")
    cut_metrics(run.folder.metrics, loop.generation)
    tally = Tally(read_metrics(run.folder.metrics))
    with run.folder.metrics.open("a") as metrics:
        _evolve(run, loop, _Journal(run.folder, metrics, loop), tally)
    return tally


def _describe_subsampling(report: BalanceReport) -> str:
    before, after = report["before"], report["after"]
    return (
        f"Subsampling kept {after['rows']:,} of {before['rows']:,} training rows and took the imbalance "
        f"from {before['imbalance']:.3f} to {after['imbalance']:.3f}: {report['outcome']}."
    )


class _Journal:
    """Writes metrics and checkpoints, such that a checkpoint's lines reach the disk before it does."""

    def __init__(self, folder: RunFolder, metrics: IO[str], loop: Search) -> None:
        self._folder = folder
        self._metrics = metrics
        self._loop = loop
        self._saved_generation = loop.generation
        self._saved_at = self._logged_at = time.perf_counter()

    def log(self, metrics: Metrics) -> Line:
        before = self._logged_at
        self._logged_at = time.perf_counter()
        line = Line(**metrics, seconds=round(self._logged_at - before, 6))
        self._metrics.write(
            json.dumps({"generation": line["generation"], "seconds": line["seconds"], **metrics}) + "\n"
        )
        self._metrics.flush()
        return line

    def checkpoint_is_due(self, interval: float) -> bool:
        """The first generation is saved too: a run that cannot checkpoint should fail now, not in an hour."""
        return self._saved_generation == 0 or time.perf_counter() - self._saved_at >= interval

    def checkpoint(self) -> None:
        generation = self._loop.generation
        if generation > self._saved_generation:
            os.fsync(self._metrics.fileno())
            checkpoints.save(self._folder.checkpoints, checkpoints.Checkpoint(generation, self._loop.state()))
            self._saved_generation = generation
            self._saved_at = time.perf_counter()


def _evolve(run: Run, loop: Search, journal: _Journal, tally: Tally) -> None:
    on_these_workers, first = Tally(), loop.generation + 1
    told_idle = run.job.evolution.effort > 1  # then the workers are there for the teaching
    ended = loop.stop_reason is not None
    while not ended:
        try:
            run.stop.check()
            line = journal.log(loop.step())
        except Stopped, ClusterLost, ShardFailed, InputError:  # the last for a fitness function's bad result
            journal.checkpoint()
            raise
        if journal.checkpoint_is_due(run.job.checkpoint.seconds):
            journal.checkpoint()
        tally.add(line)
        if line["generation"] > first:  # which waits for the workers to start
            on_these_workers.add(line)
        ended = loop.stop_reason is not None
        run.display.progress(tally, run.job.evolution, last=ended)
        if not told_idle and (advice := idle_advice(on_these_workers)):
            run.display.advise(advice)
            told_idle = True
    journal.checkpoint()


def idle_advice(tally: Tally) -> str | None:
    workers = tally.last["workers"] if tally.last else 1
    if workers == 1 or tally.totals["seconds"] < IDLE_AFTER_SECONDS or tally.busy_share >= IDLE_BELOW:
        return None
    return (
        f"The {workers} workers are idle {1 - tally.busy_share:.0%} of the time: a generation is too little work for "
        "them. Fewer (cluster.workers) would be nearly as fast; a larger evolution.population would use them."
    )
