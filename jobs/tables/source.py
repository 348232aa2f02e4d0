"""What is asked of each format's reader, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from neat_core.data.cells import MISSING, decimal_mark
from neat_core.data.file_format import FileFormat
from neat_core.errors import InputError
from neat_core.names import Names


@dataclass(frozen=True)
class Request:
    reading: FileFormat
    expected: tuple[str, ...]  # names by which to know the header
    as_text: tuple[str, ...] = ()  # columns whose spelling matters, even if they hold numbers
    only: tuple[str, ...] | None = None  # formats that store columns apart need read no others
    precise: bool = False  # keep numbers as float64
    markers: frozenset[str] = MISSING
    points_may_group: bool = False  # as in a model's own files, 1.234 may be 1234
    fields_of: Callable[[Path], Mapping[str, str]] = lambda path: {}  # what a path says; each becomes a text column
    exact: Callable[[str], bool] = lambda name: False  # numeric columns that keep all digits, such as clocks and ids
    report: Callable[[int], None] = lambda position: None  # told how many bytes of a long file have been read

    def keeps_digits(self, name: str) -> bool:
        return self.precise or (self.exact(name) and not self.reading.is_format_1)

    def without(self, fields: Iterable[str]) -> Request:
        """The request to one file, whose header need not name the fields of its path."""
        lookup = Names(fields)
        return replace(self, expected=tuple(name for name in self.expected if not lookup.find(name)))

    @cached_property
    def missing(self) -> frozenset[str]:
        return self.markers.union(self.reading.missing).difference(self.reading.not_missing) | {""}


class SettingNeeded(InputError):
    """A refusal that one value of one `data` setting would lift."""

    def __init__(self, message: str, key: str = "", value: object = None) -> None:
        super().__init__(message)
        self.key, self.value = key, value


class BadLine(NamedTuple):
    line: int
    row: int  # among the file's data rows
    samples: int  # how many it stands for
    problem: str


class Source(NamedTuple):
    table: pa.Table
    place: Callable[[int], str]  # where a data row is; -1 is the header
    find_mark: Callable[[Iterable[pa.Array]], str | None] = decimal_mark
    rate: float | None = None
    units: Mapping[str, str] = {}
    unit_rows: int = 0  # the first data rows. They and the bad lines are not in the table, but skip_rows counts them
    bad_lines: Sequence[BadLine] = ()
    empty_lines: Sequence[int] = ()  # rows of nothing but delimiters, which are not counted
    notes: Sequence[str] = ()
    replaced_header: tuple[str, ...] = ()


def among(names: Iterable[str], wanted: Iterable[str]) -> set[str]:
    """Those of a file's names that are meant by the wanted ones."""
    lookup = Names(names)
    return {name for name in map(lookup.find, wanted) if name}
