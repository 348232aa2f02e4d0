"""Every version must open the models and checkpoints of every earlier one. make.py stored these."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from neat_core import Model
from tests.forked import WATCH, metrics_of, resume
from tests.formats.make import PATTERN, rows_for

FILES = {"format-1": WATCH, "format-2": WATCH, "format-2-evolved": PATTERN}
pytestmark = pytest.mark.parametrize("stored", list(map(Path(__file__).with_name, FILES)), ids=lambda path: path.name)


def test_a_stored_model_predicts_what_it_did(stored):
    probabilities = Model.load(stored).predict_proba(rows_for(stored))
    np.testing.assert_allclose(probabilities, json.loads((stored / "probabilities.json").read_text()), atol=1e-6)


def test_a_stored_checkpoint_is_resumed(stored, tmp_path):
    run = shutil.copytree(stored, tmp_path / "run")
    changes = {"data.files": FILES[stored.name], "evolution.generations": 5}
    assert "Resuming after generation 3." in resume(run, changes).wait(0).err
    assert [line["generation"] for line in metrics_of(run)] == [1, 2, 3, 4, 5]
