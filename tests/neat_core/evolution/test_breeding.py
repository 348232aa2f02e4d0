import numpy as np
import pytest

from neat_core.evolution.ask_tell import Evolution
from neat_core.evolution.breeding import breed
from neat_core.evolution.innovation import Innovations
from neat_core.evolution.mutation import Alleles, MutationRates
from neat_core.genome.arrays import joined
from neat_core.simd.activations import ACTIVATION_NAMES
from tests.genomes import assert_valid, each, genome, only, settings

TANH = ACTIVATION_NAMES.index("tanh")
DENSE = [(source, target, 7) for source in range(3) for target in (3, 4)]


def children(*parents, count=200, limit=50.0, **rates):
    rates = MutationRates(**dict.fromkeys(MutationRates._fields, 0.0) | {"perturb_deviation": 1.0} | rates)
    couples = np.tile([0, len(parents) - 1], (count, 1))
    alleles = Alleles(np.array([TANH], np.uint8), 0.0, limit)
    result = breed(joined([only(parent) for parent in parents]), couples, 0, rates, alleles, np.arange(count) << 32)
    for child in each(result):
        assert_valid(child)
    return result


def pairs(network):
    return {(int(link["source"]), int(link["target"])) for link in network.links if link["enabled"]}


def first(**sections):
    return Evolution(14, 6, settings(evolution={"population": 40}, **sections)).ask().population


def test_the_minimal_start_joins_every_input_to_every_output():
    assert all(pairs(one) == {(s, t) for s in range(14) for t in range(14, 20)} for one in each(first()))


def test_the_workwear_start_is_fully_connected_through_twice_as_many_nodes_as_inputs():
    population = first(preset="workwear")
    assert set(population.connections()) == {14 * 28 + 28 * 6}
    assert len(set(population.nodes["activation"])) == 8
    assert population.links["weight"].std() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("hidden", [0, 5])
@pytest.mark.parametrize("density", [1e-9, 0.3])
def test_a_sparse_start_is_sparse_and_has_a_path(hidden, density):
    population = first(start={"density": density, "hidden": hidden})
    for one in each(population):
        assert_valid(one)
    assert population.connections().mean() < 0.45 * 100


def test_the_initial_range_bounds_the_first_weights():
    assert 0.19 < np.abs(first(network={"initial_range": 0.2}).links["weight"]).max() <= 0.2


def test_perturbing_adds_standard_gaussian_noise_to_a_share_of_the_weights():
    changes = children(genome(3, 2, DENSE), count=3000, perturb_weight=0.5).links["weight"] - 7
    noise = changes[changes != 0]
    assert (len(noise) / len(changes), noise.mean(), noise.std()) == pytest.approx((0.5, 0, 1), abs=0.03)
    assert np.mean(np.abs(noise) > 1.96) == pytest.approx(0.05, abs=0.01)


def test_mutated_weights_stay_within_the_limit():
    assert children(genome(3, 2, DENSE), limit=7.5, perturb_weight=1.0).links["weight"].max() == 7.5


@pytest.mark.parametrize(("mutation", "changed"), [("reset_weight", 1), ("reset_all_weights", 6)])
def test_a_reset_changes_one_weight_or_all(mutation, changed):
    result = children(genome(3, 2, DENSE), **{mutation: 1.0})
    assert {(child.links["weight"] != 7).sum() for child in each(result)} == {changed}


def test_adding_a_node_replaces_a_link_with_two():
    child = children(genome(1, 1, [(0, 1, 7)]), add_node=1.0).genome(0)
    assert child.links[["source", "target", "weight", "enabled"]].tolist() == [
        (0, 2, 7, False),
        (0, 1, 1, True),
        (1, 2, 7, True),
    ]
    assert child.nodes["activation"].tolist() == [TANH, 0]


def test_splitting_a_link_gives_the_same_node_in_every_genome_unless_the_genome_has_it():
    split = children(genome(3, 2, DENSE), add_node=1.0)
    assert len({(one.links["enabled"].argmin(), one.nodes["id"][0]) for one in each(split)}) == 6
    assert len({one.nodes["id"][0] for one in each(split)}) == 6

    once = children(genome(1, 1, [(0, 1, 7)]), add_node=1.0).genome(0)
    once.links["enabled"] = True
    again = [one for one in each(children(once, add_node=1.0)) if not one.links["enabled"][0]]
    assert len({frozenset(one.nodes["id"]) for one in again}) == 1


def test_a_new_connection_may_skip_layers():
    chain = genome(1, 1, [(0, 1, 1), (1, 2, 1), (2, 3, 1)], ["relu", "relu"])
    added = set().union(*(pairs(child) for child in each(children(chain, add_connection=1.0)))) - pairs(chain)
    assert added == {(0, 2), (0, 3), (1, 3)}


@pytest.mark.parametrize("mutation", ["remove_connection", "remove_node"])
def test_a_removal_never_cuts_the_last_path(mutation):
    chain = genome(1, 1, [(0, 1, 1), (1, 2, 1)], ["relu"])
    assert set(children(chain, **{mutation: 1.0}).connections()) == {2}


def test_removing_a_node_removes_its_links_and_nodes_that_fed_only_it():
    parent = genome(1, 1, [(0, 1, 1), (1, 2, 1), (2, 3, 1), (0, 3, 1)], ["relu", "relu"])
    assert {(len(one.nodes), len(one.links)) for one in each(children(parent, remove_node=1.0))} == {(1, 1), (2, 2)}


def test_crossover_mixes_matching_genes_and_takes_the_others_from_the_fitter_parent():
    fitter = genome(4, 1, [(0, 4, 1, 0), (1, 4, 1, 2), (2, 4, 1, 5)])
    other = genome(4, 1, [(0, 4, 2, 0), (3, 4, 2, 1), (2, 4, 2, 5)], biases=[9])
    result = children(fitter, other, count=1000)
    assert {tuple(child.links["innovation"]) for child in each(result)} == {(0, 2, 5)}
    assert result.links["weight"].reshape(-1, 3).mean(axis=0) == pytest.approx([1.5, 1, 1.5], abs=0.06)
    assert result.nodes["bias"].mean() == pytest.approx(4.5, abs=0.5)


def test_innovation_numbers_survive_a_table_that_grows_and_is_restored():
    table, population = Innovations(), joined([only(genome(99, 1, [(s, 99, 1), (s + 1, 99, 1)])) for s in range(98)])
    table.number(population)
    assert (population.links["innovation"] == population.links["source"]).all()
    later = only(genome(99, 1, [(70, 99, 1), (3, 99, 1)]))
    Innovations(table.pairs.copy()).number(later)
    assert later.links[["innovation", "source"]].tolist() == [(3, 3), (70, 70)]
