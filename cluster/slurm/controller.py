"""What a running job asks of SLURM: where its nodes are, and to be requeued."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from cluster.environment import children_deaf_to_stop_signals
from cluster.errors import ClusterLost
from cluster.slurm import variables

ATTEMPTS = 3  # a busy controller lets questions time out
PAUSE_SECONDS = 2


def node_addresses() -> dict[str, str]:
    """By name. With PrivateData=nodes a site tells no addresses, and the names serve, as by default they do."""
    nodes = os.environ["SLURM_JOB_NODELIST"]
    addresses = {name: name for name in _ask("scontrol", "show", "hostnames", nodes).split()}
    if len(addresses) > 1:
        with suppress(ClusterLost):
            listing = _ask("sinfo", "--all", "--noheader", "--Node", "--nodes", nodes, "-o", "%N %o", attempts=1)
            addresses |= dict(line.split() for line in listing.splitlines())
    return addresses


def requeue(limit: int, ledger: Path | None, is_preempted: bool) -> None:
    """Requeue this job, or say why not."""
    job = os.environ["SLURM_JOB_ID"]
    try:
        state = _ask("squeue", "--noheader", "--jobs", job, "--format=%T")
        if state != "RUNNING":  # requeueing would revive a cancelled job
            say(f"SLURM is ending or requeueing job {job}. If it ends, submit it again to go on.")
        elif (used := _used_requeues(job, ledger, is_preempted)) >= limit:
            say(f"Job {job} has used its {limit} requeues. Submit it again to go on.")
        else:
            why = "it was told to end" if is_preempted else f"{used + 1} of at most {limit} times"
            say(f"Requeueing job {job} ({why}).")
            _ask("scontrol", "requeue", job)
    except ClusterLost as error:
        say(f"Job {job} could not be requeued. {error}\nSubmit it again to go on.")


def say(message: str) -> None:
    print(f"neat-cluster: {message}", file=sys.stderr, flush=True)


def _used_requeues(job: str, ledger: Path | None, is_preempted: bool) -> int:
    """How many the job has asked for before. SLURM's own count includes preemptions and failed nodes."""
    if ledger:
        with suppress(OSError):
            ledger.parent.mkdir(parents=True, exist_ok=True)
            with ledger.open("a+") as file:
                file.seek(0)
                used = file.read().split().count(job)
                if not is_preempted:
                    file.write(f"{job}\n")
            return used
    return int(os.environ.get("SLURM_RESTART_COUNT", 0))


def _ask(*command: str, attempts: int = ATTEMPTS) -> str:
    for attempt in range(attempts):
        time.sleep(attempt * PAUSE_SECONDS)
        with children_deaf_to_stop_signals():  # a requeue signals the whole job, with the command that asked for it
            done = subprocess.run(command, env=variables.within_job(), capture_output=True, text=True)
        if done.returncode == 0:
            return done.stdout.strip()
    raise ClusterLost(f"{command[0]} failed: {done.stderr.strip()}")
