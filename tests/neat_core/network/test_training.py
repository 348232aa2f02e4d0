import numpy as np
import pytest

from neat_core.genome.arrays import joined
from neat_core.network.training import Schedule, train
from neat_core.simd.activations import ACTIVATION_NAMES
from tests.genomes import drifted, each, genome, only, oracle_loss, oracle_outputs, rows_of


def parameters(network):
    return np.r_[network.links["weight"], network.nodes["bias"]].astype(np.float64)


def trained(network, rows, schedule):
    copy = joined([only(network)])
    train(copy, rows, schedule, np.zeros(1, np.int64))
    return parameters(copy)


def finite_differences(network, point, x, targets, kind="label", weights=None):
    def loss(at):
        outputs = oracle_outputs(network, x, at[: len(network.links)], at[len(network.links) :])
        return oracle_loss(outputs, targets, kind, weights)

    return np.array([(loss(point + step) - loss(point - step)) / 2e-7 for step in np.eye(len(point)) * 1e-7])


def assert_descends_the_gradient(network, x, targets, kind="label", weights=None):
    network.nodes["bias"] += 0.123  # a node without inputs would otherwise sit exactly on a kink
    expected = finite_differences(network, parameters(network), x, targets, kind, weights)
    after = trained(network, rows_of(x, targets, kind, weights), Schedule(1, 99, False, 1.0, weight_limit=1e6))
    np.testing.assert_allclose(parameters(network) - after, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", ACTIVATION_NAMES)
@pytest.mark.parametrize(("kind", "outputs"), [("label", 1), ("label", 3), ("probabilities", 4), ("values", 2)])
def test_gradients_match_finite_differences(name, kind, outputs):
    random = np.random.default_rng(outputs)
    x = random.normal(size=(4, 150)).astype(np.float32)
    targets = random.integers(max(outputs, 2), size=150) if kind == "label" else random.dirichlet([1] * outputs, 150)
    for network in each(drifted(4, outputs, [name], seed=outputs, size=4))[-2:]:
        assert_descends_the_gradient(network, x, targets, kind, random.random(150))


def test_gradients_flow_through_a_link_between_outputs():
    network = genome(1, 3, [(0, 1, 0.5), (1, 2, -1), (2, 3, 2), (1, 3, 1)])
    assert_descends_the_gradient(network, np.array([[1.0, -2.0, 0.5]]), np.array([0, 1, 2]))


def test_adam_follows_the_published_recurrence():
    random = np.random.default_rng(0)
    x, labels = random.normal(size=(2, 64)).astype(np.float32), random.integers(2, size=64)
    network = genome(2, 1, [(0, 2, 0.5), (1, 2, -1), (2, 3, 2)], ["tanh"])
    point, mean, square = parameters(network), 0, 0
    for step in range(1, 6):
        gradient = finite_differences(network, point, x, labels)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        point = point - 0.05 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step))
    np.testing.assert_allclose(trained(network, rows_of(x, labels), Schedule(5, 1, True, 0.05)), point, atol=1e-4)


def test_weight_decay_shrinks_weights_and_spares_biases():
    network, rows = genome(1, 1, [(0, 1, 2)], biases=[3]), rows_of(np.zeros((1, 4)), np.full(4, 3), "values")
    assert trained(network, rows, Schedule(1, 1, False, 0.5, weight_decay=0.5)).tolist() == [1.5, 3]


def test_training_keeps_weights_within_the_limit():
    network, rows = genome(1, 1, [(0, 1, 0)]), rows_of(np.array([[1.0, -1.0]]), np.array([0, 1]))
    assert trained(network, rows, Schedule(200, 1, True, 0.5, weight_limit=2.0))[0] == 2
