"""Threads that can be abandoned. The standard library's pool would wait at exit for a kernel that nobody wants."""

import math
import queue
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import partial
from typing import Any

_Calls = queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]  # None ends the threads


class Threads:
    """As many as there are calls at once, up to `most`. They end when this is closed or dropped.

    Work that recurs should keep one of these. malloc deals new threads out over its many arenas, and each arena holds
    on to what was freed in it, so a new thread for every generation ends up with a dead population in all of them.
    """

    def __init__(self, most: float = math.inf) -> None:
        self._most = most
        self._count = 0
        self._calls: _Calls = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._end = weakref.finalize(self, self._calls.put, None)

    def __reduce__(self) -> tuple[type[Threads], tuple[float]]:
        """Whatever keeps threads can still be pickled or copied, and starts its own."""
        return Threads, (self._most,)

    def submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        future: Future[Result] = Future()
        with self._lock:
            if self._closed.is_set():
                raise CancelledError("The threads are closed.")
            self._calls.put((future, partial(function, *arguments)))
            if self._count < self._most and not self._idle.acquire(blocking=False):
                threading.Thread(target=_serve, args=(self._calls, self._idle, self._closed), daemon=True).start()
                self._count += 1
        return future

    def close(self) -> None:
        """Cancel the calls that have not begun, and wait for none."""
        with self._lock:
            self._closed.set()
            self._end()


def in_background[Result](function: Callable[..., Result], *arguments: Any) -> Future[Result]:
    """On a thread of its own."""
    return Threads().submit(function, *arguments)


def _serve(calls: _Calls, idle: threading.Semaphore, closed: threading.Event) -> None:
    for future, call in iter(calls.get, None):
        if closed.is_set():
            future.cancel()
        _run(future, call, idle)
        del future, call  # or an idle thread would hold on to a run's rows
    calls.put(None)  # for the next thread


def _run(future: Future[Any], call: Callable[[], Any], idle: threading.Semaphore) -> None:
    """The thread counts as idle before the caller hears, who may submit again at once."""
    if not future.set_running_or_notify_cancel():
        idle.release()
        return
    try:
        result = call()
    except BaseException as error:
        idle.release()
        future.set_exception(error)
    else:
        idle.release()
        future.set_result(result)
