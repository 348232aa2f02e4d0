"""Store tiny runs as the fixtures of a new file format: `python -m tests.formats.make NUMBER`.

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

RAW = WATCH.with_name("watch-raw")
PATTERN = RAW / "{subject}/{label}_1.csv"
TINY = {"evolution.population": 6, "evolution.generations": 3, "start.hidden": 2}
EVOLVED = {"data.folds": 2, "data.windows.size": "2s", "features.rounds": 1, "model.max_features": 24}


def rows_for(run):
    """Some that the stored model can answer."""
    if run.name.endswith("evolved"):
        return pyarrow.csv.read_csv(RAW / "p01/ABD_1.csv")
    return pyarrow.csv.read_csv(WATCH / "p01.csv")[::100]


def make(run, settings, data):
    shutil.rmtree(run, ignore_errors=True)
    train(run, settings, data=data).wait(0)
    min(run.glob("checkpoints/*")).unlink()
    (run / "report.html").unlink()  # nothing reads it, and it names this machine's paths
    shutil.rmtree(run / "report-charts")
    for name in ("job.yaml", "start.json", "metrics.jsonl", "summary.json", "driver.lock"):
        text = (run / name).read_text().replace(str(WATCH.parent), "../../../examples")
        (run / name).write_text(text.replace(f'"{socket.gethostname()}"', '"localhost"'))
    probabilities = Model.load(run).predict_proba(rows_for(run))
    (run / "probabilities.json").write_text(json.dumps(probabilities.tolist()) + "\n")


if __name__ == "__main__":
    name = f"format-{int(sys.argv[1])}"
    make(Path(__file__).with_name(name), TINY, WATCH)
    make(Path(__file__).with_name(f"{name}-evolved"), TINY | EVOLVED, PATTERN)
