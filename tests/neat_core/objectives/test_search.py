import importlib
import math
import pickle
import shutil
import threading
import traceback

import numpy as np
import pytest

from neat_core import Search, evolve
from neat_core.errors import InputError
from neat_core.evaluator import ThreadEvaluator

SMALL = {"inputs": 2, "outputs": 1, "population": 30, "generations": 5}


def noisy_sum(network, random):
    rows = random.normal(size=(20, 2))
    return -np.square(network(rows)[:, 0] - rows.sum(axis=1)).mean()


def test_a_negative_fitness_is_raised_until_it_meets_the_target():
    result = evolve(noisy_sum, 2, 1, target_fitness=-0.01, settings={"mutation.perturb_deviation": 0.1})
    assert result.fitness >= -0.01
    assert "reached -0.01" in result.stop_reason
    assert result.network([1, 2])[0] == pytest.approx(3, abs=0.4)


def test_the_reported_fitness_is_that_of_the_returned_network():
    def fitness(network, _):
        return -abs(network([1, 2]) - 7)  # an array of one number will do

    result = evolve(fitness, **SMALL)
    assert result.fitness == fitness(result.network, None)[0] == max(line["best_fitness"] for line in result.history)


def test_one_lucky_call_does_not_meet_the_target():
    result = evolve(lambda _, random: random.random(), 2, 1, population=4, generations=40, target_fitness=0.9)
    assert max(line["best_fitness"] for line in result.history) > 0.9 > result.fitness


def test_among_equals_the_one_that_holds_up_becomes_champion():
    def fitness(network, _):
        calls.append(network([1, 1])[0])
        return 0 if len(calls) <= 8 or calls[-1] == calls[3] else -1

    calls = []
    assert evolve(fitness, 2, 1, population=8, generations=1).network([1, 1])[0] == calls[3]


def test_a_generation_meets_the_same_random_numbers_and_the_next_one_others():
    draws = []
    evolve(lambda _, random: draws.append(random.random()) or 0, 2, 1, population=4, generations=2, trials=1)
    first, trial, second = draws[0], draws[4], draws[5]
    assert draws == [first] * 4 + [trial] + [second] * 4 + [trial]
    assert len({first, trial, second}) == 3


def test_without_trials_each_network_is_called_once():
    calls = []
    result = evolve(lambda network, _: calls.append(network([1, 2])[0]) or calls[-1], **SMALL, trials=0)
    assert len(calls) == 30 * 5
    assert result.fitness == result.network([1, 2])[0] == max(calls)


def test_nan_never_wins():
    def fitness(network, _):
        answer = network([1, 1])[0]
        return math.nan if answer > 0 else answer - 1e6

    assert evolve(fitness, **SMALL).network([1, 1])[0] <= 0
    with pytest.raises(InputError, match="NaN"):
        evolve(lambda *_: math.nan, **SMALL)


@pytest.mark.parametrize("value", [None, [1, 2], "good"])
def test_a_fitness_that_is_no_number_is_refused(value):
    with pytest.raises(InputError, match="must be one number"):
        evolve(lambda *_: value, **SMALL)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "default"}, "no gradients"),
        ({"model": {"max_connections": 5}}, "subtract a price"),
        ({"evolution.effort": 4}, "needs a table"),
        ({"evolution.effort": 4, "data.folds": 3}, "needs a table"),
        ({"mutation.add_nodes": 1}, r"mutation\.add_node\b"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        evolve(noisy_sum, **SMALL, settings=settings)


def test_the_network_depends_on_the_seed_and_not_on_the_workers(ray_evaluator):
    def model(**options):
        return evolve(lambda network, random: -abs(network(random.random(2)) - 3), **SMALL, **options).network.model

    with ThreadEvaluator(3) as threads:
        assert model().to_json() == model(evaluator=threads).to_json() == model(evaluator=ray_evaluator).to_json()
    assert model().to_json() != model(seed=1).to_json()


def test_modules_that_the_workers_lack_are_sent_along(ray_evaluator, tmp_path, monkeypatch):
    (tmp_path / "own_goals").mkdir()
    (tmp_path / "own_goals" / "near.py").write_text("def miss(answer): return abs(answer - 3)")
    (tmp_path / "own_rows.py").write_text("ROW = [1, 2]")
    (tmp_path / "own_task.py").write_text(
        "import own_rows\nfrom own_goals.near import miss\n"
        "def fitness(network, random): return -miss(network(own_rows.ROW)[0])"
    )
    monkeypatch.syspath_prepend(tmp_path)
    fitness = importlib.import_module("own_task").fitness
    shutil.rmtree(tmp_path)
    assert evolve(fitness, **SMALL, evaluator=ray_evaluator).fitness == evolve(fitness, **SMALL).fitness


def test_a_function_that_cannot_travel_is_refused(ray_evaluator):
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent"):
        evolve(lambda *_: lock.locked(), **SMALL, evaluator=ray_evaluator)


def test_an_exception_arrives_with_its_type_and_traceback(ray_evaluator):
    def broken(network, random):
        return {}["no such key"]

    for evaluator in None, ray_evaluator:
        with pytest.raises(KeyError, match="no such key") as caught:
            evolve(broken, **SMALL, evaluator=evaluator)
        assert "in broken" in "".join(traceback.format_exception(caught.value))


def test_ask_and_tell_keep_the_best_network_told_of():
    search, told = Search(2, 1, population=20), []
    for _ in range(5):
        fitness = [math.nan, *(network([1, 1])[0] for network in search.ask()[1:])]
        search.tell(fitness)
        told += fitness
    assert search.generation == 5
    assert search.best([1, 1])[0] == search.best_fitness == np.nanmax(told)


def test_a_pickled_search_goes_on_as_the_original_does():
    search = Search(2, 1, population=20)
    searches = search, pickle.loads(pickle.dumps(search))
    for own in searches * 3:
        own.tell([network([1, 1])[0] for network in own.ask()])
    assert searches[0].best_fitness == searches[1].best_fitness > -math.inf


def test_tell_needs_a_fitness_for_every_network():
    search = Search(2, 1, population=20)
    with pytest.raises(InputError, match="each of the 20"):
        search.tell([1.0])
    assert search.generation == 0
