from pathlib import Path
from typing import Annotated

import typer

from jobs.commands.options import Overrides, Sources, Targets
from jobs.runs.stopping import Stop, on_signals


def train(
    sources: Sources,
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder for the model and all else the run makes.")],
    target: Targets = None,
    overrides: Overrides = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in RUN, if there is one.")] = False,
) -> None:
    """Evolve a network, and score it on subjects it never saw."""
    with on_signals(Stop()) as stop:  # before the imports, which take a while
        from jobs.job import load_job
        from jobs.runs.launch import require_unused, start_or_resume

        require_unused(out, or_resumable=resume)
        start_or_resume(load_job(sources, target, overrides or []), out, stop)
