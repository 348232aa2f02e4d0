"""What a run folder holds, and where. docs/runs.md describes each file."""

import errno
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cluster.storage import require_lasting
from jobs.errors import Stopped
from jobs.job import Job, load_job, to_yaml
from jobs.storage import checkpoints, lock
from jobs.storage.ending import ending_settings
from jobs.storage.files import read_json, write_atomically
from jobs.storage.records import Start, Summary
from jobs.text import warnings_in
from neat_core.errors import InputError

if TYPE_CHECKING:
    from neat_core.data.balancing import BalanceReport
    from neat_core.model.model import Model

_OUT_OF_SPACE = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def require_claimable(path: Path) -> None:
    """Refuse a place that cannot hold a run, without leaving anything there."""
    require_lasting(path)
    try:
        lock.require_locks(next(folder for folder in (path, *path.absolute().parents) if folder.exists()))
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}.") from error


@contextmanager
def claimed(path: Path, lock_file: Path) -> Iterator[None]:
    """Make the folder if need be, and be its only writer. A full disk becomes a stop."""
    if not os.path.exists(lock_file):  # noqa: PTH110 (this one never raises)
        require_claimable(path)
    require_lasting(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock_file.touch()
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}.") from error
    try:
        with lock.held(lock_file):
            yield
    except OSError as error:
        if error.errno not in _OUT_OF_SPACE:
            raise
        raise Stopped(f"The disk has no room left for {path}: {error.strerror}.") from error


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = path / "driver.lock"
        self.job = path / "job.yaml"
        self.start = path / "start.json"
        self.balance = path / "balance.json"
        self.metrics = path / "metrics.jsonl"
        self.checkpoints = path / "checkpoints"
        self.teaching = self.checkpoints / "teaching"
        self.teaching_usage = self.teaching / "usage.json"
        self.model = path / "model.json"
        self.cppn = path / "cppn.json"
        self.front = path / "front"
        self.summary = path / "summary.json"
        self.timeline = path / "timeline.json"
        self.report = path / "report.html"
        self._was_there = True

    @classmethod
    def existing(cls, path: Path) -> RunFolder:
        folder = cls(path)
        if not folder.holds_run:
            raise InputError(f"{path} is not a run folder. `neat-cluster train --out` makes one.")
        return folder

    @property
    def holds_run(self) -> bool:
        return self.lock.is_file() and self.job.is_file()  # a job.yaml alone may be the user's own

    @property
    def is_finished(self) -> bool:
        return self.summary.exists() and self.has_result_of(self.read_job())

    def has_result_of(self, job: Job) -> bool:
        """A run that is extended keeps its summary until there is a new one, so the file alone does not tell."""
        summary = self.read_summary()
        if summary is None or summary["ending_settings"] != ending_settings(job):
            return False
        return summary["generations"] >= checkpoints.newest_generation(self.checkpoints)

    @property
    def state(self) -> str:
        """`running`, `finished`, `stopped` (in good order) or `dead` (killed, or its node was lost)."""
        if lock.is_held(self.lock):
            return "running"
        if self.is_finished:
            return "finished"
        return "stopped" if lock.last_driver(self.lock)["ended"] else "dead"

    @property
    def resume_command(self) -> str:
        return shlex.join(["neat-cluster", "resume", str(self.path)])

    def read_job(self) -> Job:
        return load_job([str(self.job)], None, [])

    def write_job(self, job: Job) -> None:
        write_atomically(self.job, to_yaml(job).encode())

    def read_start(self) -> Start | None:
        """None, here and below, if the run has not come that far."""
        return read_json(self.start)

    def read_summary(self) -> Summary | None:
        return read_json(self.summary)

    def read_balance(self) -> BalanceReport | None:
        return read_json(self.balance)

    def read_warnings(self) -> list[str]:
        start = self.read_start()
        return warnings_in([*start["data"]["notes"], *start["split"]["notes"]]) if start and "data" in start else []

    def champion(self) -> Model | None:
        """The model of the last result, or else the best so far, from the newest checkpoint."""
        from neat_core.model.model import Model
        from neat_core.supervised.problem import champion_of

        if self.summary.exists():
            return Model.load(self.model)
        checkpoint = checkpoints.load_newest(self.checkpoints)
        return champion_of(checkpoint.state) if checkpoint else None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        if not self.holds_run:
            self._refuse_to_overwrite()
        self._was_there = os.path.lexists(self.path)
        with claimed(self.path, self.lock):
            yield

    def discard(self) -> None:
        """Remove a run that never began, and nothing else."""
        for path in self._contents():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        with suppress(PermissionError):  # Windows cannot remove an open file
            self.lock.unlink()
        if not self._was_there:
            with suppress(OSError):
                self.path.rmdir()

    def _contents(self) -> list[Path]:
        return [
            self.job,
            self.start,
            self.balance,
            self.metrics,
            self.checkpoints,
            self.model,
            self.front,
            self.summary,
            self.timeline,
            self.report,
        ]

    def _refuse_to_overwrite(self) -> None:
        if taken := [path.name for path in self._contents() if path.exists()]:
            raise InputError(f"{self.path} is not a run folder, and a run would overwrite its {', '.join(taken)}.")
