"""What a model remembers of how its data was read."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from neat_core.data.file_format import FileFormat
from neat_core.data.subjects import SubjectSettings
from neat_core.settings.schema import DataSection, Section
from neat_core.signals.features import FeatureSet
from neat_core.signals.spans import Span
from neat_core.signals.units import Unit
from neat_core.signals.windows import WindowSettings

Rate = Annotated[float, Field(ge=1e-18, le=1e12)]
NO_CLOCK = "none"


class Timing(DataSection):
    """When the samples were taken."""

    time: str | None = None  # the clock's column, or NO_CLOCK
    time_unit: Unit | None = None
    rate: Annotated[float, Field(ge=1e-6, le=1e12)] | None = None
    join: str | None = None  # the field of the path that names a file's sensor


class Annotations(Section):
    """A file that lists labelled stretches of the recordings."""

    file: str
    columns: tuple[str, ...] = ()
    names: str | None = None  # a file with a code and its name on each line
    from_start: bool = False  # times are seconds since a file's first sample, whatever its clock says

    @model_validator(mode="before")
    @classmethod
    def _take_text_as_the_file(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given


class Reading(FileFormat, SubjectSettings, Timing):
    """How the files are written. Commands that apply a model take these too."""

    annotations: Annotations | None = None
    rename_labels: dict[str, str] = Field(default_factory=dict)
    drop_labels: tuple[str, ...] = ()
    normalize_probabilities: bool = False


class Sampling(Section):
    """How often the samples of a model's windows were taken."""

    rate: Rate | None = None
    is_per_second: bool = True  # else the rate is per unit of a clock whose unit was not known
    slowest: dict[str, Rate] = Field(default_factory=dict)  # by sensor, the lowest rate that training raised to `rate`
    sensors: tuple[str, ...] = ()  # those that were joined; each one's name starts those of its channels


class Recipe(Section):
    """How a table became features. A model stores this, to treat new tables alike."""

    missing: tuple[str, ...] = ()  # the user's own markers of a gap
    windows: WindowSettings | None = None
    subject: str | None = None  # the column whose changes end a window
    sampling: Sampling | None = None  # None if no clock was looked for: without windows, and in version 0.1
    patterns: tuple[str, ...] = ()  # the ends of the paths, with their fields
    reading: Reading = Reading()
    headers: tuple[tuple[str, ...], ...] = ()  # those whose names `reading.columns` replaced
    double: bool = False  # whether numbers keep 64 bits
    features: FeatureSet | None = None  # of a window, if they were evolved
    spans: dict[str, Span] = Field(default_factory=dict)  # of the channels, if the features are statistics

    @model_validator(mode="after")
    def _fill_a_block(self) -> Self:
        evolved = self.features.by_name.values() if self.features else ()
        if self.windows and any(feature.block > self.windows.size for feature in evolved):
            raise ValueError("a feature's block is longer than the window")
        return self

    @property
    def samples_a_second(self) -> float | None:
        return self.sampling.rate if self.sampling and self.sampling.is_per_second else None
