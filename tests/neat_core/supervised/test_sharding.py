import pickle

import numpy as np
import pytest

from neat_core.evolution.ask_tell import Evolution, alleles_of
from neat_core.genome import wiring
from neat_core.genome.arrays import joined
from neat_core.network.loss import LOSS
from neat_core.network.scoring import errors_on
from neat_core.network.training import Schedule, train
from neat_core.supervised.guidance import Guidance
from neat_core.supervised.sharding import gathered, shards_of, worthwhile_shards
from neat_core.supervised.shards import STAGES, Plan, develop
from tests.genomes import drifted, rows_of, settings

RANDOM = np.random.default_rng(0)
ROWS = rows_of(RANDOM.normal(size=(5, 128)), RANDOM.integers(3, size=128))


def plan_of(steps):
    return Plan(Schedule(steps, 1, True, 0.01), Guidance(), alleles_of(settings().network), LOSS, 0, 2)


@pytest.mark.parametrize(
    ("workers", "busy_seconds", "shards"),
    [(1, 9, 1), (2, 0, 2), (256, 0.051, 10), (256, 99, 256), (256, 300, 768), (256, 2900, 2048), (2, 1.6, 6)],
)
def test_a_generation_is_cut_as_fine_as_pays(workers, busy_seconds, shards):
    assert worthwhile_shards(workers, busy_seconds) == shards


@pytest.mark.parametrize("most_slots", [wiring.MOST_SLOTS, 1])
@pytest.mark.parametrize("steps", [0, 5])
def test_shards_give_what_training_the_whole_population_would(steps, most_slots, monkeypatch):
    monkeypatch.setattr(wiring, "MOST_SLOTS", most_slots)
    genomes, plan, first, elites = drifted(5, 3), plan_of(steps), 2, 3
    assert not genomes.links["enabled"].all()
    before, expected = pickle.dumps(genomes), joined([genomes])
    seeds = np.arange(STAGES * genomes.size)
    if steps:
        train(expected.part(elites, genomes.size), ROWS, plan.schedule, seeds[elites : genomes.size])

    shards = pickle.loads(pickle.dumps(shards_of(genomes, first, elites, seeds, plan, 4)))
    result, errors = gathered(genomes, first, [develop(ROWS, shard) for shard in shards])
    assert (result.links == expected.links).all() and (result.nodes == expected.nodes).all()
    assert errors.tolist() == errors_on(expected, ROWS, LOSS)[first:].tolist()
    assert pickle.dumps(genomes) == before


def test_training_alone_sends_half_of_the_bytes_and_gets_a_quarter_back():
    genomes = Evolution(5, 3, settings(start={"hidden": 30})).ask().population
    [shard] = shards_of(genomes, 0, 0, np.arange(STAGES * genomes.size), plan_of(1), 1)
    whole = len(pickle.dumps(genomes))
    assert len(pickle.dumps(shard)) < 0.55 * whole and len(pickle.dumps(develop(ROWS, shard))) < 0.25 * whole
