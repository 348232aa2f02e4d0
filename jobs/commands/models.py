"""Opening the model that a command is given."""

from pathlib import Path

import typer

from jobs.storage.folder import RunFolder
from neat_core.model.model import Model


def open_model(path: Path) -> Model:
    """A run that has been extended keeps its last model until there is a new one, and the user is told."""
    folder = RunFolder(path)
    if folder.holds_run and (summary := folder.read_summary()) and not folder.is_finished:
        typer.echo(
            f"Using the model from generation {summary['generations']}. The run has been extended since, and has not "
            f"finished: {folder.resume_command}",
            err=True,
        )
    return Model.load(path)
