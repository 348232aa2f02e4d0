from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import r2_score

from benchmarks.xor import solve
from neat_core.data.dataset import Target
from neat_core.data.splitting import split
from neat_core.errors import InputError
from neat_core.evaluation.scores import scores
from neat_core.evaluator import ThreadEvaluator
from neat_core.evolution.state import population_from
from neat_core.model.decision import Decision
from neat_core.model.model import Model
from neat_core.settings.presets import merged
from neat_core.supervised.learner import Learner
from neat_core.supervised.problem import champion_of
from tests.genomes import assert_valid, dataset_of, each, rings, settings

QUICK = {"evolution": {"population": 16, "generations": 12}, "training": {"steps": 60, "final_steps": 200}}


def learner_of(dataset, workers=1, **sections):
    values = settings(**merged(QUICK, sections))
    return Learner(dataset, split(dataset, values.data, values.seed), values, ThreadEvaluator(workers))


def run(learner):
    return list(learner.run())


def finished(dataset, workers=1, **sections):
    learner = learner_of(dataset, workers, **sections)
    run(learner)
    return learner.finish()


def products():
    dataset = rings()
    x = dataset.features.values
    return replace(dataset, target=Target("values", ("y",)), targets=(x[0] * x[1])[:, None])


def scored(model, dataset):
    return scores(dataset, np.arange(len(dataset)), model.outputs(dataset.features))


def test_the_default_learns_what_no_line_separates_and_drops_useless_columns():
    model = finished(rings(), evolution={"generations": 25}, growth={"price": 1}, training={"steps": 200}).model
    assert scored(model, rings(seed=1))["balanced_accuracy"] > 0.9
    assert [column.name for column in model.used_columns] == ["x0", "x1"]


@pytest.mark.parametrize("seed", range(5))
def test_classic_solves_xor_with_sigmoid_nodes_and_no_backpropagation(seed):
    solved, _, model = solve(seed)
    assert solved
    assert '"sigmoid"' in model.to_json()


@pytest.mark.parametrize("preset", ["default", "workwear", "shm", "classic"])
def test_the_model_does_not_depend_on_the_number_of_workers(preset):
    assert len({finished(rings(), workers, preset=preset).model.to_json() for workers in (1, 2, 7)}) == 1


def test_another_seed_gives_another_model():
    assert finished(rings(), seed=1).model.to_json() != finished(rings(), seed=2).model.to_json()


@pytest.mark.parametrize("fitness_rows", ["all", 128])
def test_saving_and_restoring_every_generation_changes_nothing(fitness_rows):
    changes = {"training": {"fitness_rows": fitness_rows}, "model": {"ensemble": 3}}
    learner = learner_of(rings(), **changes)
    while not learner.stop_reason:
        learner.step()
        state, learner = learner.state(), learner_of(rings(), **changes)
        learner.restore(state)
    assert learner.finish().model.to_json() == finished(rings(), **changes).model.to_json()


def test_the_reloaded_champion_scores_as_it_was_logged():
    learner = learner_of(
        rings(), preset="shm", data={"test_share": 0, "validation_share": 0}, training={"final_steps": 0}
    )
    best = max(line["best_fitness"] for line in run(learner))
    reloaded = Model.from_json(learner.finish().model.to_json())
    assert scored(reloaded, rings())["loss"] == pytest.approx(-best, rel=1e-5)
    bare = replace(reloaded, novelty=None, decision=Decision(), calibration=None)
    assert bare.to_json() == champion_of(learner.state()).to_json()


def test_test_rows_have_no_effect_on_the_model():
    dataset = rings()
    test = split(dataset, settings().data, 0).test
    values = dataset.features.values.copy()
    values[:, test] = np.nan
    spoiled = replace(dataset, features=replace(dataset.features, values=values))
    assert finished(spoiled).model.to_json() == finished(dataset).model.to_json()


@pytest.mark.parametrize("preset", ["default", "workwear", "classic"])
@pytest.mark.parametrize(("cap", "members"), [(1, 1), (7, 1), (20, 3)])
def test_the_cap_is_never_exceeded(preset, cap, members):
    learner = learner_of(rings(), preset=preset, model={"max_connections": cap, "ensemble": members})
    assert max(line["mean_connections"] for line in run(learner)) <= cap // members
    model, front, *_ = learner.finish()
    assert 0 < model.connections <= cap and all(point.connections <= cap for point in front)


@pytest.mark.parametrize("seed", range(4))
def test_guided_growth_and_pruning_keep_genomes_valid(seed):
    learner = learner_of(rings(70), seed=seed, growth={"grow_share": 1, "prune_share": 1}, training={"steps": 4})
    while not learner.stop_reason:
        learner.step()
        for one in each(population_from(learner.state(), "population")):
            assert_valid(one)


def test_growth_reaches_every_one_of_hundreds_of_classes():
    labels = np.arange(800) % 200
    dataset = dataset_of(np.random.default_rng(0).normal(size=(8, 200))[:, labels], labels)
    learner = learner_of(dataset, growth={"grow_share": 1, "price": 0}, training={"steps": 4})
    list(learner.run())
    reached = set()
    for one in each(population_from(learner.state(), "population")):
        assert_valid(one)
        outputs = one.links["target"][one.links["source"] >= 8] - 8 - (len(one.nodes) - 200)
        reached |= set(outputs[outputs >= 0])
    assert len(reached) > 150


def test_guidance_finds_the_one_useful_input_among_many():
    x = np.random.default_rng(0).normal(size=(100, 2000))
    dataset, changes = dataset_of(x, (x[77] > 0) * 1), {"evolution": {"generations": 6}}
    grown = finished(dataset, start={"density": 1e-9}, **changes).model
    pruned = finished(dataset, model={"max_connections": 1}, **changes).model
    assert "x77" in [column.name for column in grown.used_columns]
    assert [column.name for column in pruned.used_columns] == ["x77"]


def test_the_front_trades_size_for_loss_and_ends_with_the_champion():
    model, front, *_ = finished(rings(), training={"distillation_rounds": 0})
    assert len(front) > 1 and front[-1].model.to_json() == model.to_json()
    assert (np.diff([point.connections for point in front]) > 0).all()
    assert (np.diff([point.validation_loss for point in front]) < 0).all()


def test_distillation_brings_the_champion_nearer_to_the_ensemble_without_growing_it():
    features = rings(seed=1).features
    model, front, *_ = finished(rings())
    ensemble = finished(rings(), model={"ensemble": 8}).model.outputs(features)
    after, before = (np.square(one.outputs(features) - ensemble).mean() for one in (model, front[-1].model))
    assert after < before and model.connections <= front[-1].connections


def test_an_ensemble_averages_distinct_members():
    model, features = finished(rings(), model={"ensemble": 4}).model, rings().features
    members = [replace(model, networks=(network,)).outputs(features) for network in model.networks]
    assert len({member.tobytes() for member in members}) == 4
    np.testing.assert_allclose(model.outputs(features), np.mean(members, axis=0), atol=1e-6)


@pytest.mark.parametrize(("fitness_rows", "scored_again"), [("all", False), (128, True)])
def test_elites_are_scored_again_only_when_the_rows_change(fitness_rows, scored_again):
    lines = run(learner_of(rings(), training={"fitness_rows": fitness_rows}))
    assert {line["evaluated"] == 16 for line in lines[1:]} == {scored_again}


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        ({"generations": 10**6, "patience": 3}, "nothing improved for 3 generations"),
        ({"seconds": 1e-9}, "it used its 1e-09 seconds"),
        ({"target_fitness": -9}, "the best fitness reached -9"),
        ({}, "it reached 12 generations"),
    ],
)
def test_a_run_says_which_limit_ended_it(limits, reason):
    learner = learner_of(rings(), evolution=limits)
    run(learner)
    assert learner.stop_reason == reason


@pytest.mark.parametrize("fitness_rows", ["all", 128])
def test_a_species_stagnates_exactly_while_its_best_genome_does_not_improve(fitness_rows):
    still = {"add_node": 0, "add_connection": 0, "remove_node": 0, "crossover": 0, "perturb_weight": 0}
    learner = learner_of(
        rings(),
        evolution={"population": 2},
        mutation=still,
        growth={"grow_share": 0, "prune_share": 0, "price": 1},
        training={"steps": 1, "rate": 1e-30, "fitness_rows": fitness_rows},
    )
    run(learner)
    assert learner.state()["speciation.species"]["stagnant_for"].tolist() == [11]


def test_the_front_of_a_regression_has_the_r2_of_the_validation_rows():
    dataset = products()
    dataset = replace(dataset, targets=dataset.targets + dataset.subjects[:, None].astype(np.float32))
    learner = learner_of(dataset)
    run(learner)
    rows = learner.table.split.validation
    predicted = learner.problem.champion().outputs(dataset.features, rows)
    assert learner.finish().front[-1].validation_score == pytest.approx(
        r2_score(dataset.targets[rows], predicted), 1e-4
    )


def test_giving_generations_turns_patience_off_unless_it_is_given_too():
    assert settings().evolution.patience is not None
    assert settings(evolution={"generations": 5}).evolution.patience is None
    assert settings(evolution={"generations": 5, "patience": 2}).evolution.patience == 2


def test_regression_has_no_accuracy_to_select_by_or_to_stop_at():
    with pytest.raises(InputError, match="accuracy needs classes"):
        learner_of(products(), evolution={"fitness": "accuracy"})
    assert len(run(learner_of(products(), preset="classic"))) == 12


@pytest.mark.parametrize("steps", [0, 60])
def test_training_that_overflows_in_the_loop_or_the_refit_is_explained(steps):
    with pytest.raises(InputError, match="Training overflowed"):
        finished(rings(), training={"weight_decay": 1e300, "steps": steps})


def test_a_state_for_other_inputs_is_refused_before_a_kernel_reads_it():
    narrow = dataset_of(rings().features.values[:2], rings().targets)
    with pytest.raises(InputError, match="4 inputs and 3 outputs, but the data gives 2 and 3"):
        learner_of(narrow).restore(learner_of(rings()).state())


def test_a_large_population_is_bred_on_threads_into_the_same_children():
    def children(workers):
        learner = learner_of(rings(), workers, preset="workwear", evolution={"population": 1500})
        learner.step()
        return learner.state()["population.links"].tobytes()

    assert children(1) == children(3)
