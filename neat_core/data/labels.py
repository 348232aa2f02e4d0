"""Reading a column of labels."""

from collections.abc import Sequence

import numpy as np

from neat_core.data.reading import Reading
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import joined_text, sorted_codes
from neat_core.names import meaning


def read_labels(sheets: Sequence[Sheet], name: str, reading: Reading) -> tuple[np.ndarray, tuple[str, ...]]:
    """As `joined_text`, after renaming. A label is dropped by its name in the files or by its new one."""
    codes, found = joined_text(sheets, name)
    if not reading.rename_labels and not reading.drop_labels:
        return codes, found
    renamed = [reading.rename_labels.get(label, label) for label in found]
    dropped = set(map(meaning, reading.drop_labels))
    is_kept = [dropped.isdisjoint(map(meaning, names)) for names in zip(found, renamed, strict=True)]
    kept_codes = np.append(np.where(is_kept, np.arange(len(found)), -1), -1).astype(np.int32)
    return sorted_codes(kept_codes[codes], renamed)


def places_in_class(labels: np.ndarray) -> np.ndarray:
    """How many rows of its own class come before each row."""
    counts = np.bincount(labels)
    order = np.argsort(labels, kind="stable")
    places = np.empty(len(labels), np.int64)
    places[order] = np.arange(len(labels)) - (counts.cumsum() - counts)[labels[order]]
    return places
