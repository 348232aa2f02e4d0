import os
import subprocess
import sys
from importlib.metadata import version

from tests.forked import Command
from tests.models import hand_model, saved
from tests.tables import write


def test_help_loads_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "jobs", "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "resume" in done.stdout
    assert not imported & {"matplotlib", "numpy", "numba", "pyarrow", "pydantic", "ray", "rich", "sklearn"}


def test_predict_does_not_load_the_plotting_library(tmp_path):
    files = saved(hand_model(), tmp_path), write(tmp_path / "data.csv", "x,side\n1,01\n")
    words = [sys.executable, "-X", "importtime", "-m", "jobs", "predict", *files]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "pyarrow" in done.stderr and "matplotlib" not in done.stderr


def test_version_names_the_installed_version():
    assert Command("--version").wait(0).out == f"neat-cluster {version('neat-cluster')}\n"


def test_a_letter_that_the_terminal_lacks_is_escaped_in_messages_and_kept_in_data(tmp_path):
    model = hand_model()
    model["target"]["classes"] = ["běh", "chůze"]
    files = saved(model, tmp_path), write(tmp_path / "data.csv", "x,side,label\n1,01,chůze\n-1,01,běh\n")

    def printed(command):
        words = [sys.executable, "-m", "jobs", command, *files]
        return subprocess.check_output(words, env=os.environ | {"PYTHONIOENCODING": "cp1252"})

    assert b"ch\\u016fze" in printed("evaluate")
    assert "\nchůze,".encode() in printed("predict")
