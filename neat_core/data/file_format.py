"""How the cells of one file are written."""

from typing import Literal

from pydantic import field_validator

from neat_core.settings.schema import DataSection


class FileFormat(DataSection):
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    skip_rows: tuple[int, ...] = ()
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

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
        delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
            raise ValueError("give one ASCII character, or `tab`")
        return delimiter
