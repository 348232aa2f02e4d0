"""A run for the user's own fitness function: what it has in place of a table, a split and scores."""

import hashlib
import importlib
import sys
import time
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from cluster.errors import ShardFailed
from jobs.job import Job, JobObjective
from jobs.runs import start
from jobs.runs.display import Display
from jobs.runs.driver import run_generations
from jobs.runs.files import write_atomically
from jobs.runs.folder import RunFolder
from jobs.runs.stopping import Stop, StoppableEvaluator
from jobs.runs.summary import write_summary
from neat_core.data.names import nearest
from neat_core.errors import InputError
from neat_core.evaluator import Evaluator
from neat_core.objectives.learner import RAISED_BY_FUNCTION, FitnessFunction, ObjectiveLearner
from neat_core.progress import finite


def load_function(objective: JobObjective) -> FitnessFunction:
    module, name = _import(objective), objective.function.partition(":")[2]
    function = getattr(module, name, None)
    if not callable(function):
        known = [key for key, value in vars(module).items() if callable(value)]
        hint = f" The nearest is {nearest(name, known)}." if known else ""
        raise InputError(f"objective.function: {module!r} has no function {name}.{hint}")
    return function


def begin(folder: RunFolder, job: Job, objective: JobObjective, display: Display) -> FitnessFunction:
    """A changed function is no reason to refuse: mending it and resuming is how one recovers from its exception."""
    function, source = load_function(objective), Path(_import(objective).__file__ or "")
    digest = hashlib.sha256(source.read_bytes()).hexdigest() if source.is_file() else None
    start.record(folder, job, lambda: {"objective": objective.model_dump() | {"sha256": digest}})
    if folder.read(folder.start)["objective"]["sha256"] != digest:
        display.note(f"{source} has changed since the run began. The champion keeps the fitness it was given then.")
    return function


def drive(
    folder: RunFolder,
    job: Job,
    objective: JobObjective,
    function: FitnessFunction,
    evaluator: Evaluator,
    stop: Stop,
    display: Display,
) -> dict[str, Any]:
    learner = ObjectiveLearner(function, objective, job, _Reporting(evaluator, stop))
    tally = run_generations(folder, job, learner, stop, display)
    network, began = learner.finish(), time.perf_counter()
    model = network.model
    write_atomically(folder.model, model.to_json().encode())
    fitness = {"validation": learner.champion_fitness, "test": learner.fresh_fitness()}
    scores = {part: {"trials": objective.trials, "fitness": finite(mean)} for part, mean in fitness.items()}
    results = {"objective": objective.function, "scored_on": "test", "scores": scores, "baselines": {}, "front": []}
    return write_summary(folder, job, learner, tally, model, results, began, model.encoding.columns)


class _Reporting(StoppableEvaluator):
    """Whatever the function raises ends the run with a checkpoint and the traceback, even an OSError."""

    def map(self, *arguments: Any) -> Any:
        try:
            return super().map(*arguments)
        except Exception as error:
            if RAISED_BY_FUNCTION not in getattr(error, "__notes__", ()):
                raise
            raise ShardFailed("".join(traceback.format_exception(error)).rstrip()) from error


def _import(objective: JobObjective) -> ModuleType:
    name = objective.function.partition(":")[0]
    if objective.folder not in sys.path:
        sys.path.insert(0, objective.folder)  # as for a script, so that it finds the modules beside it
    try:
        return importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(f"objective.function: no module {name} is in {objective.folder} or installed.") from None
        raise InputError(f"objective.function: importing {name} failed.\n{traceback.format_exc().rstrip()}") from error
