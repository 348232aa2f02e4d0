"""Jobs on a real two-node SLURM cluster."""

import json
import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.ray_helpers import BIN, ROOT, in_own_process, inline_model, output_of, wait_until, write_job
from tests.studies import finished_at, outcome_of

pytestmark = pytest.mark.system
on_slurm = in_own_process(ROOT / "tests/rigs/slurm-lab")
GENERATIONS = 1000


def slurm_command(job, run, *options):
    return [BIN / "neat-cluster", "slurm", job, "--out", run, "--nodes", "2", "--time", "00:10:00", *options]


def job_field(number, name):
    return re.search(rf"\b{name}=(.*?)( \w+=|\s*\n)", output_of("scontrol", "show", "job", str(number)))[1]


def restart_soon(number):
    """Not at once: within the second of the requeue, the nodes refuse the job as one that was just killed."""
    output_of("scontrol", "update", f"job={number}", "StartTime=now+2")


def metrics(run):
    path = run / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def uses_both_nodes(run):
    assert "FAILED" not in output_of("squeue", "--states=all", "--format=%T")
    return any(line["shards_by_host"].keys() == {"n1", "n2"} for line in metrics(run))


def variable_values(name):
    """From all processes of the lab, which has a process table of its own."""
    values = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            values.add(process.environ().get(name))
    return values - {None, os.environ.get(name)}


@on_slurm
def test_a_signalled_job_requeues_and_ends_with_the_same_model(tmp_path):
    job, run = write_job(tmp_path / "my job", GENERATIONS), tmp_path / "it's a run"
    expected = inline_model(job)
    (tmp_path / "cluster.py").write_text("raise SystemExit('not ours')")
    comment = 'say "a\\b" #1 $HOME'
    submission = subprocess.Popen(slurm_command(job, run, "--wait", "--comment", comment))

    wait_until(lambda: uses_both_nodes(run))
    assert job_field(1, "Comment") == comment
    output_of("scancel", "--batch", "--signal=USR1", "1")
    wait_until(lambda: job_field(1, "JobState") == "PENDING")
    assert len(metrics(run)) < GENERATIONS
    time.sleep(2)  # a node refuses a job that starts again within the second in which it ended
    restart_soon(1)

    assert submission.wait() == 0, output_of("tail", *Path("/run/slurm").glob("*.log"))
    assert [job_field(1, name) for name in ("JobState", "Restarts")] == ["COMPLETED", "1"]
    assert (run / "model.json").read_bytes() == expected
    assert [line["generation"] for line in metrics(run)] == list(range(1, GENERATIONS + 1))


@on_slurm
def test_a_study_outlives_a_node_and_a_requeue(tmp_path):
    job, study, inline = write_job(tmp_path / "job", 60), tmp_path / "study", tmp_path / "inline"
    repeats = "--set", "study.repeats=3"
    submission = subprocess.Popen(slurm_command(job, study, "--study", "--wait", *repeats))

    wait_until(
        lambda: (
            {host for run in study.glob("*/") for line in metrics(run) for host in line["shards_by_host"]}
            >= {"n1", "n2"}
        )
    )
    lost = [
        process
        for process in psutil.process_iter(["name"])
        if process.info["name"].startswith(("raylet", "ray::Worker"))
        and process.environ().get("SLURMD_NODENAME") == "n2"
    ]
    assert lost
    for process in lost:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    before_the_loss = finished_at(study)
    wait_until(lambda: len(finished_at(study)) > len(before_the_loss))
    output_of("scancel", "--batch", "--signal=USR1", "1")
    wait_until(lambda: job_field(1, "JobState") == "PENDING")
    before_the_requeue = finished_at(study)
    assert len(before_the_requeue) < 9
    restart_soon(1)

    assert submission.wait() == 0
    assert before_the_requeue.items() <= finished_at(study).items()
    output_of(BIN / "neat-cluster", "study", job, "--out", inline, *repeats, "--set", "cluster.address=inline")
    assert outcome_of(study) == outcome_of(inline)


@on_slurm
def test_jobs_share_nodes_and_cancelling_one_leaves_the_other_alone(tmp_path):
    job, cancelled, survivor = write_job(tmp_path / "job", GENERATIONS), tmp_path / "cancelled", tmp_path / "survivor"
    expected = inline_model(job)
    output_of(*slurm_command(job, cancelled, "--cpus-per-task=1", "--set", "evolution.generations=1000000"))
    script = output_of(*slurm_command(job, survivor, "--cpus-per-task=1", "--dry-run"))
    wait_until(lambda: uses_both_nodes(cancelled))
    output_of("sbatch", input=script)

    wait_until(lambda: uses_both_nodes(survivor))
    tokens, folders = variable_values("RAY_AUTH_TOKEN"), variable_values("RAY_TMPDIR")
    public = [" ".join(process.info["cmdline"] or ()).encode() for process in psutil.process_iter(["cmdline"])]
    output_of("scancel", "1")
    wait_until(lambda: not output_of("squeue", "--noheader"))

    assert [job_field(number, "JobState") for number in (1, 2)] == ["CANCELLED", "COMPLETED"]
    assert (survivor / "model.json").read_bytes() == expected
    assert f"saved up to generation {len(metrics(cancelled))}." in (tmp_path / "slurm-1.out").read_text()
    public += [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert (len(tokens), len(folders)) == (2, 4)
    assert not any(token.encode() in text for token in tokens for text in public)
    assert not variable_values("RAY_TMPDIR")
    assert not any(map(os.path.exists, folders))


@on_slurm
def test_slurm_shows_the_drivers_exit_status(tmp_path):
    job = write_job(tmp_path / "job", 2)
    script = output_of(*slurm_command(job, tmp_path / "run", "--dry-run"))
    job.write_text("no_such_setting: 1")
    assert subprocess.run(["sbatch", "--wait"], input=script, text=True).returncode == 2
    assert job_field(1, "JobState") == "FAILED"


@on_slurm
def test_a_study_runs_on_one_node(tmp_path):
    job, folder = write_job(tmp_path / "job", 2), tmp_path / "study"
    output_of(*slurm_command(job, folder, "--nodes", "1", "--study", "--wait"))
    assert len((folder / "results.csv").read_text().splitlines()) == 1 + 3
