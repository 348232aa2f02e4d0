"""Compiling the kernels, or loading them from the cache, before anything is timed."""

import numpy as np

from neat_core.data.balancing import balance
from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.splitting import split
from neat_core.data.subsampling import even_out
from neat_core.evaluator import ThreadEvaluator
from neat_core.evolution.breeding import breed
from neat_core.evolution.distance import group
from neat_core.evolution.innovation import number_links
from neat_core.network.scoring import predict_tiles
from neat_core.settings.schema import DataSettings, Settings
from neat_core.simd.compiler import is_cached
from neat_core.supervised.guidance import grow
from neat_core.supervised.learner import Learner

KERNELS = even_out, grow, number_links, group, breed, predict_tiles  # every kernel's sources are among theirs


def is_cold() -> bool:
    """Whether `warm_up` will have to compile."""
    return not all(map(is_cached, KERNELS))


def warm_up() -> None:
    """Run a tiny job from end to end, which reaches every kernel with the types that real jobs use."""
    features = Features((Column("x"),), np.arange(16, dtype=np.float32)[None])
    dataset = Dataset(features, Target("label", ("y",), ("a", "b")), np.arange(16, dtype=np.int32) % 2)
    settings = Settings.model_validate({"evolution": {"population": 4}, "training": {"steps": 2, "final_steps": 0}})
    balance(dataset, np.arange(16), DataSettings(balance="subsample"), 0)
    with ThreadEvaluator(1) as evaluator:
        learner = Learner(dataset, split(dataset, settings.data, 0), settings, evaluator)
        learner.step()
        learner.finish().model.outputs(features)
