import math

import numpy as np
import pytest

from neat_core import NEATRegressor, Search, evolve
from neat_core.errors import InputError
from neat_core.objectives.novelty import Selection, mean_distances
from neat_core.objectives.outcomes import Outcomes
from neat_core.settings.schema import Settings

SMALL = {"inputs": 1, "outputs": 2, "population": 30, "generations": 25, "trials": 0}


def homebody(network, _):
    """Fitness keeps it at the origin."""
    place = network([1])
    return -np.abs(place).sum(), place


def judged(weight, fitness, behaviours):
    selection = Selection(Settings().changed({"novelty": {"weight": weight, "neighbours": 1}}))
    return selection.judge(Outcomes(np.array(fitness, float), np.array(behaviours, float)[:, None]), 0)


@pytest.mark.parametrize("neighbours", [1, 15, 100])
def test_novelty_is_the_mean_distance_to_the_nearest_others(neighbours):
    points = np.random.default_rng(0).integers(4, size=(40, 3)).astype(float)
    distances = np.sort(np.linalg.norm(points[:10, None] - points, axis=2))[:, 1 : neighbours + 1]
    np.testing.assert_allclose(mean_distances(points, 10, neighbours), distances.mean(axis=1))


@pytest.mark.parametrize(("weight", "best"), [(0, 0), (0.5, 3), (1, 4)])
def test_the_weight_chooses_between_the_fittest_and_the_most_novel(weight, best):
    assert judged(weight, [9e9, 2, 1, 3, 0], [0, 1, 3, 10, 30]).merit.argmax() == best


def test_a_network_without_a_fitness_is_the_worst_however_novel():
    assert judged(1, [1, 2, -math.inf], [0, 1, 99]).merit.argmin() == 2


def test_novelty_spreads_the_search_and_the_champion_is_still_the_fittest():
    def search(weight):
        seen = []
        settings = {"novelty.weight": weight, "novelty.archive": 10}
        result = evolve(lambda *given: seen.append(homebody(*given)[0]) or homebody(*given), **SMALL, settings=settings)
        assert result.fitness == max(seen) == homebody(result.network, None)[0]
        assert result.history[-1]["best_fitness"] == max(seen[-30:])
        return -np.mean(seen[-30:]), [line.get("archive") for line in result.history]

    (far, sizes), (near, no_sizes) = search(1), search(0)
    assert far > 5 * near
    assert sizes == [4, 8] + [10] * 23
    assert set(no_sizes) == {None}


def test_ask_and_tell_take_behaviours_in_either_form():
    paired, apart, blind = (Search(1, 2, population=30) for _ in range(3))
    for _ in range(5):
        paired.tell([homebody(network, None) for network in paired.ask()])
        apart.tell(*zip(*[homebody(network, None) for network in apart.ask()], strict=True))
        blind.tell([homebody(network, None)[0] for network in blind.ask()])
    places = [[network([1]).tolist() for network in search.ask()] for search in (paired, apart, blind)]
    assert places[0] == places[1] != places[2]
    assert homebody(paired.best, None)[0] == paired.best_fitness


def test_a_behaviour_is_copied_before_the_next_call():
    def reusing(network, _):
        place[:] = network([1])
        return 0, place

    place = np.zeros(2)
    assert evolve(reusing, **SMALL).history[0]["mean_novelty"] > 0


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ((0, [1, 2, 3]), "same length, but one has 3 numbers and another 2"),
        (0, "another none"),
        ((0, [1, math.nan]), "cannot hold NaN"),
        ((0, [1, [2]]), "array of numbers"),
        ((0, []), "from 1 to 10,000"),
        ((0, np.zeros(10_001)), "from 1 to 10,000"),
    ],
)
def test_a_bad_behaviour_is_refused_and_changes_nothing(last, message):
    search = Search(1, 1, population=4)
    with pytest.raises(InputError, match=message):
        search.tell([(0, [1, 2])] * 3 + [last])
    assert (search.generation, search.best) == (0, None)


def test_the_length_cannot_change_between_generations():
    search = Search(1, 1, population=4)
    search.tell(np.zeros(4), np.zeros((4, 2)))
    with pytest.raises(InputError, match="same length"):
        search.tell(np.zeros(4), np.zeros((4, 3)))


def test_a_weight_without_behaviours_is_refused():
    with pytest.raises(InputError, match=r"\(fitness, behaviour\)"):
        evolve(lambda *_: 0, **SMALL, settings={"novelty.weight": 1})
    with pytest.raises(InputError, match="not a table"):
        NEATRegressor(settings={"novelty.weight": 1}).fit(np.eye(9), np.arange(9))


def test_tell_refuses_what_is_no_list():
    with pytest.raises(InputError, match="a list with a behaviour for each network"):
        Search(1, 1, population=2).tell([0, 0], 1.5)
