import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest

from neat_core import Model, NEATRegressor, Network, Search, evolve
from neat_core.errors import InputError
from neat_core.model.drawing import draw
from neat_core.objectives.network import networks_of
from neat_core.supervised.adaptation import in_terms_of
from tests.genomes import assert_valid, drifted_with_memory, each, genome, only, oracle_steps, rings

SEQUENCE = np.random.default_rng(0).normal(size=(12, 70, 4)).astype(np.float32)
RECURRENT = {"network.recurrent": True}


@pytest.fixture(scope="module")
def population():
    return drifted_with_memory(4, 2)


@pytest.fixture
def networks(population):
    return networks_of(population, recurrent=True)


def looped(weight, time_constant=0):
    """y = x + weight × (y a call ago)"""
    loop = genome(1, 1, [(0, 1, 1), (1, 1, weight)])
    loop.links["delayed"][1], loop.nodes["time_constant"] = True, time_constant
    return networks_of(only(loop), recurrent=True)[0]


def test_random_genomes_are_valid_and_have_every_kind_of_memory(population):
    for network in each(population):
        assert_valid(network)
    delayed = population.links[population.links["delayed"]]
    assert set(np.sign(delayed["target"] - delayed["source"])) == {-1, 0, 1}
    timed = population.nodes[population.nodes["time_constant"] > 0]
    assert timed["activation"].min() == 0 < timed["activation"].max()
    assert np.float32(0.01) <= timed["time_constant"].min() < timed["time_constant"].max() <= 10


def test_the_kernel_agrees_with_plain_numpy(population, networks):
    for genes, network in zip(each(population), networks, strict=True):
        np.testing.assert_allclose(network.run(SEQUENCE), oracle_steps(genes, SEQUENCE), rtol=1e-3, atol=1e-4)


def test_an_episode_is_the_same_alone_in_a_batch_and_as_a_sequence(networks):
    network = networks[0]
    whole = network.run(SEQUENCE)
    network.reset()
    np.testing.assert_array_equal([network(rows) for rows in SEQUENCE], whole)
    network.reset()
    np.testing.assert_array_equal(network.run(SEQUENCE[:5, 66]), whole[:5, 66])
    np.testing.assert_array_equal([network(row.tolist()) for row in SEQUENCE[5:, 66]], whole[5:, 66])


@pytest.mark.parametrize("episodes", [[1], 1, [False, True, False]])
def test_some_episodes_can_start_anew(episodes):
    network = looped(1)
    network([[1], [2], [3]])
    network.reset(episodes)
    network.reset([])
    assert network([[1], [1], [1]]).ravel().tolist() == [2, 1, 4]
    with pytest.raises(InputError, match="3 episodes"):
        network.reset([3])
    with pytest.raises(InputError, match="mask of bools"):
        network.reset([0, 0, 1])
    with pytest.raises(InputError, match="state of 3 episodes, and was given 1 row"):
        network([1])


def test_a_network_goes_on_after_travelling_in_read_only_buffers_as_on_ray():
    network = looped(1)
    network([1])
    buffers = []
    sent = pickle.dumps(network, protocol=5, buffer_callback=buffers.append)
    arrived = pickle.loads(sent, buffers=map(bytes, buffers))
    assert arrived([2]).tolist() == [3]
    assert arrived.model.to_json() == network.model.to_json()


def test_a_continuous_time_node_follows_its_time_constant():
    answers = looped(0, time_constant=4).run(np.ones((8, 1)))[:, 0]
    np.testing.assert_allclose(answers, 1 - np.exp(-np.arange(1, 9) / 4), rtol=1e-5)


def test_the_time_step_scales_the_time_constants():
    search = Search(1, 1, settings=RECURRENT | {"network.time_step": 0.01, "mutation.change_time_constant": 1})
    search.tell(np.zeros(150))
    constants = np.concatenate([network.model.networks[0].nodes["time_constant"] for network in search.ask()])
    assert 1 <= constants[constants > 0].min() < 2 and 500 < constants.max() <= 1000


def test_a_growing_loop_stays_finite():
    assert looped(50).run(np.ones((100, 1)))[-1] == pytest.approx(5e7)


def test_each_call_of_a_fitness_function_starts_clean():
    def fitness(network, _):
        first = network.run(SEQUENCE)
        network.reset()
        np.testing.assert_array_equal(network.run(SEQUENCE), first)
        return first[-1, 0, 0]

    result = evolve(fitness, 4, 1, population=10, generations=3, trials=4, settings=RECURRENT)
    assert result.network.run(SEQUENCE)[-1, 0, 0] == result.fitness


def test_a_feed_forward_network_has_the_same_interface():
    network = Search(4, 2).ask()[0]
    network.reset()
    np.testing.assert_array_equal(network.run(SEQUENCE), [network(rows) for rows in SEQUENCE])
    with pytest.raises(InputError, match=r"\(steps, 4\)"):
        network.run([1, 2, 3, 4])


def test_a_saved_network_loads_with_its_memory(networks, tmp_path):
    for network in networks:
        network.save(tmp_path / "model.json")
        np.testing.assert_array_equal(Network.load(tmp_path).run(SEQUENCE), network.run(SEQUENCE))


@pytest.mark.parametrize(
    ("model", "node", "message"),
    [
        ({"recurrent": False}, {}, "only a recurrent model"),
        ({}, {"delayed_sources": [2]}, "different slots"),
        ({}, {"delayed_weights": []}, "one weight"),
        ({}, {"activation": "tanh"}, "cannot have an activation"),
        ({}, {"time_constant": -1}, "time_constant"),
    ],
)
def test_a_file_with_faulty_memory_is_refused(model, node, message):
    content = json.loads(looped(1, time_constant=2).model.to_json()) | model
    content["networks"][0][0] |= node
    with pytest.raises(InputError, match=message):
        Model.from_json(json.dumps(content))


def test_the_drawing_marks_delays_and_time_constants(networks):
    for network in networks:
        model = network.model
        picture = draw(model)
        ElementTree.fromstring(picture)
        assert picture.count("stroke-dasharray") == model.networks[0].links["delayed"].sum()
        assert picture.count(", time constant") == np.count_nonzero(model.networks[0].nodes["time_constant"])


def test_tables_are_refused():
    with pytest.raises(InputError, match=r"network\.recurrent needs a fitness function"):
        NEATRegressor(settings=RECURRENT).fit(SEQUENCE[0], SEQUENCE[0, :, 0])
    with pytest.raises(InputError, match="this model is recurrent"):
        looped(1).model.predict({"x0": [1.0]})
    with pytest.raises(InputError, match=r"start_from .* this model is recurrent"):
        in_terms_of(looped(1).model, rings())
