from dataclasses import replace

import numpy as np
import pytest

from neat_core.data.splitting import Split
from neat_core.evaluation.assessment import assess, held_out_parts
from neat_core.evaluation.held_out import HeldOut
from tests.neat_core.evaluation.test_importance import deciding_by_last_column, labelled_by

TRAIN, VALIDATION, TEST = np.split(np.arange(3000), 3)
MODEL = deciding_by_last_column(3)
DATASET = labelled_by(MODEL, 3000)


def assessed(split, model):
    before_refit = [HeldOut(MODEL, DATASET, split.validation)] if len(split.validation) else []
    return assess(model, held_out_parts(DATASET, split, model, before_refit), 0)


def test_importance_is_that_of_the_model_which_has_not_learned_the_validation_rows():
    links = MODEL.networks[0].links.copy()
    links["weight"] = 0
    blind = replace(MODEL, networks=(MODEL.networks[0]._replace(links=links),))
    found = assessed(Split(TRAIN, VALIDATION, TEST), blind)
    assert found["importance"]["x2"] == pytest.approx(0.5, abs=0.05)


def test_importance_is_never_measured_on_training_rows():
    assert assessed(Split(TRAIN, TRAIN[:0], TEST), MODEL)["importance"]
    assert not assessed(Split(TRAIN, TRAIN[:0], TRAIN[:0]), MODEL)["importance"]
