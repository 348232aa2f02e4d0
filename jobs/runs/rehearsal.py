"""Beginning a job up to its first generation, to meet now whatever would refuse it after hours in a queue."""

import pickle
from pathlib import Path

from jobs.job import Job
from jobs.runs import start
from jobs.runs.display import Display
from jobs.runs.launch import require_unused
from jobs.runs.objective import load_function
from jobs.runs.run import RunData, Table
from jobs.runs.window_size import with_window_size
from jobs.runs.workers import COMPILING
from jobs.storage.folder import RunFolder
from neat_core.errors import InputError
from neat_core.evaluator import ThreadEvaluator
from neat_core.evolution.loop import Loop
from neat_core.integer.budget import Budget
from neat_core.objectives.problem import ObjectiveProblem
from neat_core.objectives.shipping import Shipped
from neat_core.supervised.folds import open_search
from neat_core.supervised.parallelism import UsableCores, usable_cores_of
from neat_core.supervised.warm_up import is_cold, warm_up

THREADS = 1  # a login node is shared


def rehearse_run(job: Job, path: Path, display: Display) -> None:
    """Nothing is written."""
    folder = RunFolder(path)
    require_unused(path, or_resumable=True)
    job = start.as_begun(job, folder)
    start.check_settings(folder, job)
    if job.objective:
        function = load_function(job.objective)
        pickle.dumps(Shipped(function))
        with ThreadEvaluator(THREADS) as evaluator:
            Loop(ObjectiveProblem(function, job.objective, job, evaluator), job, evaluator)
        note_cores(f"A generation can use up to {job.evolution.population:,} cores, one for each genome.", job, display)
        return
    job = with_window_size(job, display)
    data = RunData.of(Table.read(job), job)
    for note in *data.table.notes, *data.split.notes:
        display.note(note)
    if began := folder.read_start():
        start.check_data(began["data"], job, data)
    if not folder.checkpoints.exists():
        note_cores(_describe_cores(rehearse_search(job, data, display)), job, display)


def rehearse_search(job: Job, data: RunData, display: Display) -> UsableCores:
    """With features from the first round of their search, which saves most of the time."""
    if is_cold():
        display.note(COMPILING)
        warm_up()
    try:
        return _open(job.changed({"features": {"rounds": 0}}), data)
    except InputError:
        if data.dataset.signal is None or not Budget.of(job.model):
            raise
        return _open(job, data)  # later rounds may find features that fit


def _open(job: Job, data: RunData) -> UsableCores:
    with ThreadEvaluator(THREADS) as evaluator:
        return usable_cores_of(open_search(data.dataset, data.split, job, evaluator, start=data.table.start_model), job)


def note_cores(sentence: str, job: Job, display: Display) -> None:
    limit = f" But cluster.workers allows only {job.cluster.workers:,}." if job.cluster.workers else ""
    display.note(sentence + limit)


def _describe_cores(cores: UsableCores) -> str:
    generations = f"The first generations can use about {cores.generations:,} cores"
    if not cores.teachers:
        return f"{generations}. A larger evolution.population uses more."
    return (
        f"{generations}, the teachers {cores.teachers:,} and the final population {cores.final_population:,}. "
        "evolution.effort raises the last two."
    )
