import json
from pathlib import Path
from typing import Annotated

import typer

from jobs.commands.options import AsJson, Force, Overrides, Sources, Targets


def balance(
    sources: Sources,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Write CSV, TSV, Parquet or Arrow here.")],
    target: Targets = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Write a subsample in which subjects and classes count equally.

    With --set data.balance=weights, every row is kept and gets a weight.
    """
    import numpy as np

    from jobs.job import load_job
    from jobs.storage.destinations import protect_other_kinds
    from jobs.tables.balanced import balanced_table, describe_balance, holds_balanced_rows, input_files, whole_table
    from jobs.tables.training import load_with_rows
    from jobs.tables.writing import check_destination, write_table
    from neat_core.data import balancing

    job = load_job(sources, target, ["data.balance=subsample", *(overrides or [])])
    check_destination(out, [*input_files(job), *map(Path, sources)])
    dataset, is_kept, notes = load_with_rows(job)
    for note in notes:
        typer.echo(note, err=True)
    balanced = balancing.balance(dataset, np.arange(len(dataset)), job.data, job.seed)
    whole = whole_table(job, dataset, np.flatnonzero(is_kept))
    if not force:
        kind = "a balanced table of these rows"
        protect_other_kinds(out, kind, lambda old: holds_balanced_rows(old, job, dataset, whole, balanced))
    table = balanced_table(job, whole, balanced)
    write_table(out, len(table), table.__getitem__)
    typer.echo(json.dumps(balanced.report, indent=2) if as_json else "\n".join(describe_balance(balanced.report)))
