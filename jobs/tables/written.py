"""Knowing the tables that our commands wrote, by their content, so that they alone are replaced unasked."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jobs.tables.writing import read_written

_OF_WINDOWS = ("first_row", "last_row", "file", "start", "end", "subject", "recording", "label")


def holds_predictions(path: Path, targets: Collection[str] = ()) -> bool:
    """A column that `predict` does not write, such as the user's notes or labels, makes it another kind of file."""
    table = read_written(path, only_header=True)
    if table is None or not table.column_names:
        return False
    names = table.column_names
    if names[0] == "event":
        return names[-2:] == ["windows", "peak_probability"] and set(names[1:-2]) <= set(_OF_WINDOWS) - {"label"}
    if names[0] == "prediction":
        answers = ["prediction", *(name for name in names if name.startswith("p_"))]
    else:
        answers = [name for name in names if name.startswith("prediction_")]
        if len(answers) < 2:
            return False
    places = (*_OF_WINDOWS, *targets) if "first_row" in names else ()
    return set(names) <= {*answers, *places, "novelty"}


def positions_in(source: pa.Table, table: pa.Table) -> np.ndarray | None:
    """Where each row of a written table stands in `source`, whose columns it begins with. None if one does not."""
    width = source.num_columns
    if [name.removeprefix("'") for name in table.column_names[:width]] != source.column_names:
        return None
    try:
        positions = pc.index_in(_rows_as_text(table.columns[:width]), _rows_as_text(source.columns))
    except pa.ArrowException:  # cells that have no text, such as lists
        return None
    return None if positions.null_count else positions.to_numpy()


def _rows_as_text(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Without the apostrophe that keeps a spreadsheet from running a cell."""
    cells = [pc.utf8_ltrim(column.cast(pa.large_string()).fill_null(""), "'") for column in columns]
    return pc.binary_join_element_wise(*cells, pa.scalar("\x1f", pa.large_string()))
