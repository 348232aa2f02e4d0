"""Writing a table of results: CSV unless the file's name says otherwise."""

import csv
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from cluster.storage import require_lasting
from jobs.tables import files
from neat_core.errors import InputError
from neat_core.evaluator import usable_cores

_CELLS_AT_ONCE = 2**18
# A spreadsheet would run these. Labels such as -1, + or -ve are harmless and stay as they are.
_FORMULA = re.compile(r"\s*(=.|[-+@].*[(|!]|[-+][\d.]+\s*[-+*/^&]\s*\w)", re.DOTALL)


def check_destination(out: Path | None, sources: Iterable[Path]) -> None:
    """Refuse, before any work, what could not be written or would replace an input."""
    if out is None:
        return
    require_lasting(out)
    if out.is_dir() or files.has_suffix(out, files.WORKBOOK):
        raise InputError(f"--out {out}: give the name of a .csv, .tsv, .csv.gz, .parquet or .arrow file.")
    if out.exists() and any(source.exists() and out.samefile(source) for source in sources):
        raise InputError(f"--out {out} is one of the inputs, and would be overwritten.")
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
            delimiter = "\t" if out and files.has_suffix(out, (".tsv", ".tsv.gz")) else ","
            sink.write(_header(schema.names, delimiter))
            for text in threads.map(lambda some: _csv(part(some), delimiter), slices):
                sink.write(text)
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def _opened(out: Path | None) -> Iterator[io.IOBase | pa.NativeFile]:
    """A file appears whole or not at all."""
    if out is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif out.exists() and not out.is_file():  # such as /dev/null, which must not be replaced
        with out.open("wb") as device:
            yield device
    else:
        partial = out.resolve().with_name(f".{os.getpid()}.partial")
        try:
            with pa.output_stream(partial, "gzip" if out.suffix.lower() == ".gz" else None) as sink:
                yield sink
            partial.replace(out.resolve())
        finally:
            partial.unlink(missing_ok=True)


def _as_text(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def _header(names: Sequence[str], delimiter: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(map(_as_text, names))
    return line.getvalue().encode()


def _csv(table: pa.Table, delimiter: str) -> pa.Buffer:
    columns = table.columns
    needs_quotes = False
    for index, column in enumerate(columns):
        if column.type in (pa.string(), pa.large_string()) or pa.types.is_dictionary(column.type):
            encoded = column.combine_chunks().dictionary_encode()
            values = [_as_text(str(value)) for value in encoded.dictionary.to_pylist()]
            needs_quotes |= not set("".join(values)).isdisjoint(f'{delimiter}"\r\n')
            columns[index] = pa.array(values, pa.string()).take(encoded.indices)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="needed" if needs_quotes else "none"
    )
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns, table.column_names), text, options)
    return text.getvalue()
