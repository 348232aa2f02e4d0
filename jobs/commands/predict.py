from pathlib import Path
from typing import Annotated

import typer

from jobs.commands.options import DataFiles, Force, Integer, ModelPath, ReadingOverrides
from jobs.commands.quick_start import start_quickly


def predict(
    model: ModelPath,
    data: DataFiles,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write CSV, TSV, Parquet or Arrow here.")] = None,
    events: Annotated[bool, typer.Option("--events", help="A row for each run of windows with one answer.")] = False,
    integer: Integer = False,
    overrides: ReadingOverrides = None,
    force: Force = False,
) -> None:
    """Print a prediction for each row or window, as CSV."""
    start_quickly()
    from jobs.commands.models import open_model
    from jobs.storage.destinations import protect_other_kinds
    from jobs.tables.annotations import files_of
    from jobs.tables.applying import reading_from
    from jobs.tables.files import find_files
    from jobs.tables.predictions import Predictions
    from jobs.tables.remembered import layouts
    from jobs.tables.writing import check_destination, write_table
    from jobs.tables.written import holds_predictions

    reading = reading_from(overrides or [])
    loaded = open_model(model, overrides or [], also_reads=True, integer=integer)
    stretches = files_of(reading.annotations) if reading.annotations else []
    check_destination(out, [*find_files(layouts(loaded.recipe, data)), *stretches, model, model / "model.json"])
    if out and not force:
        protect_other_kinds(out, "a table of predictions", lambda old: holds_predictions(old, loaded.target.columns))
    predictions = Predictions(loaded, data, reading)
    for note in predictions.notes:
        typer.echo(note, err=True)
    if events:
        table = predictions.events()
        write_table(out, len(table), table.__getitem__)
    else:
        write_table(out, len(predictions), predictions.part)
    for note in predictions.unanswered():
        typer.echo(note, err=True)
