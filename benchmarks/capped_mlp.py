"""What a network under a cap on weights has to beat: a dense MLP of that size, and a larger one pruned to it.

Usage: python -m benchmarks.capped_mlp DATA [SEEDS]
Both are scikit-learn's, on standardised inputs with balanced class weights. The dense one has at least one hidden
node, also where that exceeds the cap. The larger has 100, and loses its smallest weights in steps of a third, with
retraining after each.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.neural_network import MLPClassifier
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks.accuracy import CAPS
from benchmarks.running import arguments_of, part_of, print_table

BATCH, FIRST_STEPS, RETRAINING_STEPS = 200, 6000, 1000


class MaskedMLP(MLPClassifier):
    masks = ()

    def _backprop(self, *arguments):
        for weights, mask in zip(self.coefs_, self.masks, strict=False):
            weights *= mask
        return super()._backprop(*arguments)


def load(data, table):
    parts = [pd.concat(map(pd.read_csv, part_of(data, table, part))) for part in ("train", "test")]
    known = pd.get_dummies(parts[0].drop(columns="label"), dtype=float)
    unknown = pd.get_dummies(parts[1].drop(columns="label"), dtype=float).reindex(columns=known.columns, fill_value=0)
    scaled = [((x - known.mean()) / known.std().replace(0, 1)).to_numpy(np.float32) for x in (known, unknown)]
    return scaled[0], parts[0]["label"].to_numpy(str), scaled[1], parts[1]["label"].to_numpy(str)


def scores(x, y, test_x, test_y, seed):
    """Dense at each cap, then pruned at each cap."""
    weights, classes = compute_sample_weight("balanced", y), len(set(y))

    def fitted(mlp, steps):
        epochs = min(-(-steps * BATCH // len(x)), 300)
        return mlp.set_params(max_iter=epochs, n_iter_no_change=10**6).fit(x, y, sample_weight=weights)

    def new(hidden):
        return fitted(MaskedMLP((hidden,), learning_rate_init=0.005, warm_start=True, random_state=seed), FIRST_STEPS)

    def score(mlp):
        for layer, mask in zip(mlp.coefs_, mlp.masks, strict=False):
            layer *= mask
        return balanced_accuracy_score(test_y, mlp.predict(test_x))

    dense = [score(new(max(cap // (x.shape[1] + (classes if classes > 2 else 1)), 1))) for cap in CAPS]
    large, pruned = new(100), {}
    size = sum(layer.size for layer in large.coefs_)
    for cap in reversed(CAPS):
        while size > cap:
            size = max(size * 2 // 3, cap)
            first, second = (np.abs(layer) for layer in large.coefs_)
            # A weight counts for as much as the rest of its path, so that none is spent on a dead node.
            worths = first * np.linalg.norm(second, axis=1), second * np.linalg.norm(first, axis=0)[:, None]
            least = np.sort(np.concatenate([worth.ravel() for worth in worths]))[-size]
            large.masks = [worth >= least for worth in worths]
            pruned[cap] = score(fitted(large, RETRAINING_STEPS))
    return *dense, *(pruned[cap] for cap in CAPS)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data, seeds = arguments_of(__doc__, "data", seeds=3)
    tables = [json.loads(line)["table"] for line in Path(data, "baselines.jsonl").read_text().splitlines()]
    tables = [table for table in tables if np.isfinite(load(data, table)[0]).all()]  # an MLP takes no gaps
    means = [np.mean([scores(*load(data, table), seed) for seed in range(seeds)], axis=0) for table in tables]
    rows = zip([*tables, "Mean"], [*means, np.mean(means, axis=0)], strict=True)
    header = "Table", *(f"{kind} {cap}" for kind in ("Dense", "Pruned") for cap in CAPS)
    print_table(header, ((name, *map("{:.3f}".format, row)) for name, row in rows))
