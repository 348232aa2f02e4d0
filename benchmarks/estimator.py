"""NEATClassifier's `fit` and `predict` times with its defaults, on a small and a large table, beside scikit-learn's.

Usage: python -m benchmarks.estimator [ROWS]... [--alone]
The tables are synthetic, with 20 columns and 4 classes. Kernels are loaded before any timing.
"""

import timeit
import warnings

from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.running import argument_parser, print_table, seconds_of
from neat_core import NEATClassifier
from neat_core.supervised.warm_up import warm_up

TEST_ROWS = 10_000


def measure(estimator, rows):
    X, y = make_classification(rows + TEST_ROWS, 20, n_informative=10, n_classes=4, random_state=0)
    fit = seconds_of(estimator.fit, X[:rows], y[:rows])
    predict = min(timeit.repeat(lambda: estimator.predict(X[:rows]), number=1, repeat=3 if rows > TEST_ROWS else 30))
    accuracy = estimator.score(X[rows:], y[rows:])
    return f"{rows:,}", type(estimator).__name__, f"{fit:.2f}", f"{1000 * predict:.2f}", f"{accuracy:.3f}"


def measure_all(sizes, alone):
    for rows in sizes:
        peers = [] if alone else [MLPClassifier(early_stopping=rows > TEST_ROWS), HistGradientBoostingClassifier()]
        for estimator in NEATClassifier(), *peers:
            yield measure(estimator.set_params(random_state=0), rows)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[100, 1_000_000])
    parser.add_argument("--alone", action="store_true", help="leave out scikit-learn's models")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    warm_up()
    header = "Rows", "Model", "fit, s", "predict, ms", "Accuracy on new rows"
    print_table(header, measure_all(arguments.rows, arguments.alone))


if __name__ == "__main__":
    main()
