import numpy as np
import pytest

from neat_core.evolution.distance import Coefficients, group
from neat_core.evolution.species import offspring_shares
from neat_core.genome.arrays import joined
from tests.genomes import genome, only


def with_genes(weights):
    return only(genome(20, 1, [(number, 20, weight, number) for number, weight in weights.items()]))


@pytest.mark.parametrize("order", [1, -1])
def test_the_distance_matches_a_worked_example(order):
    # Genes 1 and 2 match, 3 to 5 are disjoint, 7 and 8 are in excess, and the larger genome has five.
    genomes = [with_genes({1: 1.0, 2: -1.0, 3: 9, 5: 9}), with_genes({1: 0.5, 2: 1.0, 4: 9, 7: 9, 8: 9})][::order]
    _, gaps = group(joined(genomes), np.array([0]), 99.0, 1, Coefficients(2.0, 1.0, 0.4))
    assert gaps.tolist() == pytest.approx([0, 2 * 2 / 5 + 1 * 3 / 5 + 0.4 * (0.5 + 2) / 2])


@pytest.mark.parametrize(("most", "expected"), [(9, [0, 1, 0, 2, 1]), (2, [0, 1, 0, 1, 1])])
def test_a_genome_joins_the_first_close_species_or_founds_one_while_there_is_room(most, expected):
    population = joined([with_genes({1: weight}) for weight in (0, 1.5, 0.9, 9, 2)])
    assert group(population, np.array([0]), 1.0, most, Coefficients(1.0, 1.0, 1.0))[0].tolist() == expected


@pytest.mark.parametrize(
    ("fitness", "membership", "alive", "expected"),
    [
        # Above the worst, the species' means are 3, 1 and 2, whatever their sizes and the sign.
        ([-1, -3, -3, -5, -3], [0, 0, 1, 1, 2], [1, 1, 1], [6, 2, 4]),
        ([9, 7, 7, 5, 7], [0, 0, 1, 1, 2], [1, 1, 1], [6, 2, 4]),
        ([-1, -3, -3, -5, -3], [0, 0, 1, 1, 2], [1, 0, 1], [7, 0, 5]),
        ([2, 2, 2], [0, 1, 2], [1, 1, 1], [4, 4, 4]),
        ([-np.inf, -2, -1], [0, 1, 2], [1, 1, 1], [0, 0, 12]),
        ([-np.inf, -np.inf], [0, 1], [1, 1], [6, 6]),
        ([-1e308, 1e308, np.inf], [0, 1, 2], [1, 1, 1], [0, 6, 6]),
    ],
)
def test_offspring_shares_match_worked_examples(fitness, membership, alive, expected):
    assert (
        offspring_shares(np.array(fitness, float), np.array(membership), np.array(alive, bool), 12).tolist() == expected
    )
