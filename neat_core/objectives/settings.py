"""What a run without a table needs to know."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from neat_core.settings.schema import Section, Settings

PRESET = "classic"  # the default preset leaves the weights to backpropagation, which needs a table


class ObjectiveSettings(Section):
    inputs: Annotated[int, Field(ge=1, le=50_000)]
    outputs: Annotated[int, Field(ge=1, le=10_000)]
    trials: Annotated[int, Field(ge=0, le=100_000)] = 20  # 0 for a function without noise, whose first call holds


class SearchSettings(Settings):
    objective: ObjectiveSettings

    @model_validator(mode="after")
    def _need_no_table(self) -> Self:
        check_applicable(self)
        return self


def check_applicable(settings: Settings) -> None:
    """Refuse wishes that would otherwise go unmet in silence."""
    if settings.training.steps:
        raise ValueError(
            "A fitness function gives no gradients, so training.steps must be 0. "
            f"Use the preset {PRESET}, which mutates the weights instead"
        )
    if settings.model.max_flash_bytes or settings.model.max_ram_bytes or settings.model.max_operations:
        raise ValueError("A chip's budget needs a table, from whose rows the integers take their scales")
    if settings.model.max_connections is not None or settings.model.ensemble > 1:
        raise ValueError(
            "model.max_connections and model.ensemble need a table. "
            "To limit the size, subtract a price for `network.connections` in the fitness function"
        )
