"""Matching the names that people type: columns, labels and settings."""

import difflib
import math
import unicodedata
from collections.abc import Iterable


def folded(name: str) -> str:
    """A name without its letter case, outer spaces and choice of Unicode form."""
    return unicodedata.normalize("NFKC", name.strip()).casefold()


def meaning(label: str) -> str | float:
    """What two spellings of one label share: `Walk` and `walk.`, or `1` and `1.0`."""
    try:
        number = float(label)
    except ValueError:
        return folded(label).removesuffix(".")
    is_exact = math.isfinite(number) and abs(number) < 2**53 and "_" not in label
    return number if is_exact else folded(label)


class Names:
    """Finds a name among known ones: spelled the same or, failing that, the only one with its meaning."""

    def __init__(self, known: Iterable[str]) -> None:
        self._exact = {name: name for name in known}
        self._alike: dict[str | float, str | None] = {}
        for name in self._exact:
            key = meaning(name)
            self._alike[key] = None if key in self._alike else name

    def find(self, name: str) -> str | None:
        return self._exact.get(name) or self._alike.get(meaning(name))


def nearest(name: str, known: Iterable[str]) -> str:
    return max(known, key=lambda other: difflib.SequenceMatcher(None, folded(name)[:100], folded(other)[:100]).ratio())


def shown(text: object) -> str:
    """Text from a file, short and without control characters, for a message."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[str], most: int = 12, width: int = 60) -> str:
    names = [name if name.isprintable() and len(name) <= width else shown(name) for name in names]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
