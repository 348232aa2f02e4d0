"""Every version must open the models and checkpoints of every earlier one. make.py stored these."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.csv
import pytest

from neat_core import Model
from tests.forked import WATCH, metrics_of, resume

pytestmark = pytest.mark.parametrize("stored", [Path(__file__).parent / "format-1"], ids=lambda path: path.name)


def test_a_stored_model_predicts_what_it_did(stored):
    probabilities = Model.load(stored).predict_proba(pyarrow.csv.read_csv(WATCH / "p01.csv")[::100])
    np.testing.assert_allclose(probabilities, json.loads((stored / "probabilities.json").read_text()), atol=1e-6)


def test_a_stored_checkpoint_is_resumed(stored, tmp_path):
    run = shutil.copytree(stored, tmp_path / "run")
    assert "Resuming after generation 3." in resume(run, {"data.files": WATCH, "evolution.generations": 5}).wait(0).err
    assert [line["generation"] for line in metrics_of(run)] == [1, 2, 3, 4, 5]
