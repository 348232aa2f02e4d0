"""Jobs on a real two-node SLURM cluster."""

import json
import os
import re
import resource
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path

import psutil
import pytest

from cluster.slurm.script import PYTHON_MODULE
from tests.ray_helpers import BIN, ROOT, for_each, in_own_process, inline_model, named, output_of, wait_until, write_job
from tests.studies import outcome_of

pytestmark = pytest.mark.system
on_slurm = in_own_process(ROOT / "tests/rigs/slurm-lab")
ENDLESS = 1_000_000
COMMENT = 'say "a\\b" #1 $HOME'
SITE = {
    "SBATCH_TIMELIMIT": "3",
    "SBATCH_PARTITION": "other",
    "SBATCH_ARRAY_INX": "1-3",
    "SBATCH_NO_REQUEUE": "1",
    "SBATCH_JOB_NAME": "by the site",
    "SQUEUE_PARTITION": "other",
}
ENCLOSING_JOB = {"SLURM_JOB_ID": "999", "SLURM_MEM_PER_NODE": "3000", "SLURM_LABELIO": "1", "SLURM_RESTART_COUNT": "7"}


def slurm_command(job, run, *options):
    return [BIN / "neat-cluster", "slurm", job, "--out", run, "--nodes", "2", "--time", "00:10:00", *options]


def job_field(number, name):
    return re.search(rf"\b{name}=(.*?)( [\w:/]+=|\s*\n)", output_of("scontrol", "show", "job", str(number)))[1]


def log_of(number):
    return Path(f"slurm-{number}.out").read_text()


def restart_soon(number):
    """Not at once: within the second of the requeue, the nodes refuse the job as one that was just killed."""
    wait_until(lambda: job_field(number, "JobState") == "PENDING")
    time.sleep(2)
    output_of("scontrol", "update", f"job={number}", "StartTime=now+2")


def end_soon(job, runs):
    """Jobs begin endless, so that none can finish before its fault. They read their file again at each start."""
    generations = max(len(metrics(run)) for run in runs) + 5
    job.write_text(job.read_text().replace(str(ENDLESS), str(generations)))
    return generations


def metrics(run):
    path = run / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def uses_both_nodes(run, after=0):
    assert "FAILED" not in output_of("squeue", "--states=all", "--format=%T")
    return any(line["shards_by_host"].keys() == {"n1", "n2"} for line in metrics(run)[after:])


def variable_values(name):
    """From all processes of the lab, which has a process table of its own."""
    values = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            values.add(process.environ().get(name))
    return values - {None, os.environ.get(name)}


def path_with_unprivileged_sinfo(folder):
    """PrivateData does not bind root."""
    (folder / "sinfo").write_text(f'#!/bin/sh\nexec setpriv --reuid=65534 {shutil.which("sinfo")} "$@"\n')
    (folder / "sinfo").chmod(0o755)
    assert "denied" in subprocess.run([folder / "sinfo"], capture_output=True, text=True).stderr
    return f"{folder}:{os.environ['PATH']}"


def take_rays_client_port(node):
    code = "import socket, time; taken = socket.create_server(('', 10001)); print(flush=True); time.sleep(9999)"
    command = ["nsenter", f"--net=/run/netns/{node}", sys.executable, "-c", code]
    assert subprocess.Popen(command, stdout=subprocess.PIPE).stdout.readline()


@on_slurm
def test_on_an_awkward_site_a_job_gets_what_was_typed_requeues_and_ends_with_the_same_model(tmp_path):
    job, run = write_job(tmp_path / "my job", ENDLESS), tmp_path / "it's a run"
    (tmp_path / "cluster.py").write_text("raise SystemExit('not ours')")
    take_rays_client_port("n1")
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    environment = os.environ | SITE | ENCLOSING_JOB | {"PATH": path_with_unprivileged_sinfo(tmp_path)}
    output_of(*slurm_command(job, run, "--requeues", "1", "-p", "lab", "--comment", COMMENT), env=environment)

    typed = {"TimeLimit": "00:10:00", "Partition": "lab", "Comment": COMMENT, "JobName": "by the site"}
    assert {name: job_field(1, name) for name in typed} == typed, output_of("scontrol", "show", "job")
    wait_until(lambda: job_field(1, "JobState") == "RUNNING")
    assert "mem=16000M" in job_field(1, "TRES")
    wait_until(lambda: named("gcs_server", psutil.process_iter()))
    output_of("scontrol", "requeue", "1")  # as a preemption does, which must not use up the job's one requeue
    restart_soon(1)

    wait_until(lambda: uses_both_nodes(run))
    [head] = named("gcs_server", psutil.process_iter())
    assert head.rlimit(resource.RLIMIT_NOFILE)[0] > 1024
    output_of("scancel", "--batch", "--signal=USR1", "1")
    wait_until(lambda: job_field(1, "JobState") in ("PENDING", "FAILED"))
    generations = end_soon(job, [run])
    restart_soon(1)

    wait_until(lambda: not output_of("squeue", "--noheader"))
    assert [job_field(1, name) for name in ("JobState", "Restarts")] == ["COMPLETED", "2"], log_of(1)
    assert (run / "model.json").read_bytes() == inline_model(job)
    assert [line["generation"] for line in metrics(run)] == list(range(1, generations + 1))


@on_slurm
def test_a_study_outlives_a_node_and_a_requeue(tmp_path):
    job, study, inline = write_job(tmp_path / "job", ENDLESS), tmp_path / "study", tmp_path / "inline"
    submission = subprocess.Popen(slurm_command(job, study, "--study", "--wait"))

    def lines():
        return [line for run in study.glob("*/") for line in metrics(run)]

    wait_until(lambda: {host for line in lines() for host in line["shards_by_host"]} >= {"n1", "n2"})
    of_ray = named(("raylet", "ray::Worker"), psutil.process_iter())
    on_n2 = for_each(of_ray, lambda process: process.environ().get("SLURMD_NODENAME") == "n2" and process)
    assert for_each(filter(None, on_n2), psutil.Process.kill)
    wait_until(lambda: "Lost a worker on n2" in log_of(1))
    before = len(lines())
    wait_until(lambda: len(lines()) > before + 10)
    output_of("scancel", "--batch", "--signal=USR1", "1")
    wait_until(lambda: job_field(1, "JobState") == "PENDING")
    end_soon(job, study.glob("*/"))
    restart_soon(1)

    assert submission.wait() == 0, log_of(1)
    output_of(BIN / "neat-cluster", "study", job, "--out", inline, "--set", "cluster.address=inline")
    assert outcome_of(study) == outcome_of(inline)


@on_slurm
def test_jobs_share_nodes_and_cancelling_one_leaves_the_other_alone(tmp_path):
    job, cancelled, survivor = write_job(tmp_path / "job", ENDLESS), tmp_path / "cancelled", tmp_path / "survivor"
    output_of(*slurm_command(job, cancelled, "--cpus-per-task=1"), env=os.environ | {"SBATCH_EXCLUSIVE": ""})
    script = output_of(*slurm_command(job, survivor, "--cpus-per-task=1", "--comment", COMMENT, "--dry-run"))
    wait_until(lambda: uses_both_nodes(cancelled))
    output_of("sbatch", input=script, env=os.environ | ENCLOSING_JOB)
    assert job_field(2, "Comment") == COMMENT

    wait_until(lambda: uses_both_nodes(survivor))
    assert "Ray is up on 2 of 2 nodes" in log_of(2)
    words = chain(*for_each(named("raylet", psutil.process_iter()), psutil.Process.cmdline))
    assert {word for word in words if "--object_store_memory" in word} == {f"--object_store_memory={600 << 20}"}
    tokens, folders = variable_values("RAY_AUTH_TOKEN"), variable_values("RAY_TMPDIR")
    public = [" ".join(process.info["cmdline"] or ()).encode() for process in psutil.process_iter(["cmdline"])]
    output_of("scancel", "1")
    wait_until(lambda: job_field(1, "JobState") == "CANCELLED")
    so_far = len(metrics(survivor))
    wait_until(lambda: uses_both_nodes(survivor, after=so_far + 1))
    assert "Lost a worker" not in log_of(2)
    output_of("scancel", "2")
    wait_until(lambda: not output_of("squeue", "--noheader"))

    assert [job_field(number, "JobState") for number in (1, 2)] == ["CANCELLED", "CANCELLED"]
    assert f"saved up to generation {len(metrics(cancelled))}." in log_of(1)
    public += [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert (len(tokens), len(folders)) == (2, 4)
    assert not any(token.encode() in text for token in tokens for text in public)
    wait_until(lambda: not variable_values("RAY_TMPDIR") and not any(map(os.path.exists, folders)))


@on_slurm
def test_slurm_shows_the_drivers_exit_status_and_the_log_why_a_job_was_not_requeued(tmp_path):
    job = write_job(tmp_path / "job", 2)
    script = output_of(*slurm_command(job, tmp_path / "run", "--dry-run"))
    job.write_text("no_such_setting: 1")
    assert subprocess.run(["sbatch", "--wait"], input=script, text=True).returncode == 2
    assert job_field(1, "JobState") == "FAILED"

    stopping = shlex.join([*PYTHON_MODULE, "cluster.slurm.allocation", "--requeues", "1", "--", "sh", "-c", "exit 75"])
    output_of("sbatch", "--no-requeue", "--wrap", stopping)
    output_of("sbatch", "--wrap", f"SLURM_JOB_ID=999 {stopping}")
    output_of("sbatch", "--wrap", f"SLURM_RESTART_COUNT=1 {stopping}")
    wait_until(lambda: not output_of("squeue", "--noheader"))
    assert [job_field(number, "ExitCode") for number in (2, 3, 4)] == ["75:0"] * 3
    assert "could not be requeued. scontrol failed" in log_of(2)
    assert "could not be requeued. squeue failed" in log_of(3)
    assert "has used its 1 requeues" in log_of(4)


@on_slurm
def test_a_study_runs_on_one_node(tmp_path):
    job, folder = write_job(tmp_path / "job", 2), tmp_path / "study"
    output_of(*slurm_command(job, folder, "--nodes", "1", "--study", "--wait"))
    assert len((folder / "results.csv").read_text().splitlines()) == 1 + 3
