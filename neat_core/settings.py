"""Every setting of the algorithm. The defaults here are the `default` preset; docs/settings.md explains each."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from neat_core.presets import PRESETS

Share = Annotated[float, Field(ge=0, le=1)]
HeldOutShare = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Steps = Annotated[int, Field(ge=0, le=10**6)]
ActivationName = Literal["identity", "relu", "elu", "sigmoid", "tanh", "gaussian", "clamped", "step", "sine", "abs"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataSettings(Section):
    test_share: HeldOutShare = 0.1
    validation_share: HeldOutShare = 0.2
    balance: Literal["weights", "subsample", "none"] = "weights"
    balance_tolerance: Amount = 0.01
    balance_max_rounds: Count = 100_000
    scaling: Literal["robust", "standard", "none"] = "robust"


class EvolutionSettings(Section):
    population: Annotated[int, Field(ge=2, le=100_000)] = 48
    generations: Count = 2000
    seconds: Positive | None = None
    patience: Count | None = 100
    target_fitness: float | None = None
    fitness: Literal["loss", "accuracy", "absolute_error"] = "loss"


class TrainingSettings(Section):
    steps: Steps = 100
    fitness_rows: Count | Literal["all"] = "all"
    optimizer: Literal["adam", "sgd"] = "adam"
    rate: Positive = 0.02
    final_steps: Steps = 2000


class ModelSettings(Section):
    max_connections: Count | None = None
    ensemble: Annotated[int, Field(ge=1, le=64)] = 1


class StartSettings(Section):
    hidden: Annotated[int, Field(ge=0, le=10_000)] = 0
    density: Annotated[float, Field(gt=0, le=1)] = 1.0


class NetworkSettings(Section):
    activations: Annotated[tuple[ActivationName, ...], Field(min_length=1)] = ("relu",)
    weight_limit: Positive = 50.0


class MutationSettings(Section):
    add_node: Share = 0.1
    add_connection: Share = 0.3


class Settings(Section):
    preset: Literal["default", "workwear", "shm", "classic"] = "default"
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    data: DataSettings = DataSettings()
    evolution: EvolutionSettings = EvolutionSettings()
    start: StartSettings = StartSettings()
    network: NetworkSettings = NetworkSettings()
    mutation: MutationSettings = MutationSettings()
    training: TrainingSettings = TrainingSettings()
    model: ModelSettings = ModelSettings()

    @model_validator(mode="before")
    @classmethod
    def _fill_in_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        evolution = given.get("evolution")
        if isinstance(evolution, dict) and "generations" in evolution:
            given = merged({"evolution": {"patience": None}}, given)
        return merged(PRESETS.get(str(given.get("preset")), {}), given)

    @model_validator(mode="after")
    def _leave_rows_to_train_on(self) -> Self:
        if self.data.test_share + self.data.validation_share >= 1:
            raise ValueError("data.test_share and data.validation_share together must stay below 1")
        return self


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, section by section."""
    result = dict(base)
    for key, value in changes.items():
        both_sections = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_sections else value
    return result
