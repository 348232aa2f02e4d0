"""What it takes to drive one run."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from jobs.job import Job
from jobs.runs.display import Display
from jobs.runs.stopping import Stop
from jobs.storage.folder import RunFolder
from jobs.tables import load_dataset
from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split, split
from neat_core.evaluator import Handle
from neat_core.model.model import Model


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    job: Job
    stop: Stop = field(default_factory=Stop)
    display: Display = field(default_factory=Display)


class Table(NamedTuple):
    """A job's files as they were read."""

    dataset: Dataset
    notes: list[str]
    start_model: Model | None = None  # in whose terms the dataset is

    @classmethod
    def read(cls, job: Job) -> Self:
        start = load_start_model(job)
        return cls(*load_dataset(job, start), start)


class RunData(NamedTuple):
    table: Table
    split: Split
    shared: Handle = None  # stands for the dataset, if the workers have it already

    @classmethod
    def of(cls, table: Table, job: Job, shared: Handle = None) -> Self:
        return cls(table, split(table.dataset, job.data, job.seed), shared)

    @property
    def dataset(self) -> Dataset:
        return self.table.dataset


def load_start_model(job: Job) -> Model | None:
    return Model.load(job.start_from) if job.start_from else None
