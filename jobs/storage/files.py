"""Writing files so that a crash leaves the old content or the new, never a part."""

import json
import os
from pathlib import Path
from typing import Any

from neat_core.errors import InputError

PARTIAL = ".partial"  # a folder has one writer, so one name will do, and crashes leave no pile of files


def write_atomically(path: Path, content: bytes, partial_name: str = PARTIAL) -> None:
    partial = path.parent / partial_name
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _sync_folder(path.parent)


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


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
