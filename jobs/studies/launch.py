"""Running a study as a process of its own: checking it, going on from what is done, and concluding."""

import importlib
from pathlib import Path
from typing import NamedTuple

from cluster.errors import ClusterLost
from jobs.errors import RunsFailed, Stopped
from jobs.job import Job
from jobs.runs import start
from jobs.runs.display import Display, LogDisplay
from jobs.runs.launch import settle
from jobs.runs.run import RunData, Table
from jobs.runs.stopping import Stop, on_signals
from jobs.runs.workers import Workers
from jobs.storage import checkpoints
from jobs.storage.folder import claimed
from jobs.studies.driver import StudyDriver
from jobs.studies.folder import StudyFolder
from jobs.studies.plan import Planned, plan_runs, variants_of
from jobs.studies.printout import describe_findings
from jobs.studies.report import write_conclusions
from jobs.studies.sharing import SharedWorkers
from jobs.studies.tables import read_tables
from neat_core.errors import InputError
from neat_core.names import listed
from neat_core.settings.messages import validated
from neat_core.settings.presets import Values


class Study(NamedTuple):
    job: Job
    tables: list[Table]
    runs: list[Planned]


def start_or_resume(given: Values, path: Path, stop: Stop) -> None:
    """Take the study to its end in `path`, without repeating what is done there, and print the result."""
    folder = StudyFolder(path)
    display = LogDisplay()
    try:
        with Workers(validated(Job, given), stop, display) as workers:
            if not _has_every_result(folder):
                workers.start()
            with on_signals(stop, at_once=True):
                study = checked_study(given, folder, display)
            with claimed(path, folder.lock):
                _check_against_folder(study, folder)  # again, now that nobody else can change the folder
                folder.begin(given, [planned.run for planned in study.runs])
                try:
                    _finish_runs(study, folder, workers, stop, display)
                except BaseException:
                    if not folder.results.exists() or not _is_being_extended(folder):
                        write_conclusions(folder)
                    raise
                _conclude(study, folder)
    except (Stopped, ClusterLost) as error:
        advice = f"Go on with: {folder.resume_command}" if folder.holds_study else "Run the same command again."
        raise Stopped(f"{error}\n{advice}") from error


def _has_every_result(folder: StudyFolder) -> bool:
    return folder.holds_study and all(folder.run(run).summary.exists() for run in folder.read_runs())


def _conclude(study: Study, folder: StudyFolder) -> None:
    print(describe_findings(write_conclusions(folder), folder))
    if failed := folder.read_failures():
        raise RunsFailed(
            f"{len(failed):,} of {len(study.runs):,} runs failed: {listed(failed, most=3)}.\n"
            f"{folder.failures} says why. Try them again with: {folder.resume_command}"
        )


def checked_study(given: Values, folder: StudyFolder, display: Display) -> Study:
    """Read the tables and plan the runs. Whatever can be refused is refused here, and nothing is written."""
    folder.require_unused_or_study()
    job = validated(Job, given)
    variants = variants_of(given)
    if folder.format == 1:
        variants = [variant._replace(job=variant.job.as_format_1()) for variant in variants]
    tables = read_tables([variant.job for variant in variants])
    for note in dict.fromkeys(note for table in tables for note in table.notes):
        display.note(note)
    study = Study(job, tables, plan_runs(job, variants, [table.dataset.subject_names for table in tables]))
    first = study.runs[0]
    RunData.of(tables[first.table], first.job)  # a split that is refused is refused before any run begins
    _check_against_folder(study, folder)
    if job.study.folds and not first.run.held_out:
        display.note("There are no subjects to make folds of, so each run splits the rows by its own seed.")
    if any(variant.job.evolution.seconds for variant in variants):
        display.note("Warning: evolution.seconds also counts the time that a run waits for the others' shards.")
    return study


def _check_against_folder(study: Study, folder: StudyFolder) -> None:
    """Results must not come from a mixture of old and new settings or data, and finished ones must not be lost."""
    names = {planned.run.name for planned in study.runs}
    if lost := [run.name for run in folder.read_runs() if run.name not in names and folder.run(run).summary.exists()]:
        raise InputError(
            f"{folder.path} holds another study, whose finished runs include {listed(lost, most=3)}. A study can gain "
            "repeats and grid values, but its folds, targets and grid keys stay. Choose another --out."
        )
    checked_tables = set()
    for run, job, table in study.runs:
        own = folder.run(run)
        dataset = study.tables[table].dataset
        if not checkpoints.newest_generation(own.checkpoints) and not own.summary.exists():
            continue
        try:
            start.check_settings(own, job)
            if id(dataset) not in checked_tables and (began := own.read_start()):
                checked_tables.add(id(dataset))
                start.check_data(began["data"], job, RunData.of(study.tables[table], job))
        except InputError as error:
            raise InputError(f"{own.path}: {error}") from error


def _finish_runs(study: Study, folder: StudyFolder, workers: Workers, stop: Stop, display: Display) -> None:
    unfinished = [planned for planned in study.runs if _reopen(planned, folder)]
    display.note(f"Runs in the study: {len(study.runs):,}, of which {len(unfinished):,} are still to do.")
    if not unfinished:
        return
    importlib.import_module("scipy.special")  # every run's ending needs it, and no two must race to import it
    files = start.describe_files(study.job)
    populations = max(planned.job.data.folds for planned in unfinished)
    shared = SharedWorkers(workers.ready(), study.tables, populations, stop)
    StudyDriver(folder, shared, files, stop, display).finish(unfinished, study.job.study.concurrent)


def _is_being_extended(study: StudyFolder) -> bool:
    """Whether some run is going on from an earlier result, which new conclusions would have to leave out."""
    folders = map(study.run, study.read_runs())
    return any(folder.summary.exists() and not folder.is_finished for folder in folders)


def _reopen(planned: Planned, study: StudyFolder) -> bool:
    """Whether the run has work left. If so it stops counting as finished now, not only when its turn comes."""
    folder = study.run(planned.run)
    if not folder.holds_run:
        return True
    if folder.has_result_of(planned.job):
        settle(folder, planned.job)
        return False
    if folder.summary.exists():
        folder.write_job(planned.job)
    elif not checkpoints.newest_generation(folder.checkpoints):
        folder.start.unlink(missing_ok=True)  # nothing was learned, so the settings are free to change
    return True
