"""The `data` section of a job file."""

from typing import Any, Self

from pydantic import field_validator, model_validator

from neat_core.data.reading import Reading
from neat_core.settings.schema import DataSettings
from neat_core.signals.windows import USUAL_STATISTICS, GivenWindows


class JobData(DataSettings, Reading):
    files: tuple[str, ...] = ()
    target: str | tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    exact_labels: bool = False
    windows: GivenWindows | None = None

    @model_validator(mode="before")
    @classmethod
    def _predict_the_label_that_paths_or_annotations_give(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.get("target"):
            has_label = given.get("annotations") or "{label}" in str(given.get("files"))
            return given | {"target": "label"} if has_label else given
        return given

    @field_validator("target", mode="before")
    @classmethod
    def _take_null_as_not_given(cls, target: Any) -> Any:
        return () if target is None else target

    @field_validator("target")
    @classmethod
    def _name_one_column_plainly(cls, target: str | tuple[str, ...]) -> str | tuple[str, ...]:
        return target[0] if len(target) == 1 else target

    def as_format_1(self) -> Self:
        """Windows had the usual statistics unless others were given."""
        windows = self.windows
        if windows and not windows.statistics:
            windows = windows.model_copy(update={"statistics": USUAL_STATISTICS})
        return super().as_format_1().model_copy(update={"windows": windows})

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else self.target
