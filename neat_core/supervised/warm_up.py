"""Compiling the kernels, or loading them from the cache, before anything is timed."""

from dataclasses import replace

import numpy as np

from neat_core.data.balancing import balance
from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.reading import Recipe
from neat_core.data.splitting import split
from neat_core.data.subsampling import even_out
from neat_core.evaluator import ThreadEvaluator
from neat_core.evolution.breeding import breed
from neat_core.evolution.distance import group
from neat_core.evolution.innovation import number_links
from neat_core.genome.wiring import wires_of
from neat_core.network.scoring import predict_tiles
from neat_core.settings.schema import DataSettings, Settings
from neat_core.signals.kernel import features_of_tile
from neat_core.signals.windows import WindowSettings
from neat_core.simd.compiler import is_cached
from neat_core.supervised.feature_search import evolve_features
from neat_core.supervised.guidance import grow
from neat_core.supervised.learner import Learner
from neat_core.supervised.readout import eliminate

# Every kernel's sources are among theirs.
KERNELS = wires_of, even_out, features_of_tile, eliminate, grow, number_links, group, breed, predict_tiles


def is_cold() -> bool:
    """Whether `warm_up` will have to compile."""
    return not all(map(is_cached, KERNELS))


def warm_up() -> None:
    """Run a tiny job from end to end, which reaches every kernel with the types that real jobs use."""
    features = Features((Column("x"),), np.arange(16, dtype=np.float32)[None])
    dataset = Dataset(features, Target("label", ("y",), ("a", "b")), np.arange(16, dtype=np.int32) % 2)
    settings = Settings.model_validate(
        {
            "data": {"folds": 1},
            "evolution": {"population": 4},
            "training": {"steps": 2, "final_steps": 1, "distillation_rounds": 0},
            "features": {"rounds": 0, "candidates": 4},
        }
    )
    recipe = Recipe(windows=WindowSettings(size=1, stride=1))
    windows = replace(dataset, signal=features, window_starts=np.arange(16), recipe=recipe)
    balance(dataset, np.arange(16), DataSettings(balance="subsample"), 0)
    with ThreadEvaluator(1) as evaluator:
        evolve_features(windows, np.arange(16), settings, evaluator)
        learner = Learner(dataset, split(dataset, settings.data, 0), settings, evaluator)
        learner.step()
        learner.finish().model.outputs(features)
