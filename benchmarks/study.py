"""How busy a study of 20 short runs keeps the cores, and whether it beats the same runs one after another.

Usage: python -m benchmarks.study DATA [--generations N] [--address local|inline] [--with-train]

DATA holds ten subjects' files, in any subfolders. Times cover the whole command, with Ray's start.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.running import argument_parser, command, compile_kernels, output_of, print_table, seconds_of


def timed(*commands: list[str]) -> tuple[float, float]:
    """Seconds, and the share of them for which this process's cores were busy. Needs an otherwise idle machine."""
    psutil.cpu_percent(percpu=True)
    seconds = sum(seconds_of(output_of, command(*arguments)) for arguments in commands)
    busy = psutil.cpu_percent(percpu=True)
    cores = os.sched_getaffinity(0)
    return seconds, sum(busy[core] for core in cores) / len(cores) / 100


def models(folder: Path) -> dict[str, bytes]:
    return {path.parent.name: path.read_bytes() for path in folder.glob("*/model.json")}


def workers_seconds(folder: Path) -> float:
    """In the generations' shards and the baselines. Preparing rows and refitting are not counted."""
    summaries = [json.loads(path.read_text()) for path in folder.glob("*/summary.json")]
    shards = sum(summary["timings"]["busy_seconds"] for summary in summaries)
    return shards + sum(found["seconds"] for summary in summaries for found in summary["baselines"].values())


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--address", default="local")
    parser.add_argument("--with-train", action="store_true", help="also time a `train` command for each run")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    settings = [f"evolution.generations={options.generations}", f"cluster.address={options.address}", "study.repeats=2"]
    settings.append("data.folds=1")
    study = ["study", str(options.data / "**/*.csv"), "--target=label", *(f"--set={s}" for s in settings + options.set)]

    compile_kernels()
    with tempfile.TemporaryDirectory() as scratch:
        together, in_turn, trained = (Path(scratch, name) for name in ("together", "in-turn", "trained"))

        def row(title: str, folder: Path, *commands: list[str]) -> tuple:
            seconds, busy = timed(*commands)
            if models(folder) != models(together):
                sys.exit(f"{title}: the models differ from the study's.")
            return title, len(models(folder)), f"{seconds:.1f}", f"{busy:.0%}", f"{workers_seconds(folder):.1f}"

        rows = [
            row("`study`", together, [*study, f"--out={together}"]),
            row("`study`, one run at a time", in_turn, [*study, f"--out={in_turn}", "--set=study.concurrent=1"]),
        ]
        if options.with_train:
            jobs = sorted(together.glob("*/job.yaml"))
            commands = (["train", str(job), f"--out={trained / job.parent.name}"] for job in jobs)
            rows.append(row("`train` for each run", trained, *commands))
    print_table(("", "Runs", "Seconds", "Cores busy", "Core seconds in shards and baselines"), rows)


if __name__ == "__main__":
    main()
