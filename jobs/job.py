"""The job: the algorithm's settings, plus which files to read and where to run."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, field_validator, model_validator

from cluster.evaluator import WAIT_SECONDS
from jobs.data_settings import JobData
from jobs.job_text import parse_overrides, parse_yaml, read_text
from jobs.study_settings import StudySettings
from jobs.yahni import COUNTERPARTS, read_experiment
from neat_core.errors import InputError
from neat_core.objectives.settings import PRESET, ObjectiveSettings, check_applicable
from neat_core.settings.messages import validated
from neat_core.settings.presets import ONE_POPULATION, Values, merged
from neat_core.settings.schema import Amount, Section, Settings


class JobObjective(ObjectiveSettings):
    function: str
    folder: str = "."  # searched first for the function's module

    @field_validator("function")
    @classmethod
    def _name_a_module_and_a_function(cls, text: str) -> str:
        module, _, function = text.partition(":")
        if not all(part.isidentifier() for part in (*module.split("."), function)) or module.endswith(".py"):
            raise ValueError("write module:function, such as cartpole:fitness for the file cartpole.py")
        return text


class CheckpointSettings(Section):
    seconds: Amount = 30


class ClusterSettings(Section):
    address: str | None = None
    workers: Annotated[int, Field(ge=1, le=100_000)] | None = None
    wait_seconds: Annotated[float, Field(gt=0)] = WAIT_SECONDS


class Job(Settings):
    task: Literal["classification", "regression"] = "classification"
    data: JobData = JobData()
    objective: JobObjective | None = None
    start_from: str | None = None
    baselines: bool = True
    checkpoint: CheckpointSettings = CheckpointSettings()
    study: StudySettings = StudySettings()
    cluster: ClusterSettings = ClusterSettings()

    @model_validator(mode="before")
    @classmethod
    def _mutate_weights_for_an_objective(cls, given: Any) -> Any:
        return {"preset": PRESET} | given if isinstance(given, dict) and given.get("objective") else given

    @model_validator(mode="after")
    def _keep_tables_from_an_objective(self) -> Self:
        if self.objective:
            check_applicable(self)
            if self.data.files or self.start_from:
                raise ValueError("A job with an objective takes neither data.files nor start_from")
        return self

    @model_validator(mode="after")
    def _adapt_one_population(self) -> Self:
        if self.start_from and self.data.folds > 1:
            raise ValueError("start_from adapts one network, so data.folds must be 1")
        return self

    def with_windows(self, **changes: object) -> Self:
        windows = self.data.windows and self.data.windows.model_copy(update=changes)
        return self.model_copy(update={"data": self.data.model_copy(update={"windows": windows})})

    def with_size(self, size: int) -> Self:
        """Unless a stride is given, windows of a chosen size overlap by half."""
        stride = self.data.windows and self.data.windows.stride
        return self.with_windows(size=size, stride=stride or size // 2)

    def as_format_1(self) -> Self:
        """Such a run had one population, and so its defaults."""
        unset = {
            name: {key: value for key, value in own.items() if key not in getattr(self, name).model_fields_set}
            for name, own in ONE_POPULATION.items()
        }
        job = self.changed(merged(unset, {"data": {"folds": 1}}))
        return job.model_copy(update={"data": job.data.as_format_1()})


def load_job(sources: list[str], target: list[str] | None, overrides: list[str]) -> Job:
    """The job that a command line describes: one job file or YAHNI experiment, or data files."""
    return validated(Job, read_given(sources, target, overrides))


def read_given(sources: list[str], target: list[str] | None, overrides: list[str]) -> Values:
    """Only the settings that the user gave, with absolute paths."""
    job_files = [Path(source) for source in sources if Path(source).suffix.lower() in _JOB_READERS]
    if job_files and len(sources) > 1:
        raise InputError(f"Give either the job file {job_files[0]} or data files, not both.")
    if job_files:
        path = job_files[0].expanduser()
        given = _with_absolute_files(_JOB_READERS[path.suffix.lower()](path), path.parent)
    else:
        given = {"data": {"files": list(sources)}}
    if target:
        given = merged(given, {"data": {"target": list(target)}})
    return overridden(given, parse_overrides(overrides))


def with_overrides(job: Job, overrides: list[str]) -> Job:
    given = job.model_dump(mode="json")
    if "generations" in (parse_overrides(overrides).get("evolution") or ()):
        given["evolution"]["patience"] = None  # as in a new job, unless the overrides set it too
    return validated(Job, overridden(given, parse_overrides(overrides)))


def to_yaml(job: Job) -> str:
    """Every setting, resolved. Loading the text gives an equal job."""
    return yaml.safe_dump(job.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def overridden(given: Values, changes: Values) -> Values:
    return _with_absolute_files(merged(given, changes), Path())


def _read_yaml(path: Path) -> Values:
    given = parse_yaml(read_text(path), str(path))
    if not isinstance(given, dict):
        raise InputError(f"{path} should hold settings, such as `data: {{files: [p*.csv], target: label}}`.")
    return given


def _read_properties(path: Path) -> Values:
    given, notes = read_experiment(path)
    try:
        validated(Job, given)
    except InputError as error:
        message = str(error)
        for theirs, ours in COUNTERPARTS.items():
            message = message.replace(f"{ours} cannot", f"{theirs} cannot")
        raise InputError(f"{path}: {message}") from error
    for note in notes:
        print(note, file=sys.stderr)
    return given


def _with_absolute_files(given: Values, folder: Path) -> Values:
    def absolute(path: str) -> str:
        return str(folder.absolute() / Path(path).expanduser())

    if isinstance(given.get("start_from"), str):
        given = given | {"start_from": absolute(given["start_from"])}
    if isinstance(objective := given.get("objective"), dict) and isinstance(objective.get("folder", "."), str):
        given = merged(given, {"objective": {"folder": absolute(objective.get("folder", "."))}})
    data = given.get("data")
    if not isinstance(data, dict):
        return given
    stretches = data.get("annotations")
    stretches = {"file": stretches} if isinstance(stretches, str) else stretches
    if isinstance(stretches, dict):
        paths = {key: absolute(stretches[key]) for key in ("file", "names") if isinstance(stretches.get(key), str)}
        given = given | {"data": data | {"annotations": stretches | paths}}
    files = data.get("files")
    files = [files] if isinstance(files, str) else files
    if not isinstance(files, list) or not all(isinstance(file, str) for file in files):
        return given  # validation says what is wrong
    return merged(given, {"data": {"files": list(map(absolute, files))}})


_JOB_READERS = {".yaml": _read_yaml, ".yml": _read_yaml, ".properties": _read_properties}
