"""From the arrays and data frames that scikit-learn passes to the engine's tables."""

from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from neat_core.data.cells import holds_numbers, spelled_as_number
from neat_core.data.dataset import MAX_CATEGORIES, Column, Features
from neat_core.data.sheet import Sheet, sorted_codes
from neat_core.errors import InputError
from neat_core.model.model import Model
from neat_core.names import shown


def training_features(estimator: Any, X: Any, start: Model | None) -> Features:
    """Columns without names take those of the model to start from, or else x0, x1, ..."""
    saved = start.encoding.columns if start else ()
    table = _arrow(X) if _has_text(X) or any(column.categories for column in saved) else None
    if table is None:
        X = _numbers(estimator, X, reset=True, order="F", ensure_min_samples=2)
    else:
        validate_data(estimator, X, skip_check_array=True)
    count = estimator.n_features_in_
    unnamed = [column.name for column in saved] if len(saved) == count else [f"x{index}" for index in range(count)]
    names = list(getattr(estimator, "feature_names_in_", unnamed))
    if len(set(names)) < count:
        raise InputError("Two columns of X have the same name.")
    if table is None:
        return Features(tuple(map(Column, names)), X.T)
    sheet = Sheet("X", table.rename_columns(names))
    if len(sheet) < 2:
        raise InputError(f"X has {len(sheet)} samples, and training needs at least 2.")
    is_text = {column.name: column.categories is not None for column in saved}
    text = {name for name in names if (is_text[name] if name in is_text else _holds_categories(sheet, name))}
    features = Features.from_sheets([sheet], names, text)
    for name, categories in features.columns:
        if len(categories or ()) > MAX_CATEGORIES:
            raise InputError(f"The column {shown(name)} has over {MAX_CATEGORIES:,} categories. Leave it out of X.")
    return features


def prediction_features(estimator: Any, X: Any, columns: tuple[Column, ...], model: Model) -> Features:
    """`columns` are those that `training_features` gave."""
    if all(column.categories is None for column in columns) and not _has_text(X):
        return Features(columns, _numbers(estimator, X, reset=False).T)
    validate_data(estimator, X, reset=False, skip_check_array=True)
    sheet = Sheet("X", _arrow(X).rename_columns([column.name for column in columns]))
    text = {column.name for column in columns if column.categories is not None}
    return Features.from_sheets([sheet], [column.name for column in model.used_columns], text)


def names_of(labels: np.ndarray) -> list[str]:
    """Labels as a model file spells them."""
    return pa.array(labels.tolist()).cast(pa.string()).to_pylist()


def encode(values: np.ndarray, name: str) -> pa.DictionaryArray:
    """As positions among the distinct values, by hashing: sorting a million strings would take seconds."""
    try:
        encoded = pa.array(values, from_pandas=True).dictionary_encode()
    except pa.ArrowException as error:
        raise InputError(f"Unknown label type: {name} must hold either numbers or text. {error}") from error
    if encoded.null_count:
        raise InputError(f"{name} has a missing value. Leave out the rows without one.")
    return encoded


def subjects_of(groups: Any) -> tuple[np.ndarray | None, tuple[str, ...]]:
    if groups is None:
        return None, ()
    encoded = encode(column_or_1d(groups, input_name="groups"), "groups")
    return sorted_codes(encoded.indices.to_numpy(), encoded.dictionary.cast(pa.string()).to_pylist())


def target_names(y: Any, count: int) -> tuple[str, ...]:
    names: list[Any] = list(y.columns if hasattr(y, "columns") else [getattr(y, "name", None)])
    if all(isinstance(name, str) for name in names) and len(set(names)) == count:
        return tuple(names)
    return ("y",) if count == 1 else tuple(f"y{index}" for index in range(count))


def _numbers(estimator: Any, X: Any, **options: Any) -> np.ndarray:
    return validate_data(estimator, X, dtype=np.float32, ensure_all_finite="allow-nan", **options)


def _holds_categories(sheet: Sheet, name: str) -> bool:
    """One `?` makes pandas read a column of numbers as text, so the cells decide, unless it is typed as a category."""
    kind = sheet.column(name).type
    if pa.types.is_temporal(kind):
        raise InputError(f"The column {shown(name)} holds dates or times. Leave it out of X, or turn it into numbers.")
    if holds_numbers(kind) or pa.types.is_dictionary(kind):
        return not holds_numbers(kind)
    cells = sheet.trimmed(name, step=len(sheet) // 10_000 + 1).drop_null()
    return 2 * spelled_as_number(cells).sum() <= len(cells)


def _has_text(X: Any) -> bool:
    if hasattr(X, "iloc"):
        return X.ndim == 2 and any(dtype.kind not in "biufc" for dtype in X.dtypes)
    return hasattr(X, "__arrow_c_stream__") and not all(map(holds_numbers, pa.table(X).schema.types))


def _arrow(X: Any) -> pa.Table:
    if hasattr(X, "iloc") and X.ndim == 2:
        columns = [column for _, column in X.items()]
    elif hasattr(X, "__arrow_c_stream__"):
        return pa.table(X)
    else:
        columns = list(check_array(X, dtype=object, ensure_all_finite=False).T)
    try:
        return pa.table([pa.array(column, from_pandas=True) for column in columns], list(map(str, range(len(columns)))))
    except pa.ArrowException as error:
        raise InputError(f"Each column of X must hold either numbers or text: {error}") from error
