from dataclasses import replace

import numpy as np
import pytest

from neat_core import NEATClassifier
from neat_core.data.dataset import Features, Target
from neat_core.data.splitting import split
from neat_core.estimators.cases import Cases
from neat_core.evaluation.assessment import scores_on
from neat_core.evaluator import ThreadEvaluator
from neat_core.settings.presets import merged
from neat_core.supervised.folds import Folds
from neat_core.supervised.problem import champion_of
from neat_core.supervised.teaching import labelling
from neat_core.supervised.teaching.watcher import Watcher
from tests.genomes import dataset_of, rings, settings
from tests.signals import tones

QUICK = {
    "data": {"folds": 3},
    "evolution": {"population": 8, "generations": 3},
    "training": {"steps": 60, "final_steps": 100, "distillation_rounds": 1},
    "features": {"rounds": 1, "candidates": 20},
}


def folds_of(dataset, changes=None, evaluator=None, saved=None, parts=None):
    chosen = settings(**merged(QUICK, changes or {}))
    parts = parts or split(dataset, chosen.data, chosen.seed)
    return Folds(dataset, parts, chosen, evaluator or ThreadEvaluator(1), saved=saved)


def finished(folds):
    list(folds.run())
    return folds.finish()


def windows_of(X, labels):
    cases = Cases(X, (), None, None)
    table = dataset_of(np.zeros((1, len(labels))), labels, np.arange(len(labels)) // 30)
    return cases.added_to(replace(table, features=cases.statistics()))


def test_changing_a_folds_scored_rows_leaves_its_model_unchanged():
    X, labels = tones(180)
    dataset = windows_of(X, labels)
    scored = split(dataset, settings(**QUICK).data, 0).folds[1].test
    X, other_labels = X.copy(), labels.copy()
    X[scored] = 7 - 30 * X[scored, ::-1]
    other_labels[scored] = np.roll(labels[scored], 1)
    before, after = (
        [piece.model.to_json() for piece in finished(folds_of(each)).held_out]
        for each in (dataset, windows_of(X, other_labels))
    )
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, True, False]


def test_changing_the_test_rows_leaves_the_final_model_unchanged():
    dataset, changes = rings(), {"data": {"test_subjects": ["s2"]}}
    values = np.where(dataset.subjects == 2, 50 * dataset.features.values + 3, dataset.features.values)
    spoiled = replace(dataset, features=Features(dataset.features.columns, values))
    assert len({finished(folds_of(each, changes)).model.to_json() for each in (dataset, spoiled)}) == 1


@pytest.mark.parametrize("effort", [1, 2])
def test_the_model_is_the_same_on_any_number_of_workers(effort, ray_evaluator):
    evaluators = ThreadEvaluator(1), ThreadEvaluator(5), ray_evaluator
    outcomes = [finished(folds_of(rings(200), {"evolution": {"effort": effort}}, each)) for each in evaluators]
    assert len({outcome.model.to_json() for outcome in outcomes}) == 1


def test_a_generation_that_fails_halfway_changes_no_population():
    class Failing(ThreadEvaluator):
        calls_left = 5  # the second generation's last population fails

        def map(self, *arguments):
            self.calls_left -= 1
            if self.calls_left < 0:
                raise ConnectionError
            return super().map(*arguments)

    broken = folds_of(rings(200), evaluator=Failing(1))
    with pytest.raises(ConnectionError):
        list(broken.run())
    assert [learner.generation for learner in broken.learners] == [1, 1, 1]
    resumed = folds_of(rings(200), saved=broken.state())
    assert finished(resumed).model.to_json() == finished(folds_of(rings(200))).model.to_json()
    assert champion_of(broken.state()).connections


def test_teaching_goes_on_from_any_of_its_steps_to_the_same_model():
    class Keeper(Watcher):
        def __init__(self, state):
            self.states = [state]

        def saved(self):
            return self.states[0]

        def advanced(self, progress, state):
            self.states.append(state)

    def models_of(outcome):
        return [each.model.to_json() for each in (outcome, *outcome.front)]

    folds, unbroken = folds_of(rings(200, seed=1), {"evolution": {"effort": 3}}), Keeper({})
    list(folds.run())
    models = models_of(folds.finish(unbroken))
    assert len(unbroken.states) == 1 + 2 + 3  # nine sets of teachers take two steps
    for done in 1, 2, 3, 5:
        resumed = Keeper(unbroken.states[done])
        assert models_of(folds.finish(resumed)) == models
        assert len(resumed.states) == len(unbroken.states) - done


def test_a_population_out_of_patience_waits_for_the_others():
    folds = folds_of(rings(200), {"evolution": {"generations": 100, "patience": 2}})
    lines = list(folds.run())
    generations = [learner.generation for learner in folds.learners]
    assert len(set(generations)) > 1 and folds.stop_reason == "nothing improved for 2 generations"
    assert [line["generation"] for line in lines] == list(range(1, max(generations) + 1))
    assert sum(line["populations"] for line in lines) == sum(generations)


def test_populations_that_had_ended_catch_up_when_the_run_is_extended():
    ended = folds_of(rings(200), {"evolution": {"generations": 100, "patience": 2}})
    last = len(list(ended.run()))
    assert min(learner.generation for learner in ended.learners) < last
    longer = {"evolution": {"generations": last + 2}}
    extended = folds_of(rings(200), longer, saved=ended.state())
    assert [(line["generation"], line["populations"]) for line in extended.run()] == [(last + 1, 3), (last + 2, 3)]
    assert extended.finish().model.to_json() == finished(folds_of(rings(200), longer)).model.to_json()


@pytest.mark.parametrize("target", [{"target_accuracy": 0.1}, {"target_fitness": -1000}])
def test_a_target_ends_the_folds_and_not_the_final_population(target):
    folds = folds_of(rings(200), {"evolution": target})
    assert (finished(folds).teaching["generations"], folds.generation) == (3, 1)


def test_the_time_limit_is_for_all_the_populations_together():
    folds = folds_of(rings(200), {"evolution": {"seconds": 1e-6}})
    assert finished(folds).teaching["generations"] == folds.generation == 1
    assert folds.stop_reason == "it used its 1e-06 seconds"


def test_the_final_model_knows_a_class_that_only_one_subject_has():
    subjects = np.arange(400) % 2
    labels = np.where((subjects == 1) & (np.arange(400) < 120), 2, np.arange(400) // 2 % 2)
    dataset = dataset_of(np.eye(3)[:, labels] + np.random.default_rng(0).normal(0, 0.1, (3, 400)), labels, subjects)
    model = finished(folds_of(dataset)).model
    assert model.target == dataset.target and scores_on(model, dataset, np.arange(400))["balanced_accuracy"] > 0.98


def test_numbers_on_a_large_offset_are_taught_too():
    table = rings()
    x = table.features.values.astype(np.float64)
    dataset = replace(table, target=Target("values", ("y", "z")), targets=(1e9 + 5 * x[:2] - x[2:]).T.copy())
    dataset = replace(dataset, recipe=dataset.recipe.model_copy(update={"double": True}))
    assert scores_on(finished(folds_of(dataset)).model, dataset, np.arange(600))["r2"] > 0.95


def test_teachers_that_cannot_learn_the_target_do_not_shrink_the_answers():
    table = rings()
    product = table.features.values[0] * table.features.values[1]
    dataset = replace(table, target=Target("values", ("y",)), targets=product[:, None])
    changes = {"evolution": {"generations": 8}, "training": {"steps": 300, "final_steps": 1000}}
    answers = finished(folds_of(dataset, changes)).model.outputs(dataset.features)[:, 0]
    assert np.polyfit(product, answers, 1)[0] > 0.9


def test_the_dense_teacher_learns_in_a_run_without_refits():
    shares = finished(folds_of(rings(), {"training": {"final_steps": 0}})).teaching["shares"]
    assert shares["dense network"] > 0.3


def test_a_regression_does_not_grow_to_copy_its_teachers_exactly():
    table = rings()
    noisy = table.features.values[0] + np.random.default_rng(1).normal(size=600)
    dataset = replace(table, target=Target("values", ("y",)), targets=np.float32(noisy)[:, None])
    changes = {"evolution": {"generations": 25}, "training": {"steps": 300}}
    assert finished(folds_of(dataset, changes)).model.connections < 60


@pytest.mark.parametrize(("cap", "ensemble"), [(15, 1), (60, 2)])
def test_the_final_model_keeps_the_cap_and_has_a_front_of_smaller_ones(cap, ensemble):
    changes = {"model": {"max_connections": cap, "ensemble": ensemble}, "training": {"steps": 200}}
    outcome = finished(folds_of(rings(), changes))
    sizes = [point.connections for point in outcome.front]
    assert outcome.model.connections <= cap and len(outcome.model.networks) == ensemble
    assert len(sizes) > 1 and sizes == sorted(sizes)


def test_the_estimators_have_folds_by_default():
    dataset = rings(200)
    fitted = NEATClassifier(population=8, generations=1).fit(dataset.features.values.T, dataset.targets)
    assert fitted.history_[0]["populations"] == 5


def test_teachers_in_panels_give_the_same_model_on_any_number_of_workers(monkeypatch):
    monkeypatch.setattr(labelling, "MOST_PANELS", 5)
    monkeypatch.setattr(labelling, "TEACHERS_A_WORKER", 1)
    changes = {"evolution": {"effort": 3}}
    first, second = (finished(folds_of(rings(), changes, ThreadEvaluator(workers))) for workers in (1, 3))
    assert first.model.to_json() == second.model.to_json()
