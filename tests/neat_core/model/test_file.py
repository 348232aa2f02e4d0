import json
import random

import pandas as pd
import pyarrow as pa
import pytest

from neat_core import Model
from neat_core.errors import InputError
from tests.models import hand_model, logits, window_model


def loaded(model):
    return Model.from_json(json.dumps(model))


@pytest.mark.parametrize("kind", [dict, pa.table, pd.DataFrame])
def test_a_model_takes_tables_frames_and_dicts_with_only_its_columns(kind):
    table = kind({"SIDE": ["NA", " 01", None], "x": [0.5, None, -3]})
    assert logits(loaded(hand_model()).predict_proba(table)) == [2.5, -1, -3]
    assert loaded(hand_model()).predict(table).tolist() == ["yes", "no", "no"]


def test_a_column_that_the_model_does_not_use_may_hold_anything():
    assert logits(loaded(hand_model()).predict_proba({"x": [1], "side": ["01"], "notes": [object()]})) == [1]


def test_an_unseen_category_is_counted_and_matches_no_input():
    with pytest.warns(UserWarning, match="2 rows .* 'side' .* up"):
        assert logits(loaded(hand_model()).predict_proba({"x": [1, 2, 3], "side": ["up", "up", "NA"]})) == [1, 2, 5]


def test_a_stored_recipe_turns_a_stream_into_windows():
    model = Model.from_json(loaded(window_model()).to_json())
    stream = {"x": [0, 1, 2, -999, 4, 9, 1, 2, 6], "side": ["01"] * 9, "take": [1] * 6 + [2] * 3}
    assert logits(model.predict_proba(stream)) == [1, 3, 3]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"y": [1], "side": ["01"]}, "no column 'x'"),
        ({"x": ["1", "oops"], "side": ["01"] * 2}, "row 2, column 'x'"),
        ({"x": [float("inf")], "side": ["01"]}, "infinite"),
        ({"x": [1, 2], "side": ["01"]}, "equally long"),
        ([[1, 2]], "Arrow table"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(table, expected):
    with pytest.raises(InputError, match=expected):
        loaded(hand_model()).predict(table)


def test_a_model_of_format_1_is_written_again_with_only_that_number_changed():
    released = (
        '{"format":1,"target":{"kind":"values","columns":["y"]},"target_scale":[[0.5],[2.0]],'
        '"recipe":{"missing":["-999"],"windows":{"size":3,"stride":2}},"columns":[["x_mean",null]],'
        '"inputs":[{"column":0,"kind":"number","center":0.1}],'
        '"networks":[[{"activation":"identity","bias":0.0,"sources":[0],"weights":[0.3]}]]}\n'
    )
    assert Model.from_json(released).to_json() == released.replace('"format":1', '"format":2')


def test_a_newer_format_is_called_that():
    with pytest.raises(InputError, match="format 3, from a newer neat-cluster"):
        loaded({"novelty": []} | hand_model() | {"format": 3})


def test_the_times_of_a_frames_index_are_its_clock():
    content = window_model()
    content["recipe"]["sampling"] = {"rate": 1}
    times = pd.to_datetime([*range(20), *range(600, 620)], unit="s")
    frame = pd.DataFrame({"x": [1] * 20 + [-1] * 20, "side": "01", "take": 1}, times)
    with pytest.warns(UserWarning, match="1 hole"):
        table = loaded(content).predict_table(frame)
    assert table["prediction"].to_pylist() == ["yes"] * 9 + ["no"] * 9
    assert table["first_row"].to_pylist() == [*range(1, 19, 2), *range(21, 39, 2)]


def changed(model, path, value):
    part = model
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    return model


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["format"], 0),
        (["networks"], []),
        (["networks", 0], []),
        (["networks", 0, 0, "sources", 0], 3),
        (["networks", 0, 0, "sources", 0], -1),
        (["networks", 0, 0, "sources", 0], 1),
        (["networks", 0, 0, "weights"], [1]),
        (["networks", 0, 0, "weights", 0], float("nan")),
        (["networks", 0, 0, "bias"], 1e39),
        (["networks", 0, 0, "activation"], "swish"),
        (["inputs", 0, "column"], 3),
        (["inputs", 0, "column"], 2),
        (["inputs", 0, "gain"], 1e300),
        (["inputs", 2, "category"], 2),
        (["columns", 0, 0], "x"),
        (["target", "classes"], ["no"]),
        (["target", "classes"], ["no", "no"]),
        (["target", "classes"], ["a", "b", "c"]),
        (["target", "kind"], "values"),
        (["target_scale"], [[0], [1]]),
        (["recipe"], {"windows": {"size": 3}}),
        (["recipe"], {"windows": {"size": 0}}),
    ],
)
def test_a_damaged_model_is_refused(path, value):
    with pytest.raises(InputError, match="not a valid model"):
        loaded(changed(hand_model(), path, value))


def test_a_model_with_a_random_character_changed_is_refused_or_works():
    text, generator, refused = json.dumps(hand_model()), random.Random(0), 0
    for _ in range(1000):
        at = generator.randrange(len(text))
        try:
            model = Model.from_json(text[:at] + generator.choice(["", "9", "-", "0", "[", "e9"]) + text[at + 1 :])
            probabilities = model.predict_proba({"x": [1.0], "side": [None]})
        except InputError:
            refused += 1
        else:
            assert probabilities.sum() == pytest.approx(1)
    assert 0 < refused < 1000
