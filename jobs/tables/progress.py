"""A bar on the terminal, for reading that turns out to be long."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0


class ReadingBar:
    def __init__(self, paths: Sequence[Path], quiet_seconds: float = QUIET_SECONDS) -> None:
        self._paths = paths
        self._due = time.monotonic() + quiet_seconds if sys.stderr and sys.stderr.isatty() else None
        self._bar: Progress | None = None
        self._files_done = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def next_file(self) -> None:
        self._files_done += 1
        self.report(0)

    def report(self, position: int) -> None:
        """So many bytes of the present file have been read."""
        if self._due is None or time.monotonic() < self._due or self._files_done == len(self._paths):
            return
        share = min(position / max(self._paths[self._files_done].stat().st_size, 1), 1) if position else 0
        self._bar = self._bar or self._started()
        self._bar.update(self._bar.task_ids[0], completed=self._files_done + share)

    def _started(self) -> Progress:
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task("Reading", total=len(self._paths))
        bar.start()
        return bar
