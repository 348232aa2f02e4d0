"""Real processes on a Linux from which something is taken away: what Windows lacks, or a file system's locks."""

import ctypes
import errno
import os
import platform
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from neat_core.files import _sync_folder
from tests.forked import generations_logged, model_of, train, train_arguments, wait_until
from tests.ray_helpers import write_job

WITHOUT_POSIX = """
import os, signal, sys
import psutil  # which has other code for other systems
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
for name in "SIGUSR1 SIGUSR2 SIGCONT SIGSTOP SIGHUP SIGALRM SIG_BLOCK SIG_SETMASK pthread_sigmask alarm".split():
    delattr(signal, name)
for name in "EX_TEMPFAIL getuid geteuid chown fchown fchmod killpg setsid sched_getaffinity O_DIRECTORY".split():
    delattr(os, name)
"""
COMMAND_LINE = "from jobs.cli import main; main()"
THEN_THE_ESTIMATOR = """
from jobs.cli import app
app(["--help"], standalone_mode=False)
app(sys.argv[1:], standalone_mode=False)
import numpy as np
from neat_core import NEATClassifier
X = np.arange(40.0)[:, None]
classifier = NEATClassifier(population=8, generations=2, settings={"data": {"folds": 1}}).fit(X, X[:, 0] > 19)
print(classifier.predict([[0], [39]]))
"""


def without_posix(code, *arguments):
    command = [sys.executable, "-c", WITHOUT_POSIX + code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_help_runs_and_estimators_need_neither_posix_signals_nor_flock(tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    run = tmp_path / "run"
    endless = {"cluster.address": "null", "evolution.generations": 1_000_000, "checkpoint.seconds": 3600}
    with without_posix(COMMAND_LINE, *train_arguments(run, endless)) as driver:
        try:
            wait_until(lambda: generations_logged(run) >= 3 or driver.poll() is not None)
            assert driver.poll() is None, driver.stdout.read()
            driver.send_signal(signal.SIGSTOP)
            assert f"in use by process {driver.pid}" in without_posix(COMMAND_LINE, "resume", run).communicate()[0]
        finally:
            driver.kill()

    limit = {"evolution.generations": 6}
    said = without_posix(THEN_THE_ESTIMATOR, "resume", run, "--set", "evolution.generations=6").communicate()[0]
    assert "Usage:" in said and "Resuming after generation 1." in said and said.endswith("[False  True]\n"), said
    train(tmp_path / "usual", limit).wait(0)
    assert model_of(run) == model_of(tmp_path / "usual")


def make_flock_fail(code):
    """A seccomp filter: load the number of the call, and answer that of `flock` with the error."""
    flock = {"x86_64": 73, "aarch64": 32}[platform.machine()]
    steps = (0x20, 0, 0, 0), (0x15, 0, 1, flock), (0x06, 0, 0, 0x0005_0000 | code), (0x06, 0, 0, 0x7FFF_0000)
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl, zero = ctypes.CDLL(None).prctl, ctypes.c_ulong(0)
    assert prctl(38, ctypes.c_ulong(1), zero, zero, zero) == 0  # PR_SET_NO_NEW_PRIVS
    assert prctl(22, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(program))) == 0  # PR_SET_SECCOMP


@pytest.mark.parametrize(("command", "code"), [(["train"], errno.ENOLCK), (["slurm", "--time", "10"], errno.ENOSYS)])
def test_a_file_system_without_locks_is_refused(tmp_path, command, code):
    words = [sys.executable, "-m", "jobs", *command, write_job(tmp_path / "job", 1), "--out", tmp_path / "runs/first"]
    done = subprocess.run(words, preexec_fn=lambda: make_flock_fail(code), capture_output=True, text=True)
    assert done.returncode == 2 and f"has no locks ({os.strerror(code)})" in done.stderr, done.stderr
    assert not (tmp_path / "runs").exists()


def test_a_folder_that_cannot_be_synced_is_no_failure():
    descriptor = os.open("/proc", os.O_RDONLY)
    with pytest.raises(OSError, match="Invalid argument"):  # as on CIFS
        os.fsync(descriptor)
    os.close(descriptor)
    _sync_folder(Path("/proc"))
