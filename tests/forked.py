"""Runs the command line in real processes that start at once, forked from a server that has loaded the kernels."""

import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

WATCH = Path(__file__).parent.parent / "examples" / "watch-small"
QUICK = {
    "cluster.address": "inline",
    "baselines": "false",
    "data.folds": 1,
    "evolution.population": 12,
    "evolution.generations": 8,
    "training.steps": 5,
    "training.final_steps": 20,
}

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["pytest", "tests.forked", "tests.preloaded"])


class Command:
    """`neat-cluster ARGUMENTS`, started. After `wait` it has `status`, `out` and `err`."""

    def __init__(self, *arguments, max_file_bytes=None):
        self._folder = tempfile.TemporaryDirectory()
        words = [str(argument) for argument in arguments]
        self._process = _processes.Process(target=_main, args=(words, self._folder.name, max_file_bytes), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def is_alive(self):
        return self._process.is_alive()

    def send(self, signal_number):
        os.kill(self.pid, signal_number)
        return self

    def kill(self):
        self._process.kill()
        return self

    def wait(self, expected=None, traceback=False):
        self._process.join(300)
        self.status = self._process.exitcode
        self.out, self.err = (_text(Path(self._folder.name, name)) for name in ("out", "err"))
        self._folder.cleanup()
        assert ("Traceback" in self.err) == traceback, self.err
        assert expected in (None, self.status), f"exit status {self.status}: {self.err}"
        return self


def _text(path):
    return path.read_text() if path.exists() else ""


def _main(arguments, folder, max_file_bytes):
    from jobs.cli import main

    for descriptor, name in enumerate(("out", "err"), start=1):
        os.dup2(os.open(Path(folder, name), os.O_WRONLY | os.O_CREAT), descriptor)
    if max_file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    sys.argv = ["neat-cluster", *arguments]
    main()


def sets(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def train_arguments(out, settings=None, data=WATCH, target="label"):
    """A run of a fraction of a second, unless the settings say otherwise."""
    return ["train", str(data), "--target", target, "--out", str(out), *sets(QUICK | (settings or {}))]


def train(out, settings=None, **data):
    return Command(*train_arguments(out, settings, **data))


def resume(run, settings=None):
    return Command("resume", run, *sets(settings or {}))


def status_of(run):
    return json.loads(Command("status", run, "--json").wait(0).out)


def summary_of(run):
    return json.loads((run / "summary.json").read_text())


def model_of(run):
    return (run / "model.json").read_bytes()


def metrics_of(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def generations_logged(run):
    return _text(run / "metrics.jsonl").count("\n")


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.002)
