"""The score that `train` prints over ten seeds, with folds and with a single population.

Usage: python -m benchmarks.printed_score FILE...
"""

import json

from benchmarks.running import argument_parser, print_table, trained


def printed(files, settings):
    with trained(files, settings | {"cluster.address": "inline"}) as run:
        summary = json.loads((run / "summary.json").read_text())
    return summary["scores"][summary["scored_on"]]["balanced_accuracy"]


def row(files, folds):
    scores = [printed(files, {"data.folds": folds, "seed": seed}) for seed in range(10)]
    return folds, *map("{:.3f}".format, (min(scores), max(scores), max(scores) - min(scores)))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("files", nargs="+")
    files = parser.parse_args().files
    print_table(("Folds", "Lowest", "Highest", "Span"), (row(files, folds) for folds in (5, 1)))
