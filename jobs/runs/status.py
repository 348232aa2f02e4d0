"""Where a run stands, from its folder alone."""

from typing import Any

from jobs.runs import checkpoints, lock
from jobs.runs.display import best_figures, duration, figures, time_left
from jobs.runs.folder import RunFolder
from jobs.runs.metrics import Tally, read_metrics
from jobs.runs.printout import headline_scores


def run_state(folder: RunFolder) -> str:
    """`running`, `finished`, `stopped` (in good order) or `dead` (killed, or its node was lost)."""
    if lock.is_held(folder.lock):
        return "running"
    if folder.is_finished:
        return "finished"
    return "stopped" if lock.last_driver(folder.lock)["ended"] else "dead"


def read_status(folder: RunFolder) -> dict[str, Any]:
    state, driver, limits = run_state(folder), lock.last_driver(folder.lock), folder.read_job().evolution
    tally = Tally(read_metrics(folder.metrics))
    summary = folder.read(folder.summary) if state == "finished" else None
    return {
        "state": state,
        "reason": summary["stop_reason"] if summary else driver["ended"],
        "host": driver["host"],
        "pid": driver["pid"],
        "generation": tally.generation,
        "generations": limits.generations,
        "checkpoint_generation": checkpoints.newest_generation(folder.checkpoints),
        "seconds": tally.totals["seconds"],
        "seconds_per_generation": tally.seconds_per_generation,
        "seconds_left": 0 if summary else tally.seconds_left(limits),
        "workers": tally.last.get("workers"),
        "busy_share": tally.busy_share,
        "best_fitness": tally.last.get("best_fitness"),
        "validation_loss": tally.last.get("validation_loss"),
        "connections": summary["connections"] if summary else tally.last.get("champion_connections"),
        "scored_on": summary["scored_on"] if summary else None,
        "scores": headline_scores(summary["scores"][summary["scored_on"]]) if summary else None,
    }


def describe_status(status: dict[str, Any], folder: RunFolder) -> str:
    driver = f"process {status['pid']} on {status['host']}"
    detail = {"running": driver, "dead": f"{driver} ended without a word"}.get(status["state"], status["reason"])
    facts = {
        "State": f"{status['state']} ({detail.rstrip('.')})",
        "Generation": f"{status['generation']} of {status['generations']}, "
        f"saved up to {status['checkpoint_generation']}",
    }
    if status["generation"]:
        facts["Speed"] = (
            f"{status['seconds_per_generation']:.3g} s a generation; "
            f"workers: {status['workers']}, busy {status['busy_share']:.0%} of the time"
        )
        facts["Time"] = f"{duration(status['seconds'])} of evolution"
        if status["state"] != "finished":
            facts["Time"] += f", {time_left(status['seconds_left'], folder.read_job().evolution)} left"
        facts["Best"] = best_figures(status)
        facts["Connections"] = status["connections"]
    if status["scores"]:
        facts[f"On {status['scored_on']}"] = figures(status["scores"])
    if status["state"] in ("stopped", "dead"):
        facts["Go on with"] = folder.resume_command
    return "\n".join(f"{name:<14}{fact}" for name, fact in facts.items())
