"""Writing and reading the files of a run's or a study's folder."""

import json
from pathlib import Path
from typing import Any

from neat_core import files
from neat_core.errors import InputError

PARTIAL = ".partial"  # a folder has one writer, so one name will do
REQUEUES = "slurm-requeues.txt"  # a job that is stopped early may write it before there is a run


def write_atomically(path: Path, content: bytes, partial_name: str = PARTIAL) -> None:
    files.write_atomically(path, content, partial_name)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, (json.dumps(value, indent=2) + "\n").encode())


def read_json(path: Path) -> Any:
    """None if there is no such file."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error
