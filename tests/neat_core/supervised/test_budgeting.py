from dataclasses import replace

import numpy as np
import pytest

from neat_core import NEATClassifier, NEATRegressor
from neat_core.data.dataset import Dataset, Target
from neat_core.data.splitting import split
from neat_core.errors import InputError
from neat_core.evaluator import ThreadEvaluator
from neat_core.integer.costs import cost_of
from neat_core.integer.feature_costs import FeatureCosts
from neat_core.integer.program import Program
from neat_core.model.model import Model
from neat_core.settings.schema import Settings
from neat_core.signals.features import Feature, Source
from neat_core.signals.windows import WindowSettings
from neat_core.supervised.budgeting import for_budget, within_budget
from neat_core.supervised.folds import open_search
from neat_core.supervised.readout import standardised
from neat_core.supervised.separation import Goals, Selection
from tests.integers import recorded, table_model, window_model
from tests.signals import tones


def cells_and_labels():
    cells = recorded(0, length=400)
    return Dataset(cells, Target("label", ("y",), ("a", "b")), np.int32(cells.values[1] > 50))


def test_features_pay_once_for_what_they_share():
    channels = window_model(0)[0].recipe.features.channels
    costs = FeatureCosts(channels, WindowSettings(size=100, stride=50), Settings().model, links=0)
    source = Source((0,), (8,))
    energy, pitch = (Feature(pooling, source, None, "band", 1200, 3008) for pooling in ("energy", "pitch"))
    elsewhere = Feature("energy", source, None, "band", 2400, 3008)
    _, ram, operations = costs.total([energy, pitch]) - costs.total([pitch])
    assert ram == 2  # its slot
    assert operations < 150
    _, ram, operations = costs.total([elsewhere, pitch]) - costs.total([pitch])
    assert ram == 2 + 2 * 3 * 4  # and for two windows, a filter and a sum
    assert 2000 < operations < 4000
    slow, other = (replace(each, block=4) for each in (pitch, elsewhere))
    assert 500 < (costs.total([slow, other]) - costs.total([slow]))[2] < 1000


@pytest.mark.parametrize("make", [window_model, table_model])
def test_a_model_that_is_too_dear_loses_links_until_it_fits(make):
    model, _ = make(1, members=2)
    flash = cost_of(Program.of(model)).flash - 200
    smaller = Model.from_json(within_budget(model, Settings(model={"max_flash_bytes": flash})).to_json())
    assert flash - 300 < cost_of(Program.of(smaller)).flash <= flash
    assert smaller.decision == model.decision


def test_a_larger_budget_allows_more_connections_and_an_impossible_one_is_refused():
    def cap(flash):
        settings = Settings(model={"max_flash_bytes": flash})
        return for_budget(settings, cells_and_labels(), np.arange(400), None).model.max_connections

    assert 20 < cap(1700) - cap(1600) <= 50  # a link takes two bytes
    with pytest.raises(InputError, match=r"max_flash_bytes is 500, and the smallest model .* about 1,\d\d\d"):
        cap(500)


def test_a_run_with_folds_keeps_its_budget_and_takes_whole_columns_as_they_are():
    dataset = cells_and_labels()
    settings = Settings(
        data={"folds": 2}, evolution={"population": 8, "generations": 2}, training={"steps": 20, "final_steps": 20},
        model={"max_operations": 900},
    )  # fmt: skip
    with ThreadEvaluator(1) as evaluator:
        search = open_search(dataset, split(dataset, settings.data, 0), settings, evaluator)
        list(search.run())
        outcome = search.finish()
    models = [outcome.model, *(point.model for point in outcome.front), *(piece.model for piece in outcome.held_out)]
    assert max(cost_of(Program.of(model)).operations for model in models) <= 900
    assert Program.of(outcome.model).read[1].is_identity


def test_a_few_features_go_to_the_classes_that_are_still_confused():
    """The first two tell class 0 from the others, and only the weak third tells those apart."""
    labels, weights = np.arange(900) % 3, np.ones(900)
    means = np.array([[10, 0, 0], [10, 0, 0], [0, 2, 0]])
    values = np.random.default_rng(0).normal(means[:, labels])
    selection = Selection(Goals.of_classes(standardised(values, weights), labels, weights))
    selection.add(0)
    twin, other = selection.gains(np.array([1, 2]))
    assert other > 20 * twin
    before = selection.loss
    selection.add(2)
    assert before - selection.loss == pytest.approx(other)


def test_features_evolve_within_a_budget_and_find_the_tones():
    X, labels = tones()
    settings = {"model.max_flash_bytes": 2300, "model.max_ram_bytes": 400, "features.rounds": 2, "data.folds": 1}
    model = NEATClassifier(generations=3, random_state=0, settings=settings).fit(X[:180], labels[:180]).model_
    flash, ram, _ = cost_of(Program.of(model))
    assert 1900 < flash <= 2300
    assert ram <= 400
    assert {feature.block for feature in model.recipe.features.by_name.values()} == {1}
    assert np.mean(model.predict_proba(X[180:]).argmax(axis=1) == labels[180:]) > 0.9


def test_a_regression_finds_the_pitch_within_a_budget_of_operations():
    X, labels = tones()
    settings = {"model.max_operations": 12_000, "features.rounds": 2, "data.folds": 1}
    regressor = NEATRegressor(generations=3, random_state=0, settings=settings).fit(X[:180], 1.0 * labels[:180])
    assert cost_of(Program.of(regressor.model_)).operations <= 12_000
    assert max(feature.block for feature in regressor.model_.recipe.features.by_name.values()) > 1
    assert regressor.score(X[180:], labels[180:]) > 0.8
