"""Where a run stands, from its folder alone."""

from typing import TypedDict

from jobs.runs.display import best_figures, time_left
from jobs.runs.printout import interval_words
from jobs.runs.usage import Usage, usage_words
from jobs.storage import checkpoints, lock
from jobs.storage.files import read_json
from jobs.storage.folder import RunFolder
from jobs.storage.metrics import Tally, read_metrics
from jobs.storage.records import Summary
from jobs.text import duration, figures
from neat_core.evaluation.intervals import ScoreInterval
from neat_core.evaluation.scores import single_figures


class Status(TypedDict):
    state: str
    reason: str | None
    host: str | None
    pid: int | None
    generation: int
    generations: int
    checkpoint_generation: int
    teaching_steps: int  # saved, of the final network's: one for each set of teachers and each generation
    teaching_usage: Usage | None  # so far, or of all that followed a finished run's generations
    seconds: float
    seconds_per_generation: float | None
    seconds_left: float | None
    workers: int | None
    busy_share: float
    best_fitness: float | None
    champion_fitness: float | None  # of a fitness function
    validation_loss: float | None
    connections: int | None
    scored_on: str | None
    scores: dict[str, float | None] | None
    interval: ScoreInterval | None
    warnings: list[str]
    result_generation: int | None  # of the last result, which an extended run keeps until it has a new one


def read_status(folder: RunFolder) -> Status:
    state = folder.state
    driver = lock.last_driver(folder.lock)
    limits = folder.read_job().evolution
    tally = Tally(read_metrics(folder.metrics))
    last = tally.last
    connections = last["champion_connections"] if last else None
    last_result = folder.read_summary()
    summary = last_result if state == "finished" else None
    return {
        "state": state,
        "reason": summary["stop_reason"] if summary else driver["ended"],
        "host": driver["host"],
        "pid": driver["pid"],
        "generation": tally.generation,
        "generations": limits.generations,
        "checkpoint_generation": checkpoints.newest_generation(folder.checkpoints),
        "teaching_steps": checkpoints.newest_generation(folder.teaching),
        "teaching_usage": _teaching_usage(folder, summary, tally),
        "seconds": tally.totals["seconds"],
        "seconds_per_generation": tally.seconds_per_generation,
        "seconds_left": 0 if summary else tally.seconds_left(limits),
        "workers": last["workers"] if last else None,
        "busy_share": tally.busy_share,
        "best_fitness": last["best_fitness"] if last else None,
        "champion_fitness": last.get("champion_fitness") if last else None,
        "validation_loss": last["validation_loss"] if last else None,
        "connections": summary["connections"] if summary else connections,
        "scored_on": summary["scored_on"] if summary else None,
        "scores": single_figures(summary["scores"][summary["scored_on"]]) if summary else None,
        "interval": summary.get("interval") if summary else None,
        "warnings": folder.read_warnings(),
        "result_generation": last_result["generations"] if last_result else None,
    }


def _teaching_usage(folder: RunFolder, summary: Summary | None, tally: Tally) -> Usage | None:
    if summary and tally.last and "teaching" in summary and "finish_busy_share" in summary["timings"]:
        return Usage(workers=tally.last["workers"], busy_share=summary["timings"]["finish_busy_share"])
    return read_json(folder.teaching_usage)


def describe_status(status: Status, folder: RunFolder) -> str:
    driver = f"process {status['pid']} on {status['host']}"
    detail = {"running": driver, "dead": f"{driver} ended without a word"}.get(status["state"], status["reason"] or "")
    facts = {
        "State": f"{status['state']} ({detail.rstrip('.')})",
        "Generation": f"{status['generation']} of {status['generations']}, "
        f"saved up to {status['checkpoint_generation']}",
    }
    steps, usage = status["teaching_steps"], status["teaching_usage"]
    if steps or usage:
        facts["Teaching"] = "the final network" + (f", saved up to step {steps}" if steps else "")
        facts["Teaching"] += f"; {usage_words(**usage)}" if usage else ""
    if status["generation"]:
        workers = usage_words(status["workers"], status["busy_share"])
        facts["Speed"] = f"{status['seconds_per_generation']:.3g} s a generation; {workers}"
        facts["Time"] = f"{duration(status['seconds'])} of evolution"
        if status["state"] != "finished" and "Teaching" not in facts:
            facts["Time"] += f", {time_left(status['seconds_left'] or 0, folder.read_job().evolution)} left"
        facts["Best"] = best_figures(status["best_fitness"], status["validation_loss"], status["champion_fitness"])
        facts["Connections"] = str(status["connections"])
    if status["scores"]:
        facts[f"On {status['scored_on']}"] = figures(status["scores"])
    if status["interval"]:
        facts["Main score"] = interval_words(status["interval"])
    if status["result_generation"] and status["state"] != "finished":
        facts["Last result"] = f"from generation {status['result_generation']}; commands use its model"
    if status["state"] in ("stopped", "dead"):
        facts["Go on with"] = folder.resume_command
    return "\n".join([*(f"{name:<14}{fact}" for name, fact in facts.items()), *status["warnings"]])
