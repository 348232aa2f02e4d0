"""Running a job as a process of its own: the folder, signals, the terminal, the data and the cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from cluster.errors import ClusterLost
from jobs.errors import Stopped
from jobs.job import Job
from jobs.report.run import write_report
from jobs.runs import objective, start
from jobs.runs.display import open_display
from jobs.runs.driver import drive
from jobs.runs.printout import describe_summary
from jobs.runs.run import Run, RunData, Table
from jobs.runs.stopping import Stop, on_signals
from jobs.runs.window_size import with_window_size
from jobs.runs.workers import Workers
from jobs.storage import checkpoints
from jobs.storage.files import PARTIAL, REQUEUES
from jobs.storage.folder import RunFolder
from jobs.storage.records import PARTS, PartRecord, Summary
from neat_core.errors import InputError
from neat_core.names import listed


def start_or_resume(job: Job, path: Path, stop: Stop | None = None) -> None:
    """Take the job to its end in `path`, going on from the run that is there if there is one, and print the result."""
    folder = RunFolder(path)
    stop = stop or Stop()
    try:
        with on_signals(stop), folder.claimed(), _begun(folder, job), open_display() as display:
            job = start.as_begun(job, folder)
            start.check_settings(folder, job)
            summary = folder.read_summary()
            if summary is None or not folder.has_result_of(job):
                summary = _run(Run(folder, job, stop, display))
            else:
                settle(folder, job)
    except (Stopped, ClusterLost) as error:
        raise Stopped(f"{error}\n{_how_to_go_on(folder)}") from error
    print(describe_summary(summary, folder))


def settle(folder: RunFolder, job: Job) -> None:
    """Tidy a run that has its result: an extension may have been taken back, or its driver died before the report."""
    if not folder.is_finished:
        folder.write_job(job)
    if not folder.report.exists() or folder.report.stat().st_mtime < folder.summary.stat().st_mtime:
        write_report(folder)


def require_unused(path: Path, or_resumable: bool = False) -> None:
    folder = RunFolder(path)
    if folder.holds_run and or_resumable:
        return
    if folder.holds_run:
        raise InputError(f"{path} already holds a run. Choose another --out, or go on with: {folder.resume_command}")
    if path.is_dir() and any(file.name not in (folder.lock.name, PARTIAL, REQUEUES) for file in path.iterdir()):
        raise InputError(f"{path} is not empty. Choose another --out.")


@contextmanager
def _begun(folder: RunFolder, job: Job) -> Iterator[None]:
    """A new run is resumable from its first moment, but a refused one must not block the corrected command."""
    is_new = not folder.holds_run
    if is_new:
        folder.write_job(job)
    try:
        yield
    except InputError:
        if is_new and not folder.checkpoints.exists():
            folder.discard()
        raise


def _run(run: Run) -> Summary:
    job, stop = run.job, run.stop
    with Workers(job, stop, run.display) as workers:
        if job.objective:
            with on_signals(stop, at_once=True):  # before the workers start: the user's module may read from HOME
                function = objective.begin(run, job.objective)
            return objective.drive(run, job.objective, function, workers.ready())
        workers.start()
        with on_signals(stop, at_once=True):
            run = replace(run, job=with_window_size(job, run.display))
            data = _read_data(run)
        evaluator = workers.ready()
        shared = evaluator.share(data.dataset)
        # A view of the shared copy takes the place of ours, which is freed.
        data = RunData(data.table._replace(dataset=evaluator.fetch(shared)), data.split, shared)
        return drive(run, data, evaluator)


def _read_data(run: Run) -> RunData:
    table = Table.read(run.job)
    for note in table.notes:
        run.display.note(note)
    data = RunData.of(table, run.job)
    parts = start.begin(run, data)["split"]
    for note in (*data.split.notes, *(_describe_part(name, parts[name]) for name in PARTS if parts[name]["rows"])):
        run.display.note(note)
    if folds := data.split.folds:
        run.display.note(f"Folds: {len(folds)} populations evolve, and each is scored on rows that it never meets.")
    return data


def _describe_part(name: str, part: PartRecord) -> str:
    subjects = f" of {listed(part['subjects'])}" if part["subjects"] else ""
    return f"{name.capitalize()}: {part['rows']:,} rows{subjects}."


def _how_to_go_on(folder: RunFolder) -> str:
    if not folder.holds_run:
        return "Nothing was saved yet: run the same command again."
    generation = checkpoints.newest_generation(folder.checkpoints)
    return f"The run is saved up to generation {generation}. Go on with: {folder.resume_command}"
