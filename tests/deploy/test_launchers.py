"""The files of deploy/: run for real where this machine can, and read where it cannot."""

import json
import os
import re
import resource
import shlex
import subprocess
from pathlib import Path

import psutil
import pytest
import yaml
from typer.main import get_command

from cluster.environment import node_environment, node_folder
from jobs.cli import app
from tests.ray_helpers import BIN, ROOT, in_own_process, inline_model, named, output_of, wait_until, write_job

DEPLOY = ROOT / "deploy"
# With a /run of its own, which sshd needs.
isolated = in_own_process(ROOT / "tests/rigs/loopback-only", "unshare", "--mount")


def actors_started_on(address):
    code = f"import ray; ray.init({address!r}); print(len(ray._private.state.actors(actor_state_name='DEAD')))"
    return int(output_of(BIN / "python", "-c", code).split()[-1])


@pytest.mark.system
@isolated
def test_ray_job_submit_gives_the_same_model_and_refuses_output_that_ray_would_delete(tmp_path):
    job, run = write_job(tmp_path / "job", 5), tmp_path / "a run"
    expected = inline_model(job)
    (job.parent / ".gitignore").write_text("*.csv")
    with node_folder() as folder:
        os.environ.update(node_environment(folder, "a-token"), PATH=f"{BIN}:{os.environ['PATH']}")
        output_of("ray", "start", "--head", "--num-cpus=2")
        os.environ["RAY_API_SERVER_ADDRESS"] = "http://127.0.0.1:8265"
        wait_until(lambda: subprocess.run(["ray", "job", "submit", "--", "true"]).returncode == 0)  # its agent is late
        submit = [DEPLOY / "ray-job.sh", job.parent, "train", "job.yaml", "--resume", "--out"]

        output_of(*submit, run)
        assert (run / "model.json").read_bytes() == expected

        output_of(*submit[:2], "study", "job.yaml", "--out", tmp_path / "a study")
        assert len(list(tmp_path.glob("a study/*/model.json"))) == 3

        refused = subprocess.run([*submit, "runs/first"], capture_output=True, text=True)
        assert refused.returncode == 1
        assert "which Ray deletes" in refused.stdout


@pytest.mark.system
@isolated
def test_ray_submit_over_ssh_gives_the_same_model(tmp_path):
    job = write_job(tmp_path / "job", 5)
    expected = inline_model(job)
    with node_folder() as folder:
        os.environ["RAY_TMPDIR"] = str(folder)
        key = start_sshd(tmp_path, home=folder)
        cluster = yaml.safe_load((DEPLOY / "cluster.yaml").read_text())
        cluster["provider"]["head_ip"] = "127.0.0.1"
        cluster["auth"] = {"ssh_user": "root", "ssh_private_key": str(key)}
        Path("cluster.yaml").write_text(yaml.safe_dump(cluster))

        output_of(BIN / "ray", "up", "--yes", "--no-config-cache", "--disable-usage-stats", "cluster.yaml")
        [head] = named("gcs_server", psutil.process_iter())
        assert head.rlimit(resource.RLIMIT_NOFILE)[0] > 1024
        output_of(BIN / "ray", "rsync-up", "cluster.yaml", "job/", "job/")
        arguments = ["train", "job/job.yaml", "--out", "runs/first", "--resume"]
        output_of(BIN / "ray", "submit", "cluster.yaml", DEPLOY / "entry.py", "--", *arguments)
        output_of(BIN / "ray", "rsync-down", "cluster.yaml", "runs/first/", "fetched/")

        assert Path("fetched/model.json").read_bytes() == expected

        arguments = ["study", "job/job.yaml", "--out", "studies/first"]
        output_of(BIN / "ray", "submit", "cluster.yaml", DEPLOY / "entry.py", "--", *arguments)
        assert len(list(folder.glob("studies/first/*/model.json"))) == 3
        assert actors_started_on("127.0.0.1:6379") > 0


def start_sshd(folder, home):
    """An sshd on loopback whose root has a scratch home, in which a login shell finds this environment."""
    key, passwd = folder / "key", folder / "passwd"
    output_of("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    passwd.write_text(f"root:x:0:0::{home}:/bin/bash\nsshd:x:100:65534::/run/sshd:/usr/sbin/nologin\n")
    output_of("mount", "--bind", passwd, "/etc/passwd")
    output_of("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")
    Path("/run/sshd").mkdir()
    (home / ".bashrc").write_text(
        f"export PATH={shlex.quote(str(BIN))}:$PATH RAY_TMPDIR={home} RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0\n"
        "ulimit -Sn 1024\n"
    )
    settings = [
        "ListenAddress=127.0.0.1",
        f"HostKey={key}",
        f"AuthorizedKeysFile={key}.pub",
        "StrictModes=no",
        "PasswordAuthentication=no",
    ]
    output_of("/usr/sbin/sshd", "-f", os.devnull, *(f"-o{setting}" for setting in settings))
    wait_until(lambda: any(each.status == "LISTEN" and each.laddr.port == 22 for each in psutil.net_connections()))
    return key


def test_the_cluster_file_is_valid_and_never_stops_other_clusters():
    import jsonschema
    import ray

    cluster = yaml.safe_load((DEPLOY / "cluster.yaml").read_text())
    jsonschema.validate(cluster, json.loads((Path(ray.__file__).parent / "autoscaler/ray-schema.json").read_text()))
    assert "ray stop" not in str(cluster["head_start_ray_commands"] + cluster["worker_start_ray_commands"])


def test_the_ray_job_runs_a_valid_command_on_the_pinned_ray():
    spec = yaml.safe_load((DEPLOY / "rayjob.yaml").read_text())["spec"]
    _, command, *arguments = shlex.split(spec["entrypoint"])
    assert get_command(app).commands[command].make_context(command, arguments).params["resume"]
    assert f"ray=={spec['rayClusterSpec']['rayVersion']}" in (ROOT / "constraints.txt").read_text().split()
    assert spec["rayClusterSpec"]["authOptions"]["mode"] == "token"


def test_the_image_copies_all_that_the_wheel_is_built_from():
    lines = re.findall(r"^COPY (.+) \S+$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    copied = set(" ".join(lines).split())
    assert all((ROOT / name).exists() for name in copied)
    assert {package.parent.name for package in ROOT.glob("*/__init__.py")} - {"tests", "benchmarks"} <= copied
