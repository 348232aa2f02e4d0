"""The sbatch script, and its submission."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence

from neat_core.errors import InputError

# -P keeps the working directory off the path, where a user's own jobs.py or cluster.py would hide ours.
PYTHON_MODULE = (sys.executable, "-P", "-m")

_CHOOSES_CORES = re.compile(r"-c|-s$|--cpus-per-task|--mincpus|--oversubscribe|--exclusive")
_OURS = re.compile(r"(-n|-N|-t|-a|-W$)|--(ntasks[a-z-]*|array|wrap|signal)(=|$)")
_TIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")


def batch_script(command: Sequence[str], nodes: int, time: str, requeues: int, options: Sequence[str]) -> str:
    """A script that runs `command` beside a Ray cluster, and again after a requeue if it exits with 75."""
    warning_seconds = min(120, limit_seconds(time) // 4)
    own = [
        "--job-name=neat-cluster",
        f"--nodes={nodes}",
        f"--time={time}",
        "--ntasks-per-node=1",
        *([] if any(_CHOOSES_CORES.match(option) for option in options) else ["--exclusive"]),
        f"--signal=B:USR1@{warning_seconds}",
        "--requeue",
        "--no-kill",
        "--open-mode=append",
    ]
    directives = "".join(f"#SBATCH {line}\n" for line in own + _directives(options))
    allocation = shlex.join([*PYTHON_MODULE, "cluster.slurm.allocation", "--requeues", str(requeues), "--"])
    return (
        f"#!/bin/bash\n{directives}\n"
        "# Load modules here. Keep the exec: SLURM signals only this shell before the time limit.\n"
        f"exec {allocation} \\\n    {shlex.join(command)}\n"
    )


def limit_seconds(time: str) -> int:
    """Read a time limit as sbatch does: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    seconds = 0
    if match := _TIME.fullmatch(time):
        days, *fields = match.groups()
        units = (3600, 60, 1) if days or fields[2] else (60, 1, 0)
        seconds = int(days or 0) * 86400 + sum(
            int(field or 0) * unit for field, unit in zip(fields, units, strict=True)
        )
    if seconds < 60:
        raise InputError(f"--time {time} is not a time limit of a minute or more, such as 04:00:00 or 2-00:00:00.")
    return seconds


def submit(script: str, wait: bool) -> int:
    """Return sbatch's exit status, which with `wait` is the job's."""
    if not shutil.which("sbatch"):
        raise InputError("sbatch was not found. Run this on a SLURM login node, or print the script with --dry-run.")
    return subprocess.run(["sbatch", *(["--wait"] if wait else [])], input=script, text=True).returncode


def _directives(options: Sequence[str]) -> list[str]:
    """One line an option, with its value. sbatch reads quotes and backslashes there, but expands nothing."""
    lines: list[str] = []
    for word in options:
        if not word.isprintable() or not (lines or word.startswith("-")):
            raise InputError(f"{word!r} is not an sbatch option.")
        if _OURS.match(word):
            raise InputError(f"neat-cluster sets {word} itself. Use --nodes, --time, --wait and --cpus-per-task.")
        quoted = word if shlex.quote(word) == word else '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'
        if word.startswith("-"):
            lines.append(quoted)
        else:
            lines[-1] += f" {quoted}"
    return lines
