"""Store a tiny run as the fixture of a new file format: `python -m tests.formats.make NUMBER`.

A fixture that has been released is never made again, because it stands for the files that users have.
"""

import json
import shutil
import socket
import sys
from pathlib import Path

import pyarrow.csv

from neat_core import Model
from tests.forked import WATCH, train


def make(run):
    shutil.rmtree(run, ignore_errors=True)
    train(run, {"evolution.population": 6, "evolution.generations": 3, "start.hidden": 2}).wait(0)
    min(run.glob("checkpoints/*")).unlink()
    (run / "report.html").unlink()  # nothing reads it, and it names this machine's paths
    for name in ("job.yaml", "start.json", "metrics.jsonl", "summary.json", "driver.lock"):
        text = (run / name).read_text().replace(str(WATCH), "../../../examples/watch-small")
        (run / name).write_text(text.replace(f'"{socket.gethostname()}"', '"localhost"'))
    probabilities = Model.load(run).predict_proba(pyarrow.csv.read_csv(WATCH / "p01.csv")[::100])
    (run / "probabilities.json").write_text(json.dumps(probabilities.tolist()) + "\n")


if __name__ == "__main__":
    make(Path(__file__).parent / f"format-{int(sys.argv[1])}")
