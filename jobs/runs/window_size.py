"""Choosing the size of the windows, for a job that gives none."""

from jobs.job import Job
from jobs.runs.display import Display
from jobs.tables.training import load_with_sizes
from neat_core.supervised.window_choice import SIZES, best_size, validation_scores


def with_window_size(job: Job, display: Display) -> Job:
    if job.data.windows is None or job.data.windows.size or job.start_from:
        return job
    scores = validation_scores(list(load_with_sizes(job, SIZES)), job)
    size = best_size(scores)
    tried = ", ".join(f"{rows}: {score:.3f}" for rows, score in scores.items())
    display.note(f"Chose windows of {size} rows, by a quick model's validation scores ({tried}).")
    return job.with_size(size)
