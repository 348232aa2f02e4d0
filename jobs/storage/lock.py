"""One driver a run folder. The kernel holds the lock, so it ends with the driver however that dies.

The locked file says who the driver is, and after an orderly end, why it ended.
"""

import fcntl
import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypedDict

from neat_core.errors import InputError

ATTEMPTS = 10  # `status` holds the lock for an instant to test it
RECORD_BYTES = 512  # a fixed size, so that writing over it needs no new space on a full disk


class Driver(TypedDict):
    host: str | None
    pid: int | None
    ended: str | None  # why, if it ended in good order


@contextmanager
def held(path: Path) -> Iterator[None]:
    with path.open("r+b", buffering=0) as file:
        _acquire(file, path)
        _record(file, ended=None)
        try:
            yield
        except BaseException as error:
            with suppress(OSError):
                _record(file, ended=str(error) or type(error).__name__)
            raise
        _record(file, ended="done")


def is_held(path: Path) -> bool:
    with path.open("rb") as file:
        return not _try_lock(file, fcntl.LOCK_SH)


def last_driver(path: Path) -> Driver:
    try:
        return json.loads(path.read_bytes())
    except ValueError:  # a driver that has not yet written its record
        return {"host": None, "pid": None, "ended": None}


def _acquire(file: IO[bytes], path: Path) -> None:
    for _ in range(ATTEMPTS):
        if _try_lock(file, fcntl.LOCK_EX):
            return
        time.sleep(0.05)
    driver = last_driver(path)
    raise InputError(f"{path.parent} is in use by process {driver['pid']} on {driver['host']}.")


def _try_lock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _record(file: IO[bytes], ended: str | None) -> None:
    record = Driver(host=socket.gethostname(), pid=os.getpid(), ended=ended and ended.splitlines()[0])
    file.seek(0)
    file.write(json.dumps(record).encode().ljust(RECORD_BYTES))
    file.truncate()
