"""What one population reaches on the test part of each table, as a mean over seeds, on both cores through Ray.

Usage: python -m benchmarks.accuracy DATA {caps,budget,ablation} [--seconds 30] [--seeds 3] [--set KEY=VALUE]...
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn.metrics import balanced_accuracy_score

from benchmarks.running import argument_parser, overrides, part_of, print_table, spread
from cluster import open_evaluator
from jobs.job import load_job, with_overrides
from jobs.tables import load_dataset
from neat_core.data.splitting import split
from neat_core.supervised.learner import Learner
from neat_core.supervised.warm_up import warm_up

CAPS = 50, 100, 200
ABLATIONS = {
    "The default preset": {},
    "No backpropagation": {"training.steps": 0},
    "No guidance": {
        "growth": {"grow_share": 0, "prune_share": 0},
        "mutation": {"add_node": 0.5, "add_connection": 0.5, "remove_connection": 0.5},
    },
    "No speciation": {"species.target": 1},
    "No crossover": {"mutation.crossover": 0},
    "No price on size": {"growth.price": 0},
    "No distillation": {"training.distillation_rounds": 0},
}


class Result(NamedTuple):
    single: float
    ensemble: float
    connections: float
    seconds: float


class Bench:
    def __init__(self, options, evaluator):
        self.options, self.evaluator = options, evaluator
        lines = map(json.loads, Path(options.data, "baselines.jsonl").read_text().splitlines())
        self.baselines = {line["table"]: line for line in lines if line["table"] in (options.only or line["table"])}

    def results(self, table, settings, budgets=None):
        """An array (budgets, seeds, Result's fields). A longer budget goes on with the same run, as `resume` does."""
        runs = [list(self._run(table, seed, settings, budgets)) for seed in range(self.options.seeds)]
        return np.array(runs).transpose(1, 0, 2)

    def over_tables(self, settings):
        """An array (tables, seeds, Result's fields)."""
        return np.array([self.results(table, settings)[0] for table in self.baselines])

    def _run(self, table, seed, settings, budgets):
        changes = [*overrides({"seed": seed, "data.folds": 1, "data.test_share": 0} | settings), *self.options.set]
        job = load_job(part_of(self.options.data, table), ["label"], changes)
        dataset, _ = load_dataset(job)
        test = pa.concat_tables(map(pyarrow.csv.read_csv, part_of(self.options.data, table, "test")))
        parts, state = split(dataset, job.data, seed), None

        def learner_with(*changes):
            learner = Learner(dataset, parts, with_overrides(job, changes), self.evaluator)
            if state:
                learner.restore(state)
            return learner

        for seconds in budgets or [self.options.seconds]:
            learner = learner_with(f"evolution.seconds={seconds}")
            while not learner.stop_reason:
                learner.step()
            state = learner.state()
            models = learner.finish().model, learner_with("model.ensemble=8").finish().model
            truth = test["label"].cast(pa.string()).to_pylist()
            scores = [balanced_accuracy_score(truth, model.predict(test)) for model in models]
            yield Result(*scores, models[0].connections, state["progress"][0])

    def caps(self):
        runs = [self.over_tables({"model.max_connections": cap}) for cap in CAPS]
        rows = [(table, *(f"{run[i, :, 0].mean():.3f}" for run in runs)) for i, table in enumerate(self.baselines)]
        rows.append(("Mean", *(spreads(run.mean(axis=0))[0] for run in runs)))
        rows.append(("Most weights", *(f"{run[..., 2].max():.0f}" for run in runs)))
        print_table(("Table", *map(str, CAPS)), rows)

    def budget(self):
        budgets = self.options.seconds, 10 * self.options.seconds

        def row(table):
            runs = self.results(table, {}, budgets)
            return table, *(f"{spreads(run)[0]} after {Result(*run.mean(axis=0)).seconds:.0f} s" for run in runs)

        print_table(
            ("Table", *(f"A budget of {each:g} s" for each in budgets)), map(row, ("german", "vehicle", "watch"))
        )

    def ablation(self):
        def row(name):
            runs = self.over_tables(ABLATIONS[name])
            return name, *spreads(runs.mean(axis=0)), f"{np.median(runs[..., 2].mean(axis=1)):.0f}"

        print_table(("Variant", "One network", "Ensemble of 8", "Median weights"), map(row, ABLATIONS))


def spreads(by_seed):
    """Of one network and of the ensemble."""
    return list(map(spread, by_seed.T[:2]))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("data")
    parser.add_argument("question", choices=["caps", "budget", "ablation"])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    warm_up()
    with open_evaluator(None, None) as evaluator:
        getattr(Bench(options, evaluator), options.question)()
