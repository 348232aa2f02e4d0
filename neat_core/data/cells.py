"""Reading a column of cells as numbers or as text, however they are spelled."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from neat_core.names import shown

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})
_NO_NUMBER = r"(?i)^([+-]?nan|n/?a|none|null|<na>)$"  # these may be categories, but among numbers they are gaps
_INFINITE = r"(?i)^[+-]?inf(inity)?$"
_SPACES = " '\u2019\u00a0\u2009\u202f"  # between thousands
_OTHER_MARK = {".": ",", ",": "."}


class BadCell(Exception):
    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


def _number_pattern(mark: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}{_SPACES}]\d{{3}})+)"
    return rf"^[+\-−]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+\-−]?\d+)?$"


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def holds_numbers(kind: pa.DataType) -> bool:
    is_number = pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    return is_number or pa.types.is_boolean(kind) or pa.types.is_null(kind)


def spelled_as_number(cells: pa.Array) -> np.ndarray:
    """Which trimmed cells are numbers, with either decimal mark."""
    return matches(cells, f"{_number_pattern('.')}|{_number_pattern(',')}|{_INFINITE}|{_NO_NUMBER}")


def spelled_as_truth(cells: pa.Array) -> np.ndarray:
    return matches(cells, "(?i)^(true|false)$")


def trimmed(cells: pa.Array, missing: Iterable[str]) -> pa.Array:
    """Cells as text without outer spaces, and null where they mark a gap."""
    text = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return pc.if_else(pc.is_in(text, pa.array(missing, pa.string())), None, text)


def decimal_mark(columns: Iterable[pa.Array], points_may_group: bool = False) -> str | None:
    """The mark that most of the telling cells use. None where all could be decimals or thousands, like 1,234."""
    columns = list(columns)
    cells = pa.concat_arrays([pa.array([], pa.string()), *columns])  # a pattern is slow to compile and quick to run
    owners = np.repeat(np.arange(len(columns)), [len(column) for column in columns])
    reads = {mark: matches(cells, _number_pattern(mark)) for mark in ".,"}
    numbers = np.bincount(owners, reads["."] | reads[","], len(columns))
    is_numeric = (2 * numbers >= [len(column) - column.null_count for column in columns])[owners]
    holds = {mark: is_numeric & matches(cells, f"[{mark}]") for mark in ".,"}
    votes = {mark: (holds[mark] & reads[mark] & ~reads[other]).sum() for mark, other in _OTHER_MARK.items()}
    has_commas = (holds[","] & reads["."]).any()
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return None if has_commas or points_may_group else "."


def parse_numbers(text: pa.Array, mark: str | None, mark_is_stated: bool) -> pa.Array:
    """Trimmed text as float64. A cell that is no number, or could be two, raises BadCell."""
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64())
    text = pc.if_else(pc.match_substring_regex(text, _NO_NUMBER), None, text)
    is_filled = text.is_valid().to_numpy(zero_copy_only=False)
    if spelled_as_truth(text[:1] if text.null_count == 0 else text).any() and spelled_as_truth(text)[is_filled].all():
        return pc.utf8_lower(text).cast(pa.bool_()).cast(pa.float64())
    if not mark_is_stated:
        _refuse_ambiguous(text, mark)
    mark = mark or "."
    is_stray = is_filled & ~matches(text, f"{_number_pattern(mark)}|{_INFINITE}")
    if is_stray.any():
        row = int(is_stray.argmax())
        raise BadCell(row, _not_a_number(text[row : row + 1], mark))
    text = pc.replace_substring_regex(text, f"[{_OTHER_MARK[mark]}{_SPACES}]", "")
    return pc.replace_substring(pc.replace_substring(text, ",", "."), "−", "-").cast(pa.float64())


def _refuse_ambiguous(text: pa.Array, mark: str | None) -> None:
    """1,234 is read as 1234 only in a column that also has a cell like 1,234.5 or 1,234,567."""
    separator = f"[{_OTHER_MARK[mark] if mark else '.,'}]"
    is_ambiguous = matches(text, rf"^[+\-−]?[1-9]\d{{0,2}}{separator}\d{{3}}$")
    if is_ambiguous.any() and not (mark and matches(text, rf"{separator}\d{{3}}[.,]\d").any()):
        row = int(is_ambiguous.argmax())
        raise BadCell(
            row,
            f"{shown(text[row])} could hold a decimal mark or a thousands separator. "
            "Set data.decimal to the file's decimal mark, '.' or ','",
        )


def _not_a_number(cell: pa.Array, mark: str) -> str:
    if spelled_as_number(cell)[0]:
        return (
            f"{shown(cell[0])} is not a number where the decimal mark is '{mark}'. Correct it, "
            "set data.decimal, or list the column in data.categorical or data.ignore"
        )
    return (
        f"{shown(cell[0])} is not a number. If it marks a gap, add it to data.missing; "
        "if the column is not numeric, list it in data.categorical or data.ignore"
    )


def encode_text(cells: pa.ChunkedArray, missing: Iterable[str]) -> pa.DictionaryArray:
    """Cells as positions in a list of distinct values. Only the distinct values are cleaned, which is quick."""
    if not pa.types.is_dictionary(cells.type):
        cells = cells.cast(pa.string()).dictionary_encode()
    encoded = cells.cast(pa.dictionary(pa.int32(), cells.type.value_type)).combine_chunks()
    clean = pc.utf8_normalize(trimmed(encoded.dictionary, missing), "NFC").dictionary_encode()
    return pa.DictionaryArray.from_arrays(clean.indices.take(encoded.indices), clean.dictionary, safe=False)
