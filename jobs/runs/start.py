"""start.json: what a run began with, and the check that it goes on with the same."""

import hashlib
import json
import platform
import zlib
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from jobs.job import Job
from jobs.runs import checkpoints
from jobs.runs.files import write_json
from jobs.runs.folder import RunFolder
from jobs.tables.files import find_files
from neat_core.data.dataset import Dataset, Target
from neat_core.data.splitting import Split
from neat_core.errors import InputError
from neat_core.settings import Settings

PARTS = "train", "validation", "test"
_LIMITS = "generations", "seconds", "patience", "target_fitness", "target_accuracy"
ENDING = *(f"evolution.{limit}" for limit in _LIMITS), "baselines"
_PACKAGES = "neat-cluster", "numpy", "numba", "llvmlite", "pyarrow", "ray", "scikit-learn"

Files = list[dict[str, Any]]


def begin(
    folder: RunFolder, job: Job, dataset: Dataset, split: Split, notes: Sequence[str] = (), files: Files | None = None
) -> None:
    """Make `job` the job of a claimed folder, and its run unfinished. A refusal leaves the folder as it was."""
    if (start := folder.read(folder.start)) is not None:
        check_settings(folder, job)
        check_data(start["data"], job, dataset, split)
    record(folder, job, lambda: _describe(dataset, split, notes, files or describe_files(job)))


def record(folder: RunFolder, job: Job, describe: Callable[[], dict[str, Any]]) -> None:
    """Write the job and, for a new run, start.json with a description of what it learns from."""
    folder.summary.unlink(missing_ok=True)
    folder.report.unlink(missing_ok=True)
    folder.write_job(job)
    if not folder.start.exists():
        head = {"format": 1, "started": datetime.now(UTC).isoformat(timespec="seconds"), "versions": _versions()}
        write_json(folder.start, head | describe() | {"settings": _fixed_settings(job)})


def check_settings(folder: RunFolder, job: Job) -> None:
    start = folder.read(folder.start)
    before, now = start["settings"] if start else {}, _fixed_settings(job)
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


def ending_settings(job: Job) -> dict[str, Any]:
    """The settings whose change opens a finished run again."""
    return {key: value for key, value in _flat_settings(job).items() if key in ENDING}


def changed_versions(folder: RunFolder) -> list[str]:
    before, now = folder.read(folder.start)["versions"], _versions()
    return [f"{name} {before[name]} is now {now[name]}" for name in now if before.get(name, now[name]) != now[name]]


def check_data(before: dict[str, Any], job: Job, dataset: Dataset, split: Split) -> None:
    if _checksum(dataset, split) != before["checksum"]:
        other = f"the model to start from, {job.start_from}" if job.start_from else "the order or split of its rows"
        if before["columns"] != [column.name for column in dataset.features.columns]:
            other = "which columns are features"
        changed = ", ".join(_changed_files(before["files"], describe_files(job))) or other
        raise InputError(f"The data has changed since the run began: {changed}. Restore it, or start a new run.")


def _flat_settings(job: Job) -> dict[str, Any]:
    """Every setting under the key that `--set` takes."""

    def flatten(prefix: str, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict) or not value:
            return {prefix.rstrip("."): value}
        return {key: leaf for name, inner in value.items() for key, leaf in flatten(f"{prefix}{name}.", inner).items()}

    return flatten("", job.model_dump(mode="json"))


def _fixed_settings(job: Job) -> dict[str, Any]:
    """The settings that shape the model. Files may move, since the checksum vouches for their content."""
    sections = {*Settings.model_fields, "task", "objective"}
    return {
        key: value
        for key, value in _flat_settings(job).items()
        if key.partition(".")[0] in sections and key not in (*ENDING, "data.files", "objective.folder")
    }


def _describe(dataset: Dataset, split: Split, notes: Sequence[str], files: Files) -> dict[str, Any]:
    return {
        "data": {
            "files": files,
            "rows": len(dataset),
            "columns": [column.name for column in dataset.features.columns],
            "target": _describe_target(dataset.target),
            "subjects": dataset.subject_names,
            "notes": notes,
            "checksum": _checksum(dataset, split),
        },
        "split": {part: _describe_part(dataset, getattr(split, part)) for part in PARTS} | {"notes": split.notes},
    }


def _describe_target(target: Target) -> dict[str, Any]:
    return {"kind": target.kind, "columns": target.columns, "classes": target.classes}


def _describe_part(dataset: Dataset, rows: np.ndarray) -> dict[str, Any]:
    present = [] if dataset.subjects is None else np.flatnonzero(np.bincount(dataset.subjects[rows])).tolist()
    counts = np.bincount(dataset.labels(rows), minlength=len(dataset.target.classes))
    return {
        "rows": len(rows),
        "subjects": [dataset.subject_names[subject] for subject in present],
        "rows_by_class": dict(zip(dataset.target.classes, counts.tolist(), strict=False)),  # none for regression
    }


def describe_files(job: Job) -> Files:
    def describe(path: Path) -> dict[str, Any]:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return {"path": str(path), "bytes": path.stat().st_size, "sha256": digest}

    return [describe(path) for path in find_files(job.data.files) if path.is_file()]


def _changed_files(before: Files, now: Files) -> list[str]:
    def lacking(files: Files, others: Files) -> set[str]:
        known = {(Path(file["path"]).name, file["sha256"]) for file in others}
        return {file["path"] for file in files if (Path(file["path"]).name, file["sha256"]) not in known}

    return sorted(lacking(before, now) | lacking(now, before))


def _checksum(dataset: Dataset, split: Split) -> str:
    """Covers the values as read, so a file saved again with other line ends is still the same data.

    Stored runs hold it, so what goes in is spelled out, and does not follow the fields of any class.
    """
    columns = [[column.name, column.categories] for column in dataset.features.columns]
    names = columns, _describe_target(dataset.target), dataset.subject_names
    checksum = zlib.crc32(json.dumps(names).encode())
    if dataset.start:
        checksum = zlib.crc32(dataset.start.to_json().encode(), checksum)
    parts = [getattr(split, part) for part in PARTS]
    for array in (*dataset.features.values, dataset.targets, dataset.subjects, dataset.weights, *parts):
        if array is not None:
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return f"{checksum:08x}"


def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
