"""features.json. It has a checksum, since checkpoints would go on with altered or reordered features unawares."""

import json
import zlib
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from jobs.storage.files import read_json, write_json
from neat_core.errors import InputError
from neat_core.signals.features import FeatureSet


class _Stored(BaseModel):
    checksum: int
    features: FeatureSet


def save_features(path: Path, features: FeatureSet) -> None:
    stored = _Stored(checksum=_checksum(features), features=features)
    write_json(path, stored.model_dump(mode="json", exclude_defaults=True))


def load_features(path: Path) -> FeatureSet:
    with suppress(ValidationError):
        stored = _Stored.model_validate(read_json(path))
        if stored.checksum == _checksum(stored.features):
            return stored.features
    raise InputError(f"{path} is absent or damaged, and the checkpoints need it.")


def _checksum(features: FeatureSet) -> int:
    """Of the text that `json` writes, which does not change with Pydantic's version."""
    return zlib.crc32(json.dumps(features.model_dump(mode="json", exclude_defaults=True)).encode())
