"""One table whose cells are not yet interpreted, and which can say where a bad cell is."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from neat_core.data import cells
from neat_core.errors import InputError
from neat_core.names import Names, listed, meaning, nearest, shown

_FLOATS = pa.float32(), pa.float64()


class Sheet:
    def __init__(
        self,
        source: str,
        table: pa.Table,
        place: Callable[[int], str] = lambda row: f"row {row + 1}",
        missing: frozenset[str] = cells.MISSING,
        stated_mark: str | None = None,
        find_mark: Callable[[Iterable[pa.Array]], str | None] = cells.decimal_mark,
    ) -> None:
        """`place` turns a data row's index into words such as "line 7". It may be slow."""
        self.source, self.place, self.missing = source, place, missing
        names = table.column_names
        self.names = list(dict.fromkeys(names))
        self.skipped_rows = np.empty(0, np.int64)  # indices among all data rows, ascending
        self.unit_rows = 0  # the first of those, which hold units
        self.empty_lines: Sequence[int] = ()  # rows of empty cells, which are no data rows
        self.fields: Mapping[str, str] = {}  # what the file's path says; each is also a column
        self.rate: float | None = None  # samples a second, if a logger's header states it
        self.units: Mapping[str, str] = {}  # by column, as the file spells them
        self.lost_samples = np.empty(0, np.int64)  # for each sample in a dropped line, the row after it; ascending
        self.replaced_header: tuple[str, ...] = ()  # the file's own names, where data.columns took their place
        self.is_format_1 = False
        self._origin: Callable[[Any], Any] = lambda rows: rows
        self._columns = dict(zip(names, table.columns, strict=True))
        self._twice = {name for name, count in Counter(names).items() if count > 1}
        self._rows = table.num_rows
        self._lookup = _lookup(tuple(self.names))
        self._stated_mark, self._find_mark = stated_mark, find_mark

    @classmethod
    def in_memory(cls, table: Any, missing: frozenset[str] = cells.MISSING) -> Sheet:
        """From an Arrow table, a data frame or a mapping of names to columns."""
        try:
            if isinstance(table, Mapping) or hasattr(table, "iloc"):
                columns = [_as_arrow(column) for _, column in table.items()]
                table = pa.table(columns, [str(name) for name in table])
            return cls("the table", pa.table(table), missing=missing)
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise InputError(f"Give an Arrow table, a data frame or a dict of equally long columns: {error}") from error

    def __len__(self) -> int:
        return self._rows

    def row_numbers(self, rows: Any) -> Any:
        """The numbers of these rows among the source's data rows, from 1, skipped ones included."""
        rows = self._origin(rows)
        kept_before = self.skipped_rows - np.arange(len(self.skipped_rows))
        return rows + np.searchsorted(kept_before, rows, side="right") + 1

    def sample_numbers(self) -> np.ndarray:
        """Each row's place among the samples that were taken, from 0. Dropped lines leave their places free."""
        rows = np.arange(len(self))
        return rows + np.searchsorted(self.lost_samples, rows, side="right")

    def find(self, name: str) -> str | None:
        """How this sheet spells a column's name."""
        return self._lookup(name)

    def spelling(self, name: str) -> str:
        if found := self.find(name):
            return found
        raise InputError(self.absence(name))

    def absence(self, name: str) -> str:
        hint = f"The nearest is {shown(nearest(name, self.names))}; it has {listed(self.names)}." if self.names else ""
        lists = " For several names, repeat --target, or write [a, b] in a setting." if "," in name else ""
        return f"{self.source} has no column {shown(name)}. {hint}{lists}"

    def column(self, name: str) -> pa.ChunkedArray:
        name = self.spelling(name)
        if name in self._twice:
            raise InputError(
                f"{self.source}, {self.place(-1)}: the column {shown(name)} appears twice. "
                "Rename one, or leave both out with data.ignore."
            )
        if pa.types.is_nested(self._columns[name].type):
            raise InputError(f"{self.source}: the column {shown(name)} holds lists or records. List it in data.ignore.")
        return self._columns[name]

    def borrowed(self) -> Sheet:
        """A sheet of the same cells, whose columns can be released without this one losing them."""
        twin = copy.copy(self)
        twin._columns = dict(self._columns)
        return twin

    def with_columns(self, columns: Mapping[str, Any]) -> Sheet:
        """A sheet with these columns added or replaced. Each is an Arrow or NumPy array, as long as the sheet."""
        twin = self.borrowed()
        twin._put(columns)
        return twin

    def with_rows(self, columns: Mapping[str, Any], origin: Callable[[Any], Any]) -> Sheet:
        """A sheet of other rows, such as resampled ones, with only these columns and the fields.

        `origin` turns a row, or an array of rows, into those of this sheet, whose lines messages then name.
        """
        twin = copy.copy(self)
        twin._rows = len(next(iter(columns.values())))
        twin._origin = lambda rows, earlier=self._origin: earlier(origin(rows))  # type: ignore[misc]
        twin.lost_samples = self.lost_samples[:0]
        twin._columns, twin.names = {}, []
        twin._put({**columns, **{name: constant(value, len(twin)) for name, value in self.fields.items()}})
        return twin

    def take(self, rows: np.ndarray) -> Sheet:
        """A sheet of these rows, in this order."""
        twin = self.with_rows({name: column.take(rows) for name, column in self._columns.items()}, rows.__getitem__)
        twin._find_mark = lambda _, mark=self._mark: mark  # type: ignore[misc]
        return twin

    def add_fields(self, fields: Mapping[str, str]) -> None:
        """Give each field of the file's path a column. A column of that name must agree with it."""
        self.fields = {self.find(name) or name: value for name, value in fields.items()}
        for name, value in self.fields.items():
            if self.find(name):
                self._check_agrees(name, value)
        if fields:
            self._put({name: constant(value, len(self)) for name, value in self.fields.items()})

    def _check_agrees(self, name: str, value: str) -> None:
        text = self.text(name)
        differs = pa.array([meaning(cell) != meaning(value) for cell in text.dictionary.to_pylist()], pa.bool_())
        rows = np.flatnonzero(differs.take(text.indices).fill_null(False))
        if len(rows):
            problem = f"the cell is {shown(text[rows[0]])}, but {{{name}}} in the file's path is {shown(value)}"
            raise self.fault(rows[0], name, f"{problem}. Give the field another name, or write * in its place")

    def _put(self, columns: Mapping[str, Any]) -> None:
        for name, column in columns.items():
            self._columns[name] = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
        self.names = list(dict.fromkeys([*self.names, *columns]))
        self._lookup = _lookup(tuple(self.names))

    def release(self, name: str) -> None:
        self._columns.pop(self.spelling(name), None)

    def remove(self, name: str) -> None:
        self.release(name)
        self.names.remove(name)
        self._lookup = _lookup(tuple(self.names))

    def fault(self, row: int, name: str, problem: str) -> InputError:
        place = self.place(int(self.row_numbers(row)) - 1)
        return InputError(f"{self.source}, {place}, column {shown(self.find(name) or name)}: {problem}.")

    def skip_advice(self, row: int) -> str:
        """How to leave a row out. Rows at the end count backwards, which suits files of any length."""
        number = int(self.row_numbers(row))
        from_end = number - 1 - len(self) - len(self.skipped_rows)
        return f"add {from_end if -from_end < min(number, 10) else number} to data.skip_rows"

    def trimmed(self, name: str, step: int = 1) -> pa.Array:
        """Every `step`th cell as text, null for a gap."""
        return self._trimmed(self.column(name), step)

    def text(self, name: str) -> pa.DictionaryArray:
        try:
            return cells.encode_text(self.column(name), self.missing)
        except pa.ArrowInvalid as error:
            raise self._not_text() from error

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, with NaN for a gap. Values that a float32 cannot hold are refused."""
        column = self.column(name)
        if column.type not in _FLOATS:
            is_text = not cells.holds_numbers(column.type) or pa.types.is_decimal(column.type)
            column = (self._parsed(name) if is_text else column).cast(pa.float64(), safe=False)
        numbers = column.to_numpy(zero_copy_only=False)
        with np.errstate(over="ignore"):
            single = numbers.astype(np.float32, copy=False)
            for marker in self.missing_numbers:
                compared = single if self.is_format_1 else numbers
                numbers = np.where(np.isin(compared, [marker, float(np.float32(marker))]), np.nan, numbers)
        if np.isinf(single).any() and (infinite := np.flatnonzero(np.isinf(single) & ~np.isnan(numbers))).size:
            advice = f"To read it as a gap, add {single[infinite[0]]} to data.missing"
            raise self.fault(int(infinite[0]), name, f"the value is infinite or beyond 3.4e38. {advice}")
        return numbers

    def _parsed(self, name: str) -> pa.Array:
        is_exact = pa.types.is_decimal(self.column(name).type)
        try:
            return cells.parse_numbers(self.trimmed(name), "." if is_exact else self._mark, bool(self._stated_mark))
        except cells.BadCell as bad:
            advice = f". To leave out the row, such as one of units or totals, {self.skip_advice(bad.row)}"
            raise self.fault(bad.row, name, bad.problem + advice) from None

    def _trimmed(self, column: pa.ChunkedArray, step: int) -> pa.Array:
        column = column[::step] if step > 1 else column
        try:
            return cells.trimmed(column.cast(pa.string()).combine_chunks(), self.missing)
        except pa.ArrowInvalid as error:
            raise self._not_text() from error

    def _not_text(self) -> InputError:
        return InputError(f"{self.source} has a column of bytes that are not UTF-8 text. List it in data.ignore.")

    @property
    def missing_numbers(self) -> list[float]:
        return numbers_among(self.missing)

    @cached_property
    def _mark(self) -> str | None:
        step = max(1, len(self) // 20_000)
        text = (column for column in self._columns.values() if column.type in (pa.string(), pa.large_string()))
        return self._stated_mark or self._find_mark(self._trimmed(column, step) for column in text)


@lru_cache(64)
def _lookup(names: tuple[str, ...]) -> Callable[[str], str | None]:
    """Thousands of files may share one header, and each is asked for the same names."""
    return lru_cache(1024)(Names(names).find)


@lru_cache(64)
def numbers_among(markers: frozenset[str]) -> list[float]:
    values = [meaning(marker.replace(",", ".")) for marker in markers]
    return [float(value) for value in values if isinstance(value, float) or value in ("inf", "-inf")]


def constant(value: str, rows: int) -> pa.DictionaryArray:
    """A column of one text. Zeros that are never written take no memory."""
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), pa.array([value], pa.string()), safe=False)


def _as_arrow(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowException:  # mixed types, such as numbers and "?"
        return pa.array([None if cell is None else str(cell) for cell in column], pa.string())
