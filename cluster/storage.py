"""Keeps results out of the folders that Ray deletes."""

import os
from pathlib import Path

from neat_core.errors import InputError


def require_lasting(path: Path) -> None:
    """`ray job submit --working-dir` runs a command in a cache that identical uploads share and that Ray clears."""
    if any(folder.match("session_*/runtime_resources") for folder in Path(os.path.realpath(path)).parents):
        raise InputError(
            f"{path} is inside the uploaded working directory, which Ray deletes. "
            "Give an absolute path on storage that lasts."
        )
