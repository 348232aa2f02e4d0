"""An estimator's settings. Workers load them, so this module does without scikit-learn."""

from typing import Any

from pydantic import field_validator

from neat_core.settings.schema import DataSettings, Settings


class EstimatorData(DataSettings):
    """With the keys of a job file that say how to read cells."""

    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    @field_validator("missing", mode="before")
    @classmethod
    def _take_numbers_as_spelled(cls, markers: Any) -> Any:
        return tuple(map(str, markers)) if isinstance(markers, list | tuple | set) else (str(markers),)


class EstimatorSettings(Settings):
    data: EstimatorData = EstimatorData()
