import numpy as np
import pytest

from neat_core.integer import functions
from neat_core.integer.program import probabilities
from neat_core.integer.running import Runner, in_numpy
from tests.genomes import ORACLE

EVERY_SLOT = np.arange(-32767, 32768)


@pytest.mark.parametrize("name", ORACLE)
def test_an_activation_is_within_two_steps_of_the_real_one(name):
    [found] = Runner([functions.ACTIVATIONS[name]])({"x": EVERY_SLOT})
    assert np.abs(found - 256 * ORACLE[name](EVERY_SLOT / 256)).max() < 2


def test_logarithms_and_powers_are_as_exact_as_they_say_and_keep_their_bounds():
    x = np.unique(np.r_[np.arange(1, 2**17), np.geomspace(1, 2**31 - 1, 10_000).astype(np.int64), 2**31 - 1])
    logarithms = in_numpy(functions.log2)(x)
    assert np.abs(logarithms / 1024 - np.log2(x)).max() < 0.0008
    assert (logarithms.min(), logarithms.max()) == (0, 31 * 1024)
    wide = np.r_[x << 15, x << 31]
    assert np.abs(in_numpy(functions.wide_log2)(wide) / 1024 - np.log2(wide)).max() < 0.001
    powers = in_numpy(functions.halved)(x - 1)
    assert np.abs(powers / 32768 - 0.5 ** ((x - 1) / 1024)).max() < 0.0002
    assert (powers.min(), powers.max()) == (0, 32768)


def test_squashing_saturates_at_a_thousand():
    x = np.arange(-300_000, 300_000, 7)
    real = (x / 256).clip(-1000, 1000)
    np.testing.assert_allclose(in_numpy(functions.squashed)(x) / 256, real / np.sqrt(1 + abs(real)), 0.005, 0.004)


def test_probabilities_are_the_softmax_of_scores():
    scores = np.random.default_rng(0).integers(-1500, 1500, (5, 1000))
    odds = np.exp(scores / 256)
    np.testing.assert_allclose(probabilities(scores) / 32768, odds / odds.sum(axis=0), atol=0.001)
