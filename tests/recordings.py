"""Small recordings, and models of them."""

import json

import numpy as np
import pandas as pd

from jobs.tables.applying import load_labelled, reading_from
from jobs.tables.predictions import Predictions
from neat_core.model.model import Model


def recording(seed=0, rows=600, rate=50, clock="Time (s)"):
    """Noise, whose label changes every four seconds."""
    seconds = np.arange(rows) / rate
    x, y = np.random.default_rng(seed).normal(size=(2, rows)).round(3)
    return pd.DataFrame({clock: seconds, "x": x, "y": y, "label": np.where(seconds // 4 % 2, "yes", "no")})


def save(frame, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False, **options)
    return path


def people(folder, change=lambda frame, person: frame):
    return [save(change(recording(person), person), folder / f"p{person}.csv") for person in range(3)]


def model_of(dataset):
    """A model with a dataset's recipe. The logit of its first class is the sum of the features."""
    count = len(dataset.features.columns)
    nodes = [
        {"activation": "identity", "bias": 0, "sources": list(range(count)), "weights": [int(node == 0)] * count}
        for node in range(dataset.target.outputs)
    ]
    stored = {
        "format": 2,
        "target": vars(dataset.target),
        "target_scale": [[], []],
        "recipe": dataset.recipe.model_dump(mode="json", exclude_defaults=True),
        "columns": dataset.features.columns,
        "inputs": [{"column": index, "kind": "number"} for index in range(count)],
        "networks": [nodes],
    }
    return Model.from_json(json.dumps(stored))


def predicted(model, paths, *overrides):
    predictions = Predictions(model, paths, reading_from(list(overrides)))
    return predictions.part(slice(None)).to_pandas()


def labelled(model, paths, *overrides):
    return load_labelled(model, paths, reading_from(list(overrides)))[0]


def assert_same(one, other):
    """The same windows, features and labels."""
    assert one.features.columns == other.features.columns
    np.testing.assert_allclose(one.features.values, other.features.values, rtol=1e-6, atol=1e-9)
    assert np.array(one.target.classes)[one.targets].tolist() == np.array(other.target.classes)[other.targets].tolist()
