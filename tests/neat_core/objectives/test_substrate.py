import numpy as np
import pytest

from jobs.export import c, onnx
from neat_core import Network, Search, Substrate, evolve
from neat_core.errors import InputError
from neat_core.model.drawing import draw
from neat_core.objectives.network import networks_of
from tests.exported import run_c, run_onnx
from tests.genomes import genome, only

INPUTS = np.array([[-1, -1], [-1, 0], [-1, 1], [1, -1], [1, 0], [1, 1]])
HIDDEN = np.array([[0, 0.5], [0.2, -0.3], [1, 1]])
OUTPUTS = np.array([[0, 0], [0.5, 1]])
SUBSTRATE = Substrate({"grid": [2, 3]}, OUTPUTS, hidden=[HIDDEN])
ROWS = np.random.default_rng(0).normal(size=(5, 6)).astype(np.float32)


def weights(cppn, sources, targets, output):
    """(sources, targets), by the published rule."""
    q = np.array([[cppn([*a, *b, *(b - a), np.linalg.norm(b - a)])[output] for b in targets] for a in sources])
    q = q.clip(-1, 1)
    return np.where(abs(q) < 0.3, 0, np.sign(q) * (abs(q) - 0.3) / 0.7 * 5)


def first_output(network, _):
    return network(ROWS)[:, 0].std()


@pytest.fixture(scope="module")
def result():
    return evolve(first_output, substrate=SUBSTRATE, population=20, generations=6, trials=1)


def test_the_network_has_the_weights_that_the_cppn_answers(result):
    cppn = result.cppn
    hidden = np.tanh(ROWS @ weights(cppn, INPUTS, HIDDEN, 0) + weights(cppn, HIDDEN, HIDDEN, 2).diagonal())
    expected = hidden @ weights(cppn, HIDDEN, OUTPUTS, 1) + weights(cppn, OUTPUTS, OUTPUTS, 3).diagonal()
    np.testing.assert_allclose(result.network(ROWS), expected, atol=1e-3)
    assert result.fitness == first_output(result.network, None) > 0


def test_it_is_an_ordinary_network_and_its_cppn_makes_it_again(result, tmp_path):
    network, _, _, _ = result
    network.save(tmp_path / "model.json")
    result.cppn.save(tmp_path / "cppn.json")
    np.testing.assert_array_equal(Network.load(tmp_path)(ROWS), network(ROWS))
    np.testing.assert_array_equal(SUBSTRATE.network(Network.load(tmp_path / "cppn.json"))(ROWS), network(ROWS))
    np.testing.assert_allclose(run_c(c.export(network.model), ROWS, tmp_path), network(ROWS), atol=1e-3)


def test_what_is_not_this_substrates_cppn_is_refused():
    [for_three_layers] = networks_of(only(genome(7, 6, [(0, 7, 1)])))  # or for two with delayed links
    with pytest.raises(InputError, match="needs a CPPN"):
        SUBSTRATE.network(for_three_layers)
    with pytest.raises(InputError, match="must be a Network"):
        SUBSTRATE.network("cppn.json")


def test_settings_reach_the_substrate_as_in_a_job_file():
    search = Search(substrate=Substrate(INPUTS, OUTPUTS), settings={"objective.substrate.hidden": {"grid": [2, 2]}})
    assert len(search.ask()[0].model.networks[0].nodes) == 4 + 2


def test_a_network_without_a_link_is_saved_drawn_and_exported(tmp_path):
    [silent] = networks_of(only(genome(7, 2, [], biases=[0.2, 1])))
    network = Substrate(INPUTS, OUTPUTS).network(silent)
    network.save(tmp_path / "model.json")
    assert "Connections: 0" in draw(network.model)
    for answers in Network.load(tmp_path)(ROWS), run_onnx(onnx.export(network.model), ROWS, "values"):
        np.testing.assert_allclose(answers, np.full((5, 2), 5), rtol=1e-6)


def test_ask_and_tell_work_on_a_recurrent_substrate():
    search = Search(substrate=Substrate(INPUTS, OUTPUTS), population=20, settings={"network.recurrent": True})
    search.tell([np.ptp(network.run(ROWS[[0, 0]]), axis=0).sum() for network in search.ask()])
    cppn = search.best_cppn
    first, second = Substrate(INPUTS, OUTPUTS).network(cppn, recurrent=True).run(ROWS[[0, 0]])
    np.testing.assert_allclose(second - first, first @ weights(cppn, OUTPUTS, OUTPUTS, 2), rtol=1e-3)
    assert search.best_fitness > 0


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (({"grid": [40, 40]}, {"grid": [40, 40]}), "2,560,000 pairs .* limit is 2,000,000"),
        (({"grid": [10**9, 10**9]}, OUTPUTS), "limit is 10,000"),
        ((INPUTS, [0, 1]), "same number of coordinates"),
        ((INPUTS, [[0, np.nan]]), "outputs: a coordinate is NaN"),
        (([[0, 1], [2]], OUTPUTS), "inputs: a layer is a list of points"),
        ((INPUTS, OUTPUTS, HIDDEN.tolist()), "hidden is a list of layers"),
        (({"grid": 5}, OUTPUTS), "^inputs: a grid has a size"),
        ((INPUTS, OUTPUTS, [{"gird": [2, 2]}]), "^hidden: a grid has a size"),
        ((INPUTS, OUTPUTS, [[]]), "hidden: a layer is a list of points"),
    ],
)
def test_a_bad_substrate_is_refused(layers, message):
    with pytest.raises(InputError, match=message):
        Substrate(*layers)


def test_other_counts_and_too_large_a_generation_are_refused():
    with pytest.raises(InputError, match="has 6 inputs and 2 outputs"):
        Search(5, 2, substrate=SUBSTRATE)
    with pytest.raises(InputError, match="population=50,"):
        Search(substrate=Substrate({"grid": [1000]}, {"grid": [1000]}))
