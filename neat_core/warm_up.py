"""Compiling the kernels, or loading them from the cache, before anything is timed."""

import numpy as np

from neat_core.data.balancing import balance
from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.splitting import split
from neat_core.evaluator import ThreadEvaluator
from neat_core.kernels.compiler import is_cached
from neat_core.kernels.scoring import predict_tiles
from neat_core.learner import Learner
from neat_core.settings import DataSettings, Settings


def is_cold() -> bool:
    """Whether `warm_up` will have to compile. The kernel asked about is the last one that it needs."""
    return not is_cached(predict_tiles)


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
