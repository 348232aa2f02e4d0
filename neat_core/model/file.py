"""model.json. The kernels check no bounds, so a file is checked in full before it becomes arrays."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

from pydantic import Field, ValidationError, model_validator

from neat_core.data.dataset import Column, Target
from neat_core.data.encoding import Encoding, Input
from neat_core.data.reading import Recipe
from neat_core.data.recipes import source_columns
from neat_core.data.tiles import TargetScale
from neat_core.errors import InputError
from neat_core.genome.arrays import Genome
from neat_core.model.decision import Calibration, Decision
from neat_core.model.nodes import LARGEST, NodeEntry, Strict, genome_of, node_entries
from neat_core.model.novelty import Novelty
from neat_core.names import shown

FORMAT: Final = 2
MAX_BYTES = 256_000_000


class ModelFile(Strict):
    format: Literal[1, 2]
    target: Target
    target_scale: TargetScale
    recipe: Recipe = Recipe()
    columns: tuple[Column, ...]
    inputs: Annotated[tuple[Input, ...], Field(min_length=1)]
    networks: Annotated[list[list[NodeEntry]], Field(min_length=1)]
    novelty: Novelty | None = None
    decision: Decision = Decision()
    calibration: Calibration | None = None
    recurrent: bool = False

    @classmethod
    def of(cls, encoding: Encoding, networks: tuple[Genome, ...], **others: Any) -> Self:
        entries = list(map(node_entries, networks))
        return cls(format=FORMAT, columns=encoding.columns, inputs=encoding.inputs, networks=entries, **others)

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            _refuse_newer_format(error)
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            problem = first["msg"].removeprefix("Value error, ")
            raise InputError(f"not a valid model ({f'{shown(place)}: ' if place else ''}{problem}).") from None

    def text(self) -> str:
        return self.model_dump_json(exclude_defaults=True) + "\n"

    def parts(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "encoding": Encoding(self.columns, self.inputs),
            "networks": tuple(genome_of(nodes, len(self.inputs), self.target.outputs) for nodes in self.networks),
            "target_scale": self.target_scale,
            "recipe": self.recipe,
            "novelty": self.novelty,
            "decision": self.decision,
            "calibration": self.calibration,
            "recurrent": self.recurrent,
        }

    @model_validator(mode="after")
    def _describe_one_target(self) -> Self:
        kind, columns, classes = self.target.kind, self.target.columns, self.target.classes
        fits_its_kind = {
            "label": len(columns) == 1 and len(classes) > 1,
            "probabilities": columns == classes and len(classes) > 1,
            "values": len(columns) > 0 and not classes,
        }
        if not fits_its_kind[kind] or _repeats(classes or columns):
            raise ValueError("the target's columns and classes do not fit its kind")
        scaled = len(columns) if kind == "values" else 0
        if any(len(numbers) != scaled or not _are_float32(numbers) for numbers in self.target_scale):
            raise ValueError("target_scale needs a center and a spread for each numeric target, and no others")
        return self

    @model_validator(mode="after")
    def _read_listed_columns(self) -> Self:
        if _repeats([column.name for column in self.columns]) or any(
            _repeats(c.categories or ()) for c in self.columns
        ):
            raise ValueError("a column or a category is listed twice")
        for each in self.inputs:
            if not 0 <= each.column < len(self.columns):
                raise ValueError("an input reads a column that is not listed")
            name, categories = self.columns[each.column]
            fits = 0 <= each.category < len(categories or ()) if each.kind == "category" else categories is None
            if not fits and each.kind != "missing":
                raise ValueError(f"an input does not fit the column {shown(name)}")
            if each.limit <= 0 or not _are_float32(
                (each.fill, each.center, each.scale, each.limit, each.offset, each.gain)
            ):
                raise ValueError(f"an input of the column {shown(name)} has a number out of range")
            windows = self.recipe.windows
            if (
                windows
                and not self.recipe.features
                and categories is None
                and name.rpartition("_")[2] not in windows.statistics
            ):
                raise ValueError(f"the windows do not give the column {shown(name)}")
        return self

    @model_validator(mode="after")
    def _compute_its_evolved_columns(self) -> Self:
        if evolved := self.recipe.features:
            numbers = list(evolved.by_name)
            if not self.recipe.windows or [column.name for column in self.columns[: len(numbers)]] != numbers:
                raise ValueError("evolved features need windows, and are the first of the columns")
            if any((column.categories is None) != (column.name in evolved.by_name) for column in self.columns):
                raise ValueError("a column is neither an evolved feature nor one of categories")
        return self

    @model_validator(mode="after")
    def _stay_in_bounds(self) -> Self:
        for nodes in self.networks:
            if not 0 < self.target.outputs <= len(nodes):
                raise ValueError("a network has too few nodes for the target")
            for slot, node in enumerate(nodes, len(self.inputs)):
                if len(node.sources) != len(node.weights) or max(node.sources, default=0) >= slot:
                    raise ValueError("a node needs one weight for each source, and may read only earlier slots")
                if _repeats(node.sources):  # twin nodes would disagree on how many sources they have in common
                    raise ValueError("a node lists a source twice")
        return self

    @model_validator(mode="after")
    def _remember_in_bounds(self) -> Self:
        has_extras = self.target.classes or self.novelty or self.recipe != Recipe() or len(self.networks) > 1
        if self.recurrent and has_extras:
            raise ValueError("a recurrent model is one network for numeric targets, without a recipe or limits")
        for nodes in self.networks:
            if not self.recurrent and any(node.delayed_sources or node.time_constant for node in nodes):
                raise ValueError("only a recurrent model has delayed sources and time constants")
            for node in nodes:
                sources = node.delayed_sources
                is_past_end = max(sources, default=0) >= len(self.inputs) + len(nodes)
                if is_past_end or _repeats(sources) or len(sources) != len(node.delayed_weights):
                    raise ValueError("delayed sources must be different slots, each with one weight")
            if any(node.time_constant and node.activation != "identity" for node in nodes[-self.target.outputs :]):
                raise ValueError("an output with a time constant cannot have an activation")
        return self

    @model_validator(mode="after")
    def _judge_what_it_knows(self) -> Self:
        read = source_columns(Encoding(self.columns, self.inputs).used_columns, self.recipe)
        watchable = {column.name for column in read if column.categories is None or not self.recipe.windows}
        if self.novelty and not watchable.issuperset(self.novelty.columns):
            raise ValueError("novelty watches a column that the model does not read")
        decision, classes = self.decision, self.target.classes
        if not {decision.positive, *decision.odds_by_class} <= {None, *classes}:
            raise ValueError("the decision names a class that the target lacks")
        if decision.false_alarm_rate is not None and decision.positive not in decision.odds_by_class:
            raise ValueError("a false-alarm rate needs a positive class with its odds")
        if self.calibration and len(self.calibration.shares) != len(classes):
            raise ValueError("the calibration needs a share for each class")
        return self


def holds_model(path: Path) -> bool:
    """Of any format."""
    if path.stat().st_size > MAX_BYTES:
        return False
    try:
        content = json.loads(path.read_bytes())
    except ValueError, RecursionError:
        return False
    return isinstance(content, dict) and content.keys() >= {"format", "inputs", "networks"}


def _refuse_newer_format(error: ValidationError) -> None:
    for fault in error.errors():
        if fault["loc"] == ("format",) and isinstance(fault["input"], int) and fault["input"] > FORMAT:
            raise InputError(
                f"the model has format {fault['input']}, from a newer neat-cluster. This one reads formats up to "
                f"{FORMAT}: upgrade it."
            ) from None


def _repeats(items: Sequence[str | int]) -> bool:
    return len(set(items)) < len(items)


def _are_float32(numbers: Sequence[float]) -> bool:
    return all(abs(number) <= LARGEST for number in numbers)
