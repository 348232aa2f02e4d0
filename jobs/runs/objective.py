"""A run for the user's own fitness function: what it has in place of a table, a split and scores."""

import hashlib
import importlib
import sys
import time
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from cluster.errors import ShardFailed
from jobs.job import JobObjective
from jobs.runs import start
from jobs.runs.driver import newest_state, run_generations
from jobs.runs.run import Run
from jobs.runs.stopping import StoppableEvaluator
from jobs.runs.summary import Conclusion, write_summary
from jobs.storage.files import write_atomically
from jobs.storage.records import ObjectiveRecord, Results, Summary
from neat_core.errors import InputError
from neat_core.evaluator import Evaluator
from neat_core.evolution.loop import Loop
from neat_core.evolution.metrics import finite
from neat_core.names import nearest
from neat_core.objectives.problem import RAISED_BY_FUNCTION, FitnessFunction, ObjectiveProblem


def load_function(objective: JobObjective) -> FitnessFunction:
    module = _import(objective)
    name = objective.function.partition(":")[2]
    function = getattr(module, name, None)
    if not callable(function):
        known = [key for key, value in vars(module).items() if callable(value)]
        hint = f" The nearest is {nearest(name, known)}." if known else ""
        raise InputError(f"objective.function: {module!r} has no function {name}.{hint}")
    return function


def begin(run: Run, objective: JobObjective) -> FitnessFunction:
    """A changed function is no reason to refuse: mending it and resuming is how one recovers from its exception."""
    function = load_function(objective)
    source = Path(_import(objective).__file__ or "")
    digest = hashlib.sha256(source.read_bytes()).hexdigest() if source.is_file() else None
    described = cast(ObjectiveRecord, objective.model_dump(exclude={"substrate"}) | {"sha256": digest})
    began = start.record(run, lambda: {"objective": described})
    if began["objective"]["sha256"] != digest:
        run.display.note(f"{source} has changed since the run began. The champion keeps the fitness it was given then.")
    return function


def drive(run: Run, objective: JobObjective, function: FitnessFunction, evaluator: Evaluator) -> Summary:
    reporting = _Reporting(evaluator, run.stop)
    problem = ObjectiveProblem(function, objective, run.job, reporting)
    loop = Loop(problem, problem.genome_settings, reporting)
    if saved := newest_state(run):
        loop.restore(saved)
    tally = run_generations(run, loop)
    began = time.perf_counter()
    model = problem.champion().model
    if cppn := problem.cppn():
        write_atomically(run.folder.cppn, cppn.model.to_json().encode())
    results: Results = {
        "objective": objective.function,
        "scored_on": "test",
        "scores": {
            "validation": {"trials": objective.trials, "fitness": finite(problem.fitness)},
            "test": {"trials": problem.fresh_trials, "fitness": finite(problem.fresh_fitness())},
        },
        "baselines": {},
        "front": [],
    }
    return write_summary(
        run, loop, tally, Conclusion(model, model.encoding.columns, results, time.perf_counter() - began)
    )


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
