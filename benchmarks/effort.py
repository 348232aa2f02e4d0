"""Score on the test parts against core-seconds, with default settings at each effort, and the score that runs print.

Usage: python -m benchmarks.effort STREAMS DATA RESULTS [--efforts 1 2 4 8] [--seeds 0 1 2] [--only NAME]...

Each run has one thread, and its time is CPU time. The folds do not depend on the effort, so they evolve once, and
their time counts for every effort. RESULTS is a file of JSON lines. What it has is not run again, and
benchmarks/effort.jsonl has those behind the docs.
"""

import json
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.running import argument_parser, overrides, part_of, print_table, spread
from benchmarks.stream_runs import reading_of
from jobs.job import load_job
from jobs.tables import load_dataset
from jobs.tables.applying import load_labelled, reading_from
from neat_core.data.splitting import split
from neat_core.evaluation.answering import pooled_answers
from neat_core.evaluation.assessment import scored_pieces, scores_on
from neat_core.evaluation.scores import scores
from neat_core.evaluator import ThreadEvaluator
from neat_core.supervised.folds import open_search
from neat_core.supervised.warm_up import warm_up

STREAM_PEERS = {
    "bank_trees": "Bank, trees",
    "minirocket": "MiniRocket",
    "bank_logistic": "Bank, logistic",
    "small_cnn": "CNN",
}
TABLE_PEERS = {"logistic": "Logistic", "mlp100": "MLP 100", "boosting": "Boosting"}


def sets_of(options):
    """By kind and name: the files of the two parts, how to read them, and the peers' results."""
    sets = {}
    for line in lines_of(Path(options.streams, "baselines.jsonl")):
        parts = ([str(Path(options.streams, line["set"], f"{part}.parquet"))] for part in ("train", "test"))
        sets["streams", line["set"]] = *parts, reading_of(line["size"], line["stride"]), line
    for line in lines_of(Path(options.data, "baselines.jsonl")):
        parts = (part_of(options.data, line["table"], part) for part in ("train", "test"))
        sets["tables", line["table"]] = *parts, {}, line
    return sets


def lines_of(path):
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def measure(train, test, reading, seed, efforts):
    job = load_job(train, ["label"], overrides(reading | {"seed": seed}))
    dataset, _ = load_dataset(job)
    parts, evaluator = split(dataset, job.data, seed), ThreadEvaluator(1)
    began = time.process_time()
    folds = open_search(dataset, parts, job, evaluator)
    list(folds.run())
    folds_seconds = time.process_time() - began
    for effort in efforts:
        search = open_search(
            dataset, parts, job.changed({"evolution": {"effort": effort}}), evaluator, saved=folds.state()
        )
        began = time.process_time()
        outcome = search.finish()
        seconds = folds_seconds + time.process_time() - began
        unseen, _ = load_labelled(outcome.model, test, reading_from([]))
        printed = scores(dataset, *pooled_answers(scored_pieces("folds", outcome.held_out, seed)))
        yield {
            "effort": effort,
            "score": scores_on(outcome.model, unseen, np.arange(len(unseen)))["balanced_accuracy"],
            "printed": printed["balanced_accuracy"],
            "has_subjects": dataset.subjects is not None,
            "weights": outcome.model.connections,
            "seconds": seconds,
        }


def complete(options, sets):
    for seed in options.seeds:
        for (kind, name), (train, test, reading, _) in sets.items():
            run = {"kind": kind, "name": name, "seed": seed}
            done = {line["effort"] for line in lines_of(options.results) if line.items() >= run.items()}
            if efforts := [effort for effort in options.efforts if effort not in done]:
                for result in measure(train, test, reading, seed, efforts):
                    with options.results.open("a") as file:
                        file.write(json.dumps(run | result) + "\n")


def tabulate(options, sets):
    found = {(line["kind"], line["name"], line["effort"], line["seed"]): line for line in lines_of(options.results)}

    def figures(key, keys):
        """(efforts, sets, seeds)"""
        return np.array(
            [[[found[*each, e, seed][key] for seed in options.seeds] for each in keys] for e in options.efforts]
        )

    for kind in dict.fromkeys(kind for kind, _ in sets):
        keys = [key for key in sets if key[0] == kind]
        score, weights, seconds = (figures(key, keys) for key in ("score", "weights", "seconds"))
        rows = [(name, *map(spread, score[:, index])) for index, (_, name) in enumerate(keys)]
        rows.append(("Mean", *map(spread, score.mean(axis=1))))
        rows.append(("Median weights", *(f"{np.median(own.mean(axis=1)):.0f}" for own in weights)))
        rows.append(("Core-seconds a run, first seed", *(f"{own[:, 0].mean():.0f}" for own in seconds)))
        against_peers(kind, [sets[key][-1] for key in keys], score[0], weights[0].mean(axis=1))
        print_table((kind.capitalize(), *(f"Effort {effort}" for effort in options.efforts)), rows)

    keys = [key for key in sets if found[*key, options.efforts[0], options.seeds[0]]["has_subjects"]]
    if not keys:
        return
    pairs = np.stack([figures(key, keys)[0].mean(axis=1) for key in ("printed", "score")], axis=1)
    named = zip([*(f"{name} ({kind})" for kind, name in keys), "Mean"], [*pairs, pairs.mean(axis=0)], strict=True)
    print_table(("Set", "Printed", "Final model, on the test part"), ((n, *map("{:.3f}".format, p)) for n, p in named))


def against_peers(kind, lines, score, weights):
    name, peers, dense = ("set", STREAM_PEERS, "small_cnn") if kind == "streams" else ("table", TABLE_PEERS, "mlp100")
    best = [max(entry["score"] for entry in line.values() if isinstance(entry, dict)) for line in lines]
    theirs = np.column_stack([[[line[peer]["score"] for peer in peers] for line in lines], best])
    ratios = [line[dense]["size"] for line in lines] / weights
    rows = [
        (line[name], *map("{:.3f}".format, others), spread(own), f"{size:,.0f}", f"{ratio:.1f}")
        for line, others, own, size, ratio in zip(lines, theirs, score, weights, ratios, strict=True)
    ]
    rows.append(("Mean", *map("{:.3f}".format, theirs.mean(axis=0)), spread(score.mean(axis=0)), "", ""))
    rows.append(("Median", *[""] * (len(peers) + 2), f"{np.median(weights):.0f}", f"{np.median(ratios):.1f}"))
    ours = "neat-cluster", "Weights", f"Times fewer than the {peers[dense].split()[0]}"
    print_table((name.capitalize(), *peers.values(), "Best peer", *ours), rows)


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("streams")
    parser.add_argument("data")
    parser.add_argument("results", type=Path)
    parser.add_argument("--efforts", type=int, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", metavar="NAME", help="of a set, or streams or tables")
    options = parser.parse_args()
    chosen = {key: own for key, own in sets_of(options).items() if set(key) & set(options.only or key)}
    warm_up()
    with threadpool_limits(1):
        complete(options, chosen)
    tabulate(options, chosen)
