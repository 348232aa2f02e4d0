"""One Ray node of an allocation. srun starts it on each node, and it lasts until its standard input closes."""

import os
import resource
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from cluster.environment import (
    allocated_cores,
    allocated_memory,
    children_deaf_to_stop_signals,
    memory_shares,
    node_environment,
    node_folder,
)
from cluster.slurm.script import PYTHON_MODULE

START_SECONDS = 180
OPEN_FILES = 65_536  # as `ray.init` allows itself. `ray start` keeps the usual 1,024, and the head needs two an actor


def address_towards(host: str) -> str:
    """This machine's address on the network that leads to `host`. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((host, 9))
        return probe.getsockname()[0]


def start_command(head: str, port: int, is_head: bool, folder: Path) -> list[str]:
    """`ray start` with nothing in common with another job's: no fixed port and no shared folder."""
    memory, object_store = memory_shares(allocated_memory())
    as_head = ["--head", f"--port={port}", "--include-dashboard=false", "--no-monitor"]
    return [
        *PYTHON_MODULE,
        "ray.scripts.scripts",
        "start",
        "--block",
        *(as_head if is_head else [f"--address={head}:{port}"]),
        f"--node-ip-address={head if is_head else address_towards(head)}",
        f"--temp-dir={folder / 'ray'}",
        f"--num-cpus={allocated_cores()}",
        "--num-gpus=0",
        f"--memory={memory}",
        f"--object-store-memory={object_store}",
        "--min-worker-port=0",
        "--max-worker-port=0",
        "--dashboard-agent-listen-port=0",
    ]


def without_client_server(parameters: Any, _is_head: bool) -> None:
    """For RAY_START_HOOK. With grpcio installed a head opens port 10001 or dies, and no option turns that off."""
    parameters.ray_client_server_port = None


def main(head_name: str, head: str, port: int) -> None:
    """Print `up NAME` when Ray has started and `down NAME` if it fails, for the allocation to read."""
    name = os.environ["SLURMD_NODENAME"]
    if name != head_name:
        _wait_for_head(head, port)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
    hook = {"RAY_START_HOOK": "cluster.slurm.node.without_client_server"} if name == head_name else {}
    ending = threading.Event()
    with children_deaf_to_stop_signals(), node_folder() as folder:
        ray = subprocess.Popen(
            start_command(head, port, name == head_name, folder),
            env=os.environ | node_environment(folder, os.environ["RAY_AUTH_TOKEN"]) | hook,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=_report, args=(ray, name, ending), daemon=True).start()
        sys.stdin.read()
        ending.set()


def _wait_for_head(head: str, port: int) -> None:
    limit = time.monotonic() + START_SECONDS
    while time.monotonic() < limit:
        with socket.socket() as probe:
            probe.settimeout(5)
            if probe.connect_ex((head, port)) == 0:
                return
        time.sleep(0.2)


def _report(ray: subprocess.Popen[str], name: str, ending: threading.Event) -> None:
    """Ray's own advice, such as to run `ray stop`, reaches the log only if it fails to start."""
    assert ray.stdout
    output: list[str] = []
    for line in ray.stdout:
        output.append(line)
        if "block forever" in line:
            print("up", name, flush=True)
            output.clear()
    if not ending.is_set():
        print(f"neat-cluster: Ray has ended on {name}.\n{''.join(output)}", file=sys.stderr, flush=True)
        print("down", name, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
