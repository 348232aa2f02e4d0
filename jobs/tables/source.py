"""What is asked of each format's reader, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from neat_core.data.cells import MISSING, decimal_mark
from neat_core.data.file_format import FileFormat
from neat_core.names import Names


@dataclass(frozen=True)
class Request:
    reading: FileFormat
    expected: tuple[str, ...]  # names by which to know the header
    as_text: tuple[str, ...] = ()  # columns whose spelling matters, even if they hold numbers
    only: tuple[str, ...] | None = None  # formats that store columns apart need read no others
    precise: bool = False  # keep numbers as float64
    markers: frozenset[str] = MISSING

    @cached_property
    def missing(self) -> frozenset[str]:
        return self.markers.union(self.reading.missing).difference(self.reading.not_missing) | {""}


class Source(NamedTuple):
    table: pa.Table
    place: Callable[[int], str]  # where a data row is; -1 is the header
    find_mark: Callable[[Iterable[pa.Array]], str | None] = decimal_mark


def among(names: Iterable[str], wanted: Iterable[str]) -> set[str]:
    """Those of a file's names that are meant by the wanted ones."""
    lookup = Names(names)
    return {name for name in map(lookup.find, wanted) if name}
