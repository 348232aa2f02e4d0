"""Whole runs of the command line on one and two real cores, and on up to 256 emulated ones.

Usage: python -m benchmarks.scaling STREAMS DATA [--only workwear|check|effort]...
"""

import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.running import argument_parser, command, metrics_of, part_of, print_table, python
from benchmarks.stream_runs import reading_of

WORKWEAR = {"preset": "workwear", "data.test_share": 0, "evolution.generations": 30, "baselines": False}
CORES = 16, 64, 256
EFFORTS = {150: (16, 64), 4000: (256,)}
REPEATS = 3


class Job:
    """It is recorded once. Every run of it must then give the recorded model."""

    def __init__(self, folder, files, settings):
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        self._files = files
        self._settings = settings
        self._model = None
        self._run(self._emulating("record"), {"cluster.address": "inline"})

    def real(self, cores):
        return self._run(("-m", "jobs"), {"cluster.workers": cores})

    def emulated(self, cores):
        return self._run(self._emulating(cores), {})

    def _emulating(self, mode):
        return "-m", "benchmarks.emulated", mode, self._folder / "tape"

    def _run(self, program, changes):
        run = Path(tempfile.mkdtemp(dir=self._folder))
        train = command("train", *self._files, "--target", "label", "--out", run, settings=self._settings | changes)
        python(*program, *train[3:])
        self._model = self._model or (run / "model.json").read_bytes()
        assert (run / "model.json").read_bytes() == self._model
        return run


def generation_seconds(run):
    """Without the first generations, in which real actors are still starting."""
    return statistics.mean(line["seconds"] for line in metrics_of(run)[5:])


def whole_run(run):
    """Seconds from the first generation to the finished model, and the workers' busy share in them."""
    timings = json.loads((run / "summary.json").read_text())["timings"]
    seconds = timings["seconds"] + timings["finish_seconds"]
    busy = timings["seconds"] * timings["busy_share"] + timings["finish_seconds"] * timings["finish_busy_share"]
    return seconds, busy / seconds


def workwear(folder, options):
    job = Job(folder, part_of(options.data, "watch"), WORKWEAR)
    layouts = [(kind, cores) for cores in (1, 2) for kind in (Job.real, Job.emulated)]
    layouts += [(Job.emulated, cores) for cores in CORES]
    rounds = [[generation_seconds(kind(job, cores)) for kind, cores in layouts] for _ in range(REPEATS)]
    seconds = list(map(statistics.median, zip(*rounds, strict=True)))
    on_one = dict(zip((Job.real, Job.emulated), seconds[:2], strict=True))
    rows = [
        (f"{cores}, {kind.__name__}", f"{own * 1000:.0f} ms", f"{on_one[kind] / own:.1f}")
        for (kind, cores), own in zip(layouts, seconds, strict=True)
    ]
    print_table(("Cores", "A generation", "Gain"), rows)


def hapt(folder, options, effort):
    file = Path(options.streams, "hapt", "train.parquet")
    return Job(folder, [file], reading_of(128, 64) | {"evolution.effort": effort})


def hapt_table(runs):
    def row(effort, job, kind, cores):
        seconds, busy = whole_run(kind(job, cores))
        return f"{effort:,}", f"{cores}, {kind.__name__}", f"{seconds:.0f} s", f"{busy:.0%}"

    print_table(("Effort", "Cores", "Time", "Busy"), (row(*each) for each in runs))


def check(folder, options):
    job = hapt(folder, options, 1)
    hapt_table((1, job, kind, cores) for cores in (1, 2) for kind in (Job.real, Job.emulated))


def effort(folder, options):
    jobs = {effort: hapt(folder, options, effort) for effort in EFFORTS}
    hapt_table((effort, jobs[effort], Job.emulated, cores) for effort in EFFORTS for cores in EFFORTS[effort])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (workwear, check, effort)}
    parser = argument_parser(__doc__)
    parser.add_argument("streams")
    parser.add_argument("data")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](folder, options)
