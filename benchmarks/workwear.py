"""The `workwear` preset from start to end at one of the paper's sizes, killed halfway and resumed.

Usage: python -m benchmarks.workwear POPULATION GENERATIONS FILE...
"""

import json
import tempfile
import time
from pathlib import Path

from benchmarks.running import argument_parser, command, median_of, metrics_of, watch_memory


def is_halfway(run, generations):
    metrics = run / "metrics.jsonl"
    return metrics.exists() and metrics.read_bytes().count(b"\n") >= generations // 2


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("population", type=int)
    parser.add_argument("generations", type=int)
    parser.add_argument("files", nargs="+")
    population, generations, files = vars(parser.parse_args()).values()
    settings = {"preset": "workwear", "evolution.population": population, "evolution.generations": generations}
    with tempfile.TemporaryDirectory() as folder:
        run, start = Path(folder, "run"), time.perf_counter()
        train = command("train", *files, "--target", "label", "--out", run, settings=settings)
        first = watch_memory(train, every=2, kill_when=lambda: is_halfway(run, generations))
        killed_at = len(metrics_of(run))
        second = watch_memory(command("resume", run), every=2)
        seconds, lines = time.perf_counter() - start, metrics_of(run)
        summary = json.loads((run / "summary.json").read_text())
    assert [line["generation"] for line in lines] == list(range(1, generations + 1))
    print(f"Killed after generation {killed_at}. Wall time {seconds:.0f} s.")
    print(f"Peak memory {max(first + second):,.0f} MiB.")
    print("MiB over time:", *(round(each) for half in (first, second) for each in half[5 :: len(half) // 5 + 1]))
    for name, some in ("first", lines[:100]), ("last", lines[-100:]):
        size = median_of(some, "mean_connections")
        print(f"The {name} 100 generations: {median_of(some) * 1000:.0f} ms each, {size:.0f} connections a genome.")
    print(f"Champion: {summary['connections']} connections.")
    for name, scores in (summary["scores"] | summary["baselines"]).items():
        print(f"Balanced accuracy, {name}: {scores['balanced_accuracy']:.3f}")
