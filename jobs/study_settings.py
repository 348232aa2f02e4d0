"""The `study` section of a job file."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from neat_core.names import meaning
from neat_core.settings.schema import Section

Columns = Annotated[tuple[str, ...], Field(min_length=1)]


class StudySettings(Section):
    folds: Literal["subjects"] | Annotated[int, Field(ge=2, le=1000)] | None = "subjects"
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    targets: tuple[Columns, ...] = ()
    concurrent: Annotated[int, Field(ge=1, le=256)] | None = None

    @field_validator("grid", mode="before")
    @classmethod
    def _take_sections_or_dotted_keys(cls, grid: Any) -> Any:
        return dict(_leaves(grid)) if isinstance(grid, dict) else grid

    @field_validator("targets", mode="before")
    @classmethod
    def _take_a_name_as_one_column(cls, targets: Any) -> Any:
        if not isinstance(targets, list):
            return targets
        return [[target] if isinstance(target, str) else target for target in targets]

    @field_validator("targets")
    @classmethod
    def _name_each_once(cls, targets: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
        if len({frozenset(map(meaning, columns)) for columns in targets}) < len(targets):
            raise ValueError("a target is listed twice")
        return targets


def _leaves(grid: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, values in grid.items():
        if isinstance(values, dict):
            yield from _leaves(values, f"{prefix}{key}.")
        elif isinstance(values, list) and values:
            yield prefix + key, values
        else:
            raise ValueError(f"{prefix}{key} needs a list of values to try, such as [24, 48]")
