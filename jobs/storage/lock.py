"""One driver a run folder. The kernel holds the lock, so it ends with the driver however that dies.

The locked file says who the driver is, and after an orderly end, why it ended. On a system without `flock`, that
record is the lock: it holds while its process lives.
"""

import errno
import json
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypedDict

import psutil

from neat_core.errors import InputError

try:
    from fcntl import LOCK_EX, LOCK_NB, LOCK_SH, flock

    HAS_FLOCK = True
except ImportError:
    HAS_FLOCK = False

ATTEMPTS = 10  # `status` holds the lock for an instant to test it
PAUSE_SECONDS = 0.05
RECORD_BYTES = 512  # a fixed size, so that writing over it needs no new space on a full disk
_NO_LOCKS = errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP  # as from Lustre without `flock`, and NFS without lockd


class Driver(TypedDict):
    host: str | None
    pid: int | None
    ended: str | None  # why, if it ended in good order


class NoLocks(InputError):
    def __init__(self, folder: Path, error: OSError) -> None:
        super().__init__(
            f"The file system of {folder} has no locks ({error.strerror}), so two drivers could write one run. "
            "Keep the run on another file system. Lustre has locks if mounted with `flock`, and NFS with lockd."
        )


@contextmanager
def held(path: Path) -> Iterator[None]:
    with path.open("r+b", buffering=0) as file:
        (_acquire if HAS_FLOCK else _acquire_by_record)(file, path)
        try:
            yield
        except BaseException as error:
            with suppress(OSError):
                _record(file, ended=str(error) or type(error).__name__)
            raise
        _record(file, ended="done")


def require_locks(folder: Path) -> None:
    """Try one on a file that leaves no trace."""
    with tempfile.TemporaryFile(dir=folder) as file:
        if HAS_FLOCK:
            _try_lock(file, LOCK_EX, folder)


def is_held(path: Path) -> bool:
    if HAS_FLOCK:
        with suppress(NoLocks), path.open("rb") as file:
            return not _try_lock(file, LOCK_SH, path.parent)
    return _is_held_by_record(path)


def last_driver(path: Path) -> Driver:
    try:
        return json.loads(path.read_bytes())
    except ValueError, PermissionError:  # it has not yet written its record, or its lock bars reading, as on CIFS
        return {"host": None, "pid": None, "ended": None}


def _acquire(file: IO[bytes], path: Path) -> None:
    for _ in range(ATTEMPTS):
        if _try_lock(file, LOCK_EX, path.parent):
            _record(file, ended=None)
            return
        time.sleep(PAUSE_SECONDS)
    raise InputError(_in_use(path))


def _try_lock(file: IO[bytes], kind: int, folder: Path) -> bool:
    try:
        flock(file, kind | LOCK_NB)
    except BlockingIOError, PermissionError:
        return False
    except OSError as error:
        if error.errno in _NO_LOCKS:
            raise NoLocks(folder, error) from error
        raise
    return True


def _acquire_by_record(file: IO[bytes], path: Path) -> None:
    """Of drivers that begin at the same moment, the last to write goes on."""
    if not _is_held_by_record(path):
        own = _record(file, ended=None)
        time.sleep(ATTEMPTS * PAUSE_SECONDS)
        if last_driver(path) == own:
            return
    raise InputError(f"{_in_use(path)} If that has ended, empty the file {path.name}.")


def _is_held_by_record(path: Path) -> bool:
    driver = last_driver(path)
    if driver["pid"] is None or driver["ended"]:
        return False
    if driver["host"] != socket.gethostname():
        return True  # for all that this host can tell
    try:
        process = psutil.Process(driver["pid"])
        is_a_later_one = process.create_time() > path.stat().st_mtime + 2  # some file systems round times down
        return process.status() != psutil.STATUS_ZOMBIE and not is_a_later_one
    except psutil.Error:
        return False


def _in_use(path: Path) -> str:
    driver = last_driver(path)
    holder = f"process {driver['pid']} on {driver['host']}" if driver["pid"] else "another process"
    return f"{path.parent} is in use by {holder}."


def _record(file: IO[bytes], ended: str | None) -> Driver:
    record = Driver(host=socket.gethostname(), pid=os.getpid(), ended=ended and ended.splitlines()[0])
    file.seek(0)
    file.write(json.dumps(record).encode().ljust(RECORD_BYTES))
    file.truncate()
    return record
