"""The command line: which commands there are, and which exit status each kind of ending gets."""

import os
import sys

import typer

from jobs.errors import Stopped
from neat_core.errors import InputError

EXIT_STATUS: dict[type[Exception], int] = {
    InputError: 2,
    Stopped: os.EX_TEMPFAIL,
    OSError: 1,
}

# Plain help: formatting it with rich would take longer than everything else that `--help` does.
app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback()
def neat_cluster() -> None:
    """Evolve small neural networks for multi-subject sensor data, on a laptop or a Ray cluster.

    Exit status: 0 done, 1 failed, 2 bad input, 75 stopped and resumable.
    """


def main() -> None:
    try:
        app(prog_name="neat-cluster")
    except tuple(EXIT_STATUS) as error:
        print(f"neat-cluster: {error}", file=sys.stderr)
        sys.exit(next(status for kind, status in EXIT_STATUS.items() if isinstance(error, kind)))
