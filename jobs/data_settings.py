"""The `data` section of a job file."""

from typing import Any

from pydantic import field_validator

from neat_core.data.reading import Reading
from neat_core.settings.schema import DataSettings
from neat_core.signals.windows import WindowSettings


class JobData(DataSettings, Reading):
    files: tuple[str, ...] = ()
    target: str | tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    exact_labels: bool = False
    windows: WindowSettings | None = None

    @field_validator("target", mode="before")
    @classmethod
    def _take_null_as_not_given(cls, target: Any) -> Any:
        return () if target is None else target

    @field_validator("target")
    @classmethod
    def _name_one_column_plainly(cls, target: str | tuple[str, ...]) -> str | tuple[str, ...]:
        return target[0] if len(target) == 1 else target

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else self.target
