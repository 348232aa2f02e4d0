"""start.json: what a run began with, and the check that it goes on with the same."""

import hashlib
import json
import platform
import re
import zlib
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from jobs.job import Job
from jobs.runs.run import Run, RunData
from jobs.storage import checkpoints
from jobs.storage.ending import ENDING, flat_settings
from jobs.storage.files import write_json
from jobs.storage.folder import RunFolder
from jobs.storage.records import PARTS, DataRecord, FileRecord, FlatSettings, PartRecord, Start, TargetRecord, Task
from jobs.tables.files import find_files
from neat_core.data.dataset import Dataset, Target
from neat_core.errors import InputError
from neat_core.settings.schema import Settings

FORMAT = 2
_PACKAGES = "neat-cluster", "numpy", "numba", "llvmlite", "pyarrow", "ray", "scikit-learn"

Files = list[FileRecord]


def as_begun(job: Job, folder: RunFolder) -> Job:
    """The job, reading and splitting its files as the run in the folder did."""
    start = folder.read_start()
    if start and start["format"] > FORMAT:
        raise InputError(f"{folder.start} has format {start['format']}, which needs a newer version of neat-cluster.")
    if start and job.data.windows and job.data.windows.size is None:
        chosen = {key: start["settings"].get(f"data.windows.{key}") for key in ("size", "stride")}
        job = job.with_windows(**chosen)
    return job.as_format_1() if start and start["format"] == 1 else job


def begin(run: Run, data: RunData, files: Files | None = None) -> Start:
    """Make the job that of a claimed folder. A refusal leaves the folder as it was."""
    if start := run.folder.read_start():
        check_settings(run.folder, run.job)
        check_data(start["data"], run.job, data)
    return record(run, lambda: _describe(data, files or describe_files(run.job)))


def record(run: Run, describe: Callable[[], Task]) -> Start:
    """Write the job and, for a new run, start.json with a description of what it learns from."""
    folder = run.folder
    folder.write_job(run.job)
    if (start := folder.read_start()) is None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        settings = _fixed_settings(run.job)
        start = {
            "format": 1 if run.job.data.is_format_1 else FORMAT,
            "started": now,
            "versions": _versions(),
            **describe(),
            "settings": settings,
        }
        write_json(folder.start, start)
    return start


def check_settings(folder: RunFolder, job: Job) -> None:
    start = folder.read_start()
    before = start["settings"] if start else {}
    now = _fixed_settings(job)
    changes = [
        f"{key} (from {json.dumps(value)} to {json.dumps(now[key])})"
        for key, value in before.items()
        if now.get(key, value) != value
    ]
    if changes:
        raise InputError(
            f"A run that has begun cannot change {', '.join(changes)}. "
            f"It can change {', '.join(ENDING)}, and the cluster and checkpoint settings."
        )
    done = checkpoints.newest_generation(folder.checkpoints)
    if job.evolution.generations < done:
        raise InputError(f"evolution.generations is {job.evolution.generations}, but the run has already done {done}.")


def changed_versions(folder: RunFolder) -> list[str]:
    start = folder.read_start()
    before = start["versions"] if start else {}
    now = _versions()
    return [f"{name} {before[name]} is now {now[name]}" for name in now if before.get(name, now[name]) != now[name]]


def check_data(before: DataRecord, job: Job, data: RunData) -> None:
    if _checksum(data) != before["checksum"]:
        other = f"the model to start from, {job.start_from}" if job.start_from else "the order or split of its rows"
        if before["columns"] != [column.name for column in data.dataset.features.columns]:
            other = "which columns are features"
        changed = ", ".join(_changed_files(before["files"], describe_files(job))) or other
        raise InputError(f"The data has changed since the run began: {changed}. Restore it, or start a new run.")


def _fixed_settings(job: Job) -> FlatSettings:
    """The settings that shape the model. Files may move, since the checksum vouches for their content."""
    sections = {*Settings.model_fields, "task", "objective"}
    return {
        key: value
        for key, value in flat_settings(job).items()
        if key.partition(".")[0] in sections and key not in (*ENDING, "data.files", "objective.folder")
    }


def _describe(data: RunData, files: Files) -> Task:
    dataset, split = data.dataset, data.split
    described: Task = {
        "data": {
            "files": files,
            "rows": len(dataset),
            "columns": [column.name for column in dataset.features.columns],
            "target": _describe_target(dataset.target),
            "subjects": dataset.subject_names,
            "notes": data.table.notes,
            "checksum": _checksum(data),
        },
        "split": {
            "train": _describe_part(dataset, split.train),
            "validation": _describe_part(dataset, split.validation),
            "test": _describe_part(dataset, split.test),
            "notes": split.notes,
        },
    }
    if split.folds:
        described["split"]["folds"] = [_describe_part(dataset, fold.test) for fold in split.folds]
    return described


def _describe_target(target: Target) -> TargetRecord:
    return {"kind": target.kind, "columns": target.columns, "classes": target.classes}


def _describe_part(dataset: Dataset, rows: np.ndarray) -> PartRecord:
    present = [] if dataset.subjects is None else np.flatnonzero(np.bincount(dataset.subjects[rows])).tolist()
    counts = np.bincount(dataset.labels(rows), minlength=len(dataset.target.classes))
    return {
        "rows": len(rows),
        "subjects": [dataset.subject_names[subject] for subject in present],
        "rows_by_class": dict(zip(dataset.target.classes, counts.tolist(), strict=False)),  # none for regression
    }


def describe_files(job: Job) -> Files:
    def describe(path: Path) -> FileRecord:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return {"path": str(path), "bytes": path.stat().st_size, "sha256": digest}

    return [describe(path) for path in find_files(job.data.files) if path.is_file()]


def _changed_files(before: Files, now: Files) -> list[str]:
    def lacking(files: Files, others: Files) -> set[str]:
        known = {(Path(file["path"]).name, file["sha256"]) for file in others}
        return {file["path"] for file in files if (Path(file["path"]).name, file["sha256"]) not in known}

    return sorted(lacking(before, now) | lacking(now, before))


def _checksum(data: RunData) -> str:
    """Covers the values as read, so a file saved again with other line ends is still the same data.

    Stored runs hold it, so what goes in is spelled out, and does not follow the fields of any class.
    """
    dataset = data.dataset
    columns = [[column.name, column.categories] for column in dataset.features.columns]
    names = columns, _describe_target(dataset.target), dataset.subject_names
    checksum = zlib.crc32(json.dumps(names).encode())
    if data.table.start_model:
        # A model is written in the newest format, whose number says nothing about it.
        text = re.sub(r'^{"format":\d+', '{"format":1', data.table.start_model.to_json())
        checksum = zlib.crc32(text.encode(), checksum)
    parts = [getattr(data.split, part) for part in PARTS]
    parts += [getattr(fold, part) for fold in data.split.folds for part in PARTS]
    for array in (*dataset.features.values, dataset.targets, dataset.subjects, dataset.weights, *parts):
        if array is not None:
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return f"{checksum:08x}"


def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
