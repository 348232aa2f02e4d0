"""The sbatch script, and its submission."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from cluster.slurm import variables
from neat_core.errors import InputError

# -P keeps the working directory off the path, where a user's own jobs.py or cluster.py would hide ours.
PYTHON_MODULE = (sys.executable, "-P", "-m")

_CHOOSES_CORES = re.compile(r"-c|--cpus-per-task|--mincpus|--exclusive$")
_SHARES_NODES = re.compile(r"-s$|--oversubscribe|--exclusive=")
_CHOOSES_MEMORY = re.compile(r"--mem=|--mem-per-|SBATCH_MEM_PER_")
_BARE_OPTION = re.compile(r"-\w|--[\w-]+")
_OURS = re.compile(r"(-n|-N|-t|-a|-W$)|--(ntasks[a-z-]*|array|wrap|signal)(=|$)")
_TIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")


def sbatch_options(nodes: int, time: str, typed: Sequence[str]) -> list[str]:
    """One word each: those that the job depends on, and then the user's."""
    typed = _with_values_attached(typed)
    warning_seconds = min(120, limit_seconds(time) // 4)
    cores = [] if any(map(_CHOOSES_CORES.match, typed)) else ["--exclusive"]
    if cores and (sharing := next(filter(_SHARES_NODES.match, typed), None)):
        raise InputError(f"With {sharing} the job would get one core a node. Add --cpus-per-task=CORES.")
    is_memory_chosen = any(map(_CHOOSES_MEMORY.match, [*typed, *os.environ]))
    # Whole nodes come with only the site's default memory.
    memory = ["--mem=0"] if "--exclusive" in cores + typed and not is_memory_chosen else []
    return [
        f"--nodes={nodes}",
        f"--time={time}",
        "--ntasks-per-node=1",
        *cores,
        *memory,
        f"--signal=B:USR1@{warning_seconds}",
        "--requeue",
        "--no-kill",
        "--open-mode=append",
        *typed,
    ]


def batch_script(command: Sequence[str], options: Sequence[str], requeues: int, ledger: Path) -> str:
    """A script that runs `command` beside a Ray cluster, and again after a requeue if it exits with 75."""
    directives = "".join(f"#SBATCH {_quoted(option)}\n" for option in ["--job-name=neat-cluster", *options])
    allocation = [*PYTHON_MODULE, "cluster.slurm.allocation", "--requeues", str(requeues), "--ledger", str(ledger)]
    by_hand = ["env", *(f"--unset={name}" for name in variables.DECIDED_BY_OUR_OPTIONS), "sbatch", *options]
    return (
        f"#!/bin/bash\n{directives}\n"
        "# SBATCH_* variables beat the lines above, and arguments beat both. If your site sets any, submit with:\n"
        f"#   {shlex.join(by_hand)} FILE\n\n"
        "# Load modules here. Keep the exec: SLURM signals only this shell before the time limit.\n"
        f"exec {shlex.join(allocation)} -- \\\n    {shlex.join(command)}\n"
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


def submit(script: str, options: Sequence[str], wait: bool) -> int:
    """Return sbatch's exit status, which with `wait` is the job's."""
    if not shutil.which("sbatch"):
        raise InputError("sbatch was not found. Run this on a SLURM login node, or print the script with --dry-run.")
    command = ["sbatch", *(["--wait"] if wait else []), *options]  # only as arguments do they beat SBATCH_* variables
    return subprocess.run(command, input=script, text=True, env=variables.for_submitting()).returncode


def _with_values_attached(words: Sequence[str]) -> list[str]:
    """A word on its own would be the name of a script to sbatch, which would run that in place of ours."""
    options: list[str] = []
    for word in words:
        may_be_value = options and _BARE_OPTION.fullmatch(options[-1])
        if not word.isprintable() or word in ("-", "--") or not (may_be_value or word.startswith("-")):
            raise InputError(f"{word!r} is not an sbatch option.")
        if _OURS.match(word):
            raise InputError(f"neat-cluster sets {word} itself. Use --nodes, --time, --wait and --cpus-per-task.")
        if word.startswith("-"):
            options.append(word)
        else:
            options[-1] += f"={word}" if options[-1].startswith("--") else word
    return options


def _quoted(option: str) -> str:
    """In a directive, sbatch reads quotes and backslashes, but expands nothing."""
    return option if shlex.quote(option) == option else '"' + re.sub(r'["\\]', r"\\\g<0>", option) + '"'
