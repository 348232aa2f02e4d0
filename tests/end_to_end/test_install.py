import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.forked import model_of, train, train_arguments

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.system


def run(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, check=True, env=environment, **options)


def built_wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)  # by way of the source archive, as a release is
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"  # the last commit


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_a_new_installation_trains_on_ray_from_other_folders(tmp_path, source):
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", environment)
    run(environment / "bin/pip", "install", "--quiet", "-c", ROOT / "constraints.txt", source(tmp_path / "dist"))

    empty, crowded = tmp_path / "empty", tmp_path / "with modules named as ours"
    empty.mkdir()
    crowded.mkdir()
    for name in ("jobs.py", "cluster.py"):
        (crowded / name).write_text("raise SystemExit('a module of the user was imported')\n")
    train(tmp_path / "checkout").wait(0)
    for folder in (empty, crowded):
        run(environment / "bin/neat-cluster", *train_arguments("run", {"cluster.address": "local"}), cwd=folder)
        assert model_of(folder / "run") == model_of(tmp_path / "checkout")
