"""A study's tables: the files are read once for all targets, and equal features are held once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jobs.job import Job
from jobs.runs.run import Table, load_start_model
from jobs.tables.training import load_datasets
from neat_core.data.dataset import Features
from neat_core.settings.schema import DataSettings


def read_tables(jobs: Sequence[Job]) -> list[Table]:
    """A table for each job. Only jobs that read the files differently, as with another window size, read them again."""
    jobs_by_reading: dict[str, dict[tuple[str, ...], Job]] = defaultdict(dict)
    for job in jobs:
        jobs_by_reading[_reading(job)][job.data.targets] = job
    tables: dict[tuple[str, tuple[str, ...]], Table] = {}
    for reading, by_target in jobs_by_reading.items():
        alike = list(by_target.values())
        start = load_start_model(alike[0])
        for target, (dataset, notes) in zip(by_target, load_datasets(alike, start), strict=True):
            known = (table.dataset.features for table in tables.values())
            features = next((other for other in known if _are_equal(other, dataset.features)), dataset.features)
            tables[reading, target] = Table(replace(dataset, features=features), notes, start)
    return [tables[_reading(job), job.data.targets] for job in jobs]


def _reading(job: Job) -> str:
    return f"{job.start_from} {job.data.model_dump_json(exclude={'target', *DataSettings.model_fields})}"


def _are_equal(one: Features, other: Features) -> bool:
    if one.columns != other.columns:
        return False
    return all(np.array_equal(a, b, equal_nan=True) for a, b in zip(one.values, other.values, strict=True))
