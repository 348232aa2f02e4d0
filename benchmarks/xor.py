"""How many evaluations the `classic` preset needs to solve XOR. The NEAT paper's mean is 4,755.

Usage: python -m benchmarks.xor
"""

import statistics

import numpy as np

from benchmarks.running import arguments_of
from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.splitting import split
from neat_core.evaluator import ThreadEvaluator
from neat_core.settings.schema import Settings
from neat_core.supervised.learner import Learner

SEEDS = 100
XOR = Dataset(
    Features((Column("a"), Column("b")), np.array([[0, 0, 1, 1], [0, 1, 0, 1]], np.float32)),
    Target("label", ("xor",), ("0", "1")),
    np.array([0, 1, 1, 0], np.int32),
)


def solve(seed, **sections):
    """Return whether all four rows end on the right side of 0.5, the evaluations used, and the model."""
    settings = Settings.model_validate({"preset": "classic", "seed": seed, **sections})
    with ThreadEvaluator(1) as evaluator:
        learner = Learner(XOR, split(XOR, settings.data, seed), settings, evaluator)
        evaluations = sum(metrics["evaluated"] for metrics in learner.run())
        model = learner.finish().model
    right_side = model.outputs(XOR.features)[np.arange(4), XOR.targets] > 0.5
    return bool(right_side.all()), evaluations, model


if __name__ == "__main__":
    arguments_of(__doc__)
    solved, evaluations, models = zip(*map(solve, range(SEEDS)), strict=True)
    hidden = statistics.mean(len(model.networks[0].nodes) - 1 for model in models)
    print(f"Solved {sum(solved)} of {SEEDS}, with {hidden:.1f} hidden nodes on average.")
    print(f"Evaluations: mean {statistics.mean(evaluations):.0f}, most {max(evaluations)}.")
