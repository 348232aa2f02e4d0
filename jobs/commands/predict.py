from pathlib import Path
from typing import Annotated

import typer

from jobs.commands.options import DataFiles, ModelPath, ReadingOverrides
from jobs.commands.quick_start import start_quickly


def predict(
    model: ModelPath,
    data: DataFiles,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write CSV, TSV, Parquet or Arrow here.")] = None,
    overrides: ReadingOverrides = None,
) -> None:
    """Print a prediction for each row or window, as CSV."""
    start_quickly()
    from jobs.commands.models import open_model
    from jobs.tables.applying import reading_from
    from jobs.tables.files import find_files
    from jobs.tables.predictions import Predictions
    from jobs.tables.writing import check_destination, write_table

    paths = find_files(data)
    check_destination(out, [*paths, model, model / "model.json"])
    predictions = Predictions(open_model(model), paths, reading_from(overrides or []))
    for note in predictions.notes:
        typer.echo(note, err=True)
    write_table(out, len(predictions), predictions.part)
