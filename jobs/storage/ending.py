"""The settings that only say when a run ends."""

from pydantic import JsonValue

from jobs.job import Job
from jobs.storage.records import FlatSettings

_LIMITS = "generations", "seconds", "patience", "target_fitness", "target_accuracy"
ENDING = *(f"evolution.{limit}" for limit in _LIMITS), "baselines"


def ending_settings(job: Job) -> FlatSettings:
    """The settings whose change opens a finished run again."""
    return {key: value for key, value in flat_settings(job).items() if key in ENDING}


def flat_settings(job: Job) -> FlatSettings:
    """Every setting under the key that `--set` takes."""

    def flatten(prefix: str, value: JsonValue) -> FlatSettings:
        if not isinstance(value, dict) or not value:
            return {prefix.rstrip("."): value}
        return {key: leaf for name, inner in value.items() for key, leaf in flatten(f"{prefix}{name}.", inner).items()}

    return flatten("", job.model_dump(mode="json"))
