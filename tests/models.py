"""A model small enough to work out by hand."""

import json

import numpy as np


def hand_model():
    """The logit of `yes` is x, plus 2 if the side is `NA` (a category here), minus 1 if x is missing.

    The one output node holds the logit of the first class.
    """
    return {
        "format": 1,
        "target": {"kind": "label", "columns": ["label"], "classes": ["no", "yes"]},
        "target_scale": [[], []],
        "columns": [["unused", None], ["x", None], ["side", ["01", "NA"]]],
        "inputs": [
            {"column": 1, "kind": "number"},
            {"column": 1, "kind": "missing"},
            {"column": 2, "kind": "category", "category": 1},
        ],
        "networks": [[{"activation": "identity", "bias": 0, "sources": [0, 1, 2], "weights": [-1, 1, -2]}]],
    }


def window_model():
    """The same, on the mean of x over windows of three rows."""
    model = hand_model()
    model["columns"][1][0] = "x_mean"
    windows = {"size": 3, "stride": 2, "statistics": ["mean"], "recording": "take"}
    return model | {"recipe": {"windows": windows, "missing": ["-999"]}}


def saved(model, folder):
    (folder / "model.json").write_text(json.dumps(model))
    return folder / "model.json"


def logits(probabilities):
    """What the model must have summed, to give these probabilities of the classes."""
    probabilities = np.asarray(probabilities, float)
    return np.log(probabilities[:, 1] / probabilities[:, 0]).round(3).tolist()
