"""The batch step of a SLURM job: brings Ray up, runs the driver, and requeues the job if the driver can resume."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cluster.environment import STOP_SIGNALS, new_token
from cluster.errors import RESUMABLE, ClusterLost
from cluster.slurm import variables
from cluster.slurm.controller import node_addresses, requeue, say
from cluster.slurm.node import START_SECONDS, address_towards
from cluster.slurm.script import PYTHON_MODULE

STOP_SECONDS = 10


class Signals:
    """Remembers a request to stop, and passes it on to the driver."""

    def __init__(self) -> None:
        self.received: int | None = None
        self.driver: subprocess.Popen[bytes] | None = None
        for number in STOP_SIGNALS:
            signal.signal(number, self._handle)

    def _handle(self, number: int, _: object) -> None:
        self.received = number
        if self.driver:
            self.driver.send_signal(number)


def main(command: Sequence[str], requeues: int, ledger: Path | None) -> int:
    signals = Signals()
    try:
        with ray_cluster(signals) as connection:
            status = run_driver(command, connection, signals)
    except ClusterLost as error:
        say(str(error))
        return 1
    if status == RESUMABLE and signals.received != signal.SIGINT:
        requeue(requeues, ledger, is_preempted=signals.received == signal.SIGTERM)
    return status


def run_driver(command: Sequence[str], connection: dict[str, str], signals: Signals) -> int:
    if signals.received:
        return RESUMABLE
    signals.driver = subprocess.Popen(command, env=os.environ | connection)
    if signals.received:  # it came while the driver was being started
        signals.driver.send_signal(signals.received)
    status = signals.driver.wait()
    if signals.received and status == -signals.received:  # too early for the driver's own handler
        return RESUMABLE
    return status if status >= 0 else 128 - status


@contextmanager
def ray_cluster(signals: Signals) -> Iterator[dict[str, str]]:
    """Yield the variables that lead a driver to this job's cluster."""
    addresses = node_addresses()
    head_name = os.environ["SLURMD_NODENAME"]
    others = [address for name, address in addresses.items() if name != head_name]
    if not others:
        yield {"RAY_ADDRESS": "local"}
        return
    try:
        head = address_towards(others[0])
    except OSError as error:
        raise ClusterLost(f"The node {head_name} finds no way to {others[0]}: {error.strerror}.") from error
    port = _free_port()
    count = len(addresses)
    # The token travels in the environment only, which other users cannot read.
    connection = {"RAY_ADDRESS": f"{head}:{port}", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": new_token()}
    everywhere = [f"--nodes={count}", f"--ntasks={count}", "--ntasks-per-node=1", "--export=ALL"]
    all_of_the_job = ["--cpu-bind=none", "--mem=0"]
    despite_losses = ["--no-kill", "--kill-on-bad-exit=0", "--wait=0"]
    node = [*PYTHON_MODULE, "cluster.slurm.node", head_name, head, str(port)]
    srun = subprocess.Popen(
        ["srun", *everywhere, *all_of_the_job, *despite_losses, *node],
        env=variables.within_job() | connection,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        up = _wait_for_nodes(srun, count, head_name, signals)
        if not signals.received:
            if head_name not in up:
                raise ClusterLost(f"Ray did not start on the head node {head_name}.")
            say(f"Ray is up on {len(up)} of {count} nodes: {', '.join(sorted(up))}.")
        yield connection
    finally:
        assert srun.stdin
        srun.stdin.close()
        with suppress(subprocess.TimeoutExpired):  # SLURM ends what is left when the job does
            srun.wait(STOP_SECONDS)


def _wait_for_nodes(srun: subprocess.Popen[str], count: int, head_name: str, signals: Signals) -> set[str]:
    """The nodes on which Ray is up. One that takes longer joins the run when it can."""
    states: dict[str, str] = {}

    def read_reports() -> None:
        for line in srun.stdout or ():
            match line.split():
                case ["up" | "down" as state, name]:
                    states[name] = state

    threading.Thread(target=read_reports, daemon=True).start()
    limit = time.monotonic() + START_SECONDS
    while len(states) < count and states.get(head_name) != "down":
        if signals.received or srun.poll() is not None or time.monotonic() > limit:
            break
        time.sleep(0.1)
    return {name for name, state in states.copy().items() if state == "up"}


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("", 0))
        return probe.getsockname()[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requeues", type=int, required=True)
    parser.add_argument("--ledger", type=Path, help="a file in which to count the requeues")
    parser.add_argument("command", nargs="+")
    sys.exit(main(**vars(parser.parse_args())))
