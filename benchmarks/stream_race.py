"""Fit and predict on one stream, warm and on all cores, and print the seconds and the score as JSON.

Usage: python -m benchmarks.stream_race {minirocket,neat} FOLDER SIZE STRIDE SEED
MiniRocket needs aeon, which pins Numba, so `benchmarks.streams` runs this in each tool's own environment.
"""

import argparse
import json
import os
import time

from sklearn.metrics import balanced_accuracy_score

from benchmarks.stream_windows import windows_of

QUICK = {"data.folds": 1, "features.rounds": 2, "features.candidates": 100, "training.distillation_rounds": 2}


def minirocket(seed):
    """The penalty is the top of aeon's range, since its leave-one-out choice is misled by overlapping windows."""
    from aeon.transformations.collection.convolution_based import MiniRocket
    from sklearn.linear_model import RidgeClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    transform = MiniRocket(n_jobs=len(os.sched_getaffinity(0)), random_state=seed)
    model = make_pipeline(transform, StandardScaler(), RidgeClassifier(1000, class_weight="balanced"))
    return model, lambda X, y, _: model.fit(X, y)


def neat(seed):
    from neat_core import NEATClassifier

    model = NEATClassifier(population=12, generations=10, class_weight="balanced", settings=QUICK, random_state=seed)
    return model, lambda X, y, subjects: model.fit(X, y, groups=subjects)


def race(tool, folder, size, stride, seed):
    X, y, subjects = windows_of(f"{folder}/train.parquet", size, stride)
    new, truth, _ = windows_of(f"{folder}/test.parquet", size, stride)
    if tool is minirocket:  # it mixes channels as they come
        center, spread = X.mean((0, 2), keepdims=True), X.std((0, 2), keepdims=True)
        X, new = (X - center) / spread, (new - center) / spread
    model, fit = tool(seed)
    fit(X[::20], y[::20], subjects[::20]).predict(new[:100])
    began = time.perf_counter()
    fit(X, y, subjects)
    fitted = time.perf_counter()
    predicted = model.predict(new)
    seconds = time.perf_counter() - fitted
    return {"fit": fitted - began, "predict": seconds, "score": balanced_accuracy_score(truth, predicted)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["minirocket", "neat"])
    parser.add_argument("folder")
    for name in "size", "stride", "seed":
        parser.add_argument(name, type=int)
    name, *rest = vars(parser.parse_args()).values()
    print(json.dumps(race({"minirocket": minirocket, "neat": neat}[name], *rest)))
