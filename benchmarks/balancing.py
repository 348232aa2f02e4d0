"""Algorithm 1 on 100 subjects.

Usage: python -m benchmarks.balancing
"""

import time

import numpy as np

from benchmarks.running import arguments_of, print_table
from neat_core.data.balancing import balance
from neat_core.data.dataset import Dataset, Features, Target
from neat_core.settings.schema import DataSettings

CLASSES, SUBJECTS = tuple("abcdefg"), 100
SHARES = {"can be reached": [4, 3, 3, 4, 5, 4, 3], "cannot be reached": [50, 30, 0.1, 10, 1, 0.5, 20]}


def measure(rows, kind, case):
    random, shares = np.random.default_rng(0), np.array(SHARES[case]) / sum(SHARES[case])
    targets = random.choice(len(CLASSES), rows, p=shares).astype(np.int32)
    if kind == "probabilities":
        targets = (0.8 * np.eye(len(CLASSES))[targets] + 0.2 * random.dirichlet(shares * 5, rows)).astype(np.float32)
    subjects, names = random.integers(SUBJECTS, size=rows, dtype=np.int32), tuple(map(str, range(SUBJECTS)))
    dataset = Dataset(Features((), np.zeros((0, rows))), Target(kind, CLASSES, CLASSES), targets, subjects, names)
    start = time.perf_counter()
    report = balance(dataset, np.arange(rows), DataSettings(balance="subsample"), 0).report
    return f"{rows:,}", kind, case, f"{time.perf_counter() - start:.2f} s", report["outcome"]


if __name__ == "__main__":
    arguments_of(__doc__)
    measure(10_000, "label", "can be reached")  # loads the kernel
    cases = [(10**6, kind, case) for kind in ("label", "probabilities") for case in SHARES]
    cases.append((10**7, "label", "cannot be reached"))
    print_table(("Rows", "Targets", "The balance", "Time", "It stopped because"), (measure(*case) for case in cases))
