from pathlib import Path
from typing import Annotated

import typer

from jobs.commands.options import Overrides, Sources, Targets
from jobs.runs.stopping import Stop, on_signals


def study(
    sources: Sources,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder, or that of a study to go on with.")],
    target: Targets = None,
    overrides: Overrides = None,
) -> None:
    """Run folds × seeds × settings × targets, and compare them."""
    with on_signals(Stop()) as stop:  # before the imports, which take a while
        from jobs.job import read_given
        from jobs.studies.launch import start_or_resume

        start_or_resume(read_given(sources, target, overrides or []), out, stop)
