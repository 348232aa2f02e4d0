"""Store runs and a study on files that are no longer read or split as they were in format 1.

Only the version that wrote that format can make them: `PYTHONPATH=ITS_CLONE python -P tests/formats/make_kinds.py`.
"""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

KINDS = Path(__file__).resolve().parent / "format-1-kinds"
TINY = ["cluster.address=inline", "baselines=false", "evolution.population=4", "evolution.generations=2"]
TINY += ["start.hidden=1", "training.steps=3", "training.final_steps=5", "training.distillation_rounds=1"]
JOBS = {
    "windows": ("train", "recordings", "data.windows={size: 5, statistics: [mean, std]}"),
    "table": ("train", "table.csv", "data.missing=[-999]"),
    "study": ("study", "recordings", "study.folds=2"),
}


def write_data():
    random = np.random.default_rng(0)
    Path("recordings").mkdir()
    ticks = np.arange(30)
    for name in "p1_left", "p1_right", "p2_left", "p2_right":  # counted as four people
        recording = {
            "time": (ticks + 500 * (ticks > 11)) / 10,  # windows spanned the hole
            "strain": (8_400_000 + 2 * random.normal(size=30)).round(2),  # was rounded to float32
            "label": np.where(ticks < 15, "calm", "shaking"),
        }
        pd.DataFrame(recording).to_csv(f"recordings/{name}.csv", index=False)
    table = {
        "subject": [f"s{row % 4}" for row in ticks],  # was a feature, and did not split
        "x": np.where(ticks % 7, random.normal(size=30).round(2), -999),
        "label": random.choice(["no", "yes"], 30),
    }
    pd.concat([pd.DataFrame(table)] * 2).to_csv("table.csv", index=False)  # copies fell on both sides


def command(*words):
    return subprocess.run([sys.executable, "-P", "-m", "jobs", *words], check=True, stdout=subprocess.PIPE).stdout


def forget_this_machine():
    for report in KINDS.rglob("report.html"):
        report.unlink()
    for path in KINDS.rglob("*"):
        if path.is_file() and path.suffix != ".npz":
            text = path.read_text().replace(str(KINDS), os.path.relpath(KINDS, path.parent))
            path.write_text(text.replace(f'"{socket.gethostname()}"', '"localhost"'))


def make():
    shutil.rmtree(KINDS, ignore_errors=True)
    KINDS.mkdir()
    os.chdir(KINDS)
    write_data()
    for name, (verb, data, setting) in JOBS.items():
        sets = [word for each in (*TINY, setting) for word in ("--set", each)]
        command(verb, data, "--target", "label", "--out", name, *sets)
        if verb == "train":
            Path(f"{name}-predictions.csv").write_bytes(command("predict", name, data))
    for checkpoints in KINDS.rglob("checkpoints"):
        for older in sorted(checkpoints.iterdir())[:-1]:
            older.unlink()
    shutil.rmtree(max(Path("study").glob("*seed0")))  # as if the study had stopped before its last run
    Path("study/results.csv").unlink()
    forget_this_machine()


if __name__ == "__main__":
    make()
