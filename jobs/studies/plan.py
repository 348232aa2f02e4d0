"""Which runs a study has: targets × settings × folds × seeds, and the job and folder name of each."""

import hashlib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from jobs.job import Job, overridden
from jobs.study_settings import StudySettings
from neat_core.errors import InputError
from neat_core.settings.messages import validated
from neat_core.settings.presets import ONE_POPULATION, Values, merged, nested

MAX_VARIANTS = 1_000
MAX_RUNS = 10_000
# Settings are compared subject by subject, so all must be tested on the same thing.
_SAME_THROUGHOUT = (
    *("seed", "task", "baselines", "objective", "study", "cluster", "checkpoint"),
    *("data.files", "data.target", "data.subject", "data.test_subjects"),
)
_UNSAFE_IN_NAMES = re.compile(r"[^A-Za-z0-9_.=-]|^[-.]")
_LONGEST_NAME = 120

Fold = tuple[str, ...]  # the subjects that it holds out; none if the job's own split applies


class Variant(NamedTuple):
    """One target with one point of the grid."""

    target: str
    setting: dict[str, str]
    job: Job


class PlanEntry(NamedTuple):
    """One run of a study, as plan.json lists it."""

    name: str
    target: str
    setting: dict[str, str]
    held_out: Fold
    seed: int


class Planned(NamedTuple):
    run: PlanEntry
    job: Job
    table: int  # the position of its variant, and so of its table


def variants_of(given: Values) -> list[Variant]:
    """Each is resolved from what the user gave, so that a preset or a generation limit in the grid has its effects."""
    job = validated(Job, given)
    _check(job)
    if job.data.folds > 1:  # a study compares final models, and only a test part can score those
        given = merged({"data": ONE_POPULATION["data"]}, given)
    grid = job.study.grid
    targets = job.study.targets or (job.data.targets,)
    # A data.target that is not among the study's targets must not become a feature either.
    never_features = tuple(dict.fromkeys(filter(None, (*targets, job.data.targets)))) if job.study.targets else ()
    settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    jobs = _jobs_for(settings, given, job)
    return [
        Variant(", ".join(columns), _as_text(setting), _aimed_at(each, columns, never_features))
        for columns in targets
        for setting, each in zip(settings, jobs, strict=True)
    ]


def plan_runs(job: Job, variants: Sequence[Variant], subjects: Sequence[Sequence[str]]) -> list[Planned]:
    """`subjects` are those of each variant's table. Seeds vary slowest, so that a first round covers everything."""
    folds = _folds(job, sorted(set().union(*subjects)))
    _check_count(len(variants) * len(folds) * job.study.repeats)
    return [
        _planned(job, variant, table, held_out, (job.seed + repeat) % 2**63)
        for repeat in range(job.study.repeats)
        for table, variant in enumerate(variants)
        for held_out in _within(folds, subjects[table])
    ]


def _check(job: Job) -> None:
    study = job.study
    if job.objective:
        raise InputError("A study compares scores on held-out rows, so it needs data.files and not an objective.")
    if job.data.windows and not job.data.windows.size and not job.start_from and "data.windows.size" not in study.grid:
        raise InputError("A study needs data.windows.size. To compare sizes, list them under it in study.grid.")
    if study.folds and job.data.test_subjects:
        raise InputError(
            "study.folds chooses the test subjects. Remove data.test_subjects, or set study.folds to null."
        )
    count = math.prod(map(len, study.grid.values())) * max(len(study.targets), 1)
    if count > MAX_VARIANTS:
        raise InputError(f"The grid and the targets make {count:,} combinations. The limit is {MAX_VARIANTS:,}.")
    _check_count(count * study.repeats)


def _check_count(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"The study would have {runs:,} runs or more. The limit is {MAX_RUNS:,}.")


def _jobs_for(settings: list[Values], given: Values, base: Job) -> list[Job]:
    jobs = []
    seen: dict[str, str] = {}
    for setting in settings:
        label = setting_label(_as_text(setting))
        try:
            changes: Values = reduce(merged, itertools.starmap(nested, setting.items()), {})
            job = validated(Job, overridden(given, changes))
        except InputError as error:
            raise InputError(f"study.grid, with {label}: {error}") from error
        if fixed := [key for key in _SAME_THROUGHOUT if attrgetter(key)(job) != attrgetter(key)(base)]:
            raise InputError(f"study.grid cannot vary {fixed[0]}. See study.repeats, study.folds and study.targets.")
        if (effect := job.model_dump_json(exclude={"preset", "study"})) in seen:
            raise InputError(f"study.grid: {seen[effect]} and {label} come to the same settings.")
        seen[effect] = label
        jobs.append(job)
    return jobs


def _aimed_at(job: Job, columns: tuple[str, ...], never_features: tuple[tuple[str, ...], ...]) -> Job:
    data = job.data.model_copy(update={"target": columns[0] if len(columns) == 1 else columns})
    return job.model_copy(
        update={"data": data, "study": StudySettings(folds=None).model_copy(update={"targets": never_features})}
    )


def _folds(job: Job, subjects: list[str]) -> list[Fold]:
    folds = job.study.folds
    if folds is None or (folds == "subjects" and len(subjects) < 2):
        return [()]
    if folds == "subjects":
        return [(subject,) for subject in subjects]
    if folds > len(subjects):
        advice = "" if subjects else " Give a file for each subject, or set data.subject."
        raise InputError(f"study.folds is {folds}, but the data has {len(subjects)} subjects.{advice}")
    groups = np.array_split(np.random.default_rng(job.seed).permutation(len(subjects)), folds)
    return sorted(tuple(subjects[index] for index in sorted(group)) for group in groups)


def _within(folds: list[Fold], subjects: Sequence[str]) -> Iterator[Fold]:
    """A target may have no labels for some subjects."""
    present = set(subjects)
    for fold in folds:
        if (held_out := tuple(filter(present.__contains__, fold))) or not fold:
            yield held_out


def _planned(study: Job, variant: Variant, table: int, held_out: Fold, seed: int) -> Planned:
    job = variant.job
    data = job.data.model_copy(update={"test_subjects": held_out or job.data.test_subjects})
    parts = [*(job.data.targets if study.study.targets else ()), *map("=".join, variant.setting.items()), *held_out]
    run = PlanEntry(_folder_name(parts, seed), variant.target, variant.setting, held_out, seed)
    return Planned(run, job.model_copy(update={"data": data, "seed": seed}), table)


def _folder_name(parts: list[str], seed: int) -> str:
    """Readable where the parts allow. A digest keeps names apart once characters are lost."""
    safe = [_UNSAFE_IN_NAMES.sub("_", part) for part in parts]
    if safe != parts or len("+".join(safe)) > _LONGEST_NAME:
        safe = ["+".join(safe)[:_LONGEST_NAME], hashlib.sha256(repr(parts).encode()).hexdigest()[:12]]
    return "+".join([*safe, f"seed{seed}"])


def setting_label(setting: dict[str, str]) -> str:
    return ", ".join(map("=".join, setting.items()))


def _as_text(setting: Values) -> dict[str, str]:
    return {key: _flow(value) for key, value in setting.items()}


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return "null" if value is None else str(value)
