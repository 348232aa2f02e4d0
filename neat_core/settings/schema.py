"""Every setting of the algorithm. The defaults here are the `default` preset; docs/settings.md explains each."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, TypeAdapter, ValidationError, model_validator

from neat_core.settings.presets import (
    FOR_SUBSTRATES,
    ONE_POPULATION,
    PRESETS,
    WITH_MEMORY,
    WITHOUT_GRADIENTS,
    Values,
    merged,
)

Share = Annotated[float, Field(ge=0, le=1)]
HeldOutShare = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Steps = Annotated[int, Field(ge=0, le=10**6)]
ActivationName = Literal["identity", "relu", "elu", "sigmoid", "tanh", "gaussian", "clamped", "step", "sine", "abs"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataSection(Section):
    """Settings on how files become rows and parts."""

    _is_format_1: bool = PrivateAttr(False)

    @property
    def is_format_1(self) -> bool:
        """Such a run stored only a checksum of its rows and split. To go on, it must get the same ones as then."""
        return self._is_format_1

    def as_format_1(self) -> Self:
        twin = self.model_copy()
        twin._is_format_1 = True
        return twin


class DataSettings(DataSection):
    folds: Annotated[int, Field(ge=1, le=100)] = 5
    test_share: HeldOutShare = 0
    test_subjects: tuple[str, ...] = ()
    validation_share: HeldOutShare = 0.2
    balance: Literal["weights", "subsample", "none"] = "weights"
    balance_tolerance: Amount = 0.01
    balance_max_rounds: Count = 100_000
    scaling: Literal["robust", "standard", "none"] = "robust"

    def plain(self) -> DataSettings:
        """These settings without what a subclass adds, so that a worker can load them with neat_core alone."""
        return DataSettings(**{name: getattr(self, name) for name in DataSettings.model_fields})


class EvolutionSettings(Section):
    population: Annotated[int, Field(ge=2, le=100_000)] = 48
    effort: Annotated[int, Field(ge=1, le=4096)] = 1
    generations: Count = 2000
    seconds: Positive | None = None
    patience: Count | None = 30
    target_fitness: float | None = None
    target_accuracy: Share | None = None
    fitness: Literal["loss", "accuracy", "absolute_error"] = "loss"


class TrainingSettings(Section):
    steps: Steps | Literal["auto"] = "auto"
    batch_rows: Count = 128
    fitness_rows: Count | Literal["all"] = 16_384
    optimizer: Literal["adam", "sgd"] = "adam"
    rate: Positive = 0.03
    rate_spread: Annotated[float, Field(ge=1)] = 8.0
    anneal: bool = True
    weight_decay: Amount = 1.0
    final_steps: Steps = 2000
    distillation_rounds: Steps = 25


class AnswerSettings(Section):
    """How a network's outputs become answers. These can change without training again."""

    unknown_share: Annotated[float, Field(ge=0, le=0.5)] | Literal["auto"] = "auto"
    positive: str | None = None
    false_alarm_rate: Share | None = None
    smoothing: Annotated[int, Field(ge=1, le=255)] = 1


class ModelSettings(AnswerSettings):
    max_connections: Count | None = None
    max_features: Annotated[int, Field(ge=1, le=1000)] | None = None
    max_channels: Count | None = None
    max_flash_bytes: Count | None = None
    max_ram_bytes: Count | None = None
    max_operations: Count | None = None
    ensemble: Annotated[int, Field(ge=1, le=64)] = 1


class StartSettings(Section):
    hidden: Annotated[int, Field(ge=0, le=10_000)] | Literal["twice_inputs"] = 0
    density: Annotated[float, Field(gt=0, le=1)] = 1.0


class NetworkSettings(Section):
    activations: Annotated[tuple[ActivationName, ...], Field(min_length=1)] = ("relu", "abs", "tanh", "gaussian")
    initial_range: Positive | None = 0.3
    weight_limit: Annotated[float, Field(gt=0, le=1e6)] = 50.0
    recurrent: bool = False
    time_step: Annotated[float, Field(ge=1e-4, le=10)] = 1.0


class MutationSettings(Section):
    crossover: Share = 0.2
    perturb_weight: Share = 0.0
    perturb_bias: Share | None = None
    perturb_deviation: Positive = 1.0
    perturb_spread: Annotated[float, Field(ge=1, le=1e6)] = 1.0
    reset_weight: Share = 0.0
    reset_all_weights: Share = 0.0
    add_connection: Share = 0.1
    add_node: Share = 0.1
    remove_connection: Share = 0.0
    remove_node: Share = 0.1
    add_delayed_connection: Share = 0.05
    add_delay_line: Share = 0.05
    change_time_constant: Share = 0.03


class SpeciesSettings(Section):
    target: Annotated[int, Field(ge=1, le=1000)] = 8
    threshold_step: HeldOutShare = 0.2
    excess_coefficient: Amount = 1.0
    disjoint_coefficient: Amount = 1.0
    weight_coefficient: Amount = 0.4
    stagnation: Count = 20
    survival: Annotated[float, Field(gt=0, le=1)] = 0.25


class NoveltySettings(Section):
    weight: Share | Literal["auto"] = "auto"
    neighbours: Annotated[int, Field(ge=1, le=1000)] = 15
    archive: Annotated[int, Field(ge=0, le=100_000)] = 2000
    additions: Annotated[int, Field(ge=0, le=100_000)] = 4


class GrowthSettings(Section):
    grow_share: Share = 0.15
    prune_share: Share = 0.25
    price: Amount = 0.1
    surcharge: Amount = 60


class FeatureSettings(Section):
    rounds: Annotated[int, Field(ge=0, le=1000)] = 12
    candidates: Annotated[int, Field(ge=1, le=1000)] = 150
    price: Share = 0.0005


class Settings(Section):
    preset: Literal["default", "workwear", "shm", "classic"] = "default"
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    data: DataSettings = DataSettings()
    evolution: EvolutionSettings = EvolutionSettings()
    start: StartSettings = StartSettings()
    network: NetworkSettings = NetworkSettings()
    mutation: MutationSettings = MutationSettings()
    species: SpeciesSettings = SpeciesSettings()
    novelty: NoveltySettings = NoveltySettings()
    growth: GrowthSettings = GrowthSettings()
    training: TrainingSettings = TrainingSettings()
    features: FeatureSettings = FeatureSettings()
    model: ModelSettings = ModelSettings()

    def changed(self, changes: Values) -> Self:
        """A copy with other values, which are not checked."""
        updates = {
            key: getattr(self, key).model_copy(update=value) if isinstance(value, dict) else value
            for key, value in changes.items()
        }
        return self.model_copy(update=updates)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        evolution = given.get("evolution")
        if isinstance(evolution, dict) and "generations" in evolution:
            given = merged({"evolution": {"patience": None}}, given)
        training = given.get("training")
        no_steps = isinstance(training, dict) and training.get("steps") in (0, "0")
        objective, network = given.get("objective"), given.get("network")
        if isinstance(objective, dict) and objective.get("substrate"):
            given = merged(FOR_SUBSTRATES, given)
        elif isinstance(network, dict) and _is_true(network.get("recurrent")):
            given = merged(WITH_MEMORY, given)
        given = merged(PRESETS.get(str(given.get("preset")), WITHOUT_GRADIENTS if no_steps else {}), given)
        if given.get("start_from"):  # adapting keeps one network, with its features and scaling
            given = merged({"data": {"folds": 1}}, given)
        data = given.get("data")
        return merged(ONE_POPULATION, given) if isinstance(data, dict) and data.get("folds") in (1, "1") else given

    @model_validator(mode="after")
    def _agree_across_keys(self) -> Self:
        if self.data.test_share + self.data.validation_share >= 1:
            raise ValueError("data.test_share and data.validation_share together must stay below 1")
        if self.evolution.effort > 1 and self.data.folds == 1:
            raise ValueError("evolution.effort goes to the teachers of folds: it needs a table and data.folds above 1")
        if (self.model.max_connections or self.model.ensemble) < self.model.ensemble:
            raise ValueError("model.max_connections counts all members, so it must be at least model.ensemble")
        return self

    @model_validator(mode="after")
    def _keep_from_tables(self) -> Self:
        if getattr(self, "objective", None):
            return self
        if self.network.recurrent:
            raise ValueError(
                "network.recurrent needs a fitness function, since the rows of a table are learned in any order. "
                "To let a model of recordings see the past, use data.windows"
            )
        if self.novelty.weight not in ("auto", 0):
            raise ValueError("novelty.weight needs a fitness function that returns a behaviour, and not a table")
        return self


def _is_true(value: Any) -> bool:
    """As the schema will read it."""
    try:
        return value is not None and TypeAdapter(bool).validate_python(value)
    except ValidationError:
        return False
