import numpy as np
import pytest

from neat_core.network.loss import ABSOLUTE_ERROR, LOSS, MISTAKES
from neat_core.network.scoring import mean_errors, predict_tiles
from neat_core.simd.activations import ACTIVATION_NAMES
from tests.genomes import (
    ORACLE,
    drifted,
    each,
    genome,
    only,
    oracle_log_probabilities,
    oracle_loss,
    oracle_outputs,
    rows_of,
)


def errors(population, rows, measure=LOSS):
    return mean_errors(population, rows, measure, 0, len(rows.tiles))


def predictions(network, x, kind, answers):
    rows = rows_of(x, np.zeros(x.shape[1]), kind)
    result = np.zeros((len(rows.tiles), answers, 64), np.float32)
    predict_tiles(network, rows, result)
    return result.transpose(0, 2, 1).reshape(-1, answers)[: x.shape[1]]


@pytest.mark.parametrize("name", ACTIVATION_NAMES)
def test_an_activation_matches_numpy_over_a_wide_range(name):
    x = np.r_[np.linspace(-12, 12, 4001), -3000, -200, -90, -1e-20, 0, 1e-20, 90, 200, 3000].astype(np.float32)
    network = genome(1, 1, [(0, 1, 1), (1, 2, 1)], [name])
    expected = ORACLE[name](x.astype(np.float64))
    np.testing.assert_allclose(predictions(network, x[None], "values", 1)[:, 0], expected, atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize("name", ACTIVATION_NAMES)
@pytest.mark.parametrize(("count", "classes"), [(1, 2), (63, 3), (64, 2), (65, 26), (1000, 7)])
def test_the_loss_matches_the_oracle_for_any_row_count(name, count, classes):
    random = np.random.default_rng(count)
    x, labels = random.normal(size=(5, count)).astype(np.float32), random.integers(classes, size=count)
    weights, population = random.random(count) + 0.1, drifted(5, classes if classes > 2 else 1, [name], count, size=6)
    expected = [oracle_loss(oracle_outputs(one, x), labels, weights=weights) for one in each(population)]
    np.testing.assert_allclose(errors(population, rows_of(x, labels, weights=weights)), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("outputs", [1, 4])
def test_every_measure_matches_the_oracle_on_class_probabilities(outputs):
    random = np.random.default_rng(0)
    x, targets = random.normal(size=(3, 200)).astype(np.float32), random.dirichlet(np.ones(max(outputs, 2)), 200)
    rows = rows_of(x, targets, "probabilities")
    for network in each(drifted(3, outputs)):
        raw = oracle_outputs(network, x)
        expected = np.exp(oracle_log_probabilities(raw))
        np.testing.assert_allclose(predictions(network, x, "probabilities", targets.shape[1]), expected, atol=1e-5)
        found = [errors(only(network), rows, measure)[0] for measure in (LOSS, MISTAKES, ABSOLUTE_ERROR)]
        mistakes = np.mean(expected.argmax(axis=1) != targets.argmax(axis=1))
        assert found == pytest.approx(
            [oracle_loss(raw, targets, "probabilities"), mistakes, np.abs(expected - targets).mean()], abs=1e-4
        )


def test_the_regression_loss_is_half_the_squared_error():
    x, targets = np.array([[1.0, 2.0]]), np.array([[2.0, 0.0], [2.0, 1.0]])
    network = genome(1, 2, [(0, 1, 2), (0, 2, -1)])
    assert errors(only(network), rows_of(x, targets, "values"))[0] == pytest.approx((0 + 1 + 4 + 9) / 4)


@pytest.mark.parametrize("size", [50, 1e4, 1e20])
@pytest.mark.parametrize("outputs", [1, 3])
def test_extreme_logits_give_the_exact_finite_loss(size, outputs):
    x, labels = np.array([[size, -size, size, 0]], np.float32), np.array([0, 0, 1, 1])
    network = genome(1, outputs, [(0, 1 + index, 1 - index) for index in range(outputs)])
    expected = oracle_loss(oracle_outputs(network, x), labels)
    assert errors(only(network), rows_of(x, labels))[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("output", range(3))
def test_a_network_that_yields_nan_has_infinite_error(output):
    network = genome(1, 3, [(0, 1 + output, np.nan)])
    assert errors(only(network), rows_of(np.ones((1, 4)), np.zeros(4)))[0] == np.inf


def test_a_node_without_inputs_still_gives_its_bias():
    network = genome(1, 2, [(1, 2, 2), (0, 2, 1)], ["relu"], biases=[3, 0, 5])
    assert predictions(network, np.array([[10.0]]), "values", 2).tolist() == [[16, 5]]


def test_an_output_can_feed_a_later_output():
    network = genome(1, 2, [(0, 1, 2), (1, 2, 3), (0, 2, 1)])
    assert predictions(network, np.array([[1.0]]), "values", 2).tolist() == [[2, 7]]


@pytest.mark.parametrize("outputs", [1, 2, 3])
@pytest.mark.parametrize("measure", [LOSS, MISTAKES, ABSOLUTE_ERROR])
def test_a_genome_scores_the_same_to_the_bit_alone_and_among_others(outputs, measure):
    random, population = np.random.default_rng(0), drifted(4, outputs, size=30)
    rows = rows_of(random.normal(size=(4, 100)), random.integers(2, size=100))
    alone = [errors(only(one), rows, measure)[0] for one in each(population)]
    assert errors(population, rows, measure).tolist() == alone


def test_a_sample_of_tiles_wraps_round():
    x = np.repeat([1.0, 2.0, 3.0], 64)[None]
    rows = rows_of(x, np.zeros(192), "values")
    assert mean_errors(only(genome(1, 1, [(0, 1, 1)])), rows, LOSS, 2, 2)[0] == pytest.approx((9 + 1) / 4)
