"""How busy a study of 20 short runs keeps the cores, and whether it beats the same runs one after another.

python benchmarks/study.py DATA [--generations N] [--address local|inline] [--with-train]

DATA holds ten subjects' files, in any subfolders. Times cover the whole command, with Ray's start.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-m", "jobs"]


def timed(*commands: list[str]) -> tuple[float, float]:
    """Seconds, and the share of them for which this process's cores were busy. Needs an otherwise idle machine."""
    psutil.cpu_percent(percpu=True)
    began = time.perf_counter()
    for arguments in commands:
        ended = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)
        if ended.returncode:
            sys.exit(ended.stderr)
    seconds, busy, cores = time.perf_counter() - began, psutil.cpu_percent(percpu=True), os.sched_getaffinity(0)
    return seconds, sum(busy[core] for core in cores) / len(cores) / 100


def models(folder: Path) -> dict[str, bytes]:
    return {path.parent.name: path.read_bytes() for path in folder.glob("*/model.json")}


def workers_seconds(folder: Path) -> float:
    """In the generations' shards and the baselines. Preparing rows and refitting are not counted."""
    summaries = [json.loads(path.read_text()) for path in folder.glob("*/summary.json")]
    shards = sum(summary["timings"]["busy_seconds"] for summary in summaries)
    return shards + sum(found["seconds"] for summary in summaries for found in summary["baselines"].values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--address", default="local")
    parser.add_argument("--with-train", action="store_true", help="also time a `train` command for each run")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    settings = [f"evolution.generations={options.generations}", f"cluster.address={options.address}", "study.repeats=2"]
    study = ["study", str(options.data / "**/*.csv"), "--target=label", *(f"--set={s}" for s in settings + options.set)]

    subprocess.run([sys.executable, "-c", "from neat_core.warm_up import warm_up; warm_up()"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        together, in_turn, trained = (Path(scratch, name) for name in ("together", "in-turn", "trained"))

        def report(title: str, folder: Path, *commands: list[str]) -> None:
            seconds, busy = timed(*commands)
            if models(folder) != models(together):
                sys.exit(f"{title}: the models differ from the study's.")
            row = f"{len(models(folder))} | {seconds:.1f} | {busy:.0%} | {workers_seconds(folder):.1f}"
            print(f"| {title} | {row} |", flush=True)

        print("| | Runs | Seconds | Cores busy | Core seconds in shards and baselines |\n|---|---|---|---|---|")
        report("`study`", together, [*study, f"--out={together}"])
        report("`study`, one run at a time", in_turn, [*study, f"--out={in_turn}", "--set=study.concurrent=1"])
        if options.with_train:
            jobs = sorted(together.glob("*/job.yaml"))
            commands = (["train", str(job), f"--out={trained / job.parent.name}"] for job in jobs)
            report("`train` for each run", trained, *commands)


if __name__ == "__main__":
    main()
