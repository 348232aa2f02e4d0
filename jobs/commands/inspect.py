import json
import sys
from typing import Annotated

import typer

from jobs.commands.options import AsJson, Overrides, Targets
from neat_core.errors import InputError


def inspect(
    sources: Annotated[
        list[str], typer.Argument(metavar="JOB | DATA...", help="A job file, or files, patterns and folders.")
    ],
    target: Targets = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Show what training would read, and guess a job file for it."""
    from jobs.inspection.findings import inspect_files
    from jobs.inspection.printout import printout
    from jobs.job import read_given

    findings = inspect_files(read_given(sources, target, overrides or []))
    if as_json:
        typer.echo(json.dumps(findings.as_json(), indent=2))
    elif findings.overview or findings.draft.changes_the_job:
        text = printout(findings)
        # A job file is UTF-8, whatever the system's encoding.
        typer.echo(text if sys.stdout.isatty() else text.encode())
    if findings.problem:
        raise InputError(findings.problem)
