"""What a model remembers of how its data was read."""

from pydantic import Field

from neat_core.data.file_format import FileFormat
from neat_core.data.subjects import SubjectSettings
from neat_core.settings.schema import Section
from neat_core.signals.windows import WindowSettings


class Reading(FileFormat, SubjectSettings):
    """How the files are written. Commands that apply a model take these too."""

    rename_labels: dict[str, str] = Field(default_factory=dict)
    normalize_probabilities: bool = False


class Recipe(Section):
    """How a table became features. A model stores this, to treat new tables alike."""

    missing: tuple[str, ...] = ()  # the user's own markers of a gap
    windows: WindowSettings | None = None
    subject: str | None = None  # the column whose changes end a window
