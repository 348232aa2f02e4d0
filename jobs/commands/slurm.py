import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jobs.commands.options import Overrides
from neat_core.errors import InputError
from neat_core.settings.presets import Values

if TYPE_CHECKING:
    from jobs.job import Job

PASSES_OPTIONS_ON = {"ignore_unknown_options": True, "allow_extra_args": True}


def slurm(
    context: typer.Context,
    job_file: Annotated[Path, typer.Argument(metavar="JOB", help="A job file.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder, or that of a run to go on with.")],
    time: Annotated[str, typer.Option(metavar="HH:MM:SS", help="The time limit of each allocation.")],
    nodes: Annotated[int, typer.Option(min=1, help="Whole nodes, unless you add --cpus-per-task.")] = 1,
    overrides: Overrides = None,
    study: Annotated[bool, typer.Option("--study", help="Run the job as a study.")] = False,
    requeues: Annotated[int, typer.Option(min=0, help="How often the job may requeue itself.")] = 20,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the job, and exit with its status.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the sbatch script instead.")] = False,
) -> None:
    """Check a job, then submit it to SLURM. Other options after JOB, such as --partition=long, go to sbatch."""
    from cluster.slurm.script import PYTHON_MODULE, batch_script, submit
    from jobs.job import load_job, read_given

    if str(job_file).startswith("-"):
        raise InputError(f"Put sbatch options such as {job_file} after the job file.")
    overrides = [*(overrides or []), "cluster.address=null"]  # the allocation's cluster, whatever the file says
    command = [*PYTHON_MODULE, "jobs", *(["study"] if study else ["train", "--resume"])]
    command += [str(job_file.absolute()), "--out", str(out.absolute())]
    command += [word for override in overrides for word in ("--set", override)]
    script = batch_script(command, nodes, time, requeues, context.args)

    _require_writable(out)
    if study:
        _check_study(read_given([str(job_file)], None, overrides), out)
    else:
        _check(load_job([str(job_file)], None, overrides), out)
    if dry_run:
        print(script, end="")
    else:
        raise typer.Exit(submit(script, wait))


def _require_writable(out: Path) -> None:
    nearest = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {out}: {nearest} is not a folder that you may change.")


def _check_study(given: Values, out: Path) -> None:
    from jobs.runs.display import LogDisplay
    from jobs.studies.folder import StudyFolder
    from jobs.studies.launch import checked_study

    checked_study(given, StudyFolder(out), LogDisplay())


def _check(job: "Job", out: Path) -> None:
    """Find now what would otherwise end the job after hours in the queue."""
    from jobs.runs.display import LogDisplay
    from jobs.runs.launch import require_unused
    from jobs.runs.objective import load_function
    from jobs.runs.run import RunData, Table
    from jobs.runs.start import as_begun, check_settings
    from jobs.runs.window_size import with_window_size
    from jobs.storage.folder import RunFolder

    require_unused(out, or_resumable=True)
    job = as_begun(job, RunFolder(out))
    check_settings(RunFolder(out), job)
    if job.objective:
        load_function(job.objective)
        return
    job = with_window_size(job, LogDisplay())
    data = RunData.of(Table.read(job), job)
    for note in *data.table.notes, *data.split.notes:
        typer.echo(note, err=True)
