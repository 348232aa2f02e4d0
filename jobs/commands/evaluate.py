import json

import typer

from jobs.commands.options import AsJson, DataFiles, ModelPath, ReadingOverrides
from jobs.commands.quick_start import start_quickly


def evaluate(model: ModelPath, data: DataFiles, as_json: AsJson = False, overrides: ReadingOverrides = None) -> None:
    """Score a model on labelled data."""
    start_quickly()
    import numpy as np

    from jobs.commands.models import open_model
    from jobs.runs.printout import describe_scores, headline
    from jobs.tables.applying import load_labelled, reading_from
    from jobs.text import every_window_words, warnings_in
    from neat_core.evaluation.every_window import every_window
    from neat_core.evaluation.intervals import score_interval
    from neat_core.evaluation.scores import scores

    loaded = open_model(model)
    dataset, notes = load_labelled(loaded, data, reading_from(overrides or []))
    for note in notes:
        typer.echo(note, err=True)
    classes = dataset.target.classes
    unseen = classes[len(loaded.target.classes) :]
    outputs = np.pad(loaded.outputs(dataset.features), [(0, 0), (0, len(unseen))])
    rows = np.arange(len(dataset))
    found = scores(dataset, rows, outputs)
    interval = score_interval(dataset, rows, outputs)
    warnings = warnings_in(notes)
    on_every_window = every_window(loaded, dataset, rows)
    if not as_json:
        remarks = headline(found, interval), *every_window_words(on_every_window), *warnings
        typer.echo(describe_scores(found, loaded.connections, remarks))
        return
    result = {"connections": loaded.connections, **found}
    result |= {"interval": interval, "every_window": on_every_window, "warnings": warnings}
    if classes:
        result |= {"classes": classes, "unseen_labels": unseen}
    typer.echo(json.dumps(result, indent=2))
