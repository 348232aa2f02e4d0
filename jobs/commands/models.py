"""Opening the model that a command is given."""

from collections.abc import Sequence
from pathlib import Path

import typer

from jobs.job_text import parse_overrides
from jobs.storage.folder import RunFolder
from neat_core.errors import InputError
from neat_core.model.adjusting import adjusted
from neat_core.model.model import Model
from neat_core.settings.messages import validated
from neat_core.settings.schema import AnswerSettings, Section


class _Overrides(Section):
    model: AnswerSettings = AnswerSettings()


def open_model(path: Path, overrides: Sequence[str] = (), also_reads: bool = False, integer: bool = False) -> Model:
    """With the `model` settings among the overrides. A command that `also_reads` files checks the others itself.

    A run that has been extended keeps its last model until there is a new one, and the user is told.
    """
    given = parse_overrides(list(overrides))
    settings = validated(_Overrides, {"model": given.get("model")} if also_reads else given).model
    folder = RunFolder(path)
    if folder.holds_run and not folder.model.exists() and not folder.summary.exists():
        raise InputError(f"The run in {path} has not finished, so it has no model yet. See: neat-cluster status {path}")
    if folder.holds_run and (summary := folder.read_summary()) and not folder.is_finished:
        typer.echo(
            f"Using the model from generation {summary['generations']}. The run has been extended since, and has not "
            f"finished: {folder.resume_command}",
            err=True,
        )
    model = adjusted(Model.load(path), settings)
    if not integer:
        return model
    from neat_core.integer.model import IntegerModel

    return IntegerModel.like(model)
