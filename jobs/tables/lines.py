"""A text file as lines, as records of cells, or as blocks of bytes."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa

from jobs.tables.grid import Record
from neat_core.data.file_format import FileFormat
from neat_core.errors import InputError

BLOCK_BYTES = 2**24  # enough to keep Arrow's threads busy, and little beside a large table
SPACES = " "  # as a delimiter, any run of spaces and tabs
_MAX_LINE_CHARACTERS = 2**22
_NULS = re.compile("\0+")


@dataclass(frozen=True)
class TextFile:
    path: Path
    reading: FileFormat

    @property
    def is_compressed(self) -> bool:
        return self.path.name.lower().endswith(".gz")

    def lines(self) -> Iterator[str]:
        """Bytes that are not text become surrogates, which fail later unless their line is dropped."""
        with self._text("surrogateescape") as file:
            for number, line in enumerate(iter(partial(file.readline, _MAX_LINE_CHARACTERS), ""), 1):
                line = _NULS.sub("\0", line) if "\0" in line else line
                if len(line) == _MAX_LINE_CHARACTERS:
                    raise InputError(f"{self.path}, line {number}: longer than the limit of {len(line):,} characters.")
                yield line.removeprefix("\ufeff")

    def records(self, lines: Iterable[str], delimiter: str) -> Iterator[Record]:
        if delimiter == SPACES and not self.reading.is_format_1:
            lines = (" ".join(line.split()) + "\n" for line in lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        line = 0
        try:
            for cells in reader:
                # A cell may span lines, but not swallow what looks like further rows.
                if reader.line_num > line + 1 and any(_holds_a_row(cell, delimiter, len(cells)) for cell in cells):
                    raise csv.Error
                line = reader.line_num
                yield Record(line, cells)
        except csv.Error:
            problem = 'a cell is too long, or opens a quote (") and does not close it'
            raise InputError(f"{self.path}, line {line + 1}: {problem}. Correct the row.") from None

    def blocks(self, without: Collection[int] = ()) -> Iterator[pa.Buffer]:
        """Whole lines as UTF-8, except those with these numbers."""
        if without:
            kept = (line for number, line in enumerate(self.lines(), 1) if number not in without)
            yield from map(as_block, iter(lambda: "".join(islice(kept, 2**16)).encode(), b""))
            return
        with self._utf8() as file:
            while block := _next_block(file):
                yield block

    def start(self, size: int) -> bytes:
        """At most so many bytes, as UTF-8."""
        with self._utf8() as file:
            return file.read(size)

    def not_text(self) -> InputError:
        line = 1
        with self._text("replace") as file, suppress(UnicodeError):
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        return InputError(
            f"{self.path}, line {line}: the bytes are not {self.reading.encoding} text. "
            "Set data.encoding to the file's encoding, such as cp1252 or utf-16."
        )

    def _bytes(self) -> pa.NativeFile:
        return pa.input_stream(self.path, compression="gzip" if self.is_compressed else None)

    def _utf8(self) -> io.BufferedReader:
        if not self.is_compressed and codecs.lookup(self.reading.encoding).name == "utf-8":
            return self.path.open("rb")
        return io.BufferedReader(pa.transcoding_input_stream(self._bytes(), self.reading.encoding, "utf-8"))

    def _text(self, errors: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(self._bytes(), self.reading.encoding, errors, newline="")


def as_block(text: bytes) -> pa.Buffer:
    """A copy that Arrow owns. If one of its threads frees Python's bytes while Python exits, the process aborts."""
    stream = pa.BufferOutputStream()
    stream.write(text)
    return stream.getvalue()


def _next_block(file: io.BufferedReader) -> pa.Buffer:
    if not file.seekable():
        return as_block(file.read(BLOCK_BYTES) + file.readline())
    # Finding the end first spares a copy.
    start = file.tell()
    file.seek(min(start + BLOCK_BYTES, file.seek(0, io.SEEK_END)))
    file.readline()
    block = pa.allocate_buffer(file.tell() - start)
    file.seek(start)
    return block[: file.readinto(block)]


def _holds_a_row(cell: str, delimiter: str, width: int) -> bool:
    return any(line.count(delimiter) >= width - 1 for line in cell.splitlines()[1:])
