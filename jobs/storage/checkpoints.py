"""The learner's state on disk: `<generation>-<checksum>.npz`, of which the newest two are kept."""

import hashlib
import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jobs.storage.files import write_atomically
from neat_core.errors import InputError

FORMAT = 1
KEPT = 2
_NAME = re.compile(r"(?P<generation>\d+)-(?P<checksum>[0-9a-f]{16})\.npz")


class Checkpoint(NamedTuple):
    generation: int
    state: dict[str, np.ndarray]


def save(folder: Path, checkpoint: Checkpoint) -> None:
    manifest = json.dumps({"format": FORMAT, "generation": checkpoint.generation})
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, manifest=np.array(manifest), **checkpoint.state)
    content = archive.getvalue()
    folder.mkdir(exist_ok=True)
    write_atomically(folder / f"{checkpoint.generation:08d}-{_checksum(content)}.npz", content)
    for stored in _newest_first(folder)[KEPT:]:
        stored.path.unlink()


def load_newest(folder: Path, on_damaged: Callable[[Path], None] = lambda path: None) -> Checkpoint | None:
    """The newest checkpoint that is whole. Safe to call while a driver writes to the folder."""
    for stored in _newest_first(folder):
        try:
            content = stored.path.read_bytes()
        except FileNotFoundError:  # the driver has replaced it since the listing
            return load_newest(folder, on_damaged)
        if _checksum(content) == stored.checksum:
            return _unpack(stored.path, content)
        on_damaged(stored.path)
    return None


def newest_generation(folder: Path) -> int:
    return max((stored.generation for stored in _newest_first(folder)), default=0)


class _Stored(NamedTuple):
    generation: int
    checksum: str
    path: Path


def _newest_first(folder: Path) -> list[_Stored]:
    names = ((_NAME.fullmatch(path.name), path) for path in folder.glob("*.npz") if path.is_file())
    return sorted((_Stored(int(name["generation"]), name["checksum"], path) for name, path in names if name))[::-1]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _unpack(path: Path, content: bytes) -> Checkpoint:
    state = dict(np.load(io.BytesIO(content), allow_pickle=False))
    manifest = json.loads(state.pop("manifest").item())
    if manifest["format"] > FORMAT:
        raise InputError(f"{path} has format {manifest['format']}, which needs a newer version of neat-cluster.")
    return Checkpoint(manifest["generation"], state)
