import numpy as np

from neat_core.evaluator import ThreadEvaluator
from neat_core.evolution.loop import Loop
from neat_core.evolution.problem import Scored
from tests.genomes import settings


def count_connections(_, genomes):
    return genomes.connections().astype(float)


class Growing:
    """The more connections, the fitter, up to a ceiling."""

    inputs, outputs = 2, 1

    def __init__(self, ceiling):
        self.ceiling, self.fitness = ceiling, -np.inf

    def begin(self, random):
        return random

    def score(self, generation, work):
        [sizes] = work.map(count_connections, None, [generation.population])
        return Scored(generation.population, np.minimum(sizes, self.ceiling), len(sizes))

    def progress(self, scored, genomes):
        return scored.fitness[genomes]

    def keep_best(self, scored, ranking):
        before, self.fitness = self.fitness, max(self.fitness, scored.fitness[ranking.best])
        return self.fitness > before

    def champion_metrics(self):
        return {"validation_loss": None, "champion_connections": int(self.fitness)}

    def target_reached(self):
        return None

    def state(self):
        return {}

    def restore(self, state):
        pass


def new_loop():
    values = settings(preset="classic", evolution={"population": 30, "patience": 20}, mutation={"add_node": 0.5})
    return Loop(Growing(ceiling=5), values, ThreadEvaluator(1))


def test_any_problem_is_evolved_until_it_has_stopped_improving_for_as_long_as_the_patience():
    loop = new_loop()
    best = [metrics["best_fitness"] for metrics in loop.run()]
    assert best[0] == 2 and best.count(5) == 21
    assert loop.stop_reason == "nothing improved for 20 generations"


def test_a_restored_loop_remembers_when_it_last_improved():
    whole, first, second = new_loop(), new_loop(), new_loop()
    for _ in range(15):
        first.step()
    second.restore(first.state())
    assert 15 + len(list(second.run())) == len(list(whole.run()))
