import json

import typer

from jobs.commands.options import AsJson, DataFiles, Integer, ModelPath, ReadingOverrides
from jobs.commands.quick_start import start_quickly


def evaluate(
    model: ModelPath,
    data: DataFiles,
    as_json: AsJson = False,
    integer: Integer = False,
    overrides: ReadingOverrides = None,
) -> None:
    """Score a model on labelled data."""
    start_quickly()
    import numpy as np

    from jobs.answer_text import beside_headline, operation_lines
    from jobs.commands.models import open_model
    from jobs.runs.printout import describe_scores, headline
    from jobs.tables.applying import load_labelled, reading_from
    from jobs.text import warnings_in
    from neat_core.evaluation.answering import answers_on, observed_rows
    from neat_core.evaluation.held_out import HeldOut
    from neat_core.evaluation.intervals import score_interval
    from neat_core.evaluation.operation import in_operation
    from neat_core.evaluation.scores import scores
    from neat_core.model.faults import fault_notes

    reading = reading_from(overrides or [])
    loaded = open_model(model, overrides or [], also_reads=True, integer=integer)
    dataset, notes = load_labelled(loaded, data, reading)
    rows = np.arange(len(dataset))
    answers = answers_on(loaded, dataset, rows)
    for note in notes + fault_notes(loaded.faults(observed_rows(dataset, rows), answers), len(rows), loaded.recipe):
        typer.echo(note, err=True)
    found = scores(dataset, rows, answers)
    interval = score_interval(dataset, rows, answers)
    warnings = warnings_in(notes)
    operation = in_operation(loaded, [HeldOut(loaded, dataset, rows)])
    if not as_json:
        remarks = headline(found, interval), *beside_headline(found, operation), *warnings
        typer.echo("\n".join([describe_scores(found, loaded.connections, remarks), *operation_lines(operation)]))
        return
    result = {"connections": loaded.connections, **found, "interval": interval, **operation, "warnings": warnings}
    if classes := dataset.target.classes:
        result |= {"classes": classes, "unseen_labels": classes[len(loaded.target.classes) :]}
    typer.echo(json.dumps(result, indent=2))
