"""The limits on a table, each far above real use."""

from neat_core.data.file_format import MAX_COLUMNS
from neat_core.errors import InputError
from neat_core.machine import free_memory

_BYTES_A_CELL = 3 * 4  # a float32 as read, as shared with the workers, and as encoded


def check_columns(source: object, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns. The limit is {MAX_COLUMNS:,}.")


def check_memory(source: object, rows: float, columns: int, advice: str = "Use fewer rows or columns") -> None:
    needed = rows * columns * _BYTES_A_CELL
    free = free_memory()
    if needed > free:
        raise InputError(
            f"{source}: about {rows:,.0f} rows of {columns:,} columns need {needed / 1e9:,.2f} GB of memory, "
            f"and {free / 1e9:,.2f} GB are free. {advice}."
        )
