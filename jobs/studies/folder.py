"""What a study folder holds, and where. docs/studies.md describes each file."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

import yaml

from jobs.storage.files import PARTIAL, REQUEUES, read_json, write_atomically, write_json
from jobs.storage.folder import RunFolder
from jobs.studies.plan import PlanEntry
from neat_core.errors import InputError
from neat_core.settings.presets import Values

FORMAT = 2


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = path / "study.lock"
        self.job = path / "study.yaml"
        self.plan = path / "plan.json"
        self.failures = path / "failures.json"
        self.usage = path / "usage.json"
        self.results = path / "results.csv"
        self.report = path / "report.html"

    @property
    def holds_study(self) -> bool:
        return self.lock.is_file() and self.plan.is_file()

    @property
    def format(self) -> int:
        """A study keeps the one that it began with, since all its runs must have the same rows."""
        return (read_json(self.plan) or {"format": FORMAT})["format"]

    @property
    def resume_command(self) -> str:
        return shlex.join(["neat-cluster", "resume", str(self.path)])

    def run(self, run: PlanEntry) -> RunFolder:
        return RunFolder(self.path / run.name)

    def require_unused_or_study(self) -> None:
        if self.holds_study or not self.path.is_dir():
            return
        ours = (self.lock.name, self.job.name, PARTIAL) if self.lock.exists() else ()  # a study that died at its start
        if any(file.name not in (*ours, REQUEUES) for file in self.path.iterdir()):
            raise InputError(f"{self.path} is not empty, and holds no study. Choose another --out.")

    def begin(self, given: Values, runs: Sequence[PlanEntry]) -> None:
        self.failures.unlink(missing_ok=True)
        without_aliases = json.loads(json.dumps(given))
        write_atomically(self.job, yaml.safe_dump(without_aliases, sort_keys=False, allow_unicode=True).encode())
        write_json(self.plan, {"format": self.format, "runs": [run._asdict() for run in runs]})

    def read_runs(self) -> list[PlanEntry]:
        plan = read_json(self.plan) or {"format": FORMAT, "runs": []}
        if plan["format"] > FORMAT:
            raise InputError(f"{self.plan} has format {plan['format']}, which needs a newer version of neat-cluster.")
        return [PlanEntry(**run | {"held_out": tuple(run["held_out"])}) for run in plan["runs"]]

    def read_failures(self) -> dict[str, str]:
        """Why runs failed since the study was last started, by their names."""
        return read_json(self.failures) or {}
