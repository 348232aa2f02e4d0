"""Writing a table of results: CSV unless the file's name says otherwise."""

import csv
import gzip
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.csv

from jobs.storage.destinations import protect_inputs
from jobs.tables import files
from neat_core.errors import InputError
from neat_core.files import replacing
from neat_core.machine import usable_cores

_CELLS_AT_ONCE = 2**18
# A spreadsheet would run these. Labels such as -1, + or -ve are harmless and stay as they are.
_FORMULA = re.compile(r"\s*(=.|[-+@].*[(|!]|[-+][\d.]+\s*[-+*/^&]\s*\w)", re.DOTALL)


def check_destination(out: Path | None, sources: Iterable[Path]) -> None:
    """Refuse, before any work, what could not be written or would replace an input."""
    if out is None:
        return
    if out.is_dir() or files.has_suffix(out, files.WORKBOOK):
        raise InputError(f"--out {out}: give the name of a .csv, .tsv, .csv.gz, .parquet or .arrow file.")
    protect_inputs(out, sources)
    if not os.access(out if out.exists() else out.parent, os.W_OK):
        raise InputError(f"--out {out} cannot be written: its folder is absent, or permission is lacking.")


def write_table(out: Path | None, rows: int, part: Callable[[slice], pa.Table]) -> None:
    """Write `rows` rows to a file or stdout. `part` makes some of them; parts are made and formatted on all cores."""
    schema = part(slice(0, 0)).schema
    step = _CELLS_AT_ONCE // len(schema) + 1
    slices = [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
    threads = ThreadPoolExecutor(usable_cores())
    try:
        with _opened(out) as sink:
            if out and files.has_suffix(out, files.PARQUET + files.ARROW):
                from pyarrow.parquet import ParquetWriter

                with (ParquetWriter if files.has_suffix(out, files.PARQUET) else pa.ipc.new_file)(sink, schema) as file:
                    for table in threads.map(part, slices):
                        file.write_table(table)
                return
            delimiter = _delimiter(out) if out else ","
            sink.write(_header(schema.names, delimiter))
            for text in threads.map(lambda some: _csv(part(some), delimiter), slices):
                sink.write(text)
    finally:
        threads.shutdown(cancel_futures=True)


def read_written(path: Path, only_header: bool = False) -> pa.Table | None:
    """A table that `write_table` may have written, or None. The cells of a text file stay text."""
    try:
        if files.has_suffix(path, files.PARQUET):
            from pyarrow.parquet import ParquetFile

            file = ParquetFile(path)
            return file.schema_arrow.empty_table() if only_header else file.read()
        if files.has_suffix(path, files.ARROW):
            return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        parsing = pyarrow.csv.ParseOptions(delimiter=_delimiter(path), newlines_in_values=True)
        names = pyarrow.csv.open_csv(_unzipped(path), parse_options=parsing).schema.names
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        reader = pyarrow.csv.open_csv(_unzipped(path), parse_options=parsing, convert_options=as_text)
        return reader.schema.empty_table() if only_header else reader.read_all()
    except OSError, pa.ArrowException, UnicodeError:
        return None


def _unzipped(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, "gzip" if _is_zipped(path) else None)


def _is_zipped(path: Path) -> bool:
    return files.has_suffix(path, (".gz",))


def _delimiter(path: Path) -> str:
    return "\t" if files.has_suffix(path, (".tsv", ".tsv.gz")) else ","


@contextmanager
def _opened(out: Path | None) -> Iterator[BinaryIO | gzip.GzipFile]:
    """Tables are UTF-8 on stdout too, whatever encoding the terminal's messages have."""
    if out is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(out) as file:
        if _is_zipped(out):
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as zipped:
                yield zipped
        else:
            yield file


def inert(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def _header(names: Sequence[str], delimiter: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(map(inert, names))
    return line.getvalue().encode()


def _csv(table: pa.Table, delimiter: str) -> pa.Buffer:
    columns = table.columns
    needs_quotes = False
    for index, column in enumerate(columns):
        if column.type in (pa.string(), pa.large_string()) or pa.types.is_dictionary(column.type):
            encoded = column.combine_chunks().dictionary_encode()
            values = [inert(str(value)) for value in encoded.dictionary.to_pylist()]
            needs_quotes |= not set("".join(values)).isdisjoint(f'{delimiter}"\r\n')
            columns[index] = pa.array(values, pa.string()).take(encoded.indices)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="needed" if needs_quotes else "none"
    )
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns, table.column_names), text, options)
    return text.getvalue()
