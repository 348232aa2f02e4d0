"""Parquet and Arrow files, read a batch at a time so that wide number types never fill the memory."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from jobs.tables.limits import check_columns, check_memory
from jobs.tables.narrowing import narrowed
from jobs.tables.source import Request, Source, among

_BATCH_CELLS = 2**21


def read_parquet(path: Path, request: Request) -> Source:
    with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
        schema = _needed(path, file.schema_arrow, request)
        check_memory(path, file.metadata.num_rows, len(schema))
        batches = file.iter_batches(_BATCH_CELLS // max(len(schema), 1), columns=schema.names)
        return table_source(batches, schema, request)


def read_arrow(path: Path, request: Request) -> Source:
    with pa.OSFile(str(path)) as file:
        is_stream = file.read(6) != b"ARROW1"
        file.seek(0)
        reader = pa.ipc.open_stream(file) if is_stream else pa.ipc.open_file(file)
        schema = _needed(path, reader.schema, request)
        check_memory(path, file.size() / 8 / max(len(reader.schema), 1), len(schema))
        batches = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        return table_source(batches, schema, request)


def _needed(path: Path, schema: pa.Schema, request: Request) -> pa.Schema:
    check_columns(path, len(schema))
    if not request.only:
        return schema
    found = among(schema.names, request.only)
    if len(among(schema.names, request.expected)) < len(request.expected) or not found:
        return schema  # so that the message on an absent column can list the others
    clocks = {column.name for column in schema if pa.types.is_temporal(column.type) or request.exact(column.name)}
    return pa.schema([column for column in schema if column.name in found or column.name in clocks])


def table_source(batches: Iterable[pa.RecordBatch], schema: pa.Schema, request: Request) -> Source:
    as_text = among(schema.names, request.as_text)
    names = set(schema.names)

    numbers = {at for at, column in enumerate(schema) if _is_narrowed(column, as_text, request)}
    chosen = (batch.select([at for at, name in enumerate(batch.schema.names) if name in names]) for batch in batches)
    parts = chain([schema.empty_table()], (pa.Table.from_batches([batch]) for batch in chosen))
    if request.reading.is_format_1:
        single = pa.schema(
            (column.name, pa.float32() if at in numbers else column.type) for at, column in enumerate(schema)
        )
        parts = chain(part.cast(single, safe=False) for part in parts)
    table = narrowed((_with_categories(part, as_text) for part in parts), numbers)
    table = table.rename_columns([" ".join(name.split()) for name in table.column_names])
    return Source(table, lambda row: f"row {row + 1}" if row >= 0 else "schema")


def _with_categories(table: pa.Table, names: set[str]) -> pa.Table:
    """Labels and subjects take less memory as positions among their few values."""
    for at, column in enumerate(table.schema):
        if column.name in names and column.type in (pa.string(), pa.large_string()):
            table = table.set_column(at, column.name, table.column(at).dictionary_encode())
    return table


def _is_narrowed(column: pa.Field, as_text: set[str], request: Request) -> bool:
    is_number = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
    return is_number and column.name not in as_text and not request.keeps_digits(column.name)
