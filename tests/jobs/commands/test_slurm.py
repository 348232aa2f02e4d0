import shlex
import subprocess

import pytest
from typer.testing import CliRunner

from cluster.slurm import allocation
from cluster.slurm.script import limit_seconds
from jobs.cli import app
from neat_core.errors import InputError
from tests.ray_helpers import write_job


@pytest.fixture
def dry_run(tmp_path):
    job = write_job(tmp_path / "my job", 5)

    def script(*options, out=tmp_path / "$(run)"):
        arguments = ["slurm", str(job), "--out", str(out), "--nodes", "2", "--time", "1:00:00", "--dry-run", *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return script


def test_a_dry_run_prints_a_script_that_resumes_and_writes_nothing(dry_run, tmp_path):
    script = dry_run("--set", "seed=3", "--partition", "long", "--mem=8G")
    assert {"--exclusive", "--signal=B:USR1@120", "--partition long", "--mem=8G"} <= {
        line.removeprefix("#SBATCH ") for line in script.splitlines()
    }
    command = shlex.split(script.splitlines()[-1])
    job, out = str(tmp_path / "my job/job.yaml"), str(tmp_path / "$(run)")
    assert command[4:11] == ["train", "--resume", job, "--out", out, "--set", "seed=3"]
    assert [path.name for path in tmp_path.iterdir()] == ["my job"]
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)


def test_a_study_is_launched_the_same_way(dry_run):
    assert shlex.split(dry_run("--study").splitlines()[-1])[3:5] == ["jobs", "study"]


@pytest.mark.parametrize("option", ["--cpus-per-task=4", "-c4"])
def test_asking_for_cores_shares_the_nodes(dry_run, option):
    assert "--exclusive" not in dry_run(option)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "data.target=lable"], "lable"),
        (["--set", "evolution.populaton=5"], "population"),
        (["--comment=a\nreboot"], "not an sbatch option"),
        (["stray"], "not an sbatch option"),
        (["--ntasks-per-node=4"], "--cpus-per-task"),
        (["--time", "1h"], "04:00:00"),
    ],
)
def test_mistakes_are_found_before_the_queue(dry_run, options, message):
    with pytest.raises(InputError, match=message):
        dry_run(*options)


def test_an_unusable_output_folder_is_found_before_the_queue(dry_run, tmp_path):
    with pytest.raises(InputError, match="not empty"):
        dry_run(out=tmp_path / "my job")
    with pytest.raises(InputError, match="Cannot write"):
        dry_run(out=tmp_path / "my job/p01.csv/run")


@pytest.mark.parametrize(
    ("time", "seconds"),
    [("5", 300), ("5:30", 330), ("1:00:01", 3601), ("1-2", 93600), ("1-0:01", 86460), ("1-0:0:1", 86401)],
)
def test_time_limits_are_read_as_sbatch_reads_them(time, seconds):
    assert limit_seconds(time) == seconds


@pytest.mark.parametrize(
    ("state", "restarts", "expected"), [("RUNNING", 2, True), ("RUNNING", 3, False), ("COMPLETING", 0, False)]
)
def test_only_a_live_job_is_requeued_and_only_so_often(state, restarts, expected):
    assert allocation.should_requeue(state, restarts, limit=3) == expected
