import threading

import numpy as np
import pytest

from neat_core.errors import InputError
from neat_core.evolution import ask_tell, innovation
from neat_core.evolution.ask_tell import Evolution
from neat_core.simd.activations import ACTIVATION_NAMES
from tests.genomes import RESTLESS, assert_valid, each, settings

FITNESS = {
    "random": lambda random, size: random.normal(size=size),
    "negative": lambda random, size: -1000 - random.random(size),
    "flat": lambda random, size: np.zeros(size),
    "partly NaN": lambda random, size: np.where(random.random(size) < 0.5, np.nan, random.random(size)),
    "all NaN": lambda random, size: np.full(size, np.nan),
}


def evolution_of(size, seed=0, **sections):
    values = {"evolution": {"population": size}, "mutation": RESTLESS, "network": {"activations": ACTIVATION_NAMES}}
    return Evolution(3, 2, settings(seed=seed, **values | sections))


@pytest.mark.parametrize("kind", FITNESS)
@pytest.mark.parametrize(("size", "hidden"), [(2, 0), (3, 2), (17, 0), (30, 4)])
def test_every_generation_has_exactly_its_size_of_valid_genomes(kind, size, hidden):
    species, start = {"target": 100, "stagnation": 3}, {"hidden": hidden, "density": 0.5}
    evolution, random = evolution_of(size, size, species=species, start=start), np.random.default_rng(size)
    for _ in range(30):
        population = evolution.ask().population
        assert population.size == size
        for one in each(population):
            assert_valid(one)
        evolution.tell(population, FITNESS[kind](random, size))


def test_every_generation_is_bred_on_the_same_threads(monkeypatch):
    breed, threads = ask_tell.breed, set()
    monkeypatch.setattr(ask_tell, "GENES_A_THREAD", 1)
    monkeypatch.setattr(ask_tell, "breed", lambda *given: threads.add(threading.current_thread()) or breed(*given))
    evolution = evolution_of(30)
    for _ in range(20):
        evolution.tell(evolution.ask().population, np.zeros(30), threads=2)
    assert len(threads) == 2


def test_a_pair_of_nodes_has_one_innovation_number_in_every_generation():
    evolution, random, seen = evolution_of(30), np.random.default_rng(0), set()
    for _ in range(40):
        population = evolution.ask().population
        evolution.tell(population, random.random(30))
        for links, nodes, inputs, _ in each(population):
            ids = np.r_[np.arange(inputs), nodes["id"]]
            assert (np.diff(links["innovation"]) > 0).all()
            seen |= set(zip(links["innovation"], ids[links["source"]], ids[links["target"]], strict=True))
    assert len(seen) == len({number for number, *_ in seen}) == len({tuple(pair) for _, *pair in seen}) > 100


def test_the_innovation_table_forgets_extinct_links_and_keeps_the_living_ones_aligned(monkeypatch):
    monkeypatch.setattr(innovation, "FORGET_ABOVE", 0)
    evolution, random, counts = evolution_of(6), np.random.default_rng(0), []
    for _ in range(200):
        population, genes = evolution.ask().population, set()
        evolution.tell(population, random.random(6))
        for links, nodes, inputs, _ in each(population):
            ids = np.r_[np.arange(inputs), nodes["id"]]
            assert (np.diff(links["innovation"]) > 0).all()
            genes |= set(zip(links["innovation"], ids[links["source"]], ids[links["target"]], strict=True))
        assert len(genes) == len({number for number, *_ in genes}) == len({tuple(pair) for _, *pair in genes})
        counts.append(len(evolution.state()["innovations"]))
        assert counts[-1] <= 3 * len(population.links)
    assert (np.diff(counts) < 0).sum() > 1


def test_nan_never_wins():
    evolution = evolution_of(4)
    assert evolution.tell(evolution.ask().population, np.array([np.nan, -5, -1e30, np.nan])).best == 1


def test_the_best_of_each_species_survives_unchanged():
    evolution, random = evolution_of(40), np.random.default_rng(0)
    for _ in range(10):
        population, fitness = evolution.ask().population, random.random(40)
        ranking = evolution.tell(population, fitness)
        assert ranking.best == fitness.argmax() and ranking.best in ranking.elites
        assert len(ranking.elites) == len(ranking.species_sizes)
        _, children, elites = evolution.ask()
        assert children.part(0, elites).links.tobytes() == population.take(ranking.elites).links.tobytes()


def test_stagnant_species_end_but_never_the_one_with_the_best_genome():
    evolution = evolution_of(40, species={"stagnation": 3, "target": 6})
    rankings = [evolution.tell(evolution.ask().population, np.eye(40)[0]) for _ in range(4)]
    founders = set(rankings[0].species_ids)
    assert len(founders & set(rankings[2].species_ids)) > 1
    assert founders & set(rankings[3].species_ids) == {0}


@pytest.mark.parametrize("target", [3, 20])
@pytest.mark.parametrize("weight_coefficient", [0.01, 30])
def test_the_species_count_settles_near_its_target_whatever_the_scale_of_distances(target, weight_coefficient):
    evolution = evolution_of(200, species={"target": target, "weight_coefficient": weight_coefficient})
    random = np.random.default_rng(0)
    counts = [len(evolution.tell(evolution.ask().population, random.random(200)).species_sizes) for _ in range(100)]
    assert np.mean(counts[40:]) == pytest.approx(target, rel=0.25)


def test_a_first_population_beyond_the_limit_is_refused():
    with pytest.raises(InputError, match=r"start\.hidden"):
        Evolution(5000, 2, settings(preset="workwear"))
