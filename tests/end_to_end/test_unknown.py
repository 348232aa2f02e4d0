"""Training gives a model its limits and its threshold."""

import pandas as pd
import pytest

from neat_core import Model, NEATClassifier
from tests.forked import WATCH, summary_of, train
from tests.watch import read_watch


def test_a_trained_model_refuses_other_units_and_its_rate_on_unseen_subjects_is_printed(tmp_path):
    done = train(tmp_path / "run", {"model.positive": "ROW", "model.false_alarm_rate": 0.2}).wait(0)
    summary = summary_of(tmp_path / "run")
    rate = summary["detection"]["false_alarm_rate"]
    assert 0.05 < rate < 0.4 and f"The false-alarm rate on these rows is {rate:.4f}" in done.out
    assert summary["scores"][summary["scored_on"]]["unanswered_share"] < 0.01
    new = pd.read_csv(WATCH / "p10.csv").drop(columns="label")
    for file in "model.json", summary["front"][0]["file"]:
        with pytest.warns(UserWarning, match="No answer for"):
            assert set(Model.load(tmp_path / "run" / file).predict(new * 1000)) == {""}


def test_an_estimator_answers_every_row_and_tells_its_novelty_apart():
    X, y, groups = read_watch()
    new = groups == "p10"
    classifier = NEATClassifier(generations=2, random_state=0).fit(X[~new], y[~new], groups=groups[~new])
    assert (classifier.novelty(X[new]) > 0.5).mean() < 0.01
    assert (classifier.novelty(X[new] * 1000) > 0.5).all()
    assert set(classifier.predict(X[new] * 1000)) <= set(y)
