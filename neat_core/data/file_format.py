"""How the cells of one file are written."""

import re
from typing import Literal

from pydantic import Field, field_validator

from neat_core.settings.schema import DataSection

MAX_COLUMNS = 20_000
_RANGE = re.compile(r"(.*?)(\d{1,9})\.\.\1(\d{1,9})")


class FileFormat(DataSection):
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    columns: tuple[str, ...] = ()  # for files without a header; c1..c45 stands for 45 names
    variables: dict[str, str] = Field(default_factory=dict)  # for MATLAB and NumPy: a column's name, and a pattern
    drop_bad_lines: bool = False
    skip_rows: tuple[int, ...] = ()
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    @property
    def column_names(self) -> list[str]:
        return _expanded(self.columns)

    @field_validator("columns")
    @classmethod
    def _name_each_column_once(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        names = _expanded(columns)
        if len(set(names)) < len(names):
            raise ValueError("give each column a name of its own")
        return columns

    @field_validator("encoding")
    @classmethod
    def _know_the_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding, such as utf-8, cp1252 or utf-16") from None
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _be_one_character(cls, delimiter: str | None) -> str | None:
        delimiter = {"tab": "\t", r"\t": "\t", "space": " "}.get(delimiter or "", delimiter)
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
            raise ValueError("give one ASCII character, `tab` or `space`")
        return delimiter


def _expanded(columns: tuple[str, ...]) -> list[str]:
    names: list[str] = []
    for column in columns:
        if span := _RANGE.fullmatch(column):
            stem, first, last = span.groups()
            numbers = range(int(first), int(last) + 1)
            if not 0 < len(numbers) <= MAX_COLUMNS - len(names):
                raise ValueError(f"{column} must count upwards, to at most {MAX_COLUMNS:,} columns")
            names += [f"{stem}{number:0{len(first)}}" for number in numbers]
        else:
            names.append(column)
    return names
