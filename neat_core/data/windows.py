"""Turning a raw signal into one row of statistics a window."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from neat_core.settings import Section

Statistic = Literal["mean", "std", "min", "max", "range", "rms"]


class WindowSettings(Section):
    size: Annotated[int, Field(ge=1, le=10**7)]
    stride: Annotated[int, Field(ge=1, le=10**7)]
    statistics: Annotated[tuple[Statistic, ...], Field(min_length=1)] = ("mean", "std", "min", "max")
    recording: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _advance_by_whole_windows(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("stride") is None and "size" in given:
            return given | {"stride": given["size"]}
        return given
