"""Hand-made models with limits and thresholds."""

import numpy as np

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.evaluation.held_out import HeldOut
from neat_core.settings.schema import Settings
from neat_core.supervised.safeguards import safeguarded
from tests.recordings import model_of


def table_of(labels, subjects=None, classes=("a", "b"), **columns):
    features = Features(tuple(map(Column, columns)), np.array(list(columns.values()), np.float32))
    names = () if subjects is None else tuple(map(str, range(max(subjects) + 1)))
    return Dataset(features, Target("label", ("label",), classes), np.asarray(labels, np.int32), subjects, names)


def guarded(dataset, start=None, balance="weights", **chosen):
    """`model_of` has learned nothing, so all the rows can stand as held out too."""
    model, rows = model_of(dataset), np.arange(len(dataset))
    settings = Settings(model=chosen, data={"balance": balance})
    return safeguarded(model, dataset, rows, [HeldOut(model, dataset, rows)], settings, start)
