"""MATLAB files and NumPy arrays. Neither is ever unpickled."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from tokenize import TokenError

import numpy as np
import pyarrow as pa

from jobs.tables.columnar import table_source
from jobs.tables.heading import no_names, wrong_count
from jobs.tables.limits import check_columns, check_memory
from jobs.tables.source import Request, Source, among
from neat_core.errors import InputError
from neat_core.names import listed, shown

_DAMAGED = ValueError, TypeError, IndexError, EOFError, MemoryError, zlib.error
_RATE = re.compile(r"(?i)(.*\.)?(fs|sr|srate|sampl(e|ing)_?(rate|freq(uency)?))")
_FILE_NUMBER = re.compile(r"^[A-Z]\d{3,}_(?=\D)")  # as in X097_DE_time


def read_matlab(path: Path, request: Request) -> Source:
    from scipy.io.matlab import MatReadError, loadmat, whosmat

    try:
        check_memory(path, sum(np.prod(shape, dtype=float) for _, shape, _ in whosmat(path)), 1)
        variables = loadmat(path, simplify_cells=True)
    except NotImplementedError:
        raise InputError(f"{path} is in MATLAB's format 7.3. Save it again with save(name, '-v7').") from None
    except (MatReadError, *_DAMAGED) as error:
        raise InputError(f"{path} cannot be read as a MATLAB file: {error}") from error
    return _source(path, dict(_flattened(variables)), request)


def read_numpy(path: Path, request: Request) -> Source:
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            check_memory(path, content.size, 1)
            variables = {"": content}
        else:
            with content:
                check_memory(path, sum(entry.file_size for entry in content.zip.infolist()) / 8, 1)
                variables = dict(content)
    except (SyntaxError, TokenError, zipfile.BadZipFile, *_DAMAGED) as error:
        problem = "it is damaged, or holds Python objects, which are never loaded. Save arrays of numbers or text"
        raise InputError(f"{path} cannot be read as NumPy arrays: {problem}.") from error
    return _source(path, dict(_flattened(variables)), request)


def _flattened(variables: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """The arrays of numbers or text. A field of a structure is named `outer.inner`."""
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}." if name else prefix)
        elif isinstance(value, np.ndarray | int | float) and not name.startswith("__"):
            array = np.squeeze(value)
            if array.dtype.kind == "O" and all(isinstance(cell, str) for cell in array.flat):
                array = array.astype(str)
            if array.dtype.kind in "biufUSM" and array.size:
                yield prefix + name, array


def _source(path: Path, variables: dict[str, np.ndarray], request: Request) -> Source:
    is_chosen = bool(request.reading.variables) and "" not in variables
    arrays = _chosen(path, variables, request.reading.variables) if is_chosen else _unnumbered(variables)
    tables = {name: array for name, array in arrays.items() if array.ndim in (1, 2)}
    if not tables or max(array.size for array in arrays.values()) > max(array.size for array in tables.values()):
        raise InputError(
            f"{path} holds no table: it has {_described(arrays) or 'no array'}. Save samples by channels, "
            "or choose with data.variables."
        )
    rows = _row_count(tables, request)
    used = {name: array if len(array) == rows else array.T for name, array in tables.items() if rows in array.shape}
    others = {name: array for name, array in arrays.items() if name not in used and (array.ndim or is_chosen)}
    if others and is_chosen:
        raise InputError(f"{path}: data.variables chooses arrays of different lengths: {_described(arrays)}.")
    table = _table(path, used, request)
    rates = {float(array) for name, array in variables.items() if _is_rate(name, array)}
    note = f"Left out as arrays of another length: {listed(others)}. To read those, set data.variables."
    source = table_source(table.to_batches(), table.schema, request)
    return source._replace(rate=rates.pop() if len(rates) == 1 else None, notes=[note] if others else [])


def _chosen(path: Path, variables: dict[str, np.ndarray], patterns: Mapping[str, str]) -> dict[str, np.ndarray]:
    chosen = {}
    for column, pattern in patterns.items():
        found = [name for name in variables if fnmatchcase(name, pattern)]
        if len(found) != 1:
            problem = f"matches {listed(found)}, and must match one" if found else "matches none"
            raise InputError(f"{path}: {shown(pattern)} in data.variables {problem} of {_described(variables)}.")
        chosen[column] = variables[found[0]]
    return chosen


def _unnumbered(variables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Without the file's number in front, a variable has one name in all files."""
    short = {_FILE_NUMBER.sub("", name): array for name, array in variables.items()}
    return short if len(short) == len(variables) else variables


def _row_count(arrays: dict[str, np.ndarray], request: Request) -> int:
    """The longer side of the largest array, unless the target or data.columns shows that it is the shorter."""
    largest = max(arrays.values(), key=np.size)
    vectors = {len(arrays[name]) for name in among(arrays, request.expected) if arrays[name].ndim == 1}
    if largest.ndim == 2 and (len(largest) in vectors or len(request.reading.column_names) == largest.shape[1]):
        return len(largest)
    return max(largest.shape)


def _table(path: Path, arrays: dict[str, np.ndarray], request: Request) -> pa.Table:
    check_columns(path, sum(array.size // len(array) for array in arrays.values()))
    names, columns = [], []
    for name, array in arrays.items():
        names += [name] if array.ndim == 1 else [f"{name}_{at + 1}" for at in range(array.shape[1])]
        columns += [array] if array.ndim == 1 else list(array.T)
    given = request.reading.column_names
    if "" in arrays and not given:
        raise no_names(f"{path} is an array without names", len(columns))
    if given and len(arrays) == 1:
        if len(given) != len(columns):
            raise wrong_count(path, len(columns), given)
        names = given
    native = (np.ascontiguousarray(column, column.dtype.newbyteorder("=")) for column in columns)
    return pa.table([pa.array(column) for column in native], names)


def _is_rate(name: str, array: np.ndarray) -> bool:
    return bool(_RATE.fullmatch(name)) and array.ndim == 0 and array.dtype.kind in "iuf" and 0 < float(array) < np.inf


def _described(arrays: Mapping[str, np.ndarray]) -> str:
    return listed(f"{name} ({' by '.join(map(str, array.shape)) or 1})".strip() for name, array in arrays.items())
