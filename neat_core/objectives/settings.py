"""What a run without a table needs to know."""

from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from neat_core.objectives.layers import SubstrateSettings, size_of
from neat_core.settings.schema import Section, Settings

PRESET = "classic"  # the default preset leaves the weights to backpropagation, which needs a table


class ObjectiveSettings(Section):
    substrate: SubstrateSettings | None = None
    inputs: Annotated[int, Field(ge=1, le=50_000)]
    outputs: Annotated[int, Field(ge=1, le=10_000)]
    trials: Annotated[int, Field(ge=0, le=100_000)] = 20  # 0 for a function without noise, whose first call holds

    @model_validator(mode="before")
    @classmethod
    def _count_the_substrates_ends(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("substrate") is None:
            return given
        try:
            substrate = SubstrateSettings.model_validate(given["substrate"])
        except ValidationError:
            return {"inputs": 1, "outputs": 1} | given  # so that only the substrate's own fault is reported
        return {"inputs": size_of(substrate.inputs), "outputs": size_of(substrate.outputs)} | given

    @model_validator(mode="after")
    def _agree_with_the_substrate(self) -> Self:
        if self.substrate:
            ends = size_of(self.substrate.inputs), size_of(self.substrate.outputs)
            if ends != (self.inputs, self.outputs):
                raise ValueError(f"the substrate has {ends[0]} inputs and {ends[1]} outputs. Leave both numbers out")
        return self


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
    if settings.evolution.effort > 1:
        raise ValueError("evolution.effort needs a table. To spend more cores, raise evolution.population")
    if settings.model.max_flash_bytes or settings.model.max_ram_bytes or settings.model.max_operations:
        raise ValueError("A chip's budget needs a table, from whose rows the integers take their scales")
    if settings.model.max_connections is not None or settings.model.ensemble > 1:
        raise ValueError(
            "model.max_connections and model.ensemble need a table. "
            "To limit the size, subtract a price for `network.connections` in the fitness function"
        )
