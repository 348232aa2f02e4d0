"""What the JSON files of a run hold. docs/runs.md describes each key."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from pydantic import JsonValue

from neat_core.evaluation.differences import Difference
from neat_core.evaluation.importance import Group
from neat_core.evaluation.intervals import ScoreInterval
from neat_core.evaluation.operation import Operation
from neat_core.evaluation.scores import Part, Scores

if TYPE_CHECKING:
    from neat_core.supervised.finishing import Teaching

FlatSettings = dict[str, JsonValue]  # under the keys that `--set` takes
PARTS: tuple[Literal["train", "validation", "test"], ...] = "train", "validation", "test"


class FileRecord(TypedDict):
    path: str
    bytes: int
    sha256: str


class TargetRecord(TypedDict):
    kind: str
    columns: Sequence[str]
    classes: Sequence[str]


class DataRecord(TypedDict):
    files: list[FileRecord]
    rows: int
    columns: list[str]
    target: TargetRecord
    subjects: Sequence[str]
    notes: Sequence[str]
    checksum: str


class PartRecord(TypedDict):
    rows: int
    subjects: list[str]
    rows_by_class: dict[str, int]


class SplitRecord(TypedDict):
    train: PartRecord
    validation: PartRecord
    test: PartRecord
    folds: NotRequired[list[PartRecord]]  # the rows that each population is scored on
    notes: Sequence[str]


class ObjectiveRecord(TypedDict):
    inputs: int
    outputs: int
    trials: int
    function: str
    folder: str
    sha256: str | None  # of the function's module


class Task(TypedDict, total=False):
    """What a run learns from: data and its split, or an objective."""

    data: DataRecord
    split: SplitRecord
    objective: ObjectiveRecord


class Start(Task):
    format: int
    started: str
    versions: dict[str, str]
    settings: FlatSettings


class FrontEntry(TypedDict):
    file: str
    connections: int
    validation_loss: float
    validation_score: float | None
    inputs: list[str]
    chip: NotRequired[dict[str, int]]  # the fields of Cost, if the model can be exported in integers


class FoldEntry(TypedDict):
    subjects: list[str]  # those that its population was scored on
    rows: int
    score: float | None
    connections: int
    generations: int


def are_of_subjects(folds: Sequence[FoldEntry] | Sequence[PartRecord]) -> bool:
    """Folds of rows have no subjects, or the same ones."""
    subjects = [subject for fold in folds for subject in fold["subjects"]]
    return len(subjects) == len(set(subjects)) > 0


class StartingModel(TypedDict):
    scores: Scores  # on the part that is `scored_on`
    is_returned: bool  # nothing did better, so it is the run's model


class Results(Operation):
    """The part of a summary that depends on the kind of problem."""

    objective: NotRequired[str]
    scored_on: Part
    scores: dict[Part, Scores]
    interval: NotRequired[ScoreInterval | None]
    importance: NotRequired[dict[str, float]]
    importance_by_channel: NotRequired[dict[str, float]]
    importance_by_sensor: NotRequired[dict[str, Group]]
    importance_by_word: NotRequired[dict[str, Group]]
    reliance: NotRequired[dict[str, float]]
    used: NotRequired[dict[str, FlatSettings]]  # the sections `training` and `growth`, with no `auto` left
    baselines: dict[str, Scores]
    differences: NotRequired[dict[str, Difference | None]]
    folds: NotRequired[list[FoldEntry]]
    teaching: NotRequired[Teaching]
    baselines_failure: NotRequired[str | None]
    front: list[FrontEntry]
    warnings: NotRequired[list[str]]
    start_from: NotRequired[StartingModel]


class Summary(Results):
    format: int
    finished: str
    stop_reason: str | None
    ending_settings: FlatSettings
    generations: int
    connections: int
    inputs: list[str]
    unused_inputs: list[str]  # with evolved features, the channels that none of them reads
    channels: NotRequired[list[str]]  # and those that they do
    timings: dict[str, float]
    shards_by_host: dict[str, int]
