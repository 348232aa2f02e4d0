"""NEATClassifier's `fit` and `predict` times with its defaults, on a small and a large table, beside scikit-learn's.

Usage: python -m benchmarks.estimator [ROWS]... [--alone]
The tables are synthetic, with 20 columns and 4 classes. Kernels are loaded before any timing.
"""

import time
import timeit
import warnings

from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.running import argument_parser
from neat_core import NEATClassifier
from neat_core.supervised.warm_up import warm_up

TEST_ROWS = 10_000


def measure(estimator, rows):
    X, y = make_classification(rows + TEST_ROWS, 20, n_informative=10, n_classes=4, random_state=0)
    started = time.perf_counter()
    estimator.fit(X[:rows], y[:rows])
    fit = time.perf_counter() - started
    predict = min(timeit.repeat(lambda: estimator.predict(X[:rows]), number=1, repeat=3 if rows > TEST_ROWS else 30))
    accuracy = estimator.score(X[rows:], y[rows:])
    print(f"| {rows:,} | {type(estimator).__name__} | {fit:.2f} | {1000 * predict:.2f} | {accuracy:.3f} |", flush=True)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[100, 1_000_000])
    parser.add_argument("--alone", action="store_true", help="leave out scikit-learn's models")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    warm_up()
    print("| Rows | Model | fit, s | predict, ms | Accuracy on new rows |\n|---|---|---|---|---|")
    for rows in arguments.rows:
        peers = [MLPClassifier(early_stopping=rows > TEST_ROWS), HistGradientBoostingClassifier()]
        for estimator in [NEATClassifier(), *([] if arguments.alone else peers)]:
            measure(estimator.set_params(random_state=0), rows)


if __name__ == "__main__":
    main()
