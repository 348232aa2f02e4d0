"""Running a job as a process of its own: the folder, signals, the terminal, the data and the cluster."""

import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from cluster import open_evaluator
from cluster.errors import ClusterLost
from jobs.errors import Stopped
from jobs.job import Job
from jobs.report.run import write_report
from jobs.runs import objective, start
from jobs.runs.display import Display, open_display
from jobs.runs.driver import drive
from jobs.runs.printout import describe_summary
from jobs.runs.run import Run, RunData, Table
from jobs.runs.stopping import Stop, on_signals
from jobs.runs.window_size import with_window_size
from jobs.storage import checkpoints
from jobs.storage.files import PARTIAL
from jobs.storage.folder import RunFolder
from jobs.storage.records import PARTS, PartRecord, Summary
from neat_core.errors import InputError
from neat_core.evaluator import Evaluator
from neat_core.names import listed
from neat_core.supervised.warm_up import is_cold, warm_up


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
    if path.is_dir() and any(file.name not in (folder.lock.name, PARTIAL) for file in path.iterdir()):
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
    if job.objective:
        with on_signals(stop, at_once=True):
            function = objective.begin(run, job.objective)
        with started_workers(job, stop, run.display) as evaluator:
            return objective.drive(run, job.objective, function, evaluator)
    with on_signals(stop, at_once=True):
        run = replace(run, job=with_window_size(job, run.display))
        data = _read_data(run)
    with started_workers(job, stop, run.display) as evaluator:
        shared = evaluator.share(data.dataset)
        # A view of the shared copy takes the place of ours, which is freed.
        data = RunData(data.table._replace(dataset=evaluator.fetch(shared)), data.split, shared)
        return drive(run, data, evaluator)


@contextmanager
def started_workers(job: Job, stop: Stop, display: Display) -> Iterator[Evaluator]:
    with on_signals(stop, at_once=True):
        if is_cold():
            display.note("Compiling the kernels for this CPU. That takes up to a minute, and happens only once.")
            warm_up()  # before there are workers, or each would compile for itself
    with ExitStack() as stack:
        with ThreadPoolExecutor(1) as background:
            background.submit(warm_up)  # loads the kernels while Ray starts
            evaluator = stack.enter_context(_open_cluster(job))
        yield evaluator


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


def _open_cluster(job: Job) -> AbstractContextManager[Evaluator]:
    # A fitness function gains nothing from a second thread, and may not be safe on two.
    workers = job.cluster.workers or (1 if job.objective and job.cluster.address == "inline" else None)
    try:
        return open_evaluator(job.cluster.address, workers, job.cluster.wait_seconds)
    except SystemExit as error:  # while Ray starts, its own handler is in place
        if error.code != signal.SIGTERM:
            raise
        raise Stopped("Stopped by SIGTERM.") from error


def _how_to_go_on(folder: RunFolder) -> str:
    if not folder.holds_run:
        return "Nothing was saved yet: run the same command again."
    generation = checkpoints.newest_generation(folder.checkpoints)
    return f"The run is saved up to generation {generation}. Go on with: {folder.resume_command}"
