"""Clears a Ray node away once its owner is done with it, or has been killed. Runs as a process of its own."""

import shutil
import sys
from contextlib import suppress

import psutil


def clear_away(folder: str) -> None:
    """End the node's processes, frozen ones too, and no others: its private folder in their environment marks them."""
    for _ in range(2):  # the second pass finds what was being started during the first
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("RAY_TMPDIR") == folder:
                    process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.readline()
    clear_away(sys.argv[1])
