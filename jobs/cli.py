"""The command line: which commands there are, and which exit status each kind of ending gets."""

import codecs
import io
import sys
from typing import Annotated

import typer

from cluster.connection import exit_process
from cluster.errors import RESUMABLE, ClusterLost, ShardFailed
from jobs.commands.balance import balance
from jobs.commands.evaluate import evaluate
from jobs.commands.export import export
from jobs.commands.inspect import inspect
from jobs.commands.predict import predict
from jobs.commands.report import report
from jobs.commands.resume import resume
from jobs.commands.slurm import PASSES_OPTIONS_ON, slurm
from jobs.commands.status import status
from jobs.commands.study import study
from jobs.commands.train import train
from jobs.errors import RunsFailed, Stopped
from neat_core.errors import InputError

EXIT_STATUS: dict[type[Exception], int] = {
    InputError: 2,
    Stopped: RESUMABLE,
    ClusterLost: RESUMABLE,
    ShardFailed: 1,
    RunsFailed: 1,
    OSError: 1,
}

# Plain help: formatting it with rich would take longer than everything else that `--help` does.
app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

app.command()(inspect)
app.command()(train)
app.command()(study)
app.command()(resume)
app.command()(status)
app.command()(report)
app.command()(export)
app.command(context_settings=PASSES_OPTIONS_ON)(slurm)
app.command()(predict)
app.command()(evaluate)
app.command()(balance)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"neat-cluster {version('neat-cluster')}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")]


@app.callback()
def neat_cluster(version: Version = False) -> None:
    """Evolve small neural networks for multi-subject sensor data, on a laptop or a Ray cluster.

    Exit status: 0 done, 1 failed, 2 bad input, 75 stopped and resumable.
    """


def main() -> None:
    _print_any_text()
    try:
        app(prog_name="neat-cluster")
    except tuple(EXIT_STATUS) as error:
        print(f"neat-cluster: {_message(error)}", file=sys.stderr)
        exit_process(next(code for kind, code in EXIT_STATUS.items() if isinstance(error, kind)))
    except SystemExit as ending:
        if isinstance(ending.code, int):
            exit_process(ending.code)
        raise


def _message(error: Exception) -> str:
    """Without the number that Python puts before a message from the system."""
    if isinstance(error, OSError) and error.strerror and not error.filename:
        return f"{error.strerror}."
    return str(error)


def _print_any_text() -> None:
    """A terminal's encoding may lack the letters of a label."""
    codecs.register_error("neat-cluster", _spell_out)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="neat-cluster")


def _spell_out(error: UnicodeError) -> tuple[str | bytes, int]:
    """The bytes of a path stay as they were given. A letter that the encoding lacks becomes an escape."""
    assert isinstance(error, UnicodeEncodeError)  # these streams are never read
    try:
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)
