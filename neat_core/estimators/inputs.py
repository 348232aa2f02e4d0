"""From the arrays and data frames that scikit-learn passes to the engine's tables."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from neat_core.data.cells import holds_numbers
from neat_core.data.dataset import Column, Features
from neat_core.data.kinds import Kind, check_categories, common_kind, left_out_notes
from neat_core.data.observed import Observed
from neat_core.data.precision import needs_double
from neat_core.data.reading import Recipe
from neat_core.data.recipes import gap_markers
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import sorted_codes
from neat_core.data.subjects import names_subject, one_spelling
from neat_core.errors import InputError
from neat_core.estimators.settings import EstimatorData
from neat_core.model.model import Model
from neat_core.names import Names


def training_features(
    estimator: Any, X: Any, data: EstimatorData, start: Model | None, double: bool | None
) -> tuple[Features, list[str]]:
    """The features, and the names of all of X's columns. `double` is as in `Features.from_sheets`."""
    saved = start.encoding.columns if start else ()
    is_plain = not (data.missing or data.categorical or data.ignore or any(column.categories for column in saved))
    if is_plain and not _has_text(X):
        numbers = _numbers(estimator, X, dtype=[np.float64, np.float32], ensure_min_samples=2)
        names = _names(estimator, saved)
        return Features(tuple(map(Column, names)), _as_values(numbers, double)), names
    columns = _columns(X)
    validate_data(estimator, X, skip_check_array=True)
    names = _names(estimator, saved)
    markers = gap_markers(Recipe(missing=data.missing), saved)
    sheet = Sheet.in_memory(dict(zip(names, columns, strict=True)), markers)
    if len(sheet) < 2:
        raise InputError(f"X has {len(sheet)} samples, and training needs at least 2.")
    kinds = _kinds(sheet, data, saved)
    used = [name for name, kind in kinds.items() if kind in ("number", "text")]
    text = [name for name in used if kinds[name] == "text"]
    if not used:
        raise InputError(" ".join(["No column is left to learn from.", *left_out_notes(kinds)]))
    for note in left_out_notes(kinds):
        warnings.warn(note, stacklevel=3)
    for name in text:
        check_categories([sheet], name)
    return Features.from_sheets([sheet], used, text, double), names


def observed_in(estimator: Any, X: Any, names: Sequence[str], model: Model) -> Observed:
    """What the model sees. Columns are found by name where `fit` had names too, and else by position."""
    given = _given_names(X) if hasattr(estimator, "feature_names_in_") else None
    columns = tuple(map(Column, names))
    is_plain = columns == model.encoding.columns and not model.recipe.missing  # then no cell needs reading
    if is_plain and given in (None, list(names)) and not _has_text(X):
        return Observed(Features(columns, _numbers(estimator, X, dtype=model.dtype, reset=False).T))
    if not given:
        cells = _columns(X)
        validate_data(estimator, X, reset=False, skip_check_array=True)
        X = dict(zip(names, cells, strict=True))
    observed, _, notes = model.observe(X)
    for note in notes:
        warnings.warn(note, stacklevel=5)
    return observed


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
    names = encoded.dictionary.cast(pa.string()).to_pylist()
    is_text = not holds_numbers(encoded.dictionary.type)
    return sorted_codes(encoded.indices.to_numpy(), one_spelling(names) if is_text else names)


def weights_of(given: Any, rows: int) -> np.ndarray:
    """`sample_weight`, where one number stands for every row's."""
    each = np.full(rows, given) if np.isscalar(given) else given
    weights = check_array(each, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, and needs one number for each of {rows} rows.")
    if (weights < 0).any():
        raise InputError("Negative values in sample_weight cannot be used.")
    return weights


def take_groups(features: Features, needed: Sequence[Column]) -> tuple[Features, np.ndarray | None]:
    """Take out a column that clearly names several subjects, as `patient_id` does, unless a saved model `needed` it."""
    for index, (column, cells) in enumerate(zip(features.columns, features.values, strict=True)):
        if names_subject(column.name) and not np.isnan(cells).any() and 2 < len(np.unique(cells)) < len(cells):
            groups = cells if column.categories is None else np.array(column.categories)[cells.astype(np.intp)]
            others = features.columns[:index] + features.columns[index + 1 :]
            if others and all(column.name != each.name for each in needed):
                features = Features(others, np.delete(features.values, index, axis=0))
            return features, groups
    return features, None


def target_names(y: Any, count: int) -> tuple[str, ...]:
    names: list[Any] = list(y.columns if hasattr(y, "columns") else [getattr(y, "name", None)])
    if all(isinstance(name, str) for name in names) and len(set(names)) == count:
        return tuple(names)
    return ("y",) if count == 1 else tuple(f"y{index}" for index in range(count))


def _names(estimator: Any, saved: Sequence[Column]) -> list[str]:
    """Columns without names take those of the model to start from, or else x0, x1, ..."""
    count = estimator.n_features_in_
    if not hasattr(estimator, "feature_names_in_"):
        return [column.name for column in saved] if len(saved) == count else [f"x{index}" for index in range(count)]
    known = Names(column.name for column in saved)
    names = [known.find(name) or name for name in estimator.feature_names_in_]
    if len(set(names)) < count:
        raise InputError("Two columns of X have the same name.")
    return names


def _kinds(sheet: Sheet, data: EstimatorData, saved: Sequence[Column]) -> dict[str, Kind]:
    """As the command line finds them. A column of pandas' type `category` counts as listed in data.categorical."""
    ignored = set(map(sheet.spelling, data.ignore))
    stated: dict[str, Kind] = dict.fromkeys(map(sheet.spelling, data.categorical), "text")
    stated |= {column.name: "number" if column.categories is None else "text" for column in saved}

    def kind_of(name: str) -> Kind:
        if name in stated:
            return stated[name]
        stored = sheet.column(name).type
        if holds_numbers(stored):
            return "number"  # even if empty: as in an array, it keeps its place among the features
        return "text" if pa.types.is_dictionary(stored) else common_kind([sheet], name)

    return {name: kind_of(name) for name in sheet.names if name not in ignored}


def _numbers(estimator: Any, X: Any, **options: Any) -> np.ndarray:
    return validate_data(estimator, X, ensure_all_finite="allow-nan", **options)


def _as_values(numbers: np.ndarray, double: bool | None) -> np.ndarray:
    """(columns, rows). Numbers beyond a float32's range are refused, as in a file."""
    single = check_array(numbers, dtype=np.float32, order="F", ensure_all_finite="allow-nan", input_name="X")
    is_double = any(map(needs_double, numbers.T)) if double is None else double
    return np.ascontiguousarray(numbers.T, np.float64) if is_double else single.T


def _given_names(X: Any) -> list[Any] | None:
    if hasattr(X, "iloc"):
        return list(X.columns) if X.ndim == 2 and any(isinstance(name, str) for name in X.columns) else None
    return pa.table(X).column_names if hasattr(X, "__arrow_c_stream__") else None


def _has_text(X: Any) -> bool:
    if hasattr(X, "iloc"):
        return X.ndim == 2 and any(dtype.kind not in "biufc" for dtype in X.dtypes)
    if hasattr(X, "__arrow_c_stream__"):
        return not all(map(holds_numbers, pa.table(X).schema.types))
    cells = np.asarray(X)
    return cells.dtype.kind in "OU" and any(isinstance(cell, str) for cell in cells.flat)


def _columns(X: Any) -> list[Any]:
    if hasattr(X, "iloc") and X.ndim == 2:
        return [column for _, column in X.items()]
    if hasattr(X, "__arrow_c_stream__"):
        return pa.table(X).columns
    return list(check_array(X, dtype=object if _has_text(X) else None, ensure_all_finite=False).T)
