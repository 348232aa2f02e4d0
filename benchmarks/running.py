"""What the benchmarks share: finding the tables, and training through the command line as users do."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil


def part_of(data, table, part="train"):
    """The files of a table's part: one a subject, or a single one."""
    return sorted(map(str, Path(data, table, part).glob("*.csv"))) or [str(Path(data, table, f"{part}.csv"))]


def overrides(settings):
    return [f"{key}={json.dumps(value)}" for key, value in settings.items()]


def command(*arguments, settings=None):
    options = [word for override in overrides(settings or {}) for word in ("--set", override)]
    return [sys.executable, "-m", "jobs", *map(str, arguments), *options]


@contextmanager
def trained(files, settings):
    """Yield the folder of a finished run."""
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        output_of(command("train", *files, "--target", "label", "--out", run, settings={"baselines": False} | settings))
        yield run


def python(*arguments, **options):
    return output_of([sys.executable, *arguments], **options)


def compile_kernels(**options):
    python("-c", "from neat_core.supervised.warm_up import warm_up; warm_up()", **options)


def seconds_of(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def argument_parser(description):
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def arguments_of(description, *required, **counts):
    """The command line's words, in order: some text, then whole numbers that have defaults."""
    parser = argument_parser(description)
    for name in required:
        parser.add_argument(name)
    for name, default in counts.items():
        parser.add_argument(name, type=int, nargs="?", default=default)
    return list(vars(parser.parse_args()).values())


def output_of(arguments, **options):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def metrics_of(run):
    return [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]


def generations_of(files, settings):
    with trained(files, settings) as run:
        return metrics_of(run)


def median_of(lines, key="seconds"):
    return statistics.median(line[key] for line in lines)


def watch_memory(arguments, every=0.25, kill_when=lambda: False):
    """Run a command. Return samples of the MiB that it and its descendants hold, shared pages counted once."""
    samples = []
    with psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                samples.append(sum(member.memory_full_info().pss for member in family) / 2**20)
            except psutil.NoSuchProcess:
                continue
            if kill_when():
                for member in family:
                    member.kill()
                return samples
            time.sleep(every)
    if process.returncode:
        sys.exit(f"Exit status {process.returncode} from: {' '.join(arguments)}")
    return samples


def spread(scores):
    """The mean and standard deviation over seeds."""
    return f"{scores.mean():.3f} ± {scores.std(ddof=min(len(scores) - 1, 1)):.3f}"


def print_table(header, rows):
    """As Markdown, a row at a time."""
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
