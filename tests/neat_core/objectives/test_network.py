import numpy as np
import pytest

from neat_core import Model, NEATRegressor, Network, Search
from neat_core.errors import InputError
from neat_core.simd.activations import ACTIVATION_NAMES

ROWS = np.random.default_rng(0).normal(size=(131, 5)).astype(np.float32)


@pytest.fixture(scope="module")
def networks():
    """Tangled ones, with every activation, disabled links and unread inputs."""
    settings = {"network.activations": ACTIVATION_NAMES, "mutation.add_node": 0.6, "start.density": 0.3}
    search, random = Search(5, 3, population=30, settings=settings), np.random.default_rng(0)
    for _ in range(20):
        search.tell(random.random(30))
    return search.ask()


def test_a_network_answers_as_its_model_does(networks):
    table = {f"x{index}": column for index, column in enumerate(ROWS.T)}
    for network in networks:
        np.testing.assert_allclose(network(ROWS), network.model.predict(table), rtol=1e-4, atol=1e-3)


def test_a_row_gets_the_same_answer_alone_as_in_a_batch(networks):
    network = networks[0]
    assert network(ROWS[70]).shape == (3,)
    np.testing.assert_array_equal([network(row.tolist()) for row in ROWS], network(np.asfortranarray(ROWS)))
    assert network(ROWS[:0]).shape == (0, 3)


def test_a_saved_network_loads_as_the_same_function_of_all_its_inputs(networks, tmp_path):
    assert any(len(network.model.used_columns) < 5 for network in networks)
    for network in networks:
        network.save(tmp_path / "model.json")
        loaded = Network.load(tmp_path / "model.json")
        np.testing.assert_array_equal(loaded(ROWS), network(ROWS))
        assert loaded.connections == network.connections == Model.load(tmp_path).connections


@pytest.mark.parametrize("rows", [1.0, [1.0], [1.0] * 6, ROWS.T, ROWS[None]])
def test_rows_of_another_shape_are_refused(networks, rows):
    with pytest.raises(InputError, match="rows of 5 numbers"):
        networks[0](rows)


def test_a_model_of_a_table_is_not_run_without_its_scaling():
    model = NEATRegressor(population=4, generations=1).fit(ROWS, ROWS[:, 0]).model_
    with pytest.raises(InputError, match=r"Model\.load"):
        Network.from_model(model)
