"""The teaching of a run's final network, with its progress line and checkpoints of its own."""

import json
import shutil
import time

from cluster.errors import ClusterLost, ShardFailed
from jobs.errors import Stopped
from jobs.runs.run import Run
from jobs.runs.usage import MeteredEvaluator, UsageFile
from jobs.storage import checkpoints
from jobs.storage.ending import ending_settings
from neat_core.evolution.state import State, text_from, text_state
from neat_core.names import counted
from neat_core.supervised.finishing import Outcome
from neat_core.supervised.folds import Folds
from neat_core.supervised.teaching.watcher import Progress, Watcher


def teach(run: Run, folds: Folds, workers: MeteredEvaluator) -> Outcome:
    journal = _Journal(run, folds.generation, workers)
    journal.usage.write()
    try:
        return folds.finish(journal)
    except Stopped, ClusterLost, ShardFailed:
        journal.checkpoint()
        raise


class _Journal(Watcher):
    def __init__(self, run: Run, generation: int, workers: MeteredEvaluator) -> None:
        self.usage = UsageFile(run.folder.teaching_usage, workers)
        self._run = run
        self._begun_from = json.dumps([generation, ending_settings(run.job)])
        self._unsaved: tuple[Progress, State] | None = None
        self._saved_at = time.perf_counter()

    def saved(self) -> State:
        """The teaching of a run that has since been extended is of no use."""
        folder = self._run.folder.teaching
        checkpoint = checkpoints.load_newest(folder, on_damaged=lambda path: path.unlink())
        if checkpoint and text_from(checkpoint.state["begun_from"]) == self._begun_from:
            self._run.display.note("Resuming the teaching.")
            return checkpoint.state
        shutil.rmtree(folder, ignore_errors=True)
        self.usage.write()
        return {}

    def advanced(self, progress: Progress, state: State) -> None:
        self._unsaved = progress, state
        if time.perf_counter() - self._saved_at >= self._run.job.checkpoint.seconds:
            self.checkpoint()
        self.usage.write_if_due()
        self._run.display.show(_facts(progress), last=False)

    def checkpoint(self) -> None:
        if self._unsaved:
            progress, state = self._unsaved
            steps = progress.teachers_heard + progress.generation
            whole = state | {"begun_from": text_state(self._begun_from)}
            checkpoints.save(self._run.folder.teaching, checkpoints.Checkpoint(steps, whole))
            self.usage.write()
            self._unsaved = None
            self._saved_at = time.perf_counter()


def _facts(progress: Progress) -> list[str]:
    if not progress.generation:
        return [f"final network, teachers {progress.teachers_heard}/{progress.teachers}"]
    generation = f"final network, generation {progress.generation}/{progress.generations}"
    return [generation, counted(progress.connections, "connection")]
