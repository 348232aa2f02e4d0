"""Writing files so that nothing is lost: a file is replaced whole or not at all, and only by one of its kind."""

import errno
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from neat_core.errors import InputError

# By the lock that marks a folder as a run's or a study's, the names that are its own.
_OWN_NAMES = {
    "driver.lock": (
        "job.yaml", "start.json", "balance.json", "metrics.jsonl", "checkpoints", "model.json", "cppn.json",
        "front", "summary.json", "timeline.json", "report.html", "report-charts",
    ),
    "study.lock": (
        "study.yaml", "plan.json", "failures.json", "usage.json", "results.csv", "report.html", "report-charts",
    ),
}  # fmt: skip
# Windows cannot open a folder, and CIFS and some others cannot sync one.
_CANNOT_SYNC_FOLDERS = errno.EACCES, errno.EINVAL, errno.EBADF, errno.ENOSYS, errno.ENOTSUP


def write_atomically(path: Path, content: bytes, partial_name: str | None = None) -> None:
    with replacing(path, partial_name) as file:
        file.write(content)


@contextmanager
def replacing(path: Path, partial_name: str | None = None) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` once it is whole. Links to it and its permissions stay.

    A folder with one writer can give a fixed `partial_name`, so that crashes leave no pile of files.
    """
    if path.exists() and not path.is_file():  # a pipe, or a device such as /dev/null
        with path.open("wb") as device:
            yield device
        return
    real = _followed(path)
    partial = real.with_name(partial_name or f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("wb") as file:
            if real.exists():
                _pass_on_permissions(real, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(real)
    except OSError as error:
        kept = ", so it stays as it was" if os.path.exists(real) else ""  # noqa: PTH110 (this one never raises)
        raise OSError(error.errno, f"Cannot write {path} ({error.strerror or error}){kept}") from error
    finally:
        with suppress(OSError):
            partial.unlink()
    _sync_folder(real.parent)


def refuse_file_of_run(path: Path) -> None:
    """Only a run or a study writes its own files, under whatever link they are reached."""
    named = _followed(path.parent) / path.name
    real = _followed(path)
    for file in (named, named.parent, real, real.parent):
        for lock, names in _OWN_NAMES.items():
            if file.name.casefold() in (lock, *names) and file.with_name(lock).is_file():
                raise InputError(f"{path} belongs to the run or study in {file.parent}. Choose another name.")


def refuse_other_kind(path: Path, kind: str, is_of_kind: Callable[[Path], bool], override: str) -> None:
    """Unasked, only an empty file is replaced, or one of the `kind` that takes its place."""
    if path.is_file() and path.stat().st_size and not is_of_kind(path):
        raise InputError(f"{path} exists, and is not {kind}. Choose another name, or replace it with {override}.")


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike `resolve`, this bears a loop of links


def _pass_on_permissions(old: Path, new: Path) -> None:
    if not os.access(old, os.W_OK):  # renaming would get round the protection
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    status = old.stat()
    with suppress(OSError):  # some file systems have no owners or modes, and only root may give a file away
        new.chmod(stat.S_IMODE(status.st_mode))
        if hasattr(os, "chown"):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)


def _sync_folder(folder: Path) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC_FOLDERS:
            raise
