import numpy as np
import pyarrow as pa
import pytest

from neat_core.data.dataset import Features
from neat_core.data.encoding import Encoding
from neat_core.errors import InputError


def features(**columns):
    return Features.from_table(pa.table(columns))


def fitted(table, scaling="robust", rows=None):
    return Encoding.fit(table, np.arange(rows or len(table)), scaling)


def test_scaling_and_categories_are_learned_from_the_given_rows_only():
    table = features(x=[1, 3, 1000], colour=["red", "blue", "green"])
    encoding = fitted(table, rows=2)
    assert encoding.columns[1].categories == ("blue", "red")
    assert encoding.apply(table).tolist() == [[-1, 1, 998], [-0.5, 0.5, -0.5], [0.5, -0.5, -0.5]]


def test_categories_and_columns_are_matched_by_name():
    encoding = fitted(features(x=[1, 3], colour=["red", "blue"]))
    assert encoding.apply(features(colour=["red", "amber"], x=[3, 1])).tolist() == [[1, -1], [-0.5, -0.5], [0.5, -0.5]]


def test_a_gap_is_filled_and_flagged():
    table = features(x=[1, 3, None, None])
    assert fitted(table).apply(table).tolist() == [[-1, 1, 0, 0], [-0.5, -0.5, 0.5, 0.5]]


def test_constant_and_empty_columns_make_no_input():
    encoding = fitted(features(same=[4, 4], empty=[None, None], word=["a", "a"], x=[1, 2]))
    assert [column.name for column in encoding.used_columns] == ["x"]
    with pytest.raises(InputError, match="constant"):
        fitted(features(same=[4, 4]))


def test_one_wild_value_does_not_flatten_the_rest_of_its_column():
    table = features(x=np.r_[np.random.default_rng(0).normal(size=999), 1e12])
    assert fitted(table).apply(table)[0, :-1].std() > 0.5
    assert fitted(table, "standard").apply(table)[0, :-1].std() < 1e-3


def test_huge_values_at_prediction_stay_finite():
    assert np.isfinite(fitted(features(x=[0, 1e-9])).apply(features(x=[3e38, -3e38]))).all()


def test_scaling_can_be_turned_off():
    table = features(x=[1, 30_000])
    assert fitted(table, "none").apply(table).tolist() == [[1, 30_000]]
