import re
import shlex
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cluster.slurm.script import limit_seconds, sbatch_options
from jobs.cli import app
from neat_core.errors import InputError
from tests.forked import Command, sets
from tests.ray_helpers import write_job

REGRESSION = {"task": "regression", "data.target": "a_norm"}


@pytest.fixture
def dry_run(tmp_path):
    job = write_job(tmp_path / "my job", 5)

    def script(*options, out=tmp_path / "$(run)"):
        arguments = ["slurm", str(job), "--out", str(out), "--nodes", "2", "--time", "1:00:00", "--dry-run", *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return script


def test_a_dry_run_prints_a_script_that_resumes_and_writes_nothing(dry_run, tmp_path):
    script = dry_run("--set", "seed=3", "--partition", "long", "--mem=8G")
    assert {"--exclusive", "--signal=B:USR1@120", "--partition=long", "--mem=8G"} <= {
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
def test_asking_for_cores_shares_the_nodes(option):
    assert "--exclusive" not in sbatch_options(1, "10", [option])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "data.target=lable"], "lable"),
        (["--set", "evolution.populaton=5"], "population"),
        (["--comment=a\nreboot"], "not an sbatch option"),
        (["stray"], "not an sbatch option"),
        (["--partition=long", "other.sh"], "not an sbatch option"),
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


def test_a_requeued_job_that_never_began_may_still_use_its_folder(dry_run, tmp_path):
    words = shlex.split(dry_run(out=tmp_path / "run").splitlines()[-2].removesuffix("\\"))
    ledger = Path(words[words.index("--ledger") + 1])
    ledger.parent.mkdir()
    ledger.write_text("1\n")
    assert dry_run(out=tmp_path / "run") and dry_run("--study", out=tmp_path / "run")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (REGRESSION | {"data.balance": "subsample"}, "subsample needs classes"),
        (REGRESSION | {"evolution.fitness": "accuracy"}, "accuracy needs classes"),
        ({"model.max_features": 3}, "evolved for windows"),
        ({"model.max_flash_bytes": 100}, "the smallest model for this data"),
        ({"model.max_ram_bytes": 64, "data.windows.size": 8}, "the smallest model for this data"),
        ({"model.positive": "nothing"}, "but the classes are"),
        ({"start.hidden": 1000, "start.density": 1, "evolution.population": 10_000}, "The first population"),
    ],
)
def test_settings_that_do_not_go_together_are_found_before_the_queue(dry_run, settings, message):
    with pytest.raises(InputError, match=message):
        dry_run(*sets(settings))


def test_so_is_one_point_of_a_studys_grid(dry_run):
    with pytest.raises(InputError, match=r"model.smoothing=3.*vote among windows"):
        dry_run("--study", "--set", "study.grid.model.smoothing=[1, 3]")


@pytest.mark.parametrize(
    ("typed", "variable", "expected"),
    [
        ([], None, True),
        (["--exclusive"], None, True),
        (["--mem", "8G"], None, False),
        (["--mem-per-cpu=1G"], None, False),
        (["-c", "4"], None, False),
        ([], "SBATCH_MEM_PER_CPU", False),
    ],
)
def test_whole_nodes_get_all_their_memory_unless_someone_chose_otherwise(typed, variable, expected, monkeypatch):
    if variable:
        monkeypatch.setenv(variable, "1G")
    assert ("--mem=0" in sbatch_options(1, "10", typed)) == expected


def test_a_dry_run_says_how_many_cores_the_job_can_use(tmp_path):
    job = write_job(tmp_path / "job", 5)

    def said(settings, *options):
        arguments = ["slurm", job, "--out", tmp_path / "run", "--time", "9", "--dry-run"]
        return Command(*arguments, *options, *sets(settings)).wait(0).err

    def cores(population):
        return int(re.search(r"can use about (\d+) cores", said({"evolution.population": population}))[1])

    assert 2 <= cores(100) < cores(10_000) < 10_000
    with_folds = said({"data.folds": 3, "evolution.population": 60, "evolution.effort": 128})
    assert "the teachers 384 and the final population 80" in with_folds
    assert "cluster.workers allows only 3" in said({"cluster.workers": 3})
    one_by_one = said({"evolution.population": 100, "study.concurrent": 1}, "--study")
    assert "about 17 cores, with 1 run at a time" in one_by_one


@pytest.mark.parametrize("option", ["--oversubscribe", "--exclusive=user"])
def test_sharing_nodes_takes_a_number_of_cores(option):
    assert "--exclusive" not in sbatch_options(1, "10", [option, "-c4"])
    with pytest.raises(InputError, match="Add --cpus-per-task"):
        sbatch_options(1, "10", [option])
