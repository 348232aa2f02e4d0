from pathlib import Path
from typing import Annotated

import typer

from jobs.commands.options import Overrides
from neat_core.errors import InputError
from neat_core.settings.presets import Values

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
    from cluster.slurm.script import PYTHON_MODULE, batch_script, sbatch_options, submit
    from jobs.job import load_job, read_given
    from jobs.runs.display import LogDisplay
    from jobs.runs.rehearsal import rehearse_run
    from jobs.storage.files import REQUEUES
    from jobs.storage.folder import require_claimable

    if str(job_file).startswith("-"):
        raise InputError(f"Put sbatch options such as {job_file} after the job file.")
    overrides = [*(overrides or []), "cluster.address=null"]  # the allocation's cluster, whatever the file says
    command = [*PYTHON_MODULE, "jobs", *(["study"] if study else ["train", "--resume"])]
    command += [str(job_file.absolute()), "--out", str(out.absolute())]
    command += [word for override in overrides for word in ("--set", override)]
    options = sbatch_options(nodes, time, context.args)
    script = batch_script(command, options, requeues, out.absolute() / REQUEUES)

    require_claimable(out)
    if study:
        _rehearse_study(read_given([str(job_file)], None, overrides), out)
    else:
        rehearse_run(load_job([str(job_file)], None, overrides), out, LogDisplay())
    if dry_run:
        print(script, end="")
    else:
        raise typer.Exit(submit(script, options, wait))


def _rehearse_study(given: Values, out: Path) -> None:
    """One run stands for each target and point of the grid."""
    from jobs.runs.display import LogDisplay
    from jobs.runs.rehearsal import note_cores, rehearse_search
    from jobs.runs.run import RunData
    from jobs.studies.folder import StudyFolder
    from jobs.studies.launch import checked_study
    from neat_core.evolution.scheduler import MOST_CONCURRENT
    from neat_core.names import counted

    display = LogDisplay()
    study = checked_study(given, StudyFolder(out), display)
    cores_by_table = {}
    for run, job, table in {planned.table: planned for planned in study.runs}.values():
        try:
            cores_by_table[table] = max(rehearse_search(job, RunData.of(study.tables[table], job), display))
        except InputError as error:
            raise InputError(f"{run.name}: {error}") from error
    widest = sorted((cores_by_table[planned.table] for planned in study.runs), reverse=True)
    at_once = widest[: study.job.study.concurrent or MOST_CONCURRENT]
    sentence = f"The study can use up to about {sum(at_once):,} cores, with {counted(len(at_once), 'run')} at a time."
    note_cores(sentence, study.job, display)
