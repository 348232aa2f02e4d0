"""Driving many runs at once, each on a thread. One that fails is recorded; a stop or a lost cluster ends them all."""

import time
import traceback
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import cast

from cluster.errors import ClusterLost, ShardFailed
from jobs.errors import Stopped
from jobs.runs import start
from jobs.runs.display import Display
from jobs.runs.driver import drive
from jobs.runs.run import Run, RunData
from jobs.runs.stopping import POLL_SECONDS, Stop
from jobs.storage.files import write_json
from jobs.storage.metrics import Tally
from jobs.storage.records import Summary
from jobs.studies.folder import StudyFolder
from jobs.studies.plan import Planned
from jobs.studies.sharing import MOST_CONCURRENT, RunEvaluator, SharedWorkers, TableHandle
from jobs.text import duration, figures
from neat_core.errors import InputError
from neat_core.evaluation.scores import main_key, main_score
from neat_core.evaluator import Evaluator
from neat_core.settings.schema import EvolutionSettings

QUIET_SECONDS = 30  # the longest that the user goes without a line


class Scheduler:
    def __init__(
        self, folder: StudyFolder, workers: SharedWorkers, files: start.Files, stop: Stop, display: Display
    ) -> None:
        self._folder = folder
        self._workers = workers
        self._files = files
        self._stop = stop
        self._display = display
        self._at_work: dict[Future[Summary], _RunDisplay] = {}
        self._failures: dict[str, str] = {}
        self._split_notes: set[str] = set()
        self._ended = self._total = 0
        self._began = self._spoke_at = time.monotonic()

    def finish(self, runs: Sequence[Planned], concurrent: int | None) -> None:
        """Raises `Stopped` once every run at work has its checkpoint."""
        waiting = deque(runs)
        self._total = len(runs)
        with ThreadPoolExecutor(concurrent or MOST_CONCURRENT) as threads:
            try:
                while self._at_work or (waiting and not self._stop.reason):
                    room = 0 if self._stop.reason else concurrent or self._workers.room_for_runs  # the cluster may grow
                    while waiting and len(self._at_work) < room:
                        planned = waiting.popleft()
                        display = _RunDisplay(planned.run.name, self._display)
                        self._at_work[threads.submit(self._drive, planned, display)] = display
                    self._workers.runs_at_work = max(len(self._at_work), 1)
                    for future in wait(self._at_work, POLL_SECONDS, FIRST_COMPLETED).done:
                        self._record(self._at_work.pop(future).name, future)
                    self._break_silence()
            except BaseException:
                self._stop.request("The study failed.")  # or leaving the pool would wait for whole runs
                raise
        if self._ended < self._total:
            self._stop.check()

    def _drive(self, planned: Planned, display: Display) -> Summary:
        run = Run(self._folder.run(planned.run), planned.job, self._stop, display)
        with run.folder.claimed():
            data = RunData.of(self._workers.tables[planned.table], run.job, TableHandle(planned.table))
            for note in set(data.split.notes) - self._split_notes:
                self._split_notes.add(note)
                display.note(note)
            start.begin(run, data, self._files)
            evaluator = cast(Evaluator, RunEvaluator(self._workers))
            return drive(run, data, evaluator, partial(self._workers.baselines, planned))

    def _record(self, name: str, future: Future[Summary]) -> None:
        error = future.exception()
        if isinstance(error, Stopped | ClusterLost):
            self._stop.request(str(error))
            return
        self._ended += 1
        if error is None:
            outcome = _describe(future.result())
        else:
            is_foreseen = isinstance(error, InputError | ShardFailed | OSError)
            self._failures[name] = str(error) if is_foreseen else "".join(traceback.format_exception(error)).rstrip()
            write_json(self._folder.failures, self._failures)
            outcome = f"failed. {self._failures[name]}"
        self._say(f"{self._ended}/{self._total} {name}: {outcome}")

    def _break_silence(self) -> None:
        if self._at_work and time.monotonic() - self._spoke_at >= QUIET_SECONDS:
            generations = [display.generation for display in self._at_work.values()]
            self._say(
                f"{self._ended}/{self._total} after {duration(time.monotonic() - self._began)}, "
                f"{len(generations)} at work, in generations {min(generations)} to {max(generations)}"
            )

    def _say(self, text: str) -> None:
        self._spoke_at = time.monotonic()
        self._display.note(f"{time.strftime('%H:%M:%S')} {text}")


class _RunDisplay(Display):
    def __init__(self, name: str, study: Display) -> None:
        self.name = name
        self.generation = 0
        self._study = study
        self._is_ending = False

    def note(self, text: str) -> None:
        if not self._is_ending:  # the study reports the end itself
            self._study.note(f"{self.name}: {text}")

    def advise(self, text: str) -> None:
        pass

    def progress(self, tally: Tally, limits: EvolutionSettings, last: bool) -> None:
        self.generation = tally.generation
        self._is_ending = last


def _describe(summary: Summary) -> str:
    part = summary["scored_on"]
    scores = summary["scores"][part]
    score = figures({main_key(scores): main_score(scores)})
    return f"{part} {score}, {summary['connections']} connections, {summary['generations']} generations"
