"""Driving a study's runs side by side. One that fails is recorded; a stop or a lost cluster ends them all."""

import time
import traceback
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial

from cluster.errors import ClusterLost, ShardFailed
from jobs.errors import Stopped
from jobs.runs import start
from jobs.runs.display import Display
from jobs.runs.driver import drive
from jobs.runs.run import Run, RunData
from jobs.runs.stopping import Stop
from jobs.runs.usage import UsageFile
from jobs.storage.files import write_json
from jobs.storage.metrics import Tally
from jobs.storage.records import Summary
from jobs.studies.folder import StudyFolder
from jobs.studies.plan import Planned
from jobs.studies.sharing import SharedWorkers, TableHandle
from jobs.text import duration, figures
from neat_core.errors import InputError
from neat_core.evaluation.scores import main_key, main_score
from neat_core.names import counted
from neat_core.settings.schema import EvolutionSettings

QUIET_SECONDS = 30  # the longest that the user goes without a line


class StudyDriver:
    def __init__(
        self, folder: StudyFolder, workers: SharedWorkers, files: start.Files, stop: Stop, display: Display
    ) -> None:
        self._folder = folder
        self._workers = workers
        self._files = files
        self._stop = stop
        self._display = display
        self._at_work: dict[str, _RunDisplay] = {}
        self._failures: dict[str, str] = {}
        self._split_notes: set[str] = set()
        self._ended = self._total = 0
        self._began = self._spoke_at = time.monotonic()

    def finish(self, runs: Sequence[Planned], concurrent: int | None) -> None:
        """Raises `Stopped` once every run at work has its checkpoint."""
        self._stop.check()
        waiting = deque(runs)
        self._total = len(runs)
        usage = UsageFile(self._folder.usage, self._workers.metered)
        with closing(self._workers.scheduler.drive(self._drive, waiting, concurrent)) as rounds:
            try:
                for ended in rounds:
                    for planned, future in ended:
                        self._record(planned.run.name, future)
                    if self._stop.reason:
                        waiting.clear()
                    self._break_silence()
                    usage.write_if_due()
            except BaseException:
                self._stop.request("The study failed.")  # or closing would wait for whole runs
                raise
        usage.write()
        if self._ended < self._total:
            self._stop.check()

    def _drive(self, planned: Planned) -> Summary:
        display = self._at_work[planned.run.name] = _RunDisplay(planned.run.name, self._display)
        run = Run(self._folder.run(planned.run), planned.job, self._stop, display)
        with run.folder.claimed():
            data = RunData.of(self._workers.tables[planned.table], run.job, TableHandle(planned.table))
            for note in set(data.split.notes) - self._split_notes:
                self._split_notes.add(note)
                display.note(note)
            start.begin(run, data, self._files)
            evaluator = self._workers.scheduler.evaluator
            return drive(run, data, evaluator, partial(self._workers.baselines, planned))

    def _record(self, name: str, future: Future[Summary]) -> None:
        del self._at_work[name]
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
            generations = [display.generation for display in self._at_work.copy().values()]
            least, most = min(generations), max(generations)
            span = f"generations {least} to {most}" if least < most else f"generation {most}"
            self._say(
                f"{self._ended}/{self._total} after {duration(time.monotonic() - self._began)}, "
                f"{len(generations)} at work, in {span}"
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
    size, age = counted(summary["connections"], "connection"), counted(summary["generations"], "generation")
    return f"{part} {score}, {size}, {age}"
