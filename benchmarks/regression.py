"""NEATRegressor's R² with its defaults, beside scikit-learn's linear, MLP and boosting models.

Usage: python -m benchmarks.regression [--splits N] [--seconds S] [--set KEY=VALUE]...
Each figure is a mean over random splits that test on a quarter of the rows. The Friedman tables have 2,000 rows,
and noise with a deviation of 1, 125 and 0.1.
"""

import warnings

from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import ShuffleSplit, cross_validate
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.running import argument_parser, print_table
from jobs.job_text import parse_overrides
from neat_core import NEATRegressor
from neat_core.supervised.warm_up import warm_up

TABLES = {
    "diabetes": datasets.load_diabetes(return_X_y=True),
    "Friedman 1": datasets.make_friedman1(2000, noise=1, random_state=0),
    "Friedman 2": datasets.make_friedman2(2000, noise=125, random_state=0),
    "Friedman 3": datasets.make_friedman3(2000, noise=0.1, random_state=0),
}


def standardised(regressor):
    return TransformedTargetRegressor(make_pipeline(StandardScaler(), regressor), transformer=StandardScaler())


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    warm_up()
    ours = NEATRegressor(seconds=arguments.seconds, settings=parse_overrides(arguments.set), random_state=0)
    peers = [
        standardised(RidgeCV()),
        standardised(MLPRegressor(max_iter=500, random_state=0)),
        HistGradientBoostingRegressor(random_state=0),
    ]
    splits = ShuffleSplit(arguments.splits, test_size=0.25, random_state=0)

    def row(name, X, y):
        runs = [cross_validate(each, X, y, cv=splits, return_estimator=True) for each in (*peers, ours)]
        scores = [run["test_score"].mean() for run in runs]
        connections = sum(each.model_.connections for each in runs[-1]["estimator"]) / arguments.splits
        cells = *(f"{score:.3f}" for score in scores), f"{scores[-1] - max(scores[:-1]):+.3f}", f"{connections:.0f}"
        return name, *cells, f"{runs[-1]['fit_time'].mean():.1f}"

    header = "Table", "Linear", "MLP", "Boosting", "NEAT", "Against the best", "Connections", "Seconds"
    print_table(header, (row(name, *table) for name, table in TABLES.items()))


if __name__ == "__main__":
    main()
